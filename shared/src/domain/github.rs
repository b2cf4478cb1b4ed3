//! What GitHub has said about a pull request and about a commit's checks.
//!
//! Events are merged in here first, by GitHub's own times and ids, and deliveries are then set from the result.
//! So an event that is repeated, late, or earlier than its delivery comes to the same thing.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{CheckStatus, External, PullRequest, ReviewDecision, TaskId, Time, limits};

/// `owner/repo#12`, in lower case.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PullName {
    pub repo: String,
    pub number: u32,
}

impl PullName {
    pub fn new(repo: &str, number: u32) -> Self {
        Self { repo: repo.to_lowercase(), number }
    }
}

impl External {
    pub fn pull(&self) -> Option<PullName> {
        let (repo, number) = self.id.0.rsplit_once('#').filter(|_| self.system.as_str() == "github")?;
        Some(PullName::new(repo, number.parse().ok()?))
    }
}

impl PullRequest {
    pub fn name(&self) -> Option<PullName> {
        if let (Some(repo), Some(number)) = (&self.repo, self.number) {
            return Some(PullName::new(&repo.0, number));
        }
        let url = url::Url::parse(&self.url.as_ref()?.0).ok()?;
        let [owner, name, "pull", number, ..] = Vec::from_iter(url.path_segments()?)[..] else { return None };
        Some(PullName::new(&format!("{owner}/{name}"), number.parse().ok()?))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PullState {
    Open,
    Closed,
    Merged { by: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PullSnapshot {
    pub state: PullState,
    pub head: String,
    pub at: Time,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PullReview {
    pub id: u64,
    /// None once it has been dismissed.
    pub decision: Option<ReviewDecision>,
    pub commit: String,
    pub text: Option<String>,
    pub at: Time,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pull {
    pub name: PullName,
    pub latest: Option<PullSnapshot>,
    /// Each reviewer's last word.
    pub reviews: BTreeMap<String, PullReview>,
    /// The tasks that have a delivery for it or an edge to it.
    pub watchers: BTreeSet<TaskId>,
}

impl Pull {
    pub fn unheard_of(name: PullName) -> Self {
        Self { name, latest: None, reviews: BTreeMap::new(), watchers: BTreeSet::new() }
    }

    /// GitHub's times are whole seconds. Within one, only an event that `follows` the known snapshot replaces it.
    pub fn observe(&mut self, snapshot: PullSnapshot, follows: impl Fn(&PullSnapshot) -> bool) {
        let is_merged = |snapshot: &PullSnapshot| matches!(snapshot.state, PullState::Merged { .. });
        let is_news = |known: &PullSnapshot| {
            !is_merged(known)
                && (is_merged(&snapshot) || snapshot.at > known.at || (snapshot.at == known.at && follows(known)))
        };
        if self.latest.as_ref().is_none_or(is_news) {
            self.latest = Some(snapshot);
        }
    }

    pub fn observe_review(&mut self, login: String, review: PullReview) {
        let order = |review: &PullReview| (review.at, review.id, review.decision.is_none());
        let has_room = self.reviews.len() < limits::GITHUB_REVIEWERS;
        if self.reviews.get(&login).map_or(has_room, |known| order(known) < order(&review)) {
            self.reviews.insert(login, review);
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckResult {
    /// A check that is run again gets a higher one.
    pub id: u64,
    pub status: CheckStatus,
    pub at: Time,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommitChecks {
    pub repo: String,
    pub sha: String,
    pub checks: BTreeMap<String, CheckResult>,
    /// The pull requests that it has been the head of. An event from a fork doesn't say.
    pub pulls: BTreeSet<u32>,
}

impl CommitChecks {
    pub fn unheard_of(repo: &str, sha: &str) -> Self {
        Self { repo: repo.to_lowercase(), sha: sha.to_owned(), checks: BTreeMap::new(), pulls: BTreeSet::new() }
    }

    pub fn observe(&mut self, name: String, result: CheckResult) {
        // Where nothing else tells two results apart, the failure stands.
        let order = |result: &CheckResult| {
            (result.id, result.status != CheckStatus::Pending, result.at, result.status == CheckStatus::Failed)
        };
        if self.checks.get(&name).is_none_or(|known| order(known) < order(&result)) {
            self.checks.insert(name, result);
        }
        // Past the cap a pass is forgotten, never a check that stands in the way.
        if self.checks.len() > limits::GITHUB_CHECKS {
            let spare = self
                .checks
                .iter()
                .min_by_key(|(_, result)| (result.status != CheckStatus::Passed, result.status == CheckStatus::Failed));
            spare.map(|(name, _)| name.clone()).and_then(|name| self.checks.remove(&name));
        }
    }
}

/// How GitHub's webhook is checked, and whose reviews count.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GithubSettings {
    pub secret: String,
    /// If any, only these logins.
    pub reviewers: BTreeSet<String>,
}
