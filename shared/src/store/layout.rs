//! Which indexes list each record, and when it expires. With `keys` and `ranges`, this is the stored format's map.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    Additions, Chunk, GraphRevision, Instance, Job, Key, LegacyImports, PendingLinks, Placement, PlanKeys, Range,
    RunKey, Session, SweepCursor, Trace, Upgrade, keys, lanes, ranges,
};
use crate::domain::{
    ApiKey, Checkout, Comment, CommitChecks, Dependency, EndedRun, EventBatch, EventKind, GithubSettings, Identity,
    LanderReport, LedgerEntry, LogChunk, LogHead, Pull, Ring, Role, RunnerReport, Stage, Task, TaskId, TaskState, Time,
    Webhook, WebhookDelivery, WebhookStatus,
    limits::{self, RECEIPT_SECONDS},
};

/// The reaper leaves a job to its request for this long.
const JOB_HEAD_START_SECONDS: u32 = 2;

pub trait Record: Serialize + DeserializeOwned {
    fn key(&self) -> Key;

    fn placement(&self, _now: Time) -> Placement {
        Placement::default()
    }
}

fn at(range: Range, sort: impl Into<String>) -> Option<Key> {
    Some(Key::new(range.partition, sort))
}

impl Record for Task {
    fn key(&self) -> Key {
        keys::task(&self.id)
    }

    fn placement(&self, now: Time) -> Placement {
        let (ring, order, state) = (&self.ring, self.id.suffix(), self.state());
        let lane = || lanes::position(self);
        let work = match (&self.run, self.offered_from().filter(|time| *time > now)) {
            (Some(run), _) => match run.expires_at {
                Some(expiry) => at(ranges::leased(ring), keys::timed(expiry, &lane())),
                None => at(ranges::submitted(ring), order),
            },
            _ if self.hold.is_some() => at(ranges::held(ring), order),
            _ if state != TaskState::Ready => awaiting_a_person(self).and_then(|range| at(range, order)),
            (None, Some(time)) => at(ranges::delayed(ring), keys::timed(time, &lane())),
            (None, None) => at(ranges::claimable(ring), lane()),
        };
        let status = at(ranges::tasks_in(ring, state), order).filter(|_| state != TaskState::Done);
        Placement { feed: at(ranges::tasks(ring), order), status, work, expires_at: None }
    }
}

/// Where `rings.status` finds a task that no worker will move on, however many others the ring has.
fn awaiting_a_person(task: &Task) -> Option<Range> {
    let has_edge = |is_it: fn(&Dependency) -> bool| task.unsatisfied().any(is_it);
    let range = match task.stage {
        Stage::Done if task.dispute.is_some() => ranges::disputed,
        Stage::Done | Stage::Cancelled | Stage::Archived => return None,
        Stage::Triage | Stage::Todo if task.dependents.is_empty() => return None,
        Stage::Triage | Stage::Todo => ranges::unstarted_blockers,
        Stage::Ready if has_edge(|edge| edge.on.approval_id().is_some()) => ranges::asking,
        Stage::Ready if has_edge(|edge| edge.is_dead_end) => ranges::dead_ended,
        Stage::Ready if has_edge(|edge| edge.on.external().is_some()) => ranges::waiting_outside,
        Stage::Ready => return None,
    };
    Some(range(&task.ring))
}

impl Record for EventBatch {
    fn key(&self) -> Key {
        keys::events(&self.task, self.events.last().map_or(0, |event| event.version))
    }

    fn placement(&self, now: Time) -> Placement {
        let is_only_a_heartbeat = self.events.iter().all(|event| event.kind == EventKind::RunHeartbeat);
        let feed = if is_only_a_heartbeat { ranges::ring_heartbeats } else { ranges::ring_events };
        Placement {
            feed: at(feed(&self.ring), &self.position),
            status: at(ranges::endings(&self.ring), &self.position).filter(|_| self.is_an_ending()),
            expires_at: is_only_a_heartbeat.then(|| now.plus_seconds(RECEIPT_SECONDS)),
            ..Placement::default()
        }
    }
}

impl Record for Checkout {
    fn key(&self) -> Key {
        keys::checkout(&self.task, self.number)
    }

    fn placement(&self, _now: Time) -> Placement {
        let order = format!("{}.{:010}", self.task.suffix(), self.number);
        Placement {
            feed: at(ranges::checkouts(&self.ring), &order),
            status: at(ranges::checkouts_in(&self.ring, self.state), order),
            ..Placement::default()
        }
    }
}

impl Record for Job {
    fn key(&self) -> Key {
        keys::job(&self.id)
    }

    fn placement(&self, now: Time) -> Placement {
        if self.remaining.is_none() {
            // A replay reads its result, so it lasts as long as a receipt.
            return expiring(now, RECEIPT_SECONDS);
        }
        let due = self.not_before.unwrap_or(self.started_at.plus_seconds(JOB_HEAD_START_SECONDS));
        Placement { work: at(ranges::jobs(&self.ring), keys::timed(due, self.id.suffix())), ..Placement::default() }
    }
}

impl Record for WebhookDelivery {
    fn key(&self) -> Key {
        keys::webhook_delivery(&self.id)
    }

    fn placement(&self, now: Time) -> Placement {
        let (webhook, position) = (&self.webhook, &self.notice.position);
        Placement {
            feed: at(ranges::webhook_deliveries(webhook), position),
            status: at(ranges::webhook_deliveries_in(webhook, self.status), position)
                .filter(|_| self.status != WebhookStatus::Delivered),
            work: at(ranges::due_deliveries(webhook), keys::timed(self.due_at, position))
                .filter(|_| self.status == WebhookStatus::Pending),
            expires_at: Some(now.plus_seconds(self.kept_seconds())),
        }
    }
}

fn expiring(now: Time, seconds: u32) -> Placement {
    Placement { expires_at: Some(now.plus_seconds(seconds)), ..Placement::default() }
}

impl Record for Session {
    fn key(&self) -> Key {
        keys::session(&self.digest)
    }

    fn placement(&self, _now: Time) -> Placement {
        expiring(self.until, 0)
    }
}

impl Record for Trace {
    fn key(&self) -> Key {
        keys::trace(&self.task, &self.copies)
    }

    fn placement(&self, now: Time) -> Placement {
        match self.copies.first().map_or(keys::RowKind::Other, keys::kind_of) {
            keys::RowKind::Receipt => expiring(now, 2 * RECEIPT_SECONDS),
            _ => Placement::default(),
        }
    }
}

impl Record for Additions {
    fn key(&self) -> Key {
        keys::additions(&self.run)
    }

    fn placement(&self, now: Time) -> Placement {
        expiring(now, limits::RUN_KEY_SECONDS)
    }
}

impl Record for RunKey {
    fn key(&self) -> Key {
        keys::run_key(&self.id)
    }

    fn placement(&self, now: Time) -> Placement {
        expiring(now, limits::RUN_KEY_SECONDS)
    }
}

impl Record for LogHead {
    fn key(&self) -> Key {
        keys::log_head(&self.run)
    }

    fn placement(&self, now: Time) -> Placement {
        expiring(now, limits::LOG_SECONDS)
    }
}

impl Record for LogChunk {
    fn key(&self) -> Key {
        keys::log_chunk(&self.run, self.offset)
    }

    fn placement(&self, _now: Time) -> Placement {
        expiring(self.at, limits::LOG_SECONDS)
    }
}

impl Record for RunnerReport {
    fn key(&self) -> Key {
        keys::runner_report(&self.ring, &self.identity, &self.runner.0)
    }

    fn placement(&self, now: Time) -> Placement {
        expiring(self.pauses.iter().map(|pause| pause.until).fold(now.max(self.present_until), Time::max), 0)
    }
}

impl Record for LanderReport {
    fn key(&self) -> Key {
        keys::lander_report(&self.ring, &self.identity, &self.lander.0)
    }

    fn placement(&self, _now: Time) -> Placement {
        expiring(self.until, 0)
    }
}

impl Record for Pull {
    fn key(&self) -> Key {
        keys::pull(&self.name)
    }

    fn placement(&self, now: Time) -> Placement {
        if self.watchers.is_empty() { expiring(now, limits::GITHUB_SECONDS) } else { Placement::default() }
    }
}

impl Record for CommitChecks {
    fn key(&self) -> Key {
        keys::commit_checks(&self.repo, &self.sha)
    }

    fn placement(&self, now: Time) -> Placement {
        expiring(now, limits::GITHUB_SECONDS)
    }
}

impl Record for ApiKey {
    fn key(&self) -> Key {
        keys::api_key(&self.id)
    }

    fn placement(&self, _now: Time) -> Placement {
        Placement { feed: at(ranges::keys_of(&self.identity), self.id.as_str()), ..Placement::default() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredText {
    pub task: TaskId,
    pub digest: String,
    pub text: String,
}

macro_rules! unindexed {
    ($($record:ty: |$it:pat_param| $key:expr;)+) => {$(
        impl Record for $record {
            fn key(&self) -> Key {
                let $it = self;
                $key
            }
        }
    )+};
}

unindexed! {
    Instance: |_| keys::instance();
    Upgrade: |_| keys::upgrade();
    PendingLinks: |it| keys::pending_links(&it.ring, &it.job);
    Identity: |it| keys::identity(&it.name);
    Ring: |it| keys::ring(&it.name);
    Role: |it| keys::role(&it.name);
    EndedRun: |it| keys::ended_run(&it.task, it.run.attempt);
    Comment: |it| keys::comment(&it.task, it.number);
    LedgerEntry: |it| keys::ledger_entry(&it.ring, it.started_at, &it.run);
    StoredText: |it| keys::text(&it.task, &it.digest);
    GraphRevision: |it| keys::graph_revision(&it.ring);
    PlanKeys: |it| keys::plan(&it.ring, &it.name);
    Webhook: |it| keys::webhook(&it.id);
    SweepCursor: |it| keys::sweep_cursor(&it.feed);
    LegacyImports: |_| keys::legacy_imports();
    GithubSettings: |_| keys::github_settings();
    Chunk: |it| keys::chunk(&it.job, it.number);
}
