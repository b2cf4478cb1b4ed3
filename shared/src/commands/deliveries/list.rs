use crate::commands::prelude::*;

/// List a run's deliveries, oldest first.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ListDeliveries {
    pub run_id: RunId,
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DeliveryPage {
    pub deliveries: Vec<DeliveryView>,
    #[serde(flatten)]
    pub end: PageEnd,
}

impl Query for ListDeliveries {
    const SPEC: Spec = Spec::new("deliveries.list", Get, "/runs/{run_id}/deliveries", "$RUN").open_to_run_keys();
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
