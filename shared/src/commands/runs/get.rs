use crate::commands::prelude::*;

/// Show a run.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetRun {
    pub run_id: RunId,
}

impl Query for GetRun {
    const SPEC: Spec = Spec::new("runs.get", Get, "/runs/{run_id}", "$RUN").open_to_run_keys();
    type View = RunView;

    async fn read(self, reader: &Reader<'_>) -> Result<RunView> {
        let (task, run) = reader.run_or(&self.run_id, || self.run_id.not_found()).await?;
        reader.render(|texts| RunView::new(&task.id, &run, texts)).await
    }
}
