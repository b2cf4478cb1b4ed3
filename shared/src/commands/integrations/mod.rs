//! Connecting other systems.

pub mod configure_github;
