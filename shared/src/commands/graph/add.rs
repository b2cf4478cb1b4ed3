use crate::{
    commands::prelude::*,
    features::{edges, tasks},
};

/// Make a task wait on another task of its ring, or on something outside Chorus.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AddDependency {
    pub task_id: TaskId,
    #[serde(flatten)]
    pub edge: EdgeFields,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct EdgeFields {
    /// The task to wait on.
    pub blocker_task_id: Option<TaskId>,
    /// The outside thing to wait on: `system`, `id` and `state`.
    pub external: Option<External>,
    /// Count the blocker only if it gets done, not if it is cancelled or archived.
    pub must_succeed: Option<bool>,
}

// An entry of `blocked_by`.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Blocker {
    Task(TaskId),
    Edge(EdgeFields),
}

impl EdgeFields {
    fn edge(&self) -> Result<Edge> {
        let on = match (&self.blocker_task_id, &self.external) {
            (Some(id), None) => Target::Task(id.clone()),
            (None, Some(external)) => Target::External(external.clone()),
            _ => return Err(Error::invalid("blocker_task_id", "or `external` is required, and not both")),
        };
        Ok(Edge { on, must_succeed: self.must_succeed == Some(true) })
    }
}

impl Blocker {
    pub fn edges(blockers: &Option<Vec<Blocker>>, most: usize) -> Result<Vec<Edge>> {
        let blockers = blockers.as_deref().unwrap_or_default();
        if blockers.len() > most {
            return Err(graph_limit(most, format_args!("entries in `blocked_by` here, and it has {}", blockers.len())));
        }
        let edge = |blocker: &Blocker| match blocker {
            Blocker::Task(id) => Ok(Edge { on: Target::Task(id.clone()), must_succeed: false }),
            Blocker::Edge(fields) => fields.edge(),
        };
        blockers.iter().map(edge).collect()
    }
}

impl Command for AddDependency {
    const SPEC: Spec =
        Spec::new("tasks.dependencies.add", Post, "/tasks/{task_id}/dependencies", "$TASK --blocker-task-id $BLOCKER");
    type Outcome = SavedEdge;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<SavedEdge> {
        let edge = self.edge.edge()?;
        let mut change = tasks::open(tx, &self.task_id).await?;
        edges::add(tx, &mut change, &[edge]).await?;
        let dependency =
            change.task.dependencies.last().cloned().ok_or_else(|| Code::Internal.because("the edge went missing"))?;
        Ok(SavedEdge { task: SavedTask::save(tx, change), dependency })
    }
}
