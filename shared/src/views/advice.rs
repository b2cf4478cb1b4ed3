//! Telling a person what state something is in, and the command that moves it on.

use std::collections::BTreeMap;

use super::Root;
use crate::contract::prelude::*;

impl Root<'_> {
    /// What state it is in, and the command that moves it on.
    pub fn advice(&self) -> (String, String) {
        let edge = format!("{} {}", self.waiter.id, DependencyId::of(&self.waiter.id, self.dependency.number));
        if let Some(request) = self.dependency.on.approval_id() {
            return match self.waiter.hold {
                Some(hold) => (format!("held as {}", hold.reason), format!("chorus tasks retry {}", self.waiter.id)),
                None => ("waiting for an answer".into(), answering_command(&request)),
            };
        }
        let Some(blocker) = self.blocker else {
            return (
                format!("waiting for {}", self.dependency.on),
                format!("chorus tasks dependencies update {edge} --state resolved"),
            );
        };
        let id = &blocker.id;
        match (blocker.stage, blocker.hold, &blocker.run) {
            (_, Some(hold), _) => (format!("held as {}", hold.reason), format!("chorus tasks retry {id}")),
            (_, _, Some(run)) if run.is_submitted() => {
                ("waiting for checks, review or landing".into(), format!("chorus tasks explain {id}"))
            }
            (_, _, Some(run)) => (
                format!("being worked on by {}", run.claimant),
                format!("chorus runs get {}", RunId::of(id, run.attempt)),
            ),
            (Stage::Triage | Stage::Todo, ..) => {
                (format!("still in {}", blocker.state()), format!("chorus tasks update {id} --state ready"))
            }
            (Stage::Ready, ..) => ("ready and unclaimed".into(), format!("chorus tasks explain {id}")),
            _ if self.dependency.is_satisfied_by(blocker.progress()) => {
                ("finished a moment ago".into(), format!("chorus tasks get {}", self.waiter.id))
            }
            (Stage::Done | Stage::Cancelled | Stage::Archived, ..) => {
                (format!("{}, but it had to succeed", blocker.state()), format!("chorus tasks reopen {id}"))
            }
        }
    }
}

/// A shell refuses the placeholder, so the command can't be pasted with no answer in it.
pub fn answering_command(request: &SignalId) -> String {
    format!("chorus approvals decide {request} --decision approved --reason <answer>")
}

/// For each held task that a run brought to that, what that run ended with.
pub async fn hold_causes(reader: &Reader<'_>, tasks: &[&Task]) -> Result<BTreeMap<TaskId, String>> {
    let ended: Vec<EndedRun> = reader
        .engine
        .store
        .get_readable(
            tasks
                .iter()
                .filter(|task| task.attempts > 0)
                .map(|task| keys::ended_run(&task.id, task.attempts))
                .collect(),
        )
        .await?;
    let caused = |ended: &&EndedRun| {
        tasks.iter().any(|task| task.id == ended.task && task.hold.map(|hold| hold.since) == ended.run.ended_at)
    };
    reader
        .render(|texts| {
            let cause = |ended: &EndedRun| {
                let why =
                    texts.show(&ended.task, ended.run.termination_reason.as_ref().or(ended.run.summary.as_ref())?);
                Some((ended.task.clone(), why[..why.floor_char_boundary(400)].replace('\n', " ")))
            };
            ended.iter().filter(caused).filter_map(cause).collect()
        })
        .await
}

pub fn run_advice(task: &Task, run: &Run, now: Time) -> (String, String) {
    let left = run.expires_at.map_or(0, |expiry| expiry.seconds_since(now));
    let detail = format!("{}, attempt {}, {}, lease ends in {left} s", run.claimant, run.attempt, run.state);
    (detail, format!("chorus runs get {}", RunId::of(&task.id, run.attempt)))
}

/// For a patch that is past its review.
pub fn landing_advice(task: &Task, standing: Standing) -> (String, String) {
    let command = match standing.stage {
        LandingStage::NoLander => landing_command(task),
        LandingStage::InReview | LandingStage::Queued | LandingStage::Testing | LandingStage::Obstructed => {
            format!("chorus tasks explain {}", task.id)
        }
    };
    (standing.words, command)
}

fn landing_command(task: &Task) -> String {
    // People paste this, so the repository goes in only when it is a path that a shell would take as one plain word.
    let is_plain_path = |repo: &&str| {
        repo.starts_with('/') && repo.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-".contains(&byte))
    };
    let repo = task.base_repo.as_ref().map(|Location(repo)| repo.as_str()).filter(is_plain_path).unwrap_or("<path>");
    let is_for_origin = task.base_branch.as_ref().is_some_and(|Label(branch)| branch.starts_with(ON_ORIGIN));
    format!("chorus land --until-idle{} --repo {repo}", if is_for_origin { " --push" } else { "" })
}

/// `gaps` are what the run waits for next.
pub fn submission_advice(task: &Task, run: &Run, gaps: &[Gap], reader: &Name) -> (String, String) {
    let gap = gaps.iter().find(|gap| gap.code != GapCode::Checks).or(gaps.first());
    let Some((code, id)) = gap.and_then(|gap| Some((gap.code, gap.delivery_id.as_ref()?))) else {
        return ("submitted".into(), format!("chorus tasks explain {}", task.id));
    };
    let delivery = id.parts().and_then(|(_, number)| run.delivery(number));
    let seen = delivery.map(options_that_name).unwrap_or_default();
    let is_merged = delivery.is_some_and(|delivery| delivery.state == DeliveryState::Merged);
    let (need, mut command) = match code {
        GapCode::Review | GapCode::Merge if is_merged => {
            ("a confirmation of its merge", format!("update {id} --state merged{seen}"))
        }
        GapCode::Review => ("a review", format!("review {id} --decision approved{seen}")),
        GapCode::Merge => ("a merge", format!("update {id} --state merged{seen}")),
        _ => ("checks", format!("get {id}")),
    };
    let mut warning = "";
    // A command that is ready to paste would approve the new content for someone who has read the old.
    if code != GapCode::Checks && delivery.is_some_and(|delivery| delivery.has_changed_under_review) {
        warning = ". It has changed since it was handed in: read it, and give its `revision` with your decision";
        command = format!("get {id}");
    }
    let is_author = delivery.is_some_and(|delivery| delivery.authors.contains(reader));
    let by = if is_author && code != GapCode::Checks { " by someone other than you" } else { "" };
    let ignored = delivery.and_then(|delivery| delivery.ignored_reviews.first());
    let aside = ignored.map(|review| format!(". {}", review.explanation())).unwrap_or_default();
    (format!("{} waits for {need}{by}{warning}{aside}", run.claimant), format!("chorus deliveries {command}"))
}

/// The options that tie a command to the delivery's present content.
fn options_that_name(delivery: &Delivery) -> String {
    // People paste these, so a worker's text goes in only when a shell would take it as one plain word.
    let is_plain = |Label(head): &&Label| head.bytes().all(|byte| byte.is_ascii_alphanumeric());
    match delivery.head().filter(is_plain).filter(|_| delivery.is_named_by_its_head()) {
        Some(Label(head)) => format!(" --commit {head}"),
        None => format!(" --revision {}", delivery.revision()),
    }
}
