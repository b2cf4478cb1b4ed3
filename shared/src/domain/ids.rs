//! Ids. Callers treat them as opaque. A child's id holds its task's, so one read finds both.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Code, Error, limits::ID_CHARS};

macro_rules! id {
    ($name:ident, $prefix:literal) => {
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[schemars(inline, extend("minLength" = 1, "maxLength" = ID_CHARS))]
        pub struct $name(String);

        impl $name {
            pub const PREFIX: &str = concat!($prefix, ":");

            pub fn new(suffix: impl fmt::Display) -> Self {
                Self(format!(concat!($prefix, ":{}"), suffix))
            }

            /// Takes any text: an id that was never issued is simply not found.
            pub fn from_text(text: impl Into<String>) -> Self {
                Self(text.into())
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }

            pub fn suffix(&self) -> &str {
                self.0.strip_prefix(Self::PREFIX).unwrap_or_default()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }
    };
    ($name:ident, $prefix:literal, $missing:ident) => {
        id!($name, $prefix);

        impl $name {
            pub fn not_found(&self) -> Error {
                let hint = if self.0.starts_with(Self::PREFIX) {
                    ""
                } else {
                    concat!("; such ids start with `", $prefix, ":`")
                };
                Code::$missing.because(format!("`{self}` doesn't exist, or is not yours to see{hint}"))
            }
        }
    };
}

/// Gives an id the form `<prefix>:<task>.<number>`.
macro_rules! numbered_within_task {
    ($($name:ident),+) => {$(
        impl $name {
            pub fn of(task: &TaskId, number: impl Into<u64>) -> Self {
                Self::new(format_args!("{}.{}", task.suffix(), number.into()))
            }

            pub fn parts(&self) -> Option<(TaskId, u32)> {
                let (task, number) = self.suffix().rsplit_once('.')?;
                Some((TaskId::new(task), number.parse().ok()?))
            }
        }
    )+};
}

id!(TaskId, "task", TaskNotFound);
id!(RunId, "run_attempt", RunNotFound);
id!(DeliveryId, "delivery", DeliveryNotFound);
id!(CheckoutId, "checkout", CheckoutNotFound);
id!(DependencyId, "task_dependency", TaskDependencyNotFound);
id!(KeyId, "key", KeyNotFound);
id!(SignalId, "signal", SignalNotFound);
id!(WebhookId, "webhook", WebhookNotFound);
id!(WebhookDeliveryId, "webhook_delivery", WebhookDeliveryNotFound);
id!(ClaimLock, "claim");
id!(CommentId, "comment", CommentNotFound);
id!(EventId, "event");
id!(JobId, "job");
numbered_within_task!(RunId, CheckoutId, DependencyId, ClaimLock, CommentId, EventId);

impl DeliveryId {
    pub fn of(task: &TaskId, attempt: u32, number: u32) -> Self {
        Self::new(format_args!("{}.{attempt}.{number}", task.suffix()))
    }

    pub fn parts(&self) -> Option<(RunId, u32)> {
        let (run, number) = self.suffix().rsplit_once('.')?;
        Some((RunId::new(run), number.parse().ok()?))
    }
}
