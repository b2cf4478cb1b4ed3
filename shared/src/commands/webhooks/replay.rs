use crate::commands::prelude::*;

/// Send one delivery again, or else the oldest dead letters, each with ten fresh attempts.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ReplayWebhook {
    pub webhook_id: WebhookId,
    /// The one to send, whatever its status.
    pub delivery_id: Option<WebhookDeliveryId>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Replay")]
pub struct Replayed {
    pub replayed: Vec<WebhookDeliveryId>,
    /// Whether more dead letters are left than one call takes.
    pub more: bool,
}

shown_as_stored!(Replayed);

impl Command for ReplayWebhook {
    const SPEC: Spec =
        Spec::new("webhooks.replay", Post, "/webhooks/{webhook_id}/replay", "$WEBHOOK").admin_only().reaching_outside();
    type Outcome = Replayed;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Replayed> {
        let webhook = super::open(tx, &self.webhook_id).await?;
        if !webhook.filter.enabled {
            return Err(Code::WebhookDisabled
                .because("the subscription is off; turn it on with `webhooks.update` first")
                .into());
        }
        let mut rows: Vec<_> = self.delivery_id.iter().map(keys::webhook_delivery).collect();
        if rows.is_empty() {
            let dead = ranges::webhook_deliveries_in(&webhook.id, WebhookStatus::DeadLetter)
                .first(limits::REPLAYS_PER_CALL + 1);
            rows.extend(
                tx.engine.store.seek(Index::Status, &dead).await?.into_iter().map(|index_entry| index_entry.key),
            );
        }
        let more = rows.len() > limits::REPLAYS_PER_CALL;
        rows.truncate(limits::REPLAYS_PER_CALL);
        tx.load(rows.clone()).await?;

        let mut replayed = Vec::new();
        for key in rows {
            let is_wanted = |delivery: &WebhookDelivery| {
                delivery.webhook == webhook.id
                    && (self.delivery_id.is_some() || delivery.status == WebhookStatus::DeadLetter)
            };
            if let Some(mut delivery) = tx.get(key).await?.filter(is_wanted) {
                delivery.replay(tx.engine.now());
                tx.put(&delivery);
                replayed.push(delivery.id);
            }
        }
        match &self.delivery_id {
            Some(id) if replayed.is_empty() => Err(id.not_found().into()),
            _ => Ok(Replayed { replayed, more }),
        }
    }
}
