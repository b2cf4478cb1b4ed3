use crate::{commands::prelude::*, features::runs};

/// Send someone else's submitted commits back, because they conflict with their base branch or fail its check.
///
/// The next attempt starts on top of that branch. The third send-back holds the task.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SendDeliveryBack {
    pub delivery_id: DeliveryId,
    #[serde(flatten)]
    pub fields: SendBackFields,
}

impl Command for SendDeliveryBack {
    const SPEC: Spec = Spec::new(
        "deliveries.send_back",
        Post,
        "/deliveries/{delivery_id}/send-back",
        "$DELIVERY --cause conflict --onto 9be01d3 --detail src/login.rs --commit 4f2a9c1",
    );
    type Outcome = SavedDelivery;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<SavedDelivery> {
        let (mut change, attempt, number) = runs::open_delivery(tx, &self.delivery_id).await?;
        change.send_back(attempt, number, &self.fields)?;
        Ok(SavedDelivery::save(tx, change, attempt, number)?)
    }
}
