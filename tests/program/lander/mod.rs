//! `chorus land`, `chorus diff` and `chorus review`.

mod approvals;
mod batches;
mod branches;
mod chaos;
mod reviewing;
pub mod team;
