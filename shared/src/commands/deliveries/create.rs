use crate::{
    commands::prelude::*,
    features::{pull_requests, runs},
};

/// Hand in a pull request, a patch or a report for a run that you hold.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CreateDelivery {
    pub run_id: RunId,
    /// What it is.
    pub kind: DeliveryKind,
    #[serde(flatten)]
    pub fields: DeliveryFields,
}

impl Command for CreateDelivery {
    const SPEC: Spec = Spec::new(
        "deliveries.create",
        Post,
        "/runs/{run_id}/deliveries",
        "$RUN --kind patch --branch fix-login --commits 4f2a9c1",
    )
    .open_to_its_own_run_key();
    type Outcome = MayUnblock<SavedDelivery>;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Self::Outcome> {
        if tx.caller.run.is_some() {
            self.fields.refuse_runners_check()?;
        }
        let (mut change, attempt) = runs::open(tx, &self.run_id).await?;
        let same_pr = latest_for_same_pr(tx, &change, &self.fields).await?;
        let number = change.add_delivery(self.kind, &self.fields, same_pr.as_ref())?;
        inherit_authors(tx, &mut change, attempt, number, &self.fields).await?;
        pull_requests::sync_delivery(tx, &mut change, attempt, number, true).await?;
        Ok(MayUnblock(SavedDelivery::save(tx, change, attempt, number)?))
    }
}

pub(super) async fn inherit_authors(
    tx: &mut Tx<'_>,
    change: &mut Change,
    attempt: u32,
    number: u32,
    fields: &DeliveryFields,
) -> TxResult<()> {
    let Some(commits) = &fields.commits else { return Ok(()) };
    let is_source = |run: &Run| run.attempt < attempt && run.deliveries.iter().any(|it| it.has_any_of(commits));
    if let Some(earlier) = runs::find(tx, change, is_source).await? {
        change.share_authors(attempt, number, &earlier)?;
    }
    Ok(())
}

pub(super) async fn latest_for_same_pr(
    tx: &mut Tx<'_>,
    change: &Change,
    fields: &DeliveryFields,
) -> TxResult<Option<Delivery>> {
    let Some(pr) = &fields.pr else { return Ok(None) };
    let is_same = |delivery: &Delivery| delivery.pr.as_ref().is_some_and(|known| known.is_same_as(pr));
    let run = runs::find(tx, change, |run| run.deliveries.iter().any(is_same)).await?;
    Ok(run.and_then(|run| run.deliveries.into_iter().rfind(is_same)))
}
