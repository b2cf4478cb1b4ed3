use crate::{
    access::Secret,
    commands::prelude::*,
    features::{runs, tasks},
    store::RunKey,
};

/// Make a key for the worker of a run that you hold. It acts only for that run, and stops working when the run ends.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CreateRunKey {
    pub run_id: RunId,
    /// You will check the work. If the key then completes or submits the run, that waits until you do so yourself.
    pub supervised: Option<bool>,
    /// Tasks that the key adds start as `todo`, in this task's repo and plan. Unless they expect a report, they are done
    /// only when merged.
    pub only_proposes: Option<bool>,
}

#[derive(Serialize, Deserialize)]
pub struct IssuedRunKey {
    run_id: RunId,
    #[serde(skip)]
    secret: Option<Secret>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "RunKey")]
pub struct RunKeyView {
    pub run_id: RunId,
    /// Shown this once. Null in a replay.
    pub api_key: Option<Secret>,
}

impl Outcome for IssuedRunKey {
    type View = RunKeyView;

    async fn show(self, _: &Reader<'_>) -> Result<RunKeyView> {
        Ok(RunKeyView { run_id: self.run_id, api_key: self.secret })
    }
}

impl Command for CreateRunKey {
    const SPEC: Spec = Spec::new("runs.create_key", Post, "/runs/{run_id}/keys", "$RUN");
    type Outcome = IssuedRunKey;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<IssuedRunKey> {
        let (mut change, attempt) = runs::open(tx, &self.run_id).await?;
        let (secret, run) = (Secret::for_run(), RunId::of(&change.task.id, attempt));
        tx.put(&RunKey {
            id: KeyId::of_secret(secret.expose()),
            run: run.clone(),
            made_with: tx.caller.key_id().cloned(),
            only_proposes: self.only_proposes == Some(true),
        });
        if self.supervised == Some(true) {
            change.supervise()?;
            tasks::save(tx, change);
        }
        Ok(IssuedRunKey { run_id: run, secret: Some(secret) })
    }
}
