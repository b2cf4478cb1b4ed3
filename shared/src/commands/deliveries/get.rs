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
        let missing = || self.delivery_id.not_found();
        let (run_id, number) = self.delivery_id.parts().ok_or_else(missing)?;
        let (task, run) = reader.run_or(&run_id, missing).await?;
        let delivery = run.delivery(number).ok_or_else(missing)?;
        reader.render(|texts| DeliveryView::new(&task.id, &run, delivery, texts)).await
    }
}
