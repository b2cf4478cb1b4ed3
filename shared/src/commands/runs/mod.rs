//! What a run's holder reports, and reading runs.

pub mod amend;
pub mod append_log;
pub mod create_key;
pub mod get;
pub mod heartbeat;
pub mod list;
pub mod list_log;
pub mod progress;
pub mod report_runner;
pub mod submit;
pub mod terminate;
pub mod usage;
