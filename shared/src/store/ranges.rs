//! The ranges that are read, of the table and of each index.

use super::keys;
use crate::{
    domain::{
        CheckoutState, InboxView, JobId, Name, RunId, SignalId, TaskId, TaskState, Time, WebhookId, WebhookStatus,
    },
    store::Range,
};

// Of the table itself.

pub fn identities() -> Range {
    Range::all(keys::IDENTITIES)
}

pub fn rings() -> Range {
    Range::all(keys::RINGS)
}

pub fn roles() -> Range {
    Range::all(keys::ROLES)
}

pub fn api_keys() -> Range {
    Range::all(keys::API_KEYS)
}

pub fn webhooks() -> Range {
    Range::all(keys::WEBHOOKS)
}

pub fn task_checkouts(task: &TaskId) -> Range {
    Range::prefixed(task.as_str(), "checkout#")
}

pub fn task_events(task: &TaskId) -> Range {
    Range::prefixed(task.as_str(), "event#")
}

/// The batch that holds the task's event of this version, and those after it.
pub fn task_events_from(task: &TaskId, version: u64) -> Range {
    Range { from: keys::events(task, version).sort, ..task_events(task) }
}

pub fn task_traces(task: &TaskId) -> Range {
    Range::prefixed(task.as_str(), "trace#")
}

pub fn task_runs(task: &TaskId) -> Range {
    Range::prefixed(task.as_str(), "run#")
}

pub fn task_comments(task: &TaskId) -> Range {
    Range::prefixed(task.as_str(), "comment#")
}

/// A task's own row, and all those of its history.
pub fn task_rows(task: &TaskId) -> Range {
    Range::all(task.as_str())
}

pub fn job_chunks(job: &JobId) -> Range {
    Range::prefixed(job.as_str(), "chunk#")
}

pub fn pending_links(ring: &Name) -> Range {
    Range::all(keys::pending_links_partition(ring))
}

/// The head of a run's log, and then its chunks.
pub fn log_rows(run: &RunId) -> Range {
    Range::all(keys::log_head(run).partition)
}

/// The chunks of a run's log that start at `offset` or later.
pub fn log_chunks(run: &RunId, offset: u64) -> Range {
    let first = keys::log_chunk(run, offset);
    Range { from: first.sort, ..Range::prefixed(first.partition, "chunk#") }
}

pub fn ledger(ring: &Name) -> Range {
    Range::all(keys::ledger_partition(ring))
}

pub fn runner_reports(ring: &Name) -> Range {
    Range::all(keys::runner_reports_partition(ring))
}

pub fn lander_reports(ring: &Name) -> Range {
    Range::all(keys::lander_reports_partition(ring))
}

pub fn log(log: usize) -> Range {
    Range::all(keys::log_entry(log, 0).partition)
}

pub fn inbox(mailbox: &str, view: InboxView) -> Range {
    Range::all(format!("{view}#{mailbox}"))
}

/// Where the signals of a fresh view go after a week.
pub fn stale_inbox(mailbox: &str, fresh: InboxView) -> Range {
    Range::all(format!("stale.{fresh}#{mailbox}"))
}

pub fn pulses(mailbox: &str) -> Range {
    Range::all(format!("pulses#{mailbox}"))
}

// Of the feed index.

pub fn signal_feed(log: usize) -> Range {
    Range::all(format!("signals#{log}"))
}

pub fn signals_to(mailbox: &str) -> Range {
    Range::all(format!("to#{mailbox}"))
}

pub fn tasks(ring: &Name) -> Range {
    Range::all(format!("tasks#{ring}"))
}

/// All but those of `ring_heartbeats`.
pub fn ring_events(ring: &Name) -> Range {
    Range::all(format!("events#{ring}"))
}

/// Apart, because they outnumber the other events many times over.
pub fn ring_heartbeats(ring: &Name) -> Range {
    Range::all(format!("heartbeats#{ring}"))
}

pub fn checkouts(ring: &Name) -> Range {
    Range::all(format!("checkouts#{ring}"))
}

pub fn keys_of(identity: &Name) -> Range {
    Range::all(format!("keys#{identity}"))
}

pub fn webhook_deliveries(webhook: &WebhookId) -> Range {
    Range::all(format!("log#{webhook}"))
}

// Of the status index.

pub fn signals_from(identity: &Name) -> Range {
    Range::all(format!("from#{identity}"))
}

pub fn thread(first: &SignalId) -> Range {
    Range::all(format!("thread#{first}"))
}

/// Empty for `done`: most of a ring's feed is done already, and the entry would cost every cycle a write.
pub fn tasks_in(ring: &Name, state: TaskState) -> Range {
    Range::all(format!("{state}#{ring}"))
}

/// The batches of events that complete a task or fail a run, in order.
pub fn endings(ring: &Name) -> Range {
    Range::all(format!("endings#{ring}"))
}

pub fn checkouts_in(ring: &Name, state: CheckoutState) -> Range {
    Range::all(format!("checkouts.{state}#{ring}"))
}

/// Empty for `delivered`.
pub fn webhook_deliveries_in(webhook: &WebhookId, status: WebhookStatus) -> Range {
    Range::all(format!("{status}#{webhook}"))
}

// Of the work index.

pub fn due_signals(log: usize) -> Range {
    Range::all(format!("signals#{log}"))
}

pub fn due_deliveries(webhook: &WebhookId) -> Range {
    Range::all(format!("due#{webhook}"))
}

/// In lane order.
pub fn claimable(ring: &Name) -> Range {
    Range::all(format!("claimable#{ring}"))
}

/// By expiry, then lane.
pub fn leased(ring: &Name) -> Range {
    Range::all(format!("leased#{ring}"))
}

/// By the end of the delay, then lane.
pub fn delayed(ring: &Name) -> Range {
    Range::all(format!("delayed#{ring}"))
}

pub fn jobs(ring: &Name) -> Range {
    Range::all(format!("jobs#{ring}"))
}

pub fn submitted(ring: &Name) -> Range {
    Range::all(format!("submitted#{ring}"))
}

pub fn held(ring: &Name) -> Range {
    Range::all(format!("held#{ring}"))
}

/// Tasks that wait for an answer or an approval.
pub fn asking(ring: &Name) -> Range {
    Range::all(format!("asking#{ring}"))
}

/// Tasks that wait on a blocker that had to succeed and didn't.
pub fn dead_ended(ring: &Name) -> Range {
    Range::all(format!("dead-ended#{ring}"))
}

/// Tasks that wait on something outside Chorus.
pub fn waiting_outside(ring: &Name) -> Range {
    Range::all(format!("outside#{ring}"))
}

/// Tasks in `triage` or `todo` that others depend on.
pub fn unstarted_blockers(ring: &Name) -> Range {
    Range::all(format!("unstarted#{ring}"))
}

pub fn disputed(ring: &Name) -> Range {
    Range::all(format!("disputed#{ring}"))
}

/// What follows the time in the sort key of a time-ordered range.
pub fn untimed(sort: &str) -> &str {
    sort.split_once('.').map_or(sort, |(_, rest)| rest)
}

impl Range {
    /// The part of a time-ordered range from `since` up to, but not including, `until`.
    pub fn between(self, since: Time, until: Time) -> Range {
        Range { from: keys::timed(since, ""), to: keys::timed(until, ""), ..self }
    }

    pub fn due_by(self, now: Time) -> Range {
        Range { to: keys::timed(now, Range::LAST), ..self }
    }
}
