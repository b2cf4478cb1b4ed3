//! What blocked tasks are waiting for in the end.

use std::cmp::Reverse;

use super::{
    sample::Sample,
    view::{Item, LISTED},
};
use crate::commands::prelude::*;

/// Those that need a person come first, each group with the one that holds up most at its top.
/// Also returns whether any may be missing.
pub fn of(sample: &Sample, now: Time) -> (Vec<Item>, bool) {
    let mut roots = sample.walk.weighed_roots();
    // A question that holds up only its own task is among the questions already.
    roots.retain(|(behind, root)| *behind > 1 || root.dependency.on.approval_id().is_none());
    let has_more = sample.lacks_waiters || roots.len() > LISTED;
    roots.sort_by_key(|(behind, root)| (Reverse(need_for_a_person(root)), Reverse(*behind)));
    roots.truncate(LISTED);
    roots.sort_by_key(|(behind, root)| (moves_by_itself(root), Reverse(*behind), root.dependency.created_at));

    let item = |(behind, root): &(usize, Root<'_>)| {
        let ((state, command), task) = (root.advice(), root.blocker.unwrap_or(root.waiter));
        let behind = Count { value: *behind, at_least: sample.lacks_waiters };
        Item::of(task, root.dependency.created_at, now, (format!("{state}; holds up {behind}"), command))
    };
    (roots.iter().map(item).collect(), has_more)
}

fn moves_by_itself(root: &Root<'_>) -> bool {
    root.blocker.is_some_and(|blocker| blocker.state() == TaskState::Ready)
}

/// Where there is no room for all, those that only a person can move, and that no other list shows, come first.
fn need_for_a_person(root: &Root<'_>) -> u8 {
    match root.blocker.map(|blocker| blocker.stage) {
        Some(Stage::Done | Stage::Cancelled | Stage::Archived) => 3,
        Some(Stage::Triage | Stage::Todo) if root.waiter.stage == Stage::Ready => 2,
        None if root.dependency.on.approval_id().is_none() => 1,
        Some(Stage::Triage | Stage::Todo | Stage::Ready) | None => 0,
    }
}
