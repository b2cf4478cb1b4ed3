use futures_util::future::try_join_all;

use crate::commands::prelude::*;

/// Show a ring's unfinished tasks, all that they depend on, and the edges between them.
///
/// With over 2,000 unfinished tasks, it starts from the oldest 125 of each state.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetRingGraph {
    pub name: Name,
}

impl Query for GetRingGraph {
    const SPEC: Spec = Spec::new("rings.graph", Get, "/rings/{name}/graph", "dev");
    type View = Drawing;

    async fn read(self, reader: &Reader<'_>) -> Result<Drawing> {
        reader.ring(&self.name).await?;
        let unfinished = [TaskState::Blocked, TaskState::Ready, TaskState::Todo, TaskState::Triage];
        let ranges = unfinished.map(|state| ranges::tasks_in(&self.name, state).first(WALKED_TASKS + 1));
        let mut index_entries =
            try_join_all(ranges.iter().map(|range| reader.engine.store.seek(Index::Status, range))).await?;
        let is_cut_short = index_entries.iter().map(Vec::len).sum::<usize>() > WALKED_TASKS;
        if is_cut_short {
            // The oldest of each state, and few enough to leave room for what they depend on.
            index_entries.iter_mut().for_each(|of_state| of_state.truncate(WALKED_TASKS / (4 * unfinished.len())));
        }
        let mut walk = Walk::from(
            reader.tasks(index_entries.concat().into_iter().map(|index_entry| index_entry.key).collect()).await?,
        );
        walk.is_cut_short = is_cut_short;
        walk.follow(reader, walk.tasks.keys().cloned().collect(), |task| task.blockers().cloned().collect()).await?;
        Ok(walk.into())
    }
}
