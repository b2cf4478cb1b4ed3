//! Which ids of an older Chorus can be kept.

use crate::commands::prelude::*;

/// An old id, with its prefix if it had none. None if it couldn't stand in a path.
pub(super) fn kept_id(prefix: &str, given: &str) -> Option<String> {
    let suffix = given.strip_prefix(prefix).unwrap_or(given);
    let is_safe = (1..=limits::LEGACY_ID_CHARS).contains(&suffix.len())
        && suffix.chars().all(|it| it.is_ascii_alphanumeric() || "_-.:".contains(it));
    is_safe.then(|| [prefix, suffix].concat())
}

pub(super) const ID_RULE: &str =
    "must be unique, and after its prefix up to 90 of letters, digits, `_`, `-`, `.` and `:`";

pub(super) fn task_id(given: &str) -> Option<TaskId> {
    kept_id(TaskId::PREFIX, given).map(TaskId::from_text)
}
