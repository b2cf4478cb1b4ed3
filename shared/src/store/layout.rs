//! Where each record lives, and which indexes list it. This file is the stored format's map.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Chunk, GraphRevision, Instance, Job, Key, Placement, PlanKeys, lanes};
use crate::domain::{
    ApiKey, Checkout, Comment, EndedRun, EventBatch, EventKind, Identity, Ring, Role, Task, TaskId, TaskState, Time,
    limits::RECEIPT_SECONDS,
};

/// The reaper leaves a job to its request for this long.
const JOB_HEAD_START_SECONDS: u32 = 2;

pub trait Record: Serialize + DeserializeOwned {
    fn key(&self) -> Key;

    fn placement(&self, _now: Time) -> Placement {
        Placement::default()
    }
}

pub mod keys {
    use super::Key;
    use crate::domain::{JobId, KeyId, Name, TaskId};

    pub(super) const IDENTITIES: &str = "identities";
    pub(super) const RINGS: &str = "rings";
    pub(super) const ROLES: &str = "roles";
    pub(super) const API_KEYS: &str = "keys";

    pub fn instance() -> Key {
        Key::new("instance", "instance")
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
        [IDENTITIES, RINGS, ROLES, API_KEYS].contains(&key.partition.as_str())
    }

    pub fn task(id: &TaskId) -> Key {
        Key::new(id.as_str(), "task")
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

    pub fn receipt(identity: &Name, transition_id: &str) -> Key {
        Key::new(format!("receipt#{identity}#{transition_id}"), "-")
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
}

pub mod ranges {
    use super::keys;
    use crate::{
        domain::{CheckoutState, Name, TaskId, TaskState, Time},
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

    pub fn task_checkouts(task: &TaskId) -> Range {
        Range::prefixed(task.as_str(), "checkout#")
    }

    pub fn task_events(task: &TaskId) -> Range {
        Range::prefixed(task.as_str(), "event#")
    }

    // Of the feed index.

    pub fn tasks(ring: &Name) -> Range {
        Range::all(format!("tasks#{ring}"))
    }

    pub fn ring_events(ring: &Name) -> Range {
        Range::all(format!("events#{ring}"))
    }

    pub fn checkouts(ring: &Name) -> Range {
        Range::all(format!("checkouts#{ring}"))
    }

    pub fn keys_of(identity: &Name) -> Range {
        Range::all(format!("keys#{identity}"))
    }

    // Of the status index.

    /// Empty for `done`: most of a ring's feed is done already, and the entry would cost every cycle a write.
    pub fn tasks_in(ring: &Name, state: TaskState) -> Range {
        Range::all(format!("{state}#{ring}"))
    }

    pub fn checkouts_in(ring: &Name, state: CheckoutState) -> Range {
        Range::all(format!("checkouts.{state}#{ring}"))
    }

    // Of the work index.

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

    pub(super) fn timed(time: Time, rest: &str) -> String {
        format!("{:015}.{rest}", time.millis())
    }

    /// What follows the time in the sort key of a time-ordered range.
    pub fn untimed(sort: &str) -> &str {
        sort.split_once('.').map_or(sort, |(_, rest)| rest)
    }

    impl Range {
        pub fn due_by(self, now: Time) -> Range {
            Range { to: timed(now, Range::LAST), ..self }
        }
    }
}

fn at(range: super::Range, sort: impl Into<String>) -> Option<Key> {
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
                Some(expiry) => at(ranges::leased(ring), ranges::timed(expiry, &lane())),
                None => at(ranges::submitted(ring), order),
            },
            _ if self.hold.is_some() => at(ranges::held(ring), order),
            _ if state != TaskState::Ready => None,
            (None, Some(time)) => at(ranges::delayed(ring), ranges::timed(time, &lane())),
            (None, None) => at(ranges::claimable(ring), lane()),
        };
        let status = at(ranges::tasks_in(ring, state), order).filter(|_| state != TaskState::Done);
        Placement { feed: at(ranges::tasks(ring), order), status, work, expires_at: None }
    }
}

impl Record for EventBatch {
    fn key(&self) -> Key {
        keys::events(&self.task, self.events.last().map_or(0, |event| event.version))
    }

    fn placement(&self, now: Time) -> Placement {
        let is_only_a_heartbeat = self.events.iter().all(|event| event.kind == EventKind::RunHeartbeat);
        Placement {
            feed: at(ranges::ring_events(&self.ring), &self.position),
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
            return Placement { expires_at: Some(now.plus_seconds(RECEIPT_SECONDS)), ..Placement::default() };
        }
        let due = self.started_at.plus_seconds(JOB_HEAD_START_SECONDS);
        Placement { work: at(ranges::jobs(&self.ring), ranges::timed(due, self.id.suffix())), ..Placement::default() }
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
    Identity: |it| keys::identity(&it.name);
    Ring: |it| keys::ring(&it.name);
    Role: |it| keys::role(&it.name);
    EndedRun: |it| keys::ended_run(&it.task, it.run.attempt);
    Comment: |it| keys::comment(&it.task, it.number);
    StoredText: |it| keys::text(&it.task, &it.digest);
    GraphRevision: |it| keys::graph_revision(&it.ring);
    PlanKeys: |it| keys::plan(&it.ring, &it.name);
    Chunk: |it| keys::chunk(&it.job, it.number);
}
