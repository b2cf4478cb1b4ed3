//! What Chorus stores and the rules that change it.
//!
//! Nothing here does I/O or reads a clock: a rule takes state, input and the time.

mod checkout;
mod delivery;
mod dependency;
mod diff;
mod directory;
mod error;
mod event;
mod excuse;
mod github;
mod ids;
mod key_mask;
mod landing;
pub mod limits;
mod name;
pub mod rules;
mod run;
mod run_log;
mod signal;
mod signal_view;
mod task;
mod text;
mod time;
mod usage;
mod webhook;

pub use checkout::*;
pub use delivery::*;
pub use dependency::*;
pub use diff::*;
pub use directory::*;
pub use error::*;
pub use event::*;
pub use excuse::*;
pub use github::*;
pub use ids::*;
pub use key_mask::*;
pub use landing::*;
pub use name::*;
pub use run::*;
pub use run_log::*;
pub use signal::*;
pub use signal_view::*;
pub use task::*;
pub use text::*;
pub use time::*;
pub use usage::*;
pub use webhook::*;

/// Displays each unit variant under its wire name, so that messages and JSON agree.
macro_rules! display_as_wire_name {
    ($($vocabulary:ty),+) => {$(
        impl std::fmt::Display for $vocabulary {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, formatter)
            }
        }
    )+};
}
pub(crate) use display_as_wire_name;

/// Stored records leave out default values, because DynamoDB bills by the kilobyte.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
