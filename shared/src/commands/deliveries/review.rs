use crate::{commands::prelude::*, features::runs};

/// Approve someone else's delivery, or ask for changes.
///
/// Name what you looked at, by its `commit` or its `revision`. With neither, the review is of revision 1.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ReviewDelivery {
    pub delivery_id: DeliveryId,
    #[serde(flatten)]
    pub review: ReviewFields,
}

impl Command for ReviewDelivery {
    const SPEC: Spec = Spec::new(
        "deliveries.review",
        Post,
        "/deliveries/{delivery_id}/review",
        "$DELIVERY --decision approved --commit 4f2a9c1",
    );
    type Outcome = MayUnblock<SavedDelivery>;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Self::Outcome> {
        let (mut change, attempt, number) = runs::open_delivery(tx, &self.delivery_id).await?;
        change.review_delivery(attempt, number, &self.review)?;
        Ok(MayUnblock(SavedDelivery::save(tx, change, attempt, number)?))
    }
}
