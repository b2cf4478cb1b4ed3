use super::update::{FilterFields, check_url};
use crate::commands::prelude::*;

/// Subscribe a URL to events from now on. The secret that signs them is shown this once.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CreateWebhook {
    /// Where to post them.
    pub url: Location,
    #[serde(flatten)]
    pub filter: FilterFields,
}

impl Command for CreateWebhook {
    const SPEC: Spec = Spec::new(
        "webhooks.create",
        Post,
        "/webhooks",
        "--url https://example.com/chorus --kinds task.completed,task.blocked",
    )
    .admin_only()
    .reaching_outside();
    type Outcome = WebhookWithSecret;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<WebhookWithSecret> {
        check_url(tx, &self.url).await?;
        ensure_at_most(tx.engine.store.query_rows(&ranges::webhooks()).await?.len() + 1, limits::WEBHOOKS, "webhooks")?;
        let webhook = Webhook {
            id: WebhookId::new(tx.engine.unique()),
            url: self.url.clone(),
            filter: self.filter.applied_to(tx, WebhookFilter { enabled: true, ..WebhookFilter::default() }).await?,
            earlier: Vec::new(),
            disabled_reason: None,
            secret: super::new_secret(),
            previous_secret: None,
            created_at: tx.engine.now(),
        };
        Ok(WebhookWithSecret::save(tx, webhook))
    }
}
