use futures_util::future::try_join;

use crate::{commands::prelude::*, store::IndexEntry};

/// List a ring's tasks, oldest first.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ListTasks {
    /// The ring to list.
    pub ring: Name,
    /// Only tasks in this state.
    pub state: Option<TaskState>,
    /// Only tasks in this execution state.
    pub execution_state: Option<ExecutionState>,
    /// Only tasks assigned to this identity.
    pub assignee: Option<Name>,
    /// Only tasks with this text in their title, id, repo, capabilities or its present or last worker's name, in any letter case.
    pub search: Option<Label>,
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct TaskPage {
    pub tasks: Vec<TaskView>,
    #[serde(flatten)]
    pub end: PageEnd,
}

impl Query for ListTasks {
    const SPEC: Spec = Spec::new("tasks.list", Get, "/tasks", "--ring dev --state ready").open_to_run_keys();
    type View = TaskPage;

    async fn read(self, reader: &Reader<'_>) -> Result<TaskPage> {
        reader.ring(&self.ring).await?;
        let source = self.narrowest_source(reader).await?;
        let view = |row: &crate::store::Row| {
            let task = row.decode_or_skip().map(|task| reader.current(task).task);
            Ok(task.filter(|task| self.admits(task)).as_ref().map(TaskView::listed))
        };
        let (tasks, end) = self.paging.scan(&reader.engine.store, "tasks", source, view).await?;
        Ok(TaskPage { tasks, end })
    }
}

impl ListTasks {
    fn admits(&self, task: &Task) -> bool {
        self.state.is_none_or(|state| state == task.state())
            && self.execution_state.is_none_or(|state| state == task.execution_state())
            && (self.assignee.is_none() || self.assignee == task.assignee)
            && self.search.as_ref().is_none_or(|Label(text)| mentions(task, &text.to_lowercase()))
    }

    async fn narrowest_source(&self, reader: &Reader<'_>) -> Result<Source> {
        let (ring, store) = (&self.ring, &reader.engine.store);
        Ok(match (self.execution_state, self.state) {
            (Some(ExecutionState::InFlight), _) => {
                let (leased, submitted) = (ranges::leased(ring), ranges::submitted(ring));
                let (leased, submitted) =
                    try_join(store.seek(Index::Work, &leased), store.seek(Index::Work, &submitted)).await?;
                let by_age = |index_entry: IndexEntry| IndexEntry {
                    sort: keys::task_of(&index_entry.key).suffix().to_owned(),
                    ..index_entry
                };
                Source::Known(leased.into_iter().chain(submitted).map(by_age).collect())
            }
            (Some(ExecutionState::Degraded), _) => Source::Index(Index::Work, ranges::held(ring)),
            (_, Some(TaskState::Done) | None) => Source::Index(Index::Feed, ranges::tasks(ring)),
            (_, Some(state)) => Source::Index(Index::Status, ranges::tasks_in(ring, state)),
        })
    }
}

fn mentions(task: &Task, text: &str) -> bool {
    let names =
        task.assignee.iter().chain(&task.last_worker).chain(task.run.iter().map(|run| &run.claimant)).map(Name::as_str);
    let labels = task.capabilities.iter().map(Capability::as_str).chain(task.base_repo.iter().map(|repo| &*repo.0));
    [&*task.title.0, task.id.as_str()]
        .into_iter()
        .chain(names)
        .chain(labels)
        .any(|field| field.to_lowercase().contains(text))
}
