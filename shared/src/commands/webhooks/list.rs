use crate::{commands::prelude::*, store::Row};

/// List subscriptions, oldest first. Secrets are never listed.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ListWebhooks {
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct WebhookPage {
    pub webhooks: Vec<WebhookView>,
    #[serde(flatten)]
    pub end: PageEnd,
}

impl Query for ListWebhooks {
    const SPEC: Spec = Spec::new("webhooks.list", Get, "/webhooks", "").admin_only();
    type View = WebhookPage;

    async fn read(self, reader: &Reader<'_>) -> Result<WebhookPage> {
        let view = |row: &Row| Ok([WebhookView::from(&row.decode::<Webhook>()?)]);
        let (webhooks, end) =
            self.paging.scan(&reader.engine.store, "webhooks", Source::Table(ranges::webhooks()), view).await?;
        Ok(WebhookPage { webhooks, end })
    }
}
