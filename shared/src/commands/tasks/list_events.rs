use crate::{commands::prelude::*, store::Row};

/// List the history of a task or a ring, oldest first.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ListEvents {
    /// The task whose events to list.
    pub task_id: Option<TaskId>,
    /// The ring whose events to list, if no task is given.
    pub ring: Option<Name>,
    /// False leaves heartbeats out.
    pub heartbeats: Option<bool>,
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct EventPage {
    pub events: Vec<EventView>,
    #[serde(flatten)]
    pub end: PageEnd,
}

impl Query for ListEvents {
    const SPEC: Spec = Spec::new("events.list", Get, "/events", "--task-id $TASK").open_to_run_keys();
    type View = EventPage;

    async fn read(self, reader: &Reader<'_>) -> Result<EventPage> {
        let has_heartbeats = self.heartbeats != Some(false);
        let source = match (&self.task_id, &self.ring) {
            (Some(id), ring) => {
                let task = reader.task(id).await?.task;
                if ring.as_ref().is_some_and(|ring| *ring != task.ring) {
                    return Err(id.not_found());
                }
                Source::Table(ranges::task_events(id))
            }
            (None, Some(ring)) => {
                reader.ring(ring).await?;
                let feeds = [ranges::ring_events(ring)]
                    .into_iter()
                    .chain(has_heartbeats.then(|| ranges::ring_heartbeats(ring)));
                Source::Merged(feeds.map(|feed| (Index::Feed, feed)).collect())
            }
            (None, None) => return Err(Error::invalid("task_id", "or `ring` is required")),
        };
        let views = |row: &Row| {
            let events = row.decode::<EventBatch>()?.views().into_iter();
            Ok(events.filter(|event| has_heartbeats || event.kind != EventKind::RunHeartbeat))
        };
        let (events, end) = self.paging.scan(&reader.engine.store, "events", source, views).await?;
        Ok(EventPage { events, end })
    }
}
