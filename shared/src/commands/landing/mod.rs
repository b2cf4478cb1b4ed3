//! What landers read and report.

pub mod list;
pub mod report;
