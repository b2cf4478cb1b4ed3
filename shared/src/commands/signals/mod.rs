//! Sending and reading signals.

pub mod ack;
pub mod ask;
pub mod batch_emit;
pub mod decide;
pub mod emit;
pub mod get;
pub mod handoff;
pub mod list;
pub mod poll;
pub mod task_signals;
pub mod thread;
