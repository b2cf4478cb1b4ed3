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
        let at_head =
            Vec::from_iter(delivery.check_outputs.iter().filter(|it| it.check.commit.as_ref() == delivery.head()));
        reader
            .render(|texts| {
                let view = DeliveryView::new(&task.id, &run, &delivery, texts);
                let output = |it: &&StoredCheckOutput| CheckOutput {
                    name: it.check.name.clone(),
                    text: Prose(texts.show(&task.id, &it.text)),
                };
                DeliveryView { check_outputs: at_head.iter().map(output).collect(), ..view }
            })
            .await
    }
}
