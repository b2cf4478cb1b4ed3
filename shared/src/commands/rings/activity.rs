use crate::commands::prelude::*;

/// Show how a ring's runs have been ending lately, and what it finished last.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetRingActivity {
    pub name: Name,
}

/// It covers the ring's last 300 completions and failures.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RingActivity {
    pub bucket_seconds: i64,
    /// Oldest first. The last one holds the latest of them.
    pub buckets: Vec<Bucket>,
    /// Up to 30, newest first.
    pub recently_done: Vec<TaskView>,
    /// Whether other tasks may have been done before those.
    pub has_more_done: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Bucket {
    pub start: Time,
    pub completed: u32,
    pub failed: u32,
}

const ENDINGS: usize = 300;
const BUCKETS: i64 = 24;
const BUCKET_SECONDS: [i64; 9] = [1, 5, 15, 60, 300, 900, 3600, 6 * 3600, 86_400];
const RECENTLY_DONE: usize = 30;

impl Query for GetRingActivity {
    const SPEC: Spec = Spec::new("rings.activity", Get, "/rings/{name}/activity", "dev");
    type View = RingActivity;

    async fn read(self, reader: &Reader<'_>) -> Result<RingActivity> {
        let (store, ring) = (&reader.engine.store, reader.ring(&self.name).await?);
        let latest = ranges::endings(&ring.name).reversed_if(true).first(ENDINGS);
        let index_entries = store.seek(Index::Status, &latest).await?;
        let is_cut_short = index_entries.len() == ENDINGS;
        let batches: Vec<EventBatch> =
            store.get_readable(index_entries.into_iter().map(|index_entry| index_entry.key).collect()).await?;

        let [newest, oldest] =
            [batches.first(), batches.last()].map(|batch| batch.map_or(reader.engine.now(), |batch| batch.at));
        let fits = |seconds: &i64| seconds * (BUCKETS - 1) > newest.seconds_since(oldest);
        let bucket_seconds = BUCKET_SECONDS.into_iter().find(fits).unwrap_or(7 * 86_400);
        let number_of = |time: Time| time.millis() / (1000 * bucket_seconds);
        let first = number_of(newest) + 1 - BUCKETS;
        let bucket =
            |number| Bucket { start: Time::from_millis(number * bucket_seconds * 1000), completed: 0, failed: 0 };
        let (mut buckets, mut done): (Vec<_>, _) = ((first..first + BUCKETS).map(bucket).collect(), Vec::new());
        for (batch, event) in batches.iter().flat_map(|batch| batch.events.iter().map(move |event| (batch, event))) {
            let is_completion = event.kind == EventKind::TaskCompleted;
            if let Some(bucket) =
                usize::try_from(number_of(batch.at) - first).ok().and_then(|position| buckets.get_mut(position))
            {
                bucket.completed += u32::from(is_completion);
                bucket.failed += u32::from(event.is_failure());
            }
            if is_completion && done.len() <= RECENTLY_DONE && !done.contains(&keys::task(&batch.task)) {
                done.push(keys::task(&batch.task));
            }
        }
        let has_more_done = done.len() > RECENTLY_DONE || is_cut_short;
        done.truncate(RECENTLY_DONE);
        let recently_done = reader
            .tasks(done)
            .await?
            .iter()
            .filter(|task| task.state() == TaskState::Done)
            .map(TaskView::listed)
            .collect();
        Ok(RingActivity { bucket_seconds, buckets, recently_done, has_more_done })
    }
}
