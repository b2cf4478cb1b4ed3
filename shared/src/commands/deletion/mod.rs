//! Removing things for good. Only an admin may.

pub mod comment;
pub mod prune;
pub mod signal;
pub mod task;

use super::prelude::*;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Deleted {
    /// The id of what was deleted.
    pub deleted: String,
}

shown_as_stored!(Deleted);
