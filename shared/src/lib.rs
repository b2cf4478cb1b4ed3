//! Everything that the local binary and the Lambda functions share.
//!
//! Imports point one way: transport → commands → engine → store → domain, and background → engine.

pub mod background;
pub mod commands;
pub mod domain;
pub mod engine;
pub mod store;

/// From the operating system, so fit for secrets.
fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system has a source of randomness");
    bytes
}
