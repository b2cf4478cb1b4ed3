use super::emit::Envelope;
use crate::commands::prelude::*;

/// Put a question about a task that you hold, and give the task back until it is answered.
///
/// The next attempt finds the answer in its `context`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AskAboutTask {
    task_id: TaskId,
    /// The lock that the claim returned.
    claim_lock: ClaimLock,
    /// What you need to know.
    question: Prose,
    /// Who should answer. Default: the task's creator, unless a role is given.
    to_identity: Option<Name>,
    /// The role that should answer.
    to_role: Option<Name>,
}

#[derive(Serialize, Deserialize)]
pub struct Asked {
    saved: TaskAndRun,
    signal: SavedSignal,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Question")]
pub struct AskedView {
    #[serde(flatten)]
    saved: TaskAndRunView,
    signal: SignalView,
}

impl Outcome for Asked {
    type View = AskedView;

    async fn show(self, reader: &Reader<'_>) -> Result<AskedView> {
        Ok(AskedView { saved: self.saved.show(reader).await?, signal: self.signal.show(reader).await? })
    }
}

impl Command for AskAboutTask {
    const SPEC: Spec = Spec::new(
        "tasks.ask",
        Post,
        "/tasks/{task_id}/ask",
        r#"$TASK --claim-lock $LOCK --question "May I drop the old table?""#,
    )
    .needs_transition_id();
    type Outcome = Asked;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<Asked> {
        let (mut change, attempt) = tx.open_locked(&self.task_id, &self.claim_lock).await?;
        let creator = self.to_role.is_none().then(|| change.task.created_by.clone());
        let envelope = Envelope {
            from_role: tx.caller.roles.first().cloned().unwrap_or_else(Name::default_role),
            from_identity: None,
            to: Address {
                to_identity: self.to_identity.clone().or(creator),
                to_role: self.to_role.clone(),
                to_ring: None,
            },
            urgency: Some(Urgency(0.8)),
        };
        let mut gate = envelope.seal(tx, SignalType::ApprovalRequest, "question", &self.question).await?;
        gate.task = Some(self.task_id.clone());
        gate.add_waiter(&change.task)?;

        change.release_to_ask(&self.question)?;
        change
            .add_dependency(&Edge { on: Target::External(External::of_gate(&gate.id)), must_succeed: false }, None)?;
        tx.revise_graph(&mut change).await?;
        Ok(Asked { saved: TaskAndRun::save(tx, change, Some(attempt)), signal: SavedSignal::emit(tx, gate) })
    }
}
