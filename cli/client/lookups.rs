//! Reads that take more than one call.

use anyhow::Result;
use chorus_shared::{
    commands::{deliveries::get::GetDelivery, runs::list::ListRuns},
    domain::{TaskId, limits},
    paging::Paging,
    views::DeliveryView,
};

use super::Client;

impl Client {
    /// The primary delivery of the task's latest run that has one.
    pub async fn latest_delivery(&self, task: &TaskId) -> Result<Option<DeliveryView>> {
        let mut next = Some(Paging::last(limits::DEFAULT_PAGE_ROWS));
        while let Some(paging) = next {
            let page = self.call(ListRuns { task_id: task.clone(), paging: paging.clone() }).await?;
            if let Some(delivery_id) = page.runs.into_iter().find_map(|run| run.primary_delivery) {
                return self.call(GetDelivery { delivery_id }).await.map(Some);
            }
            next = paging.following(page.end);
        }
        Ok(None)
    }
}
