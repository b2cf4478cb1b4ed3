use crate::commands::prelude::*;

/// Show a delivery.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetDelivery {
    pub delivery_id: DeliveryId,
}

impl Query for GetDelivery {
    const SPEC: Spec = Spec::new("deliveries.get", Get, "/deliveries/{delivery_id}", "$DELIVERY").open_to_run_keys();
    type View = DeliveryView;

    async fn read(self, reader: &Reader<'_>) -> Result<DeliveryView> {
        let (task, run, delivery) = reader.delivery(&self.delivery_id).await?;
        reader.render(|texts| DeliveryView::new(&task.id, &run, &delivery, texts)).await
    }
}
