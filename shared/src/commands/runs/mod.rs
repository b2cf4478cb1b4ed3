//! What a run's holder reports, and reading runs.

pub mod create_key;
pub mod get;
pub mod heartbeat;
pub mod list;
pub mod progress;
pub mod submit;
pub mod terminate;
