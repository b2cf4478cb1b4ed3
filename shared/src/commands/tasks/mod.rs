//! Creating, claiming and managing tasks.

pub mod archive;
pub mod cancel;
pub mod claim;
pub mod claim_next;
pub mod comment;
pub mod context;
pub mod create;
pub mod explain;
pub mod get;
pub mod heartbeat;
pub mod list;
pub mod list_comments;
pub mod list_events;
pub mod release;
pub mod reopen;
pub mod retry;
pub mod update;
