//! The one error type. A code is stable; its message names the cause and the next step.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::display_as_wire_name;

pub type Result<T, E = Error> = std::result::Result<T, E>;

macro_rules! codes {
    ($($code:ident $status:literal $meaning:literal)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "SCREAMING_SNAKE_CASE")]
        pub enum Code { $($code),+ }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$code),+];

            pub fn status(self) -> u16 {
                match self { $(Code::$code => $status),+ }
            }

            pub fn meaning(self) -> &'static str {
                match self { $(Code::$code => $meaning),+ }
            }
        }
    };
}

codes! {
    ValidationError 400 "A field is missing, unknown, of the wrong type or past its limit. `details.field` names it."
    ValidationMalformedJson 400 "The body is not the JSON that the route takes."
    SignalRoleNotHeld 400 "The caller doesn't fill `from_role`. `details.roles` lists those that it does."
    AuthRequired 401 "Send `Authorization: Bearer <key>`."
    AuthInvalidKey 401 "The key is unknown or revoked."
    AuthInvalidSignature 401 "GitHub's signature doesn't match. Give it the secret of `integrations.github.configure`."
    Forbidden 403 "The caller may not do this; the message says who may."
    RouteNotFound 404 "No command has this path. See `/openapi.json`."
    IdentityNotFound 404 "No identity has this name. `details.near` offers similar ones."
    RingNotFound 404 "The caller is in no ring of this name."
    RoleNotFound 404 "No role has this name."
    KeyNotFound 404 "The caller has no key with this id."
    TaskNotFound 404 "No task with this id is in the caller's rings."
    RunNotFound 404 "No run with this id is in the caller's rings."
    DeliveryNotFound 404 "No delivery with this id is in the caller's rings."
    CommentNotFound 404 "No comment with this id is in the caller's rings."
    CheckoutNotFound 404 "No checkout with this id is in the caller's rings."
    TaskDependencyNotFound 404 "The task has no dependency with this id."
    SignalNotFound 404 "No signal with this id was sent by the caller or reaches it."
    WebhookNotFound 404 "No subscription has this id."
    WebhookDeliveryNotFound 404 "The subscription has no delivery with this id, or it has expired."
    MethodNotAllowed 405 "The path takes another HTTP method."
    RequestTimeout 408 "The body came too slowly. Nothing was done, so send it again."
    NameTaken 409 "An identity, ring or role already has this name."
    LastAdminKey 409 "The change would leave no admin with a working key. Make another first."
    AlreadyBootstrapped 409 "The store has had its first set-up."
    ExecutionIdempotencyConflict 409 "This `transition_id` was used for a different request. Pick a new one."
    ResultDeleted 409 "This `transition_id` has had its effect, and an admin has since deleted what it returned."
    ExecutionLeaseLost 409 "The run is over, so stop working on it. `details.run_state` says how it ended."
    TaskAlreadyClaimed 409 "Another run holds the task."
    TaskNotClaimable 409 "The task can't start now; `details.reasons` says why."
    TaskInvalidTransition 409 "The task's state doesn't allow this move."
    TaskVersionConflict 409 "The task has changed since `expected_version`. Read it again."
    RunInvalidTransition 409 "The run's state doesn't allow this move."
    RunCompletionNotReady 409 "The run can't complete yet; `details.missing` lists what it needs."
    DeliveryInvalidTransition 409 "The delivery is merged or dismissed, which is final."
    DeliveryChanged 409 "The delivery is no longer what the call names. Read it again; `details` has its `revision` \
        and `head`."
    ReviewTooLate 409 "The work is already done, cancelled or sent back. `details.decided_by` says by whom."
    CheckoutInvalidTransition 409 "The checkout's state doesn't allow this move."
    TaskDependencyDuplicate 409 "The task already waits on this."
    TaskDependencyCycle 409 "The edge would close a loop; `details.path` shows it."
    TaskDependencyActiveExecutionConflict 409 "The change would block a task that is being worked on. Wait for its \
        run to end."
    PlanKeyConflict 409 "The plan used this key before for a task with another title."
    SignalInvalidTransition 409 "The signal's state doesn't allow this move."
    SignalAlreadyClaimed 409 "Someone holds a claim on the task signal."
    SignalWrongType 409 "The command is for another type of signal."
    ApprovalAlreadyDecided 409 "The approval request is closed, and its decision is final."
    InstanceNotEmpty 409 "An import goes only into an instance that is as its first set-up left it."
    TransferInterrupted 409 "The export or import is no longer the one under way. Start it again."
    WebhookDisabled 409 "The subscription is off. Turn it on with `webhooks.update`."
    PayloadTooLarge 413 "The request is past its size limit."
    LegacyTaskEmitRemoved 422 "Task signals can't be emitted. Use `tasks.create`."
    LimitExceeded 422 "The change would take a stored list past its cap."
    TaskDependencySelf 422 "A task can't wait on itself."
    TaskDependencyCrossRing 422 "A task can only wait on tasks of its own ring."
    TaskDependencyLimitExceeded 422 "The graph would pass one of its limits. This does not mean that there is a cycle."
    Internal 500 "A fault in Chorus or its set-up. The server's log has the detail under the request id."
    StoreBusy 503 "The store is slow or full, the server is overloaded, or data is being exported or imported. Retry \
        under the same `transition_id`."
    StoreUnusable 503 "The store is not set up, or was written by a newer Chorus."
}
display_as_wire_name!(Code);

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{code}: {message}")]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub details: Box<Map<String, Value>>,
}

impl Code {
    pub fn because(self, message: impl Into<String>) -> Error {
        Error { code: self, message: message.into(), details: Box::default() }
    }
}

impl Error {
    pub fn invalid(field: &str, problem: impl std::fmt::Display) -> Self {
        Code::ValidationError.because(format!("`{field}` {problem}")).with("field", field)
    }

    pub fn with(mut self, name: &str, detail: impl Serialize) -> Self {
        self.details.insert(name.to_owned(), serde_json::json!(detail));
        self
    }

    /// Says which part of a larger input the error is about.
    pub fn within(mut self, part: impl std::fmt::Display) -> Self {
        self.message = format!("{part}: {}", self.message);
        self
    }
}

/// Refuses a list that has grown past its cap.
pub fn ensure_at_most(count: usize, cap: usize, what: &str) -> Result<()> {
    if count <= cap {
        return Ok(());
    }
    Err(Code::LimitExceeded
        .because(format!("the limit is {cap} {what}, and this would make {count}"))
        .with("limit", cap))
}

/// The candidates that `wanted` could be a misspelling of, closest first.
pub fn near_matches<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let wanted = excerpt(wanted).to_lowercase();
    let mut scored: Vec<_> = candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&wanted, candidate), candidate))
        .filter(|(score, _)| *score > 0.7)
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(3).map(|(_, candidate)| candidate).collect()
}

/// The end of a message that offers the closest of `near`, if there is one.
pub fn suggestion(near: &[&str]) -> String {
    near.first().map(|nearest| format!("; did you mean `{nearest}`?")).unwrap_or_default()
}

/// As much of a caller's text as an error should repeat.
pub fn excerpt(text: &str) -> &str {
    &text[..text.floor_char_boundary(128)]
}
