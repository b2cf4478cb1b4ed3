use crate::commands::prelude::*;

/// End a subscription. Its pending deliveries are not sent.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DeleteWebhook {
    webhook_id: WebhookId,
}

impl Command for DeleteWebhook {
    const SPEC: Spec =
        Spec::new("webhooks.delete", Delete, "/webhooks/{webhook_id}", "$WEBHOOK").admin_only().destructive();
    type Outcome = WebhookView;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<WebhookView> {
        let mut webhook = super::open(tx, &self.webhook_id).await?;
        tx.delete(keys::webhook(&webhook.id));
        (webhook.filter.enabled, webhook.disabled_reason) = (false, Some("deleted".into()));
        Ok((&webhook).into())
    }
}
