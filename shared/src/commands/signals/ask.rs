use super::emit::Envelope;
use crate::{
    access::directory,
    commands::prelude::*,
    features::{edges, runs},
};

/// Put a question about a task that you hold, and give the task back until it is answered.
///
/// The next attempt finds the answer in its `context`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AskAboutTask {
    pub task_id: TaskId,
    /// The lock that the claim returned.
    pub claim_lock: ClaimLock,
    /// What you need to know.
    pub question: Prose,
    /// Who should answer. Default: the task's creator or, if that is you or has left the ring, the role `operator`.
    pub to_identity: Option<Name>,
    /// The role that should answer.
    pub to_role: Option<Name>,
}

#[derive(Serialize, Deserialize)]
pub struct Asked {
    saved: TaskAndRun,
    signal: SavedSignal,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Question")]
pub struct AskedView {
    #[serde(flatten)]
    pub saved: TaskAndRunView,
    pub signal: SignalView,
}

impl Outcome for Asked {
    type View = AskedView;

    async fn show(self, reader: &Reader<'_>) -> Result<AskedView> {
        Ok(AskedView { saved: self.saved.show(reader).await?, signal: self.signal.show(reader).await? })
    }
}

impl AskAboutTask {
    async fn address(&self, tx: &Tx<'_>, task: &Task) -> Result<Address> {
        let given = Address { to_identity: self.to_identity.clone(), to_role: self.to_role.clone(), to_ring: None };
        let creator = Address { to_identity: Some(task.created_by.clone()), ..Address::default() };
        let operators = Address { to_role: Some(Name::first_role()), ..Address::default() };
        let choices = if given == Address::default() { vec![creator, operators] } else { vec![given] };
        for to in &choices {
            if can_answer(tx, to, &task.ring).await? {
                return Ok(to.clone());
            }
        }
        let field = if self.to_identity.is_some() { "to_identity" } else { "to_role" };
        let asked = self.to_identity.clone().or(self.to_role.clone()).unwrap_or_else(Name::first_role);
        let problem = format!(
            "must reach someone else in ring `{}` who can answer, and `{asked}` doesn't; give a `to_identity` or \
             `to_role` that does",
            task.ring
        );
        Err(Error::invalid(field, problem))
    }
}

async fn can_answer(tx: &Tx<'_>, to: &Address, ring: &Name) -> Result<bool> {
    if let Some(role) = &to.to_role {
        directory::role(tx.engine, role).await?;
    }
    let candidates = match &to.to_identity {
        Some(name) => vec![Identity::clone(&*directory::identity(tx.engine, name).await?)],
        None => tx.engine.store.query(&ranges::identities()).await?,
    };
    let is_able = |other: &Identity| other.name != tx.caller.name && other.is_working() && other.can_enter(ring);
    Ok(candidates.iter().any(|other| is_able(other) && to.reaches(other)))
}

impl Command for AskAboutTask {
    const SPEC: Spec = Spec::new(
        "tasks.ask",
        Post,
        "/tasks/{task_id}/ask",
        r#"$TASK --claim-lock $LOCK --question "May I drop the old table?""#,
    )
    .needs_transition_id()
    .open_to_its_own_run_key();
    type Outcome = Asked;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Asked> {
        let (mut change, attempt) = runs::open_locked(tx, &self.task_id, &self.claim_lock).await?;
        let to = self.address(tx, &change.task).await?;
        let envelope = Envelope {
            from_role: tx.caller.roles.first().cloned().unwrap_or_else(Name::default_role),
            from_identity: None,
            to,
            urgency: Some(Urgency(0.8)),
        };
        let mut request = envelope.to_signal(tx, SignalType::ApprovalRequest, "question", &self.question).await?;
        request.task = Some(self.task_id.clone());
        request.confined_to = Some(change.task.ring.clone());
        request.add_waiter(&change.task)?;

        change.release_to_ask(&self.question)?;
        change.add_dependency(
            &Edge { on: Target::External(External::of_approval(&request.id)), must_succeed: false },
            None,
        )?;
        edges::revise_graph(tx, &mut change).await?;
        Ok(Asked { saved: TaskAndRun::save(tx, change, Some(attempt)), signal: SavedSignal::emit(tx, request)? })
    }
}
