//! Reducing one of GitHub's payloads to what Chorus keeps.

use serde_json::Value;

use crate::{
    domain::{
        CheckResult, CheckStatus, GithubSettings, PullName, PullReview, PullSnapshot, PullState, ReviewDecision, Time,
        limits,
    },
    engine::GithubNews,
};

/// The nearest that a payload comes to saying who has write access.
const TRUSTED: [&str; 3] = ["OWNER", "MEMBER", "COLLABORATOR"];

fn text(value: &Value, most_bytes: usize) -> Option<String> {
    value.as_str().map(|text| text[..text.floor_char_boundary(most_bytes)].to_owned()).filter(|text| !text.is_empty())
}

fn label(value: &Value) -> Option<String> {
    text(value, limits::LABEL_CHARS)
}

fn time(value: &Value) -> Option<Time> {
    value.as_str()?.parse().ok()
}

fn number(pull: &Value) -> Option<u32> {
    pull["number"].as_u64()?.try_into().ok()
}

/// None for an event that Chorus has no use for.
pub fn news_in(event: &str, payload: &Value, settings: &GithubSettings) -> Option<GithubNews> {
    let (repo, pull, action) =
        (label(&payload["repository"]["full_name"])?, &payload["pull_request"], payload["action"].as_str());
    match (event, action) {
        ("pull_request", _) => {
            let merger = label(&pull["merged_by"]["login"]).or(label(&payload["sender"]["login"]));
            let state = match (pull["merged"] == true, pull["state"] == "closed") {
                (true, _) => PullState::Merged { by: merger? },
                (false, true) => PullState::Closed,
                (false, false) => PullState::Open,
            };
            let snapshot = PullSnapshot { state, head: label(&pull["head"]["sha"])?, at: time(&pull["updated_at"])? };
            let changes_state = matches!(action, Some("closed" | "reopened"));
            Some(GithubNews::Snapshot {
                name: PullName::new(&repo, number(pull)?),
                snapshot,
                before: label(&payload["before"]),
                changes_state,
            })
        }
        ("pull_request_review", Some("submitted" | "dismissed")) => {
            let (review, login) = (&payload["review"], label(&payload["review"]["user"]["login"])?.to_lowercase());
            let is_trusted = match settings.reviewers.is_empty() {
                true => TRUSTED.iter().any(|standing| review["author_association"] == *standing),
                false => settings.reviewers.contains(&login),
            };
            let decision = match review["state"].as_str().filter(|_| is_trusted)?.to_lowercase().as_str() {
                "approved" => Some(ReviewDecision::Approved),
                "changes_requested" => Some(ReviewDecision::ChangesRequested),
                "dismissed" => None,
                _ => return None,
            };
            let (text, at) = (text(&review["body"], limits::GITHUB_REVIEW_BYTES), time(&review["submitted_at"])?);
            let review =
                PullReview { id: review["id"].as_u64()?, decision, commit: label(&review["commit_id"])?, text, at };
            Some(GithubNews::Review { name: PullName::new(&repo, number(pull)?), login, review })
        }
        ("check_run", Some("created" | "completed")) => {
            let run = &payload["check_run"];
            let status = match run["conclusion"].as_str() {
                None => CheckStatus::Pending,
                Some("success" | "neutral" | "skipped") => CheckStatus::Passed,
                Some(_) => CheckStatus::Failed,
            };
            let result =
                CheckResult { id: run["id"].as_u64()?, status, at: time(&run["completed_at"]).unwrap_or_default() };
            let pulls = run["pull_requests"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(number)
                .take(limits::GITHUB_PULLS)
                .collect();
            Some(GithubNews::Check { repo, sha: label(&run["head_sha"])?, pulls, name: label(&run["name"])?, result })
        }
        ("status", _) => {
            let status = match payload["state"].as_str()? {
                "pending" => CheckStatus::Pending,
                "success" => CheckStatus::Passed,
                _ => CheckStatus::Failed,
            };
            let result = CheckResult { id: payload["id"].as_u64()?, status, at: time(&payload["updated_at"])? };
            Some(GithubNews::Check {
                repo,
                sha: label(&payload["sha"])?,
                pulls: Vec::new(),
                name: label(&payload["context"])?,
                result,
            })
        }
        _ => None,
    }
}
