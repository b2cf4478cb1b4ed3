use super::create::{inherit_authors, latest_for_same_pr};
use crate::{
    commands::prelude::*,
    features::{pull_requests, runs, tasks},
};

/// Change a delivery, or record its checks, merge or dismissal.
///
/// Content is for the run's holder while the run lives. Any member of the ring may record the rest at any time.
/// If the content has changed since it was submitted, they must name the `commit` or `revision` that they mean.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct UpdateDelivery {
    pub delivery_id: DeliveryId,
    /// If given, the kind that it already has.
    pub kind: Option<DeliveryKind>,
    #[serde(flatten)]
    pub seen: Seen,
    #[serde(flatten)]
    pub fields: DeliveryFields,
}

impl Command for UpdateDelivery {
    const SPEC: Spec = Spec::new(
        "deliveries.update",
        Patch,
        "/deliveries/{delivery_id}",
        r#"$DELIVERY --checks '{"name": "ci", "status": "passed"}'"#,
    )
    .destructive()
    .open_to_its_own_run_key();
    type Outcome = MayUnblock<SavedDelivery>;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Self::Outcome> {
        if tx.caller.run.is_some() {
            self.fields.refuse_runners_check()?;
        }
        let (mut change, attempt, number) = runs::open_delivery(tx, &self.delivery_id).await?;
        if self.fields.needs_the_lease() || tx.caller.run.is_some() {
            runs::fence(tx, &change, attempt).await?;
        }
        let same_pr = latest_for_same_pr(tx, &change, &self.fields).await?;
        change.require_same_kind(attempt, number, self.kind)?;
        change.update_delivery(attempt, number, &self.seen, &self.fields, same_pr.as_ref())?;
        inherit_authors(tx, &mut change, attempt, number, &self.fields).await?;
        if change.task.is_terminal() && change.task.dispute.is_none() {
            tasks::withdraw_alert(tx, &mut change).await?;
        }
        if self.fields.pr.is_some() || self.fields.commits.is_some() {
            pull_requests::sync_delivery(tx, &mut change, attempt, number, true).await?;
        }
        Ok(MayUnblock(SavedDelivery::save(tx, change, attempt, number)?))
    }
}
