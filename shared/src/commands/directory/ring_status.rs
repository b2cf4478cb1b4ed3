use std::collections::BTreeSet;

use futures_util::future::{try_join, try_join_all};

use crate::commands::{advice::*, inbox::open_gates, prelude::*};
use crate::store::Range;

/// Show what in a ring needs a person, each with its age and the command that moves it on.
#[derive(Deserialize, JsonSchema)]
pub struct GetRingStatus {
    name: Name,
    /// Leave out `root_blockers`, which takes a walk of the graph.
    brief: Option<bool>,
}

/// Each list holds at most 50, longest waiting first.
#[derive(Serialize, JsonSchema)]
pub struct RingStatus {
    ring: Name,
    paused: bool,
    /// What runners have stopped using for now, the soonest to be tried again first.
    runner_pauses: Vec<PauseItem>,
    holds: Vec<Item>,
    /// Tasks that wait for an answer or an approval, and other approval requests that reach you.
    questions: Vec<Item>,
    /// Work that waits for checks, a review or a merge.
    submitted: Vec<Item>,
    /// What blocked tasks are waiting for in the end, the one that holds up most first.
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
/// Tasks read for each list.
const READ: usize = 500;

impl Query for GetRingStatus {
    const SPEC: Spec = Spec::new("rings.status", Get, "/rings/{name}/status", "dev");
    type View = RingStatus;

    async fn read(self, reader: &Reader<'_>) -> Result<RingStatus> {
        let (ring, name) = (reader.current_ring(&self.name).await?, &self.name);
        let sources = [
            (Index::Work, ranges::held(name)),
            (Index::Work, ranges::submitted(name)),
            (Index::Work, ranges::leased(name)),
            (Index::Status, ranges::tasks_in(name, TaskState::Ready)),
            (Index::Status, ranges::tasks_in(name, TaskState::Blocked)),
        ];
        let found = try_join_all(sources.map(|(index, range)| first_tasks(reader, index, range)));
        let (found, mut runner_pauses) = try_join(found, runner_pauses(reader, name)).await?;
        let mut truncated = found.iter().any(|tasks| tasks.len() == READ) || runner_pauses.len() > LISTED;
        runner_pauses.truncate(LISTED);
        let (mut walk, mut root_blockers) = (Walk::from(found.into_iter().flatten()), Vec::new());
        if self.brief != Some(true) {
            walk.follow_waits(reader).await?;
            root_blockers = roots_of(&walk, reader.engine.now());
        }
        let (mut lists, mut questions) = try_join(Lists::of(reader, &walk), questions(reader, &walk, name)).await?;

        let Lists { holds, submitted, unstaffed, live_runs, waiting } = &mut lists;
        truncated |= walk.is_cut_short || root_blockers.len() > LISTED;
        root_blockers.truncate(LISTED);
        for list in [holds, &mut questions, submitted, unstaffed, live_runs, waiting] {
            list.sort_by_key(|item| item.since);
            truncated |= list.len() > LISTED;
            list.truncate(LISTED);
        }
        let Lists { mut holds, submitted, unstaffed, live_runs, waiting } = lists;
        let held = Vec::from_iter(holds.iter().filter_map(|item| walk.tasks.get(item.task_id.as_ref()?)));
        let causes = hold_causes(reader, &held).await?;
        for item in &mut holds {
            item.detail.extend(item.task_id.as_ref().and_then(|id| causes.get(id)).map(|cause| format!(": {cause}")));
        }
        let (ring, paused) = (self.name, ring.paused);
        Ok(RingStatus {
            ring,
            paused,
            runner_pauses,
            holds,
            questions,
            submitted,
            root_blockers,
            unstaffed,
            live_runs,
            waiting,
            truncated,
        })
    }
}

async fn first_tasks(reader: &Reader<'_>, index: Index, range: Range) -> Result<Vec<Task>> {
    let hints = reader.engine.store.seek(index, &range.first(READ)).await?;
    reader.tasks(hints.into_iter().map(|hint| hint.key).collect()).await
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
    fn of(task: &Task, since: Time, now: Time, (detail, command): (String, String)) -> Self {
        let (task_id, title, age_seconds) = (Some(task.id.clone()), task.title.clone(), now.seconds_since(since));
        Self { task_id, title, detail, since, age_seconds, command, subject_id: None, commit: None }
    }
}

#[derive(Default)]
struct Lists {
    holds: Vec<Item>,
    submitted: Vec<Item>,
    unstaffed: Vec<Item>,
    live_runs: Vec<Item>,
    waiting: Vec<Item>,
}

impl Lists {
    async fn of(reader: &Reader<'_>, walk: &Walk) -> Result<Self> {
        let (now, mut lists, mut members) = (reader.engine.now(), Self::default(), Vec::new());
        if walk.tasks.values().any(Task::is_choosy) {
            members = reader.engine.store.query(&ranges::identities()).await?;
        }
        for (id, task) in &walk.tasks {
            let item = |since, advice| Item::of(task, since, now, advice);
            let explain = || format!("chorus tasks explain {id}");
            if let Some(hold) = task.hold {
                lists
                    .holds
                    .push(item(hold.since, (format!("held as {}", hold.reason), format!("chorus tasks retry {id}"))));
            } else if let Some(run) = &task.run
                && let Some(since) = run.submitted_at
            {
                let gap = completion_gaps(task, run).into_iter().find(|gap| gap.code == GapCode::Review);
                let reviewed = gap.and_then(|gap| gap.delivery_id);
                lists.submitted.push(Item {
                    commit: reviewed.as_ref().and_then(|id| run.delivery(id.parts()?.1)?.head().cloned()),
                    subject_id: reviewed.map(|id| id.to_string()),
                    ..item(since, submission_advice(task, run, &reader.caller.name))
                });
            } else if let Some(run) = &task.run {
                lists.live_runs.push(item(run.started_at, run_advice(task, run, now)));
            } else if task.state() != TaskState::Ready {
                continue;
            } else if let Some(obstacle) = task.staffing_obstacles(&members).pop() {
                lists.unstaffed.push(item(task.updated_at, (obstacle.message, explain())));
            } else if let Some(time) = task.offered_from().filter(|time| *time > now) {
                lists.waiting.push(item(task.updated_at, (format!("delayed until {time}"), explain())));
            } else {
                lists.waiting.push(item(task.updated_at, ("ready".into(), format!("chorus tasks claim {id}"))));
            }
        }
        Ok(lists)
    }
}

async fn questions(reader: &Reader<'_>, walk: &Walk, ring: &Name) -> Result<Vec<Item>> {
    let (now, mut edges, mut items) = (reader.engine.now(), Vec::new(), Vec::new());
    for task in walk.tasks.values().filter(|task| !task.is_terminal()) {
        let undecided = task.unsatisfied().filter(|edge| !edge.on.is_decided_gate());
        edges.extend(undecided.filter_map(|edge| Some((edge.created_at, edge.on.gate()?, task))));
    }
    edges.sort_by_key(|(since, ..)| *since);
    let awaited: BTreeSet<_> = edges.iter().map(|(_, id, _)| id.clone()).collect();
    edges.truncate(LISTED + 1);
    let gates = reader.engine.store.get_many::<Signal>(edges.iter().map(|(_, id, _)| keys::signal(id)).collect());
    let (gates, others) = try_join(gates, open_gates(reader)).await?;

    for ((since, id, task), gate) in edges.iter().zip(&gates).filter(|(_, gate)| gate.is_open_gate()) {
        let detail = gate
            .question_for(task, reader.caller)
            .map_or("waits for an approval".into(), |it| format!("{} asks: {}", gate.from_identity, excerpt(it)));
        let command = format!("chorus approvals decide {id} --decision approved --reason ANSWER");
        items.push(Item { subject_id: Some(id.to_string()), ..Item::of(task, *since, now, (detail, command)) });
    }
    let is_here = |gate: &Signal| gate.waiters_ring.iter().chain(&gate.to.to_ring).all(|named| named == ring);
    items.extend(others.iter().filter(|gate| !awaited.contains(&gate.id) && is_here(gate)).map(|gate| Item {
        task_id: None,
        title: Title(excerpt(&gate.content).into()),
        detail: format!("{} asks for approval", gate.from_identity),
        since: gate.created_at,
        age_seconds: now.seconds_since(gate.created_at),
        command: format!("chorus approvals decide {} --decision approved", gate.id),
        subject_id: Some(gate.id.to_string()),
        commit: None,
    }));
    Ok(items)
}

/// The one that holds up most comes first.
fn roots_of(walk: &Walk, now: Time) -> Vec<Item> {
    let mut roots = walk.weighed_roots();
    // A question that holds up only its own task is among the questions already.
    roots.retain(|(behind, root)| *behind > 1 || root.dependency.on.gate().is_none());
    roots.sort_by_key(|(behind, root)| (std::cmp::Reverse(*behind), root.dependency.created_at));
    let item = |(behind, root): &(usize, Root<'_>)| {
        let ((state, command), task) = (root.advice(), root.blocker.unwrap_or(root.waiter));
        Item::of(task, root.dependency.created_at, now, (format!("{state}; holds up {behind}"), command))
    };
    roots.iter().take(LISTED + 1).map(item).collect()
}
