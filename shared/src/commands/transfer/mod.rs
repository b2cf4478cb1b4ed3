//! Moving data in and out.

pub mod export;
pub mod import;
pub mod import_legacy;
mod legacy_ids;
mod legacy_signals;

use super::prelude::*;
use crate::{engine::Engine, store::Pause};

/// Where a transfer stands after one call.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "TransferStep")]
pub struct Progress {
    /// Give it with every later call.
    pub session: String,
    /// How long to wait before the next call, for every writer to have stopped.
    pub wait_seconds: i64,
    /// Lines of the export.
    pub rows: Vec<String>,
    /// Give it as `after`, for the rows that follow.
    pub cursor: Option<String>,
    /// Whether to repeat this step.
    pub more: bool,
}

impl Progress {
    fn of(engine: &Engine, pause: Pause) -> Self {
        Self::waiting(engine, pause.session, pause.in_force_at)
    }

    fn waiting(engine: &Engine, session: String, until: Time) -> Self {
        let wait_millis = (until.millis() - engine.now().millis()).max(0);
        Self { session, wait_seconds: (wait_millis + 999) / 1000, more: wait_millis > 0, ..Self::default() }
    }
}

/// Each step can simply be repeated, and a receipt would be one more row to move.
impl Outcome for Progress {
    type View = Self;

    fn is_void(&self) -> bool {
        true
    }

    async fn show(self, _: &Reader<'_>) -> Result<Self> {
        Ok(self)
    }
}

fn required(session: &Option<Label>) -> Result<&str> {
    session
        .as_ref()
        .map(|session| &*session.0)
        .ok_or_else(|| Error::invalid("session", "is required after the `begin` step"))
}
