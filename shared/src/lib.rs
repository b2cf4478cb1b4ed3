//! Everything that the local binary and the Lambda functions share.
//!
//! Imports point one way: transport → commands → engine → store → domain, and background → engine.

pub mod background;
pub mod commands;
pub mod domain;
pub mod engine;
pub mod logging;
pub mod store;
pub mod transport;

/// From the operating system, so fit for secrets.
fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system has a source of randomness");
    bytes
}

/// 128 bits that no seed repeats, for naming a request.
pub fn random_token() -> String {
    format!("{:032x}", u128::from_le_bytes(random_bytes()))
}
