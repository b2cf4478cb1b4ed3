//! Rows and keys, the `Table` that holds them, and its DynamoDB adapter.

pub mod dynamo;
mod lanes;
mod layout;
mod reader;
mod records;
mod table;

pub use lanes::Reach;
pub use layout::{Record, StoredText, keys, ranges};
pub use reader::Store;
pub use records::*;
pub use table::*;
