use crate::{commands::prelude::*, store::Row};

/// List what has been sent to a subscription and what is waiting, oldest first.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ListWebhookDeliveries {
    pub webhook_id: WebhookId,
    /// Only deliveries with this status.
    pub status: Option<WebhookStatus>,
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct WebhookDeliveryPage {
    pub deliveries: Vec<WebhookDeliveryView>,
    #[serde(flatten)]
    pub end: PageEnd,
}

impl Query for ListWebhookDeliveries {
    const SPEC: Spec = Spec::new(
        "webhooks.deliveries.list",
        Get,
        "/webhooks/{webhook_id}/deliveries",
        "$WEBHOOK --status dead_letter",
    )
    .admin_only();
    type View = WebhookDeliveryPage;

    async fn read(self, reader: &Reader<'_>) -> Result<WebhookDeliveryPage> {
        let (id, store) = (&self.webhook_id, &reader.engine.store);
        store.get::<Webhook>(keys::webhook(id)).await?.ok_or_else(|| id.not_found())?;
        let source = match self.status {
            Some(WebhookStatus::Delivered) | None => Source::Index(Index::Feed, ranges::webhook_deliveries(id)),
            Some(status) => Source::Index(Index::Status, ranges::webhook_deliveries_in(id, status)),
        };
        let view = |row: &Row| {
            let delivery: WebhookDelivery = row.decode()?;
            Ok(self.status.is_none_or(|status| status == delivery.status).then(|| WebhookDeliveryView::from(delivery)))
        };
        let (deliveries, end) = self.paging.scan(store, "webhook deliveries", source, view).await?;
        Ok(WebhookDeliveryPage { deliveries, end })
    }
}
