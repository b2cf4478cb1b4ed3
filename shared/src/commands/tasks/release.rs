use crate::{
    commands::{graph::add::Blocker, prelude::*},
    engine::position_at,
    features::{edges, runs},
};

/// Give a task back without counting a failure.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ReleaseTask {
    pub task_id: TaskId,
    /// The lock that the claim returned.
    pub claim_lock: ClaimLock,
    /// Why. It is kept as the run's last note.
    pub reason: Option<Prose>,
    /// What was done, for the next attempt.
    pub summary: Option<Prose>,
    /// Keep the task from `claim_next` for this long.
    #[schemars(range(max = limits::DELAY_SECONDS))]
    pub retry_after_seconds: Option<u32>,
    /// What it turned out to need first, up to 25. These edges are added in the same write.
    pub blocked_by: Option<Vec<Blocker>>,
    /// What stopped the work, if it was not the task. The release then doesn't count toward `release_loop`.
    pub excuse: Option<Excuse>,
    /// What the run has spent so far, in total.
    pub usage: Option<Usage>,
}

impl Command for ReleaseTask {
    const SPEC: Spec = Spec::new(
        "tasks.release",
        Post,
        "/tasks/{task_id}/release",
        r#"$TASK --claim-lock $LOCK --reason "rate limited" --retry-after-seconds 5m"#,
    )
    .needs_transition_id()
    .open_to_its_own_run_key();
    type Outcome = TaskAndRun;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<TaskAndRun> {
        let edges = Blocker::edges(&self.blocked_by, limits::BLOCKERS_PER_RELEASE)?;
        let (mut change, attempt) = runs::open_locked(tx, &self.task_id, &self.claim_lock).await?;
        change.record_usage(attempt, self.usage.as_ref())?;
        let release = Release {
            reason: self.reason.as_ref(),
            summary: self.summary.as_ref(),
            retry_after_seconds: self.retry_after_seconds.unwrap_or(0),
        };
        match self.excuse {
            None => change.release(release)?,
            Some(_) if tx.caller.run.is_some() => {
                return Err(Code::Forbidden.because("only a run's holder can excuse it; leave out `excuse`").into());
            }
            Some(excuse) => {
                let others_succeeded = others_succeeded_since_last_excuse(tx, &change.task).await?;
                change.release_excused(release, excuse, others_succeeded)?;
            }
        }
        edges::add(tx, &mut change, &edges).await?;
        Ok(TaskAndRun::save(tx, change, Some(attempt)))
    }
}

/// How many of the ring's latest changes are searched for a success.
const SEARCHED_CHANGES: usize = 100;

async fn others_succeeded_since_last_excuse(tx: &Tx<'_>, task: &Task) -> Result<bool> {
    let Some(since) = task.last_excused_at else { return Ok(false) };
    let store = &tx.engine.store;
    let latest = ranges::ring_events(&task.ring).after(&position_at(since)).reversed_if(true).first(SEARCHED_CHANGES);
    let keys = store.seek(Index::Feed, &latest).await?.into_iter().map(|index_entry| index_entry.key);
    let batches: Vec<EventBatch> = store.find_many(keys.filter(|key| keys::task_of(key) != task.id).collect()).await?;
    let mut events = batches.iter().flat_map(|batch| &batch.events);
    Ok(events.any(|event| matches!(event.kind, EventKind::TaskCompleted | EventKind::RunSubmitted)))
}
