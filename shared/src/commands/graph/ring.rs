use futures_util::future::try_join_all;

use crate::commands::prelude::*;

/// Show a ring's unfinished tasks, all that they depend on, and the edges between them.
#[derive(Deserialize, JsonSchema)]
pub struct GetRingGraph {
    name: Name,
}

impl Query for GetRingGraph {
    const SPEC: Spec = Spec::new("rings.graph", Get, "/rings/{name}/graph", "dev");
    type View = Drawing;

    async fn read(self, reader: &Reader<'_>) -> Result<Drawing> {
        reader.ring(&self.name).await?;
        let unfinished = [TaskState::Blocked, TaskState::Ready, TaskState::Todo, TaskState::Triage];
        let ranges = unfinished.map(|state| ranges::tasks_in(&self.name, state).first(WALKED_TASKS + 1));
        let hints =
            try_join_all(ranges.iter().map(|range| reader.engine.store.seek(Index::Status, range))).await?.concat();
        let mut walk =
            Walk::from(reader.tasks(hints.iter().take(WALKED_TASKS).map(|hint| hint.key.clone()).collect()).await?);
        walk.is_cut_short = hints.len() > WALKED_TASKS;
        walk.follow(reader, walk.tasks.keys().cloned().collect(), |task| task.blockers().cloned().collect()).await?;
        Ok(walk.into())
    }
}
