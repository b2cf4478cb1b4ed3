use std::{collections::BTreeSet, time::Duration};

use crate::{access::directory, commands::prelude::*, engine::Unreachable};

/// Change a subscription, or turn it off or on. A new filter applies to events from now on.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct UpdateWebhook {
    pub webhook_id: WebhookId,
    /// Where to post events, those still pending too.
    pub url: Option<Location>,
    #[serde(flatten)]
    pub filter: FilterFields,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FilterFields {
    /// Only events of these rings, and signals addressed to them. Default, or if empty: every ring.
    #[schemars(length(max = limits::MEMBERSHIPS))]
    pub rings: Option<BTreeSet<Name>>,
    /// Only events of these kinds. Default, or if empty: all but heartbeats.
    pub kinds: Option<BTreeSet<EventKind>>,
    /// Of signals, only those at least this urgent.
    pub min_urgency: Option<Urgency>,
    /// While it is off, new events are not kept for it, and pending ones become dead letters.
    pub enabled: Option<bool>,
}

impl FilterFields {
    pub async fn applied_to(&self, tx: &Tx<'_>, filter: WebhookFilter) -> Result<WebhookFilter> {
        for ring in self.rings.iter().flatten() {
            directory::ring(tx.engine, &tx.caller, ring).await?;
        }
        Ok(WebhookFilter {
            enabled: self.enabled.unwrap_or(filter.enabled),
            rings: self.rings.clone().unwrap_or(filter.rings),
            kinds: self.kinds.clone().unwrap_or(filter.kinds),
            min_urgency: self.min_urgency.or(filter.min_urgency),
        })
    }
}

/// A name that doesn't resolve yet is let through: every connection is checked again.
pub async fn check_url(tx: &Tx<'_>, Location(url): &Location) -> Result<()> {
    let guard = tx.engine.settings.address_guard;
    let url = guard.parse(url).map_err(|problem| Error::invalid("url", problem))?;
    let Some(host) = url.domain().filter(|_| !guard.allows_private) else { return Ok(()) };
    match tokio::time::timeout(Duration::from_secs(3), guard.resolve(host)).await {
        Ok(Err(problem @ Unreachable::Private(_))) => Err(Error::invalid("url", problem)),
        _ => Ok(()),
    }
}

impl Command for UpdateWebhook {
    const SPEC: Spec = Spec::new("webhooks.update", Patch, "/webhooks/{webhook_id}", "$WEBHOOK --enabled")
        .admin_only()
        .destructive()
        .reaching_outside();
    type Outcome = WebhookView;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<WebhookView> {
        let mut webhook = super::open(tx, &self.webhook_id).await?;
        if let Some(url) = &self.url {
            check_url(tx, url).await?;
            webhook.url = url.clone();
        }
        webhook.set_filter(self.filter.applied_to(tx, webhook.filter.clone()).await?, tx.engine.now());
        tx.put(&webhook);
        Ok((&webhook).into())
    }
}
