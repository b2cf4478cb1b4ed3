use crate::commands::prelude::*;

/// End a subscription. Its pending deliveries are not sent.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DeleteWebhook {
    pub webhook_id: WebhookId,
}

impl Command for DeleteWebhook {
    const SPEC: Spec =
        Spec::new("webhooks.delete", Delete, "/webhooks/{webhook_id}", "$WEBHOOK").admin_only().destructive();
    type Outcome = WebhookView;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<WebhookView> {
        let mut webhook = super::open(tx, &self.webhook_id).await?;
        tx.delete(keys::webhook(&webhook.id));
        webhook.filter.enabled = false;
        webhook.disabled_reason = Some("deleted".into());
        Ok((&webhook).into())
    }
}
