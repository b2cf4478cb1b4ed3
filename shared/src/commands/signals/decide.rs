use crate::{
    commands::prelude::*,
    features::{approvals, signals},
};

/// Answer someone else's approval request or question. Tasks that wait on it go on, or are held.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DecideApproval {
    pub signal_id: SignalId,
    /// The verdict, which is final.
    pub decision: Verdict,
    /// The answer, which the next attempt at each waiting task receives. Approving a question takes one.
    pub reason: Option<Prose>,
}

impl Command for DecideApproval {
    const SPEC: Spec = Spec::new(
        "approvals.decide",
        Post,
        "/approvals/{signal_id}",
        r#"$SIGNAL --decision approved --reason "Yes, after the backup""#,
    );
    type Outcome = MayUnblock<SavedSignal>;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Self::Outcome> {
        let mut request = signals::open(tx, &self.signal_id).await?;
        request.signal.decide(&tx.caller, self.decision, self.reason.as_ref(), tx.engine.now())?;
        Ok(MayUnblock(approvals::save_decision(tx, request).into()))
    }
}
