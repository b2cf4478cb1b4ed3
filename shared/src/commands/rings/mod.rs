//! Rings: their settings, and what is happening in them.

pub mod activity;
pub mod create;
pub mod list;
pub mod status;
pub mod update;
