//! Reducing one of GitHub's payloads to what Chorus keeps.

use serde::{Deserialize, de::IgnoredAny};

use crate::domain::{
    CheckResult, CheckStatus, GithubNews, GithubSettings, PullName, PullReview, PullSnapshot, PullState,
    ReviewDecision, Time, limits,
};

/// Text that is cut to a label's length.
#[derive(Deserialize)]
#[serde(from = "String")]
struct Short(String);

impl From<String> for Short {
    fn from(text: String) -> Self {
        Self(cut(text, limits::LABEL_CHARS))
    }
}

fn cut(mut text: String, most_bytes: usize) -> String {
    text.truncate(text.floor_char_boundary(most_bytes));
    text
}

#[derive(Deserialize)]
struct Repository {
    full_name: Short,
}

#[derive(Deserialize)]
struct User {
    login: Short,
}

#[derive(Deserialize)]
struct Numbered {
    number: u32,
}

#[derive(Deserialize)]
struct PullEvent {
    action: String,
    repository: Repository,
    pull_request: PullRequest,
    before: Option<Short>,
    sender: Option<User>,
}

#[derive(Deserialize)]
struct PullRequest {
    number: u32,
    state: String,
    merged: Option<bool>,
    merged_by: Option<User>,
    merged_at: Option<Time>,
    head: Head,
    updated_at: Time,
}

#[derive(Deserialize)]
struct Head {
    sha: Short,
}

#[derive(Deserialize)]
struct ReviewEvent {
    action: String,
    repository: Repository,
    pull_request: Numbered,
    review: Review,
}

#[derive(Deserialize)]
struct Review {
    id: u64,
    /// None if the account has been deleted.
    user: Option<User>,
    author_association: String,
    state: String,
    body: Option<String>,
    commit_id: Short,
    /// None while it is a draft.
    submitted_at: Option<Time>,
}

#[derive(Deserialize)]
struct CheckEvent {
    action: String,
    repository: Repository,
    check_run: CheckRun,
}

#[derive(Deserialize)]
struct CheckRun {
    id: u64,
    name: Short,
    head_sha: Short,
    conclusion: Option<String>,
    completed_at: Option<Time>,
    check_suite: Option<CheckSuite>,
    #[serde(default)]
    pull_requests: Vec<Numbered>,
}

#[derive(Deserialize)]
struct CheckSuite {
    id: Option<u64>,
    created_at: Option<Time>,
}

#[derive(Deserialize)]
struct StatusEvent {
    id: u64,
    repository: Repository,
    sha: Short,
    context: Short,
    state: StatusState,
    updated_at: Time,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum StatusState {
    Pending,
    Success,
    Failure,
    Error,
}

/// None for an event that Chorus has no use for.
pub fn news_in(event: &str, payload: &[u8], settings: &GithubSettings) -> serde_json::Result<Option<GithubNews>> {
    Ok(match event {
        "pull_request" => Some(serde_json::from_slice::<PullEvent>(payload)?.news()),
        "pull_request_review" => serde_json::from_slice::<ReviewEvent>(payload)?.news(settings),
        "check_run" => serde_json::from_slice::<CheckEvent>(payload)?.news(),
        "status" => Some(serde_json::from_slice::<StatusEvent>(payload)?.news()),
        _ => serde_json::from_slice::<IgnoredAny>(payload).map(|_| None)?,
    })
}

impl PullEvent {
    fn news(self) -> GithubNews {
        let pull = self.pull_request;
        let state = if pull.merged == Some(true) {
            // GitHub's own name for an account that no longer exists.
            PullState::Merged { by: pull.merged_by.or(self.sender).map_or("ghost".into(), |user| user.login.0) }
        } else if pull.state == "closed" {
            PullState::Closed
        } else {
            PullState::Open
        };
        GithubNews::Snapshot {
            name: PullName::new(&self.repository.full_name.0, pull.number),
            snapshot: PullSnapshot { state, head: pull.head.sha.0, at: pull.merged_at.unwrap_or(pull.updated_at) },
            before: self.before.map(|sha| sha.0),
            changes_state: ["closed", "reopened"].contains(&self.action.as_str()),
        }
    }
}

impl ReviewEvent {
    fn news(self, settings: &GithubSettings) -> Option<GithubNews> {
        let review = self.review;
        let decision = match (self.action.as_str(), review.state.to_lowercase().as_str()) {
            ("submitted", "approved") => Some(ReviewDecision::Approved),
            ("submitted", "changes_requested") => Some(ReviewDecision::ChangesRequested),
            ("dismissed", _) | ("submitted", "dismissed") => None,
            _ => return None,
        };
        let login = review.user?.login.0.to_lowercase();
        let text = review.body.filter(|text| !text.is_empty()).map(|text| cut(text, limits::GITHUB_REVIEW_BYTES));
        Some(GithubNews::Review {
            name: PullName::new(&self.repository.full_name.0, self.pull_request.number),
            is_trusted: settings.trusts(&login, &review.author_association),
            login,
            review: PullReview { id: review.id, decision, commit: review.commit_id.0, text, at: review.submitted_at? },
        })
    }
}

impl CheckEvent {
    fn news(self) -> Option<GithubNews> {
        if !["created", "completed"].contains(&self.action.as_str()) {
            return None;
        }
        let run = self.check_run;
        let (status, is_void) = match run.conclusion.as_deref() {
            // Neither says anything of the code, so an agent would have nothing to mend.
            None | Some("action_required") => (CheckStatus::Pending, false),
            Some("cancelled" | "stale") => (CheckStatus::Pending, true),
            Some("success" | "neutral" | "skipped") => (CheckStatus::Passed, false),
            Some(_) => (CheckStatus::Failed, false),
        };
        Some(GithubNews::Check {
            repo: self.repository.full_name.0,
            sha: run.head_sha.0,
            pulls: run.pull_requests.iter().map(|pull| pull.number).take(limits::GITHUB_PULLS).collect(),
            name: run.name.0,
            suite: run.check_suite.as_ref().and_then(|suite| suite.id),
            result: CheckResult {
                id: run.id,
                status,
                is_void,
                at: run.completed_at.unwrap_or_default(),
                suite_created_at: run.check_suite.and_then(|suite| suite.created_at),
            },
        })
    }
}

impl StatusEvent {
    fn news(self) -> GithubNews {
        let status = match self.state {
            StatusState::Pending => CheckStatus::Pending,
            StatusState::Success => CheckStatus::Passed,
            StatusState::Failure | StatusState::Error => CheckStatus::Failed,
        };
        GithubNews::Check {
            repo: self.repository.full_name.0,
            sha: self.sha.0,
            pulls: Vec::new(),
            name: self.context.0,
            suite: None,
            result: CheckResult { id: self.id, status, is_void: false, at: self.updated_at, suite_created_at: None },
        }
    }
}
