//! Dependencies and plans.

pub mod add;
pub mod apply_plan;
pub mod get;
pub mod remove;
pub mod ring;
pub mod update;
