//! What runs hand in, and its review.

pub mod create;
pub mod diff;
pub mod get;
pub mod list;
pub mod review;
pub mod send_back;
pub mod update;
