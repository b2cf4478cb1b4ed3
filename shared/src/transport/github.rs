//! `POST /integrations/github`: GitHub's webhook, whose signature stands in for a key.

use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use sha2::Sha256;

use super::Exchange;
use crate::{
    commands::require_within,
    domain::{
        CheckResult, CheckStatus, Code, GithubSettings, PullName, PullReview, PullSnapshot, PullState, Result,
        ReviewDecision, Time, limits,
    },
    engine::GithubNews,
    store::keys,
};

/// The nearest that a payload comes to saying who has write access.
const TRUSTED: [&str; 3] = ["OWNER", "MEMBER", "COLLABORATOR"];

pub(super) async fn answer(exchange: &Exchange<'_>) -> Result<Value> {
    let (engine, request) = (&exchange.service.engine, exchange.request);
    let off = || {
        Code::RouteNotFound
            .because("the GitHub integration is off; an admin turns it on with `integrations.github.configure`")
    };
    let settings = engine.store.get::<GithubSettings>(keys::github_settings()).await?.ok_or_else(off)?;
    require_within(request.body().len(), limits::BULK_REQUEST_BYTES)?;
    let header = |name| request.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    if !is_signed(request.body(), header("X-Hub-Signature-256"), &settings.secret) {
        return Err(Code::AuthInvalidSignature.because("`X-Hub-Signature-256` doesn't match the body and the secret"));
    }

    // A form is GitHub's default content type.
    let field = form_urlencoded::parse(request.body()).next().filter(|(name, _)| name == "payload");
    let payload = serde_json::from_slice(field.as_ref().map_or(request.body(), |(_, json)| json.as_bytes()));
    let payload =
        payload.map_err(|error| Code::ValidationMalformedJson.because(format!("the payload is not JSON: {error}")))?;
    let news = news_in(header("X-GitHub-Event"), &payload, &settings);
    if let Some(news) = &news {
        engine.hear_from_github(news).await?;
    }
    Ok(json!({"used": news.is_some()}))
}

fn is_signed(body: &[u8], header: &str, secret: &str) -> bool {
    let signature = header.strip_prefix("sha256=").and_then(|digits| hex::decode(digits).ok());
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).ok();
    signature.zip(mac).is_some_and(|(signature, mac)| mac.chain_update(body).verify_slice(&signature).is_ok())
}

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
fn news_in(event: &str, payload: &Value, settings: &GithubSettings) -> Option<GithubNews> {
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
