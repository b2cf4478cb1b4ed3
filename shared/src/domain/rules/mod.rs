//! The state machines. Each rule is a method of [`Change`], in the file of its subject.

mod adoption;
mod alerts;
mod approvals;
mod change;
mod checkouts;
mod claim;
mod completion;
mod deliveries;
mod edit;
mod ending;
mod excuses;
mod gates;
mod github;
mod graph;
mod identities;
mod landing;
mod lease;
mod lifecycle;
mod ordering;
mod proposals;
mod quarantine;
mod reviews;
mod room;
mod signals;
mod staffing;
mod supervision;
#[cfg(test)]
mod tests;
mod usage;

pub use change::{Change, RunTransition};
pub use checkouts::CheckoutFields;
pub use claim::{ClaimKind, ClaimTerms, Obstacle, ObstacleCode, Offer};
pub use completion::{Gap, GapCode, completion_gaps};
pub use deliveries::DeliveryFields;
pub use edit::{Clearable, TaskFields};
pub use ending::{LEASE_EXPIRED, MAX_RUNTIME_EXCEEDED, Release};
pub use gates::Editor;
pub use graph::{cycle_through, graph_limit};
pub use identities::working_admins_after;
pub use landing::{SendBackFields, Standing};
pub use lease::lease_lost;
pub use ordering::dependents_first;
pub use proposals::ProposalSource;
pub use quarantine::*;
pub use reviews::{ReviewFields, Seen};
pub use supervision::RUNNERS_CHECK;
