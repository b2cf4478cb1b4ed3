//! Entities as callers see them, and the outcomes that several commands share.
//!
//! These are apart from the stored records, so that either can change without the other.

mod checkout;
mod context;
mod delivery;
mod dependency;
mod graph;
mod run;
mod signal;
mod task;
mod webhook;

pub use checkout::*;
pub use context::*;
pub use delivery::*;
pub use dependency::*;
pub use graph::*;
pub use run::*;
pub use signal::*;
pub use task::*;
pub use webhook::*;

/// An outcome that is shown just as it is stored.
macro_rules! shown_as_stored {
    ($($outcome:ty),+) => {$(
        impl Outcome for $outcome {
            type View = Self;

            async fn show(self, _: &Reader<'_>) -> Result<Self> {
                Ok(self)
            }
        }
    )+};
}

use super::prelude::*;
shown_as_stored!(
    Identity,
    Ring,
    Role,
    ApiKey,
    WebhookView,
    super::deletion::Deleted,
    super::deletion::prune::Pruned,
    super::webhooks::replay::Replayed,
    super::runs::append_log::LogAppended,
    super::runs::report_pauses::ReportedPauses
);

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
