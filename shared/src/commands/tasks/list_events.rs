use crate::commands::prelude::*;
use crate::store::Row;

/// List the history of a task or a ring, oldest first.
#[derive(Deserialize, JsonSchema)]
pub struct ListEvents {
    /// The task whose events to list.
    task_id: Option<TaskId>,
    /// The ring whose events to list, if no task is given.
    ring: Option<Name>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
pub struct EventPage {
    events: Vec<EventView>,
    #[serde(flatten)]
    end: PageEnd,
}

impl Query for ListEvents {
    const SPEC: Spec = Spec::new("events.list", Get, "/events", "--task-id $TASK");
    type View = EventPage;

    async fn read(self, reader: &Reader<'_>) -> Result<EventPage> {
        let source = match (&self.task_id, &self.ring) {
            (Some(id), ring) => {
                let task = reader.task(id).await?.task;
                if ring.as_ref().is_some_and(|ring| *ring != task.ring) {
                    return Err(id.not_found());
                }
                Source::Table(ranges::task_events(id))
            }
            (None, Some(ring)) => Source::Index(Index::Feed, ranges::ring_events(&reader.ring(ring).await?.name)),
            (None, None) => return Err(Error::invalid("task_id", "or `ring` is required")),
        };
        let views = |row: &Row| Ok(row.decode::<EventBatch>()?.views());
        let (events, end) = self.paging.scan(&reader.engine.store, "events", source, views).await?;
        Ok(EventPage { events, end })
    }
}
