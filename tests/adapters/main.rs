//! The DynamoDB and SQS adapters, on the real SDK, against replies that AWS gives and no emulator does.
#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod dynamodb;
mod script;
mod sqs;
#[path = "../support/mod.rs"]
mod support;
