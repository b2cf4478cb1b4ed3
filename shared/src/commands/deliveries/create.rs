use crate::commands::prelude::*;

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
    );
    type Outcome = MayUnblock<SavedDelivery>;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<Self::Outcome> {
        if tx.caller.run.is_some() {
            self.fields.refuse_runners_check()?;
        }
        let (mut change, attempt) = tx.open_run(&self.run_id).await?;
        let same_pr = latest_for_same_pr(tx, &change, &self.fields).await?;
        let number = change.add_delivery(self.kind, &self.fields, same_pr.as_ref())?;
        inherit_authors(tx, &mut change, attempt, number, &self.fields).await?;
        tx.sync_delivery(&mut change, attempt, number, true).await?;
        Ok(MayUnblock(SavedDelivery::save(tx, change, attempt, number)?))
    }
}

pub(super) async fn inherit_authors(
    tx: &mut Tx<'_>,
    change: &mut Change,
    attempt: u32,
    number: u32,
    fields: &DeliveryFields,
) -> Step<()> {
    let Some(commits) = &fields.commits else { return Ok(()) };
    let is_source = |run: &Run| run.attempt < attempt && run.deliveries.iter().any(|it| it.has_any_of(commits));
    if let Some(earlier) = tx.find_run(change, is_source).await? {
        change.share_authors(attempt, number, &earlier)?;
    }
    Ok(())
}

pub(super) async fn latest_for_same_pr(
    tx: &mut Tx<'_>,
    change: &Change,
    fields: &DeliveryFields,
) -> Step<Option<Delivery>> {
    let Some(pr) = &fields.pr else { return Ok(None) };
    let is_same = |delivery: &Delivery| delivery.pr.as_ref().is_some_and(|known| known.is_same_as(pr));
    let run = tx.find_run(change, |run| run.deliveries.iter().any(is_same)).await?;
    Ok(run.and_then(|run| run.deliveries.into_iter().rfind(is_same)))
}
