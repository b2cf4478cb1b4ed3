use crate::commands::prelude::*;

/// Give a subscription a new secret. For a while, requests are signed with the old one too.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RotateSecret {
    pub webhook_id: WebhookId,
    /// How long the old secret goes on signing. Default 24 hours.
    #[schemars(range(max = limits::SECRET_OVERLAP_SECONDS))]
    pub overlap_seconds: Option<u32>,
}

impl Command for RotateSecret {
    const SPEC: Spec = Spec::new(
        "webhooks.rotate_secret",
        Post,
        "/webhooks/{webhook_id}/rotate-secret",
        "$WEBHOOK --overlap-seconds 1h",
    )
    .admin_only()
    .destructive();
    type Outcome = WebhookWithSecret;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<WebhookWithSecret> {
        let mut webhook = super::open(tx, &self.webhook_id).await?;
        let overlap = self.overlap_seconds.unwrap_or(limits::DEFAULT_SECRET_OVERLAP_SECONDS);
        let old = std::mem::replace(&mut webhook.secret, super::new_secret());
        webhook.previous_secret = (overlap > 0).then(|| (old, tx.engine.now().plus_seconds(overlap)));
        Ok(WebhookWithSecret::save(tx, webhook))
    }
}
