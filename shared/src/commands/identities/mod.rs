//! People and agents.

pub mod create;
pub mod list;
pub mod update;
pub mod whoami;
