//! The steps that commands and background work are built from. Each reads and stages rows through a `Tx`, and leaves
//! the deciding to a rule in `domain`.

pub mod additions;
pub mod approvals;
pub mod authors;
pub mod cycles;
pub mod deletion;
pub mod edges;
pub mod export;
pub mod github_events;
pub mod import;
pub mod job_steps;
pub mod jobs;
pub mod links;
pub mod mailboxes;
pub mod next_task;
pub mod pruning;
pub mod pull_requests;
pub mod redaction;
mod run_transitions;
pub mod runs;
pub mod signal_stream;
pub mod signals;
pub mod tasks;
pub mod tidying;
pub mod upgrade;
