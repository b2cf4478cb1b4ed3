use crate::{
    commands::{graph::add::Blocker, prelude::*},
    features::{additions, edges, tasks},
};

/// Create a task.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CreateTask {
    /// One line that says what to do.
    pub title: Title,
    /// The ring that it belongs to.
    pub ring: Name,
    #[serde(flatten)]
    pub fields: TaskFields,
    /// What it waits on, up to 100: task ids, or objects as `tasks.dependencies.add` takes them.
    pub blocked_by: Option<Vec<Blocker>>,
}

impl Command for CreateTask {
    const SPEC: Spec =
        Spec::new("tasks.create", Post, "/tasks", r#"--title "Fix the login bug" --ring dev --body-file bug.md"#)
            .open_to_run_keys();
    type Outcome = SavedTask;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<SavedTask> {
        let ring = tasks::enter_ring(tx, &self.ring).await?;
        let edges = Blocker::edges(&self.blocked_by, limits::BLOCKERS)?;
        additions::count(tx, Addition::Tasks, 1).await?;
        let draft = tasks::draft(tx, &ring, &self.title, &self.fields).await?;
        Ok(SavedTask::of(edges::create_task(tx, draft, &edges).await?))
    }
}
