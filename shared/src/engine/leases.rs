//! Judging a task's lease by this instance's clock, and by the pauses that it knows of.

use super::Engine;
use crate::domain::{Name, Task, rules::Change};

impl Engine {
    /// Opens a task as it stands now: its lease is lengthened by any pause that it spanned, and ended if it has
    /// expired.
    pub fn open_task(&self, mut task: Task, actor: Name) -> Change {
        if let Some(run) = &mut task.run
            && let Some(pause) = *self.last_pause.lock()
        {
            run.outlast(pause);
        }
        Change::open(task, actor, self.now())
    }
}
