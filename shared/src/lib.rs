//! Everything that the local binary and the Lambda functions share.
//!
//! Each module imports only those after it in this list: transport, background, catalog, commands, views, contract,
//! paging, features, access, engine, store, domain.

pub mod access;
pub mod background;
pub mod catalog;
pub mod commands;
pub mod contract;
pub mod domain;
pub mod engine;
pub mod features;
pub mod logging;
pub mod paging;
pub mod store;
pub mod transport;
pub mod views;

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
