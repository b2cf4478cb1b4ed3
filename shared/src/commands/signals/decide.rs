use crate::commands::prelude::*;

/// Answer someone else's approval request or question. Tasks that wait on it go on, or are held.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DecideApproval {
    signal_id: SignalId,
    /// The verdict, which is final.
    decision: Verdict,
    /// The answer, which the next attempt at each waiting task receives. Approving a question takes one.
    reason: Option<Prose>,
}

impl Command for DecideApproval {
    const SPEC: Spec = Spec::new(
        "approvals.decide",
        Post,
        "/approvals/{signal_id}",
        r#"$SIGNAL --decision approved --reason "Yes, after the backup""#,
    );
    type Outcome = MayUnblock<SavedSignal>;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<Self::Outcome> {
        let mut gate = tx.open_signal(&self.signal_id).await?;
        gate.signal.decide(&tx.caller, self.decision, self.reason.as_ref(), tx.engine.now())?;
        Ok(MayUnblock(tx.save_decision(gate).into()))
    }
}
