//! What a run hands in, and what the evidence says about it.
//!
//! Checks count only at the head commit, and reviews only for the content that they saw.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Label, Location, Name, Prose, SendBack, StoredDiff, Text, Time, digest, display_as_wire_name, is_default, to_json,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DeliveryKind {
    Pr,
    Patch,
    Report,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DeliveryState {
    Dirty,
    Committed,
    Pushed,
    PrOpened,
    ChecksPending,
    ChecksPassed,
    ChecksFailed,
    ReviewRequested,
    ChangesRequested,
    Approved,
    Merged,
    Dismissed,
    ReportOnly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckStatus {
    Pending,
    Passed,
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReviewDecision {
    Approved,
    ChangesRequested,
}
display_as_wire_name!(DoneWhen, DeliveryKind, DeliveryState, CheckStatus, ReviewDecision);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PullRequest {
    pub url: Option<Location>,
    /// Such as `acme/shop`.
    pub repo: Option<Label>,
    pub number: Option<u32>,
    pub branch: Option<Label>,
}

impl PullRequest {
    pub fn is_identified(&self) -> bool {
        self.url.is_some() || self.name().is_some()
    }

    pub fn is_same_as(&self, other: &PullRequest) -> bool {
        (self.url.is_some() && self.url == other.url) || self.name().is_some_and(|name| Some(name) == other.name())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Check {
    pub name: Label,
    pub status: CheckStatus,
    /// The commit that it ran on. Default: the delivery's head.
    pub commit: Option<Label>,
}

/// What a check printed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CheckOutput {
    /// The check, which must be among the `checks` of the same call.
    pub name: Label,
    pub text: Prose,
}

/// The output of one result of a check. A later result replaces it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredCheckOutput {
    pub check: Check,
    pub text: Text,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Review {
    pub reviewer: Name,
    pub decision: ReviewDecision,
    pub text: Option<Text>,
    /// Its [`LineComment`](super::LineComment)s, as JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comments: Option<Text>,
    pub commit: Option<Label>,
    /// The [`Delivery::fingerprint`] of what the reviewer saw.
    #[serde(rename = "revision")]
    pub fingerprint: String,
    /// It is an approval, and the delivery's details have changed since.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_outdated: bool,
    pub at: Time,
}

/// A review on GitHub that doesn't count, because its author is not a trusted reviewer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IgnoredReview {
    pub login: String,
    pub decision: ReviewDecision,
}

impl IgnoredReview {
    pub fn explanation(&self) -> String {
        let Self { login, decision } = self;
        format!(
            "GitHub's review by `{login}` ({decision}) was ignored, as that login is not trusted; an admin can run \
             `chorus integrations github configure --trust {login}`, and its next review will count"
        )
    }
}

#[serde_with::apply(
    Option => #[serde(default, skip_serializing_if = "Option::is_none")],
    Vec => #[serde(default, skip_serializing_if = "Vec::is_empty")],
    u32 => #[serde(default, skip_serializing_if = "is_default")],
    bool => #[serde(default, skip_serializing_if = "is_default")],
)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Delivery {
    pub number: u32,
    pub kind: DeliveryKind,
    pub state: DeliveryState,
    pub required: bool,
    /// How many times its content has changed.
    pub changes: u32,
    /// One of those changes came after its run was first handed in, so others may have seen an earlier content.
    pub has_changed_under_review: bool,
    /// Such a change was to more than its commits, so a commit no longer says which content someone saw.
    pub have_details_changed_under_review: bool,
    pub summary: Option<Text>,
    pub pr: Option<PullRequest>,
    pub branch: Option<Label>,
    pub commits: Vec<Label>,
    pub base_branch: Option<Label>,
    pub base_commit: Option<Label>,
    pub diff: Option<StoredDiff>,
    pub artifact_refs: Vec<Location>,
    pub checks: Vec<Check>,
    pub check_outputs: Vec<StoredCheckOutput>,
    /// The failures among them that no author recorded, and so no author may take back.
    pub outside_failures: Vec<Check>,
    pub reviews: Vec<Review>,
    pub ignored_reviews: Vec<IgnoredReview>,
    /// The claimant, whoever claimed for it, and whoever wrote the content.
    pub authors: BTreeSet<Name>,
    pub merged_by: Option<Name>,
    pub landed_commit: Option<Label>,
    pub send_back: Option<SendBack>,
    /// The last head that GitHub is known to have reported.
    pub github_head: Option<String>,
    pub created_at: Time,
    pub updated_at: Option<Time>,
}

pub fn is_short_for(given: &str, sha: &str) -> bool {
    given == sha || (given.len() >= 7 && sha.starts_with(given))
}

const UNFILLED: &str = "${{";

/// GitHub reports a matrix job as `test (ubuntu)` when it runs. When it is skipped its name is not filled in, and
/// it reports as `test`, or as `test (${{ matrix.os }})`.
fn are_forms_of_one_job(name: &str, other: &str) -> bool {
    let fills_in = |skipped: &str, real: &str| match skipped.split_once(UNFILLED) {
        Some((start, _)) => !start.is_empty() && real.starts_with(start),
        None => real.strip_prefix(skipped).is_some_and(|rest| rest.starts_with(" (")),
    };
    fills_in(name, other) || fills_in(other, name)
}

impl Delivery {
    pub fn head(&self) -> Option<&Label> {
        self.commits.last()
    }

    /// The one commit that `given` is, or is a short hash of.
    pub fn commit_named(&self, given: &str) -> Option<&Label> {
        let mut longer = self.commits.iter().filter(|commit| is_short_for(given, &commit.0));
        self.commits.iter().find(|commit| commit.0 == given).or(longer.next().filter(|_| longer.next().is_none()))
    }

    pub fn has_any_of(&self, commits: &[Label]) -> bool {
        let is_same = |Label(one): &Label, Label(other): &Label| is_short_for(one, other) || is_short_for(other, one);
        self.commits.iter().any(|own| commits.iter().any(|commit| is_same(own, commit)))
    }

    pub fn branch(&self) -> Option<&Label> {
        self.pr.as_ref().and_then(|pr| pr.branch.as_ref()).or(self.branch.as_ref())
    }

    pub fn is_final(&self) -> bool {
        matches!(self.state, DeliveryState::Merged | DeliveryState::Dismissed)
    }

    pub fn revision(&self) -> u32 {
        self.changes + 1
    }

    /// Its details are all of its content but the commits.
    pub fn has_same_details(&self, other: &Delivery) -> bool {
        (&self.summary, &self.pr, &self.branch, &self.artifact_refs)
            == (&other.summary, &other.pr, &other.branch, &other.artifact_refs)
            && (&self.base_branch, &self.base_commit, &self.diff)
                == (&other.base_branch, &other.base_commit, &other.diff)
    }

    /// None if it was given none, or its head has changed since.
    pub fn present_diff(&self) -> Option<&StoredDiff> {
        self.diff.as_ref().filter(|diff| diff.head.as_ref() == self.head())
    }

    pub fn texts(&self) -> impl Iterator<Item = &Text> {
        let of_reviews = self.reviews.iter().flat_map(|review| review.text.iter().chain(&review.comments));
        let of_diff = self.diff.iter().flat_map(|diff| &diff.parts);
        let of_send_back = self.send_back.iter().flat_map(|send_back| &send_back.detail);
        self.summary
            .iter()
            .chain(of_reviews)
            .chain(of_diff)
            .chain(of_send_back)
            .chain(self.check_outputs.iter().map(|output| &output.text))
    }

    /// Someone other than an author has approved its present content, and no reviewer objects.
    pub fn is_approved(&self) -> bool {
        self.verdict() == Some(ReviewDecision::Approved)
    }

    /// Whether its head commit is enough to say which content a reviewer saw. A report's words are in no commit.
    pub fn is_named_by_its_head(&self) -> bool {
        self.kind != DeliveryKind::Report && !self.have_details_changed_under_review
    }

    /// What an approval is for: the head commit, or else a digest of the content. A report's words are in no commit.
    pub fn fingerprint(&self) -> String {
        match self.head().filter(|_| self.kind != DeliveryKind::Report) {
            Some(head) => head.0.clone(),
            None => digest(to_json(&(&self.summary, &self.artifact_refs, self.head(), self.branch()))),
        }
    }

    /// Each check ever named that has not passed at the head; one that hasn't run there is pending.
    pub fn unpassed_checks(&self) -> Vec<(&str, CheckStatus)> {
        let names: BTreeSet<_> = self.checks.iter().map(|check| &check.name).collect();
        let at_head = Vec::from_iter(self.checks.iter().filter(|check| check.commit.as_ref() == self.head()));
        let status_at_head = |name: &Label| match at_head.iter().find(|check| check.name == *name) {
            Some(check) => check.status,
            // The job's other form has reported here, and must pass under its own name.
            None if at_head.iter().any(|check| are_forms_of_one_job(&check.name.0, &name.0)) => CheckStatus::Passed,
            None if name.0.contains(UNFILLED) => CheckStatus::Passed,
            None => CheckStatus::Pending,
        };
        names
            .into_iter()
            .map(|name| (name.0.as_str(), status_at_head(name)))
            .filter(|(_, status)| *status != CheckStatus::Passed)
            .collect()
    }

    /// Each reviewer's last word on the present content counts, and one objection outweighs approvals.
    pub fn verdict(&self) -> Option<ReviewDecision> {
        let present = self.fingerprint();
        let mut heard = BTreeSet::new();
        let mut verdict = None;
        for review in self.reviews.iter().rev() {
            if review.fingerprint != present || self.authors.contains(&review.reviewer) {
                continue;
            }
            let is_last_word = heard.insert(&review.reviewer);
            if !is_last_word || review.is_outdated {
                continue;
            }
            if review.decision == ReviewDecision::ChangesRequested {
                return Some(review.decision);
            }
            verdict = Some(review.decision);
        }
        verdict
    }

    /// The state that checks and reviews impose when they stand in the way.
    pub fn objection(&self) -> Option<DeliveryState> {
        let unpassed = self.unpassed_checks();
        if self.send_back.is_some() || self.verdict() == Some(ReviewDecision::ChangesRequested) {
            Some(DeliveryState::ChangesRequested)
        } else if unpassed.iter().any(|(_, status)| *status == CheckStatus::Failed) {
            Some(DeliveryState::ChecksFailed)
        } else {
            (!unpassed.is_empty()).then_some(DeliveryState::ChecksPending)
        }
    }

    /// The state that checks and reviews support when they don't.
    pub fn endorsement(&self) -> Option<DeliveryState> {
        if self.is_approved() {
            return Some(DeliveryState::Approved);
        }
        (!self.checks.is_empty() && self.kind != DeliveryKind::Report).then_some(DeliveryState::ChecksPassed)
    }

    pub fn opening_state(&self) -> DeliveryState {
        match self.kind {
            DeliveryKind::Report => DeliveryState::ReportOnly,
            DeliveryKind::Pr => DeliveryState::PrOpened,
            DeliveryKind::Patch if self.commits.is_empty() => DeliveryState::Dirty,
            DeliveryKind::Patch => DeliveryState::Committed,
        }
    }

    pub fn was_merged_by_another(&self) -> bool {
        self.merged_by.as_ref().is_some_and(|name| !self.authors.contains(name))
    }

    pub fn meets(&self, gate: DoneWhen) -> bool {
        match gate {
            DoneWhen::Delivered => true,
            DoneWhen::Approved => self.was_merged_by_another() || self.is_approved(),
            DoneWhen::Merged => self.was_merged_by_another(),
        }
    }

    pub fn has_ready_state(&self) -> bool {
        use DeliveryState::*;
        match self.state {
            Approved => true,
            ReportOnly => self.kind == DeliveryKind::Report,
            Committed | Pushed => self.kind == DeliveryKind::Patch,
            PrOpened => self.kind == DeliveryKind::Pr,
            ChecksPassed | ReviewRequested | Merged => self.kind != DeliveryKind::Report,
            Dirty | ChecksPending | ChecksFailed | ChangesRequested | Dismissed => false,
        }
    }

    /// What a delivery of this kind must hold and this one doesn't.
    pub fn missing_content(&self) -> Option<&'static str> {
        let has_artifact = !self.artifact_refs.is_empty();
        match self.kind {
            DeliveryKind::Report => (self.summary.is_none() && !has_artifact).then_some("a summary or an artifact"),
            DeliveryKind::Patch => (self.commits.is_empty() && !has_artifact).then_some("a commit or an artifact"),
            DeliveryKind::Pr => self.pr.is_none().then_some("its `pr`"),
        }
    }
}

/// Ordered from the weakest gate to the strongest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DoneWhen {
    #[default]
    Delivered,
    Approved,
    Merged,
}
