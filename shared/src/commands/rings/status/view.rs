//! The reply of `rings.status`.

use crate::commands::prelude::*;

/// Each list holds at most 50, longest waiting first.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RingStatus {
    pub ring: Name,
    pub paused: bool,
    /// How many there are of each kind, whether or not its list has room for them all.
    pub counts: Counts,
    /// What runners have stopped using for now, the soonest to be tried again first.
    pub runner_pauses: Vec<PauseItem>,
    /// The runners that have reported in the last three minutes.
    pub runners: Vec<RunnerItem>,
    /// The landers that are at work.
    pub landers: Vec<LanderItem>,
    pub holds: Vec<Item>,
    /// Tasks that wait for an answer or an approval, and other approval requests that reach you.
    pub questions: Vec<Item>,
    /// Work that waits for checks, a review or a merge.
    pub submitted: Vec<Item>,
    /// Done tasks whose work has since failed a check or been objected to.
    pub disputed: Vec<Item>,
    /// What blocked tasks are waiting for in the end. What needs a person comes first, then what holds up most.
    pub root_blockers: Vec<Item>,
    /// Ready tasks that no member of the ring can take.
    pub unstaffed: Vec<Item>,
    pub live_runs: Vec<Item>,
    /// Ready tasks that no one has claimed yet.
    pub waiting: Vec<Item>,
    /// Whether any list was cut short. `tasks.list` has the rest.
    pub truncated: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "StatusCounts")]
pub struct Counts {
    pub holds: Count,
    pub questions: Count,
    pub submitted: Count,
    /// Those of them that a lander has queued or is testing, and so need no person.
    pub landing: Count,
    pub disputed: Count,
    pub unstaffed: Count,
    /// Tasks that wait on a blocker which had to succeed and didn't.
    pub dead_ended: Count,
    pub live_runs: Count,
    pub waiting: Count,
    /// Every task in the state `blocked`, held ones included.
    pub blocked: Count,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "StatusItem")]
pub struct Item {
    /// Null for a request that no task waits on.
    pub task_id: Option<TaskId>,
    pub title: Title,
    pub detail: String,
    pub since: Time,
    pub age_seconds: i64,
    pub command: String,
    /// The signal to decide, or the delivery to review, if that is what it takes.
    pub subject_id: Option<String>,
    /// For submitted work: its primary delivery.
    pub delivery_id: Option<DeliveryId>,
    /// The head of the delivery to review.
    pub commit: Option<Label>,
    /// That delivery's revision.
    pub revision: Option<u32>,
    /// That delivery has changed since it was handed in.
    pub changed_under_review: bool,
    /// For a patch that has to be merged: where it stands.
    pub landing: Option<LandingStage>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "StatusPause")]
pub struct PauseItem {
    pub identity: Name,
    pub runner: Label,
    #[serde(flatten)]
    pub pause: RunnerPause,
    pub seconds_left: i64,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "StatusRunner")]
pub struct RunnerItem {
    pub identity: Name,
    pub runner: Label,
    #[serde(flatten)]
    pub presence: RunnerPresence,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "StatusLander")]
pub struct LanderItem {
    pub identity: Name,
    pub lander: Label,
    pub without_review: bool,
    /// How many patches it is testing.
    pub testing: usize,
}

impl RingStatus {
    pub fn pauses_of(&self, runner: &RunnerItem) -> Vec<&PauseItem> {
        let is_its_own = |item: &&PauseItem| item.identity == runner.identity && item.runner == runner.runner;
        self.runner_pauses.iter().filter(is_its_own).collect()
    }

    /// The submitted work that no lander is moving on.
    pub fn not_landing(&self) -> (Vec<&Item>, Count) {
        let items = Vec::from_iter(self.submitted.iter().filter(|item| !item.is_landing()));
        let Counts { submitted, landing, .. } = self.counts;
        // Of those that were not read, any number may be landing.
        let count = if landing.at_least {
            Count { value: items.len(), at_least: true }
        } else {
            Count { value: submitted.value.saturating_sub(landing.value), ..submitted }
        };
        (items, count)
    }

    pub fn waiting_for_a_person(&self) -> Count {
        let Counts { holds, questions, disputed, unstaffed, dead_ended, .. } = self.counts;
        holds + questions + disputed + unstaffed + dead_ended + self.not_landing().1
    }
}

pub(super) const LISTED: usize = 50;

impl Item {
    pub fn is_landing(&self) -> bool {
        self.landing.is_some_and(LandingStage::moves_by_itself)
    }

    pub(super) fn of(task: &Task, since: Time, now: Time, advice: (String, String)) -> Self {
        Self { task_id: Some(task.id.clone()), ..Self::titled(task.title.clone(), since, now, advice) }
    }

    pub(super) fn titled(title: Title, since: Time, now: Time, (detail, command): (String, String)) -> Self {
        let age_seconds = now.seconds_since(since);
        Self {
            task_id: None,
            title,
            detail,
            since,
            age_seconds,
            command,
            subject_id: None,
            delivery_id: None,
            commit: None,
            revision: None,
            changed_under_review: false,
            landing: None,
        }
    }
}
