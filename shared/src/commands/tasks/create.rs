use crate::commands::graph::add::Blocker;
use crate::commands::prelude::*;

/// Create a task.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CreateTask {
    /// One line that says what to do.
    title: Title,
    /// The ring that it belongs to.
    ring: Name,
    #[serde(flatten)]
    fields: TaskFields,
    /// What it waits on, up to 100: task ids, or objects as `tasks.dependencies.add` takes them.
    blocked_by: Option<Vec<Blocker>>,
}

impl Command for CreateTask {
    const SPEC: Spec =
        Spec::new("tasks.create", Post, "/tasks", r#"--title "Fix the login bug" --ring dev --body-file bug.md"#);
    type Outcome = SavedTask;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<SavedTask> {
        let ring = tx.enter(&self.ring).await?;
        let edges = Blocker::edges(&self.blocked_by, limits::BLOCKERS)?;
        tx.count_additions(Addition::Tasks, 1).await?;
        let draft = tx.draft(&ring, &self.title, &self.fields).await?;
        Ok(SavedTask::of(tx.create(draft, &edges).await?))
    }
}
