use crate::commands::prelude::*;

/// List a run's deliveries, oldest first.
#[derive(Deserialize, JsonSchema)]
pub struct ListDeliveries {
    run_id: RunId,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
pub struct DeliveryPage {
    deliveries: Vec<DeliveryView>,
    #[serde(flatten)]
    end: PageEnd,
}

impl Query for ListDeliveries {
    const SPEC: Spec = Spec::new("deliveries.list", Get, "/runs/{run_id}/deliveries", "$RUN");
    type View = DeliveryPage;

    async fn read(self, reader: &Reader<'_>) -> Result<DeliveryPage> {
        let (task, run) = reader.run_or(&self.run_id, || self.run_id.not_found()).await?;
        let (numbers, end) = self.paging.numbers("deliveries", run.deliveries.len() as u32, limits::PAGE_ROWS)?;
        let page: Vec<_> = numbers.iter().filter_map(|number| run.delivery(*number)).collect();
        let deliveries = reader
            .render(|texts| page.iter().map(|delivery| DeliveryView::new(&task.id, &run, delivery, texts)).collect())
            .await?;
        Ok(DeliveryPage { deliveries, end })
    }
}
