//! The sandboxes that runs work in.

pub mod create;
pub mod get;
pub mod list;
pub mod update;
