//! Rows and keys, the `Table` that holds them, and its DynamoDB adapter.

pub mod dump;
pub mod dynamo;
mod jobs;
pub mod keys;
mod lanes;
mod layout;
pub mod mail;
pub mod ranges;
mod reader;
mod records;
mod table;

pub use jobs::*;
pub use lanes::WorkerLanes;
pub use layout::{Record, StoredText};
pub use reader::Store;
pub use records::*;
pub use table::*;
