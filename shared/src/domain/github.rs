//! What GitHub has said about a pull request and about a commit's checks.
//!
//! Events are merged in here first, by GitHub's own times and ids, and deliveries are then set from the result.
//! So an event that is repeated, late, or earlier than its delivery comes to the same thing.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{
    CheckStatus, External, Label, PullRequest, Result, ReviewDecision, TaskId, Time, ensure_at_most, is_default, limits,
};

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
    /// The last word of each reviewer who is not trusted, without its text.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub ignored_reviews: BTreeMap<String, PullReview>,
    /// The tasks that have a delivery for it or an edge to it.
    pub watchers: BTreeSet<TaskId>,
}

impl Pull {
    pub fn unheard_of(name: PullName) -> Self {
        Self {
            name,
            latest: None,
            reviews: BTreeMap::new(),
            ignored_reviews: BTreeMap::new(),
            watchers: BTreeSet::new(),
        }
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

    pub fn observe_review(&mut self, login: String, review: PullReview, is_trusted: bool) {
        if is_trusted {
            self.ignored_reviews.remove(&login);
            keep_last_word(&mut self.reviews, login, review);
        } else {
            keep_last_word(&mut self.ignored_reviews, login, PullReview { text: None, ..review });
        }
    }
}

fn keep_last_word(reviews: &mut BTreeMap<String, PullReview>, login: String, review: PullReview) {
    let order = |review: &PullReview| (review.at, review.id, review.decision.is_none());
    if reviews.get(&login).is_none_or(|known| order(known) < order(&review)) {
        reviews.insert(login, review);
    }
    // Past the cap the oldest is forgotten, and a request for changes only if there is nothing else.
    if reviews.len() > limits::GITHUB_REVIEWERS {
        let worth = |review: &PullReview| (review.decision == Some(ReviewDecision::ChangesRequested), review.at);
        let spare = reviews.iter().min_by_key(|(_, review)| worth(review)).map(|(login, _)| login.clone());
        reviews.retain(|login, _| Some(login) != spare.as_ref());
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckResult {
    /// A check that is run again gets a higher one.
    pub id: u64,
    pub status: CheckStatus,
    /// It was cancelled or went stale. Its status is pending, unless another suite's job of that name has a result.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_void: bool,
    pub at: Time,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suite_created_at: Option<Time>,
}

/// A check's name is not unique: each workflow, and each run of one, is a suite with jobs of its own.
const SUITE_SEPARATOR: char = '\0';

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommitChecks {
    pub repo: String,
    pub sha: String,
    /// By name, followed by the separator and the suite if the check has one.
    checks: BTreeMap<String, CheckResult>,
    /// The pull requests that it has been the head of. An event from a fork doesn't say.
    pub pulls: BTreeSet<u32>,
}

impl CommitChecks {
    pub fn unheard_of(repo: &str, sha: &str) -> Self {
        Self { repo: repo.to_lowercase(), sha: sha.to_owned(), checks: BTreeMap::new(), pulls: BTreeSet::new() }
    }

    pub fn observe(&mut self, name: &str, suite: Option<u64>, result: CheckResult) {
        let key = suite.map_or(name.to_owned(), |suite| format!("{name}{SUITE_SEPARATOR}{suite}"));
        // Format 1 kept no suites, and its result must give way to a later run's.
        if suite.is_some() && self.checks.get(name).is_some_and(|known| known.id <= result.id) {
            self.checks.remove(name);
        }
        // Where nothing else tells two results apart, the failure stands.
        let order = |result: &CheckResult| {
            let is_over = result.status != CheckStatus::Pending || result.is_void;
            (result.id, is_over, result.at, result.status == CheckStatus::Failed)
        };
        if self.checks.get(&key).is_none_or(|known| order(known) < order(&result)) {
            self.checks.insert(key, result);
        }
        // Past the cap, the result that stands least in the way is forgotten.
        if self.checks.len() > limits::GITHUB_CHECKS {
            let spare = self.checks.iter().min_by_key(|(_, result)| result.weight()).map(|(key, _)| key.clone());
            self.checks.retain(|key, _| Some(key) != spare.as_ref());
        }
    }

    /// Each name's status, which is the worst among the jobs of that name.
    pub fn statuses(&self) -> impl Iterator<Item = (&str, CheckStatus)> {
        let mut by_name = BTreeMap::<&str, Vec<&CheckResult>>::new();
        for (key, result) in &self.checks {
            let name = key.split(SUITE_SEPARATOR).next().unwrap_or(key);
            by_name.entry(name).or_default().push(result);
        }
        by_name.into_iter().filter_map(|(name, results)| {
            let standing = results.iter().filter(|result| !results.iter().any(|other| other.replaces(result)));
            Some((name, standing.max_by_key(|result| result.weight())?.status))
        })
    }
}

impl CheckResult {
    /// The workflows of one push start together. So a suite that was made after a job had ended is a new run of that
    /// job.
    fn replaces(&self, earlier: &CheckResult) -> bool {
        let had_ended = earlier.status != CheckStatus::Pending && earlier.at != Time::default();
        had_ended && !self.is_void && self.id > earlier.id && self.suite_created_at > Some(earlier.at)
    }

    fn weight(&self) -> u8 {
        match self.status {
            _ if self.is_void => 0,
            CheckStatus::Passed => 1,
            CheckStatus::Pending => 2,
            CheckStatus::Failed => 3,
        }
    }
}

/// One event, reduced to what Chorus keeps.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GithubNews {
    /// With the head that it replaces, for a push, and whether it opens or closes the pull request.
    Snapshot {
        name: PullName,
        snapshot: PullSnapshot,
        before: Option<String>,
        changes_state: bool,
    },
    Review {
        name: PullName,
        login: String,
        review: PullReview,
        is_trusted: bool,
    },
    Check {
        repo: String,
        sha: String,
        pulls: Vec<u32>,
        name: String,
        suite: Option<u64>,
        result: CheckResult,
    },
}

/// How GitHub's webhook is checked, and whose reviews count.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GithubSettings {
    pub secret: String,
    /// If any, these logins take the place of the repository's owners, members and collaborators.
    pub reviewers: BTreeSet<String>,
    /// Logins that count as well.
    #[serde(default)]
    pub trusted: BTreeSet<String>,
}

/// GitHub ignores the letter case of a login.
fn lower_case(Label(login): &Label) -> String {
    login.to_lowercase()
}

impl GithubSettings {
    pub fn set_reviewers(&mut self, logins: &BTreeSet<Label>) {
        self.reviewers = logins.iter().map(lower_case).collect();
    }

    pub fn change_trust<'a>(
        &mut self,
        added: impl Iterator<Item = &'a Label>,
        removed: impl Iterator<Item = &'a Label>,
    ) -> Result<()> {
        self.trusted.extend(added.map(lower_case));
        for login in removed {
            self.trusted.remove(&lower_case(login));
        }
        ensure_at_most(self.trusted.len(), limits::MEMBERSHIPS, "trusted logins")
    }

    /// `association` is the nearest that a payload comes to saying who has write access.
    pub fn trusts(&self, login: &str, association: &str) -> bool {
        let is_insider = ["OWNER", "MEMBER", "COLLABORATOR"].contains(&association);
        self.trusted.contains(login) || self.reviewers.contains(login) || (self.reviewers.is_empty() && is_insider)
    }
}
