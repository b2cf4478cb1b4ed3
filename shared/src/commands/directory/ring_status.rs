use futures_util::future::try_join5;

use crate::commands::{inbox::open_gates, prelude::*};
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

const LISTED: usize = 50;
/// Tasks read for each list.
const READ: usize = 500;

impl Query for GetRingStatus {
    const SPEC: Spec = Spec::new("rings.status", Get, "/rings/{name}/status", "dev");
    type View = RingStatus;

    async fn read(self, reader: &Reader<'_>) -> Result<RingStatus> {
        let (ring, name, now) = (reader.current_ring(&self.name).await?, &self.name, reader.engine.now());
        let (held, submitted, leased, ready, blocked) = try_join5(
            first_tasks(reader, Index::Work, ranges::held(name)),
            first_tasks(reader, Index::Work, ranges::submitted(name)),
            first_tasks(reader, Index::Work, ranges::leased(name)),
            first_tasks(reader, Index::Status, ranges::tasks_in(name, TaskState::Ready)),
            first_tasks(reader, Index::Status, ranges::tasks_in(name, TaskState::Blocked)),
        )
        .await?;
        let found = [held, submitted, leased, ready, blocked];
        let mut truncated = found.iter().any(|tasks| tasks.len() == READ);
        let mut walk = Walk::from(found.into_iter().flatten());
        let is_brief = self.brief == Some(true);
        if !is_brief {
            walk.follow_waits(reader).await?;
        }
        let members: Vec<Identity> = reader.engine.store.query(&ranges::identities()).await?;

        let item = |task: &Task, since: Time, (detail, command)| Item {
            task_id: Some(task.id.clone()),
            title: task.title.clone(),
            detail,
            since,
            age_seconds: now.seconds_since(since),
            command,
            subject_id: None,
            commit: None,
        };
        let [mut holds, mut submitted, mut unstaffed, mut live_runs, mut waiting]: [Vec<Item>; 5] = Default::default();
        for task in walk.tasks.values() {
            let id = &task.id;
            if let Some(hold) = task.hold {
                holds.push(item(
                    task,
                    hold.since,
                    (format!("held as {}", hold.reason), format!("chorus tasks retry {id}")),
                ));
            } else if let Some(run) = &task.run {
                match run.submitted_at {
                    Some(since) => {
                        let gap = completion_gaps(task, run).into_iter().find(|gap| gap.code == GapCode::Review);
                        let reviewed = gap.and_then(|gap| gap.delivery_id);
                        let commit = reviewed.as_ref().and_then(|id| run.delivery(id.parts()?.1)?.head().cloned());
                        submitted.push(Item {
                            subject_id: reviewed.map(|id| id.to_string()),
                            commit,
                            ..item(task, since, submission_advice(task, run))
                        });
                    }
                    None => live_runs.push(item(task, run.started_at, run_advice(task, run, now))),
                }
            } else if task.state() == TaskState::Ready {
                let explain = format!("chorus tasks explain {id}");
                match (task.staffing_obstacles(&members).pop(), task.offered_from().filter(|time| *time > now)) {
                    (Some(obstacle), _) => unstaffed.push(item(task, task.updated_at, (obstacle.message, explain))),
                    (None, Some(time)) => {
                        waiting.push(item(task, task.updated_at, (format!("delayed until {time}"), explain)))
                    }
                    (None, None) => {
                        waiting.push(item(task, task.updated_at, ("ready".into(), format!("chorus tasks claim {id}"))))
                    }
                }
            }
        }
        let waiters = walk.tasks.values().filter(|task| !task.is_terminal());
        let mut gates: Vec<_> = waiters
            .flat_map(|task| task.unsatisfied().filter_map(move |edge| Some((edge.created_at, edge.on.gate()?, task))))
            .collect();
        gates.sort_by_key(|(since, ..)| *since);
        gates.truncate(LISTED + 1);
        let asked: Vec<Signal> =
            reader.engine.store.get_many(gates.iter().map(|(_, id, _)| keys::signal(id)).collect()).await?;
        let mut questions = Vec::new();
        for ((since, id, task), gate) in gates.iter().zip(&asked).filter(|(_, gate)| gate.is_open_gate()) {
            let detail = gate
                .question_for(task, reader.caller)
                .map_or("waits for an approval".into(), |it| format!("{} asks: {}", gate.from_identity, excerpt(it)));
            let command = format!("chorus approvals decide {id} --decision approved --reason ANSWER");
            questions.push(Item { subject_id: Some(id.to_string()), ..item(task, *since, (detail, command)) });
        }

        for gate in open_gates(reader)
            .await?
            .into_iter()
            .filter(|gate| gate.waiters.is_empty() && gate.to.to_ring.as_ref().is_none_or(|ring| ring == name))
        {
            questions.push(Item {
                task_id: None,
                title: Title(excerpt(&gate.content).into()),
                detail: format!("{} asks for approval", gate.from_identity),
                since: gate.created_at,
                age_seconds: now.seconds_since(gate.created_at),
                command: format!("chorus approvals decide {} --decision approved", gate.id),
                subject_id: Some(gate.id.to_string()),
                commit: None,
            });
        }

        let mut roots: Vec<_> = (if is_brief { Vec::new() } else { walk.roots() })
            .into_iter()
            .map(|root| (walk.waiting_behind(&root), root))
            .collect();
        // A question that holds up only its own task has been listed already.
        roots.retain(|(behind, root)| *behind > 1 || root.dependency.on.gate().is_none());
        roots.sort_by_key(|(behind, root)| (std::cmp::Reverse(*behind), root.dependency.created_at));
        truncated |= walk.is_cut_short || roots.len() > LISTED;
        let root_blockers = roots.iter().take(LISTED).map(|(behind, root)| {
            let (state, command) = root.advice();
            item(
                root.blocker.unwrap_or(root.waiter),
                root.dependency.created_at,
                (format!("{state}; holds up {behind}"), command),
            )
        });

        for list in [&mut holds, &mut questions, &mut submitted, &mut unstaffed, &mut live_runs, &mut waiting] {
            list.sort_by_key(|item| item.since);
            truncated |= list.len() > LISTED;
            list.truncate(LISTED);
        }
        let root_blockers = root_blockers.collect();
        let causes = hold_causes(
            reader,
            &Vec::from_iter(holds.iter().filter_map(|item| walk.tasks.get(item.task_id.as_ref()?))),
        )
        .await?;
        for item in &mut holds {
            item.detail.extend(item.task_id.as_ref().and_then(|id| causes.get(id)).map(|cause| format!(": {cause}")));
        }
        Ok(RingStatus {
            ring: self.name,
            paused: ring.paused,
            questions,
            holds,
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

fn run_advice(task: &Task, run: &Run, now: Time) -> (String, String) {
    let left = run.expires_at.map_or(0, |expiry| expiry.seconds_since(now));
    let detail = format!("{}, attempt {}, {}, lease ends in {left} s", run.claimant, run.attempt, run.state);
    (detail, format!("chorus runs get {}", RunId::of(&task.id, run.attempt)))
}

fn submission_advice(task: &Task, run: &Run) -> (String, String) {
    let gaps = completion_gaps(task, run);
    let gap = gaps.iter().find(|gap| gap.code != GapCode::Checks).or(gaps.first());
    let Some((code, id)) = gap.and_then(|gap| Some((gap.code, gap.delivery_id.as_ref()?))) else {
        return ("submitted".into(), format!("chorus tasks explain {}", task.id));
    };
    let head = id.parts().and_then(|(_, number)| run.delivery(number)?.head());
    // People paste these, so a worker's text goes in only when a shell would take it as one plain word.
    let commit = head
        .map(|Label(head)| if head.bytes().all(|byte| byte.is_ascii_alphanumeric()) { head } else { "HEAD_COMMIT" });
    let (need, command) = if code == GapCode::Review {
        (
            "a review",
            format!(
                "review {id} --decision approved{}",
                commit.map(|commit| format!(" --commit {commit}")).unwrap_or_default()
            ),
        )
    } else if code == GapCode::Merge {
        ("a merge", format!("update {id} --state merged"))
    } else {
        ("checks", format!("get {id}"))
    };
    (format!("{} waits for {need}", run.claimant), format!("chorus deliveries {command}"))
}
