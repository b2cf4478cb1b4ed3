use crate::commands::prelude::*;

/// List a task's runs, oldest first.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ListRuns {
    pub task_id: TaskId,
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RunPage {
    pub runs: Vec<RunView>,
    #[serde(flatten)]
    pub end: PageEnd,
}

impl Query for ListRuns {
    const SPEC: Spec = Spec::new("runs.list", Get, "/tasks/{task_id}/runs", "$TASK").open_to_run_keys();
    type View = RunPage;

    async fn read(self, reader: &Reader<'_>) -> Result<RunPage> {
        let change = reader.task(&self.task_id).await?;
        let (attempts, end) = self.paging.numbers("runs", change.task.attempts, limits::PAGE_ROWS)?;
        let runs = reader.runs(&change, &attempts).await?;
        let runs =
            reader.render(|texts| runs.iter().map(|run| RunView::new(&self.task_id, run, texts)).collect()).await?;
        Ok(RunPage { runs, end })
    }
}
