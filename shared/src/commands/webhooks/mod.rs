//! Subscriptions to events, and their delivery logs.

pub mod create;
pub mod delete;
pub mod list;
pub mod list_deliveries;
pub mod replay;
pub mod rotate_secret;
pub mod update;

use base64::{Engine, engine::general_purpose::STANDARD};

use super::prelude::*;

fn new_secret() -> String {
    format!("whsec_{}", STANDARD.encode(crate::random_bytes::<32>()))
}

async fn open(tx: &mut Tx<'_>, id: &WebhookId) -> TxResult<Webhook> {
    Ok(tx.get(keys::webhook(id)).await?.ok_or_else(|| id.not_found())?)
}
