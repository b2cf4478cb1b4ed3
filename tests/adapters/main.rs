//! The DynamoDB and SQS adapters, on the real SDK, against replies that AWS gives and no emulator does.

mod dynamodb;
mod script;
mod sqs;
#[path = "../support/mod.rs"]
mod support;
