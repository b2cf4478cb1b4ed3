//! What a person or an agent types: a verb for each command of the catalog, and the few that do more.

pub mod board;
pub mod catalog_verb;
pub mod diff;
pub mod flags;
pub mod graph;
pub mod login;
pub mod logs;
pub mod mcp;
pub mod plan_file;
mod render;
pub mod review;
pub mod tail;
pub mod transfer;
