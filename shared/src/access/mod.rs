//! Who is calling: keys, logins, identities, rings and roles.

pub mod bootstrap;
pub mod callers;
pub mod directory;
pub mod identities;
mod secret;
pub mod sessions;

pub use secret::Secret;
