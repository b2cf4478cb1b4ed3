//! Sorting the tasks that were read into the lists of a status.

use super::{
    sample::Sample,
    view::{Counts, Item},
};
use crate::{commands::prelude::*, views::advice::*};

#[derive(Default)]
pub struct Lists {
    pub holds: Vec<Item>,
    pub submitted: Vec<Item>,
    pub disputed: Vec<Item>,
    pub unstaffed: Vec<Item>,
    pub live_runs: Vec<Item>,
    pub waiting: Vec<Item>,
}

impl Lists {
    pub fn of(reader: &Reader<'_>, sample: &Sample) -> Self {
        let (now, mut lists) = (reader.engine.now(), Self::default());
        for (id, task) in &sample.walk.tasks {
            let item = |since, detail: String, verb: &str| {
                Item::of(task, since, now, (detail, format!("chorus tasks {verb} {id}")))
            };
            if let Some(hold) = task.hold {
                lists.holds.push(item(hold.since, format!("held as {}", hold.reason), "retry"));
            } else if let Some(dispute) = &task.dispute {
                let detail = format!("done, but then {}; archive it if that doesn't matter", dispute.objection);
                lists.disputed.push(item(dispute.since, detail, "reopen"));
            } else if let Some(run) = &task.run {
                match run.submitted_at {
                    Some(since) => lists.submitted.push(submission(reader, task, run, since, &sample.landers)),
                    None => lists.live_runs.push(Item::of(task, run.started_at, now, run_advice(task, run, now))),
                }
            } else if task.state() != TaskState::Ready {
                continue;
            } else if let Some(time) = task.offered_from().filter(|time| *time > now) {
                lists.waiting.push(item(task.updated_at, format!("delayed until {time}"), "explain"));
            } else if let Some(obstacle) = task.staffing_obstacles(&sample.members).pop() {
                lists.unstaffed.push(item(task.updated_at, obstacle.message, "explain"));
            } else if task.is_too_large_to_run() {
                lists.unstaffed.push(item(task.updated_at, "its edges leave no room for a run".into(), "explain"));
            } else {
                lists.waiting.push(item(task.updated_at, "ready".into(), "claim"));
            }
        }
        lists
    }

    pub fn counts(&self, sample: &Sample, questions: Count) -> Counts {
        let (unread, with) = (&sample.unread, |list: &[Item], unread: Count| Count::exactly(list.len()) + unread);
        let is_dead_ended = |task: &&Task| {
            task.stage == Stage::Ready && task.hold.is_none() && task.unsatisfied().any(|edge| edge.is_dead_end)
        };
        // If not all of the unstaffed ones were counted, nothing is known of how many unread tasks someone can take.
        let unread_waiting = match unread.unstaffed {
            Count { at_least: true, .. } => Count { value: 0, at_least: true },
            Count { value, .. } => Count { value: unread.ready.value.saturating_sub(value), ..unread.ready },
        };
        let mut dead_ended =
            Count::exactly(sample.walk.tasks.values().filter(is_dead_ended).count()) + unread.dead_ended;
        // A task that has both a question and a dead end is indexed under its question.
        dead_ended.at_least |= unread.asking.value > 0;
        let has_lander = sample.landers.iter().any(|report| !report.activity.repos.is_empty());
        let has_unread_landing = has_lander && unread.submitted != Count::default();
        Counts {
            landing: Count {
                value: self.submitted.iter().filter(|item| item.is_landing()).count(),
                at_least: has_unread_landing,
            },
            holds: with(&self.holds, unread.held),
            questions,
            submitted: with(&self.submitted, unread.submitted),
            disputed: with(&self.disputed, unread.disputed),
            unstaffed: with(&self.unstaffed, unread.unstaffed),
            dead_ended,
            live_runs: with(&self.live_runs, unread.leased),
            waiting: with(&self.waiting, unread_waiting),
            blocked: sample.blocked,
        }
    }
}

fn submission(reader: &Reader<'_>, task: &Task, run: &Run, since: Time, landers: &[LanderReport]) -> Item {
    let (now, standing, mut gaps) = (reader.engine.now(), task.standing(landers), completion_gaps(task, run));
    let landing = standing.as_ref().map(|standing| standing.stage);
    let delivery_id = run.primary.map(|number| DeliveryId::of(&task.id, run.attempt, number));
    match standing {
        // Its only gap is the merge, but a review has to come first.
        Some(Standing { stage: LandingStage::InReview, .. }) => {
            gaps.iter_mut().for_each(|gap| gap.code = GapCode::Review)
        }
        Some(standing) => {
            return Item { landing, delivery_id, ..Item::of(task, since, now, landing_advice(task, standing)) };
        }
        None => {}
    }
    let id = gaps.iter().find(|gap| gap.code == GapCode::Review).and_then(|gap| gap.delivery_id.clone());
    let delivery = id.as_ref().and_then(|id| run.delivery(id.parts()?.1));
    Item {
        commit: delivery.and_then(Delivery::head).cloned(),
        revision: delivery.map(Delivery::revision),
        changed_under_review: delivery.is_some_and(|delivery| delivery.has_changed_under_review),
        subject_id: id.map(|id| id.to_string()),
        landing,
        delivery_id,
        ..Item::of(task, since, now, submission_advice(task, run, &gaps, &reader.caller.name))
    }
}

/// Adds to each hold what the run that led to it ended with.
pub async fn add_causes(reader: &Reader<'_>, sample: &Sample, holds: &mut [Item]) -> Result<()> {
    let held = Vec::from_iter(holds.iter().filter_map(|item| sample.walk.tasks.get(item.task_id.as_ref()?)));
    let causes = hold_causes(reader, &held).await?;
    for item in holds {
        item.detail.extend(item.task_id.as_ref().and_then(|id| causes.get(id)).map(|cause| format!(": {cause}")));
    }
    Ok(())
}
