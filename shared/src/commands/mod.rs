//! The commands, a file each. The struct is the command's input, and its doc comments are its help.

pub mod checkouts;
pub mod deletion;
pub mod deliveries;
pub mod graph;
pub mod identities;
pub mod inbox;
pub mod integrations;
pub mod keys;
pub mod landing;
pub mod rings;
pub mod roles;
pub mod runs;
pub mod signals;
pub mod tasks;
pub mod transfer;
pub mod webhooks;

/// What nearly every command's file needs.
mod prelude {
    pub use crate::{contract::prelude::*, views::*};
}
