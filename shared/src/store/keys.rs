//! Where each row lives. A sort key with a `#` can't be a name, so no id that a caller makes up reaches the directory.

use super::Key;
use crate::domain::{
    JobId, KeyId, Name, PullName, RunId, SignalId, TaskId, Time, WebhookDeliveryId, WebhookId, digest, to_json,
};

const INSTANCE: &str = "instance";
const RECEIPTS: &str = "receipt#";
pub(super) const IDENTITIES: &str = "identities";
pub(super) const RINGS: &str = "rings";
pub(super) const ROLES: &str = "roles";
pub(super) const WEBHOOKS: &str = "webhooks";
pub(super) const API_KEYS: &str = "keys";

pub fn instance() -> Key {
    Key::new(INSTANCE, INSTANCE)
}

pub fn upgrade() -> Key {
    Key::new(INSTANCE, "upgrade")
}

pub fn identity(name: &Name) -> Key {
    Key::new(IDENTITIES, name.as_str())
}

pub fn ring(name: &Name) -> Key {
    Key::new(RINGS, name.as_str())
}

pub fn role(name: &Name) -> Key {
    Key::new(ROLES, name.as_str())
}

pub fn api_key(id: &KeyId) -> Key {
    Key::new(API_KEYS, id.as_str())
}

pub fn is_in_directory(key: &Key) -> bool {
    [INSTANCE, IDENTITIES, RINGS, ROLES, API_KEYS].contains(&key.partition.as_str())
}

pub fn run_key(id: &KeyId) -> Key {
    Key::new(id.as_str(), "#run-key")
}

pub fn session(digest: &str) -> Key {
    Key::new(format!("session#{digest}"), "-")
}

pub fn task(id: &TaskId) -> Key {
    Key::new(id.as_str(), "#task")
}

pub fn task_of(key: &Key) -> TaskId {
    TaskId::from_text(&key.partition)
}

fn numbered(task: &TaskId, kind: &str, number: u64) -> Key {
    Key::new(task.as_str(), format!("{kind}#{number:010}"))
}

pub fn ended_run(task: &TaskId, attempt: u32) -> Key {
    numbered(task, "run", attempt.into())
}

pub fn comment(task: &TaskId, number: u32) -> Key {
    numbered(task, "comment", number.into())
}

pub fn checkout(task: &TaskId, number: u32) -> Key {
    numbered(task, "checkout", number.into())
}

pub fn events(task: &TaskId, last_version: u64) -> Key {
    numbered(task, "event", last_version)
}

pub fn text(task: &TaskId, digest: &str) -> Key {
    Key::new(task.as_str(), format!("text#{digest}"))
}

pub fn trace(task: &TaskId, copies: &[Key]) -> Key {
    Key::new(task.as_str(), format!("trace#{}", digest(to_json(&copies))))
}

pub fn additions(run: &RunId) -> Key {
    Key::new(run.as_str(), "#additions")
}

pub fn pending_links(ring: &Name, job: &JobId) -> Key {
    Key::new(pending_links_partition(ring), job.suffix())
}

pub fn log_head(run: &RunId) -> Key {
    Key::new(format!("output#{run}"), "#head")
}

pub fn log_chunk(run: &RunId, offset: u64) -> Key {
    Key::new(log_head(run).partition, format!("chunk#{offset:020}"))
}

/// Ordered by when the run started.
pub fn ledger_entry(ring: &Name, started_at: Time, run: &RunId) -> Key {
    Key::new(ledger_partition(ring), timed(started_at, &digest(run.as_str())))
}

pub fn runner_report(ring: &Name, identity: &Name, runner: &str) -> Key {
    Key::new(runner_reports_partition(ring), format!("{identity}#{}", digest(runner)))
}

pub fn lander_report(ring: &Name, identity: &Name, lander: &str) -> Key {
    Key::new(lander_reports_partition(ring), format!("{identity}#{}", digest(lander)))
}

pub fn receipt(identity: &Name, transition_id: &str) -> Key {
    receipt_named(&format!("{identity}#{transition_id}"))
}

/// The inverse of [`name_of_receipt`].
pub fn receipt_named(name: &str) -> Key {
    Key::new(format!("{RECEIPTS}{name}"), "-")
}

pub fn name_of_receipt(key: &Key) -> Option<&str> {
    key.partition.strip_prefix(RECEIPTS)
}

pub fn graph_revision(ring: &Name) -> Key {
    Key::new(format!("graph#{ring}"), "revision")
}

pub fn plan(ring: &Name, name: &str) -> Key {
    Key::new(format!("plan#{ring}#{name}"), "keys")
}

pub fn job(id: &JobId) -> Key {
    Key::new(id.as_str(), "job")
}

pub fn job_of(key: &Key) -> JobId {
    JobId::from_text(&key.partition)
}

pub fn chunk(job: &JobId, number: u32) -> Key {
    Key::new(job.as_str(), format!("chunk#{number:010}"))
}

pub fn signal(id: &SignalId) -> Key {
    Key::new(id.as_str(), "#signal")
}

pub fn log_entry(log: usize, number: u64) -> Key {
    Key::new(format!("log#{log}"), format!("signal#{number:015}"))
}

pub fn is_in_signal_log(key: &Key) -> bool {
    key.sort.starts_with("signal#")
}

pub fn inbox_mark(identity: &Name, signal: &SignalId) -> Key {
    Key::new(signal.as_str(), format!("receipt#{identity}"))
}

pub fn resolved_spans(identity: &Name, partition: &str) -> Key {
    Key::new(format!("spans#{identity}"), partition)
}

pub fn github_settings() -> Key {
    Key::new("github", "settings")
}

pub fn pull(name: &PullName) -> Key {
    Key::new(format!("pull#{}#{}", name.repo, name.number), "pull")
}

pub fn commit_checks(repo: &str, sha: &str) -> Key {
    Key::new(format!("commit#{}", digest(format!("{} {sha}", repo.to_lowercase()))), "checks")
}

pub fn legacy_imports() -> Key {
    Key::new("legacy", "imports")
}

pub fn webhook(id: &WebhookId) -> Key {
    Key::new(WEBHOOKS, id.as_str())
}

pub fn webhook_delivery(id: &WebhookDeliveryId) -> Key {
    Key::new(id.as_str(), "#delivery")
}

pub fn sweep_cursor(feed: &str) -> Key {
    Key::new("sweep", feed)
}

/// The kinds of row that deletion and upgrades have to tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowKind {
    Task,
    Events,
    Trace,
    Text,
    Receipt,
    Job,
    Chunk,
    Signal,
    Pull,
    WebhookDelivery,
    Other,
}

pub fn kind_of(key: &Key) -> RowKind {
    let group = key.partition.split([':', '#']).next().unwrap_or_default();
    match (group, key.sort.split_inclusive('#').next().unwrap_or_default()) {
        ("task", "#") => RowKind::Task,
        ("task", "event#") => RowKind::Events,
        ("task", "trace#") => RowKind::Trace,
        ("task", "text#") => RowKind::Text,
        ("receipt", _) => RowKind::Receipt,
        ("job", "job") => RowKind::Job,
        ("job", "chunk#") => RowKind::Chunk,
        ("signal", "#") => RowKind::Signal,
        ("pull", _) => RowKind::Pull,
        ("webhook_delivery", _) => RowKind::WebhookDelivery,
        _ => RowKind::Other,
    }
}

/// Whether a new row at this key is something to tell subscribers of.
pub fn is_in_outbox(key: &Key) -> bool {
    key.sort.starts_with("event#") || is_in_signal_log(key)
}

pub(super) fn pending_links_partition(ring: &Name) -> String {
    format!("linking#{ring}")
}

pub(super) fn ledger_partition(ring: &Name) -> String {
    format!("ledger#{ring}")
}

pub(super) fn runner_reports_partition(ring: &Name) -> String {
    format!("runners#{ring}")
}

pub(super) fn lander_reports_partition(ring: &Name) -> String {
    format!("landers#{ring}")
}

pub(super) fn timed(time: Time, rest: &str) -> String {
    format!("{:015}.{rest}", time.millis())
}
