//! `rings.status`. Each kind of stuck task has an index range of its own, so none can hide behind a backlog.

mod lists;
mod questions;
mod roots;
mod sample;
mod staffing;

use futures_util::future::try_join3;

use self::{lists::Lists, sample::Sample};
use crate::commands::prelude::*;

/// Show what in a ring needs a person, each with its age and the command that moves it on.
#[derive(Deserialize, JsonSchema)]
pub struct GetRingStatus {
    name: Name,
    /// Leave out `root_blockers`, which takes more reading.
    brief: Option<bool>,
}

/// Each list holds at most 50, longest waiting first.
#[derive(Serialize, JsonSchema)]
pub struct RingStatus {
    ring: Name,
    paused: bool,
    /// How many there are of each kind, whether or not its list has room for them all.
    counts: Counts,
    /// What runners have stopped using for now, the soonest to be tried again first.
    runner_pauses: Vec<PauseItem>,
    holds: Vec<Item>,
    /// Tasks that wait for an answer or an approval, and other approval requests that reach you.
    questions: Vec<Item>,
    /// Work that waits for checks, a review or a merge.
    submitted: Vec<Item>,
    /// Done tasks whose work has since failed a check or been objected to.
    disputed: Vec<Item>,
    /// What blocked tasks are waiting for in the end. What needs a person comes first, then what holds up most.
    root_blockers: Vec<Item>,
    /// Ready tasks that no member of the ring can take.
    unstaffed: Vec<Item>,
    live_runs: Vec<Item>,
    /// Ready tasks that no one has claimed yet.
    waiting: Vec<Item>,
    /// Whether any list was cut short. `tasks.list` has the rest.
    truncated: bool,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "StatusCounts")]
struct Counts {
    holds: Count,
    questions: Count,
    submitted: Count,
    disputed: Count,
    unstaffed: Count,
    /// Tasks that wait on a blocker which had to succeed and didn't.
    dead_ended: Count,
    live_runs: Count,
    waiting: Count,
    /// Every task in the state `blocked`, held ones included.
    blocked: Count,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "StatusItem")]
struct Item {
    /// Null for a request that no task waits on.
    task_id: Option<TaskId>,
    title: Title,
    detail: String,
    since: Time,
    age_seconds: i64,
    command: String,
    /// The signal to decide, or the delivery to review, if that is what it takes.
    subject_id: Option<String>,
    /// That delivery's head.
    commit: Option<Label>,
    /// That delivery's revision.
    revision: Option<u32>,
    /// That delivery has changed since it was handed in.
    changed_under_review: bool,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "StatusPause")]
struct PauseItem {
    identity: Name,
    runner: Label,
    #[serde(flatten)]
    pause: RunnerPause,
    seconds_left: i64,
}

const LISTED: usize = 50;

impl Query for GetRingStatus {
    const SPEC: Spec = Spec::new("rings.status", Get, "/rings/{name}/status", "dev");
    type View = RingStatus;

    async fn read(self, reader: &Reader<'_>) -> Result<RingStatus> {
        let (ring, wants_roots) = (reader.current_ring(&self.name).await?, self.brief != Some(true));
        let (sample, mut runner_pauses, is_upgraded) = try_join3(
            Sample::read(reader, &ring.name, wants_roots),
            runner_pauses(reader, &ring.name),
            reader.engine.is_upgraded(),
        )
        .await?;
        let lists = Lists::of(reader, &sample);
        let (mut questions, question_count) = questions::of(reader, &sample, &ring.name).await?;
        let (root_blockers, has_more_roots) =
            if wants_roots { roots::of(&sample, reader.engine.now()) } else { Default::default() };

        let mut counts = lists.counts(&sample, question_count);
        // Until then, older tasks may be missing from these ranges.
        counts.questions.at_least |= !is_upgraded;
        counts.dead_ended.at_least |= !is_upgraded;

        let mut truncated = has_more_roots || runner_pauses.len() > LISTED;
        runner_pauses.truncate(LISTED);
        let Lists { mut holds, mut submitted, mut disputed, mut unstaffed, mut live_runs, mut waiting } = lists;
        for (list, count) in [
            (&mut holds, counts.holds),
            (&mut questions, counts.questions),
            (&mut submitted, counts.submitted),
            (&mut disputed, counts.disputed),
            (&mut unstaffed, counts.unstaffed),
            (&mut live_runs, counts.live_runs),
            (&mut waiting, counts.waiting),
        ] {
            list.sort_by_key(|item| item.since);
            list.truncate(LISTED);
            truncated |= count != Count::exactly(list.len());
        }
        lists::add_causes(reader, &sample, &mut holds).await?;
        Ok(RingStatus {
            ring: ring.name,
            paused: ring.paused,
            counts,
            runner_pauses,
            holds,
            questions,
            submitted,
            disputed,
            root_blockers,
            unstaffed,
            live_runs,
            waiting,
            truncated,
        })
    }
}

async fn runner_pauses(reader: &Reader<'_>, ring: &Name) -> Result<Vec<PauseItem>> {
    let now = reader.engine.now();
    let mut items = Vec::new();
    for report in reader.engine.store.query::<PausedRunner>(&ranges::paused_runners(ring)).await? {
        items.extend(report.pauses.into_iter().filter(|pause| pause.until > now).map(|pause| PauseItem {
            identity: report.identity.clone(),
            runner: report.runner.clone(),
            seconds_left: pause.until.seconds_since(now),
            pause,
        }));
    }
    items.sort_by_key(|item| item.pause.until);
    Ok(items)
}

impl Item {
    fn of(task: &Task, since: Time, now: Time, advice: (String, String)) -> Self {
        Self { task_id: Some(task.id.clone()), ..Self::titled(task.title.clone(), since, now, advice) }
    }

    fn titled(title: Title, since: Time, now: Time, (detail, command): (String, String)) -> Self {
        let age_seconds = now.seconds_since(since);
        Self {
            task_id: None,
            title,
            detail,
            since,
            age_seconds,
            command,
            subject_id: None,
            commit: None,
            revision: None,
            changed_under_review: false,
        }
    }
}
