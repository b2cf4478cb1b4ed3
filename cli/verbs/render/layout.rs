//! What the layouts have in common.

use chorus_shared::domain::{ExecutionState, Hold, TaskState};

/// A reply that has a layout of its own. Any text from the server must pass through `terminal` on its way out.
pub trait Layout {
    fn text(&self) -> String;
}

/// A task's state in the words that matter most: `ready` says little of one that is held or being worked on.
pub fn task_state(state: TaskState, execution_state: ExecutionState, hold: Option<Hold>) -> String {
    match hold {
        Some(hold) => format!("{state} ({})", hold.reason),
        None if execution_state == ExecutionState::InFlight => "in flight".into(),
        None => state.to_string(),
    }
}
