//! Entities as callers see them, and the outcomes that several commands share.
//!
//! These are apart from the stored records, so that either can change without the other.

pub mod advice;
mod checkout;
mod claim;
mod context;
mod delivery;
mod dependency;
mod graph;
mod run;
mod signal;
mod task;
mod walk;
mod webhook;

pub use checkout::*;
pub use claim::*;
pub use context::*;
pub use delivery::*;
pub use dependency::*;
pub use graph::*;
pub use run::*;
pub use signal::*;
pub use task::*;
pub use walk::*;
pub use webhook::*;

use crate::contract::prelude::*;

shown_as_stored!(Identity, Ring, Role, ApiKey, WebhookView);

/// A result, with the dependents that it has made ready.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "{View}WithUnblocked")]
pub struct WithUnblocked<View> {
    #[serde(flatten)]
    pub view: View,
    pub unblocked: Vec<TaskId>,
}

/// The outcome of a command that can end a blocker.
#[derive(Serialize, Deserialize)]
pub struct MayUnblock<Inner>(pub Inner);

impl<Inner: Outcome> Outcome for MayUnblock<Inner> {
    type View = WithUnblocked<Inner::View>;

    async fn show(self, reader: &Reader<'_>) -> Result<Self::View> {
        Ok(WithUnblocked { view: self.0.show(reader).await?, unblocked: reader.unblocked() })
    }
}
