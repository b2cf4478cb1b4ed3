//! Whose fault it is. This is the one place that decides whether a setback counts against its task.
//!
//! The steps of an attempt only say what happened, as a [`Setback`]. [`judge`] turns that into a [`Verdict`].

use anstream::adapter::strip_str;
use chorus_shared::domain::{
    Code, Excuse, RunState, Time,
    rules::{LEASE_EXPIRED, MAX_RUNTIME_EXCEEDED},
};

use super::agents::AgentError;
use crate::{client::Refusal, machine::script::ScriptFailure};

/// `EX_TEMPFAIL`.
const TRY_LATER: i32 = 75;

/// Why an attempt handed nothing in.
pub enum Setback {
    /// The task names a branch or a commit that can't be found.
    CannotStart(String),
    AgentFailed(AgentFailure),
    /// The agent exited as if it were done, and what it left can't be handed in.
    NothingToHandIn(String),
    /// The agent left its checkout in a state that git can't read.
    CheckoutRuined(anyhow::Error),
    /// The check or its set-up fails on the agent's work, and passes without it.
    CheckFailed(String),
    /// The base's set-up, check or `chorus.toml` fails by itself.
    BaseIsBroken(String),
    /// Origin can't be reached, or refuses every push.
    OriginFailed(anyhow::Error),
    /// Origin takes other pushes, but not this one.
    PushRefused(anyhow::Error),
    /// Someone pushed to the branch under review while the agent worked.
    BranchMoved,
    OutOfTime {
        was_waiting_on_origin: bool,
    },
    /// The runner could not renew the lease in time, because the machine slept or the server was away.
    CutOff,
    /// The agent or someone else has ended the run.
    RunEnded {
        state: Option<RunState>,
        message: String,
    },
    RunnerStopped,
    /// The server refused a call, and not because the run has ended.
    Refused(anyhow::Error),
    /// Anything else, such as a full disk.
    Unexpected(anyhow::Error),
}

pub struct AgentFailure {
    /// None if the runner stopped an agent that was getting nothing but errors.
    pub exit_code: Option<i32>,
    /// What a named agent's stream, or its standard error, said was wrong.
    pub error: Option<AgentError>,
    /// The agent never got as far as reading the task.
    pub never_started: bool,
    pub was_quick: bool,
}

pub enum Verdict {
    /// It counts against the task.
    Failure {
        state: RunState,
        reason: String,
    },
    Excused {
        excuse: Excuse,
        reason: String,
        resets_at: Option<Time>,
    },
    /// There is nothing left to decide.
    AlreadyEnded {
        reason: String,
    },
}

impl From<anyhow::Error> for Setback {
    fn from(error: anyhow::Error) -> Self {
        let Some(lost) = Refusal::with_code(&error, Code::ExecutionLeaseLost) else {
            let is_servers_fault =
                [Code::Internal, Code::StoreUnusable].iter().any(|code| Refusal::with_code(&error, *code).is_some());
            return if error.is::<Refusal>() && !is_servers_fault {
                Setback::Refused(error)
            } else {
                Setback::Unexpected(error)
            };
        };
        match lost.detail::<String>("termination_reason").as_deref() {
            // A runner that is awake and can reach the server never lets a lease expire.
            Some(LEASE_EXPIRED) => Setback::CutOff,
            Some(MAX_RUNTIME_EXCEEDED) => Setback::OutOfTime { was_waiting_on_origin: false },
            _ => {
                let state: Option<RunState> = lost.detail("run_state");
                let message =
                    state.map_or(format!("stopped: {error:#}"), |state| format!("stopped, because its run is {state}"));
                Setback::RunEnded { state, message }
            }
        }
    }
}

impl From<std::io::Error> for Setback {
    fn from(error: std::io::Error) -> Self {
        Setback::Unexpected(error.into())
    }
}

impl Setback {
    pub fn on_the_base(failure: &ScriptFailure) -> Self {
        Self::BaseIsBroken(format!("on the base by itself, {}", failure.with_last_line()))
    }

    /// The run has ended in a way that its own agent may have asked for.
    pub fn may_be_the_agents_doing(&self) -> bool {
        use RunState::{Cancelled, Reclaimed, Superseded, TimedOut};
        let Setback::RunEnded { state: Some(state), .. } = self else { return false };
        !matches!(state, Cancelled | Reclaimed | TimedOut | Superseded)
    }

    pub fn shows_the_agent_works(&self) -> bool {
        use Setback::{AgentFailed, CheckFailed, NothingToHandIn, PushRefused};
        matches!(self, AgentFailed(_) | CheckFailed(_) | NothingToHandIn(_) | PushRefused(_))
            || self.may_be_the_agents_doing()
    }

    /// The task should not be tried again at once, even the first time.
    pub fn calls_for_a_wait(&self) -> bool {
        matches!(self, Setback::OutOfTime { .. })
            || matches!(self, Setback::AgentFailed(failure) if failure.exit_code == Some(TRY_LATER))
    }
}

/// For a turn that resumed a conversation: the agent has lost it, or it has grown too long.
pub fn calls_for_a_new_conversation(failure: &AgentFailure) -> bool {
    let error = failure.error.as_ref();
    error.is_some_and(is_context_full) || (failure.never_started && error.and_then(trouble_with_provider).is_none())
}

fn failure(state: RunState, reason: impl Into<String>) -> Verdict {
    Verdict::Failure { state, reason: reason.into() }
}

fn excused(excuse: Excuse, reason: impl Into<String>) -> Verdict {
    Verdict::Excused { excuse, reason: reason.into(), resets_at: None }
}

/// `agent_is_suspect` says that the agent has just failed quickly on several different tasks.
pub fn judge(setback: &Setback, agent_is_suspect: bool) -> Verdict {
    use RunState::{Crashed, ProtocolViolation, SpawnFailed, TimedOut};
    match setback {
        Setback::AgentFailed(failure) => judge_agent(failure, agent_is_suspect),
        Setback::CannotStart(why) => failure(SpawnFailed, why),
        Setback::NothingToHandIn(why) => failure(ProtocolViolation, why),
        Setback::CheckoutRuined(error) => failure(Crashed, format!("the agent's checkout can't be read: {error:#}")),
        Setback::CheckFailed(why) => failure(Crashed, why),
        Setback::PushRefused(error) => failure(Crashed, format!("origin refused these commits: {error:#}")),
        Setback::Refused(error) => failure(Crashed, format!("the server refused the run's result: {error:#}")),
        Setback::OutOfTime { was_waiting_on_origin: false } => failure(TimedOut, MAX_RUNTIME_EXCEEDED),

        Setback::OutOfTime { was_waiting_on_origin: true } => {
            excused(Excuse::Remote, "the time limit passed while origin was not answering")
        }
        Setback::OriginFailed(error) => excused(Excuse::Remote, format!("origin failed: {error:#}")),
        Setback::BranchMoved => {
            excused(Excuse::Remote, "someone pushed to its branch; the next attempt merges that in")
        }
        Setback::BaseIsBroken(why) => excused(Excuse::BrokenBase, why),
        Setback::CutOff => excused(Excuse::SleepOrOutage, "the machine slept, or the server was away, past the lease"),
        Setback::RunnerStopped => excused(Excuse::RunnerStopped, "its runner was stopped"),
        Setback::Unexpected(error) => excused(Excuse::Machine, format!("the runner failed: {error:#}")),

        Setback::RunEnded { message, .. } => Verdict::AlreadyEnded { reason: message.clone() },
    }
}

fn judge_agent(agent: &AgentFailure, is_suspect: bool) -> Verdict {
    let said = agent.error.as_ref().map(|error| format!(": {}", strip_str(&error.message))).unwrap_or_default();
    if let Some(error) = &agent.error
        && let Some((excuse, meaning)) = trouble_with_provider(error)
    {
        let resets_at = error.resets_at.filter(|_| excuse == Excuse::ProviderLimit);
        return Verdict::Excused { excuse, reason: format!("{meaning}{said}"), resets_at };
    }
    match agent.exit_code {
        None => excused(Excuse::ProviderOutage, format!("the agent got nothing but errors from its provider{said}")),
        Some(TRY_LATER) => excused(Excuse::ProviderLimit, "the agent exited 75, to be tried later"),
        Some(_) if agent.error.as_ref().is_some_and(is_context_full) => {
            failure(RunState::Crashed, format!("the task is too much for the agent's context{said}"))
        }
        Some(_) if agent.never_started => excused(Excuse::AgentUnavailable, format!("the agent did not start{said}")),
        Some(code) if agent.was_quick && is_suspect => excused(
            Excuse::AgentUnavailable,
            format!("the agent is failing on every task, with exit code {code}{said}"),
        ),
        Some(0) => failure(RunState::Crashed, format!("the agent failed{said}")),
        Some(code) => failure(RunState::Crashed, format!("the agent ended with exit code {code}{said}")),
    }
}

// The agents' errors are mostly prose. These are looked for only there, never in what a tool printed.
const FULL_CONTEXT: &[&str] = &[
    "prompt is too long",
    "context window",
    "context length",
    "context_length",
    "contextoverflow",
    "input token count",
];
const LIMIT: &[&str] = &[
    "rate limit",
    "rate_limit",
    "usage limit",
    "hit your limit",
    "quota",
    "credit balance",
    "billing",
    "too many requests",
    "resource_exhausted",
    "been exhausted",
];
const LOGIN: &[&str] = &[
    "api key",
    "api_key",
    "/login",
    "not logged in",
    "sign in",
    "unauthorized",
    "authenticat",
    "autherror",
    "auth method",
];
const OUTAGE: &[&str] = &[
    "overloaded",
    "high demand",
    "service unavailable",
    "internal server error",
    "bad gateway",
    "connection error",
    "connection failed",
    "connection refused",
    "unable to connect",
    "cannot connect",
    "fetch failed",
    "stream disconnected",
    "request timed out",
];
const WRONG_MODEL: &[&str] = &["model_not_found", "model not found", "modelnotfound", "404 not found"];

fn mentions(error: &AgentError, phrases: &[&str]) -> bool {
    let message = error.message.to_lowercase();
    phrases.iter().any(|phrase| message.contains(phrase))
}

/// A full context comes from the task, though it is the provider that refuses it.
fn is_context_full(error: &AgentError) -> bool {
    error.status != Some(429) && mentions(error, FULL_CONTEXT)
}

/// The excuse that an error amounts to, and the same in words.
fn trouble_with_provider(error: &AgentError) -> Option<(Excuse, &'static str)> {
    let status = error.status.unwrap_or_default();
    if is_context_full(error) {
        None
    } else if [402, 429].contains(&status) || mentions(error, LIMIT) {
        Some((Excuse::ProviderLimit, "the provider's limit was reached"))
    } else if [401, 403].contains(&status) || mentions(error, LOGIN) {
        Some((Excuse::Login, "the agent is not logged in"))
    } else if status == 408 || status >= 500 || mentions(error, OUTAGE) {
        Some((Excuse::ProviderOutage, "the provider is not answering"))
    } else if status == 404 || mentions(error, WRONG_MODEL) {
        Some((Excuse::AgentUnavailable, "the provider does not know the agent's model"))
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_are_told_apart_by_status_and_by_the_agents_own_words() {
        use Excuse::*;
        let cases = [
            (Some(400), "Credit balance is too low", Some(ProviderLimit)),
            (None, "Quota exceeded. Check your plan and billing details.", Some(ProviderLimit)),
            (None, "exceeded retry limit, last status: 429 Too Many Requests", Some(ProviderLimit)),
            (Some(429), "input token count per minute", Some(ProviderLimit)),
            (None, "Missing environment variable: `OPENAI_API_KEY`.", Some(Login)),
            (None, "Not logged in · Please run /login", Some(Login)),
            (Some(529), "", Some(ProviderOutage)),
            (None, "Reconnecting... waiting for network (Connection failed)", Some(ProviderOutage)),
            (Some(404), "There's an issue with the selected model", Some(AgentUnavailable)),
            (Some(400), "Prompt is too long", None),
            (None, "error_max_turns", None),
        ];
        for (status, message, expected) in cases {
            let error = AgentError { status, message: message.into(), resets_at: None };
            assert_eq!(trouble_with_provider(&error).map(|(excuse, _)| excuse), expected, "{message}");
        }
    }
}
