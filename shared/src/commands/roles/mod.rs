//! Roles, which signals can be addressed to.

pub mod create;
pub mod list;
