//! What agents and people say to each other, and who gets to hear it.
//!
//! A signal has three states that don't depend on each other: how it was delivered, what work it stands for
//! (imported task signals only), and what each recipient has done about it.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Identity, Label, Location, Name, RunId, SignalId, TaskId, Time, display_as_wire_name, is_default, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SignalType {
    Pulse,
    Sense,
    Query,
    Alert,
    Artifact,
    ApprovalRequest,
    Proposal,
    Shift,
    Task,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Routing {
    Pending,
    Leased,
    Acked,
    Failed,
    DeadLetter,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TaskStatus {
    Open,
    Claimed,
    InProgress,
    Blocked,
    Done,
    Cancelled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ReceiptState")]
pub enum MarkState {
    Unread,
    Acknowledged,
    Resolved,
    Snoozed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Approved,
    Rejected,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum InboxView {
    Now,
    Recent,
    Stale,
    History,
}
display_as_wire_name!(SignalType, Routing, TaskStatus, MarkState, Verdict, InboxView);

impl Routing {
    pub fn next(self) -> &'static [Routing] {
        use Routing::*;
        match self {
            Pending => &[Leased, Acked],
            Leased => &[Leased, Pending, Acked, Failed, DeadLetter],
            Failed => &[Failed, DeadLetter],
            Acked => &[Acked],
            DeadLetter => &[DeadLetter],
        }
    }

    pub fn is_active(self) -> bool {
        matches!(self, Routing::Pending | Routing::Leased)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, JsonSchema)]
#[schemars(inline, extend("minimum" = 0, "maximum" = 1))]
pub struct Urgency(pub f64);

impl<'de> Deserialize<'de> for Urgency {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // With serde_json's arbitrary precision, only `Number` can read a fraction inside a flattened struct.
        let number = serde_json::Number::deserialize(deserializer)?;
        number.as_f64().map(Self).ok_or_else(|| serde::de::Error::custom("is not a number from 0 to 1"))
    }
}

impl Default for Urgency {
    fn default() -> Self {
        Self(0.5)
    }
}

/// A signal reaches those who match every field that is given.
#[serde_with::apply(Option => #[serde(default, skip_serializing_if = "Option::is_none")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Address {
    /// Only this identity.
    pub to_identity: Option<Name>,
    /// Only those who fill this role.
    pub to_role: Option<Name>,
    /// Only members of this ring, which you must be in. With no address at all, a signal reaches everyone, or
    /// from a run's key that run's ring.
    pub to_ring: Option<Name>,
}

impl Address {
    pub fn reaches(&self, identity: &Identity) -> bool {
        self.to_identity.as_ref().is_none_or(|name| *name == identity.name)
            && self.to_role.as_ref().is_none_or(|role| identity.roles.contains(role))
            && self.to_ring.as_ref().is_none_or(|ring| identity.rings.contains(ring))
    }

    /// The name under which signals to this address are filed.
    pub fn mailbox(&self) -> String {
        match &self.to_identity {
            Some(name) => own_mailbox(name),
            None => shared_mailbox(self.to_role.as_ref(), self.to_ring.as_ref()),
        }
    }
}

pub fn own_mailbox(identity: &Name) -> String {
    format!("={identity}")
}

fn shared_mailbox(role: Option<&Name>, ring: Option<&Name>) -> String {
    format!("{}/{}", role.map_or("", Name::as_str), ring.map_or("", Name::as_str))
}

impl Identity {
    /// Every mailbox that can hold a signal for this identity, its own first.
    pub fn mailboxes(&self) -> Vec<String> {
        let rings = || self.rings.iter().map(Some).chain([None]);
        let shared = self
            .roles
            .iter()
            .map(Some)
            .chain([None])
            .flat_map(|role| rings().map(move |ring| shared_mailbox(role, ring)));
        [own_mailbox(&self.name)].into_iter().chain(shared).collect()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "GateDecision")]
pub struct Decision {
    pub decision: Verdict,
    pub reason: Option<String>,
    pub decided_by: Name,
    pub decided_at: Time,
}

#[serde_with::apply(
    Option => #[serde(default, skip_serializing_if = "Option::is_none")],
    Vec => #[serde(default, skip_serializing_if = "Vec::is_empty")],
    BTreeSet => #[serde(default, skip_serializing_if = "BTreeSet::is_empty")],
    u32 => #[serde(default, skip_serializing_if = "is_default")],
    bool => #[serde(default, skip_serializing_if = "is_default")],
)]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Signal {
    pub id: SignalId,
    pub signal_type: SignalType,
    pub content: String,
    pub urgency: Urgency,
    pub from_identity: Name,
    pub from_role: Name,
    /// It is a reply in a thread that is about this task.
    pub thread_task: Option<TaskId>,
    /// The run whose key sent it.
    pub from_run: Option<RunId>,
    pub to: Address,
    /// It is about this ring's work, so only those who may enter the ring can read it, whatever its address.
    pub confined_to: Option<Name>,
    pub parent: Option<SignalId>,
    /// The first signal of its thread, unless that is this one.
    pub root: Option<SignalId>,
    /// The task that it is about.
    pub task: Option<TaskId>,
    pub tags: BTreeSet<Label>,
    pub resources: Vec<Location>,
    pub metadata: Option<Box<RawValue>>,
    pub payload: Option<Box<RawValue>>,
    pub created_at: Time,
    /// Later than that of every signal committed to its mailbox before it. It is set at the commit.
    pub position: String,

    pub routing: Routing,
    pub acked_by: Option<Name>,
    pub is_stale: bool,
    /// It is for one identity, who has resolved it.
    pub is_cleared: bool,
    /// Its text is gone and no one can read it. The row stays, because the signal logs have no gaps.
    pub is_deleted: bool,

    pub decision: Option<Decision>,
    /// The tasks that wait on this request, all of one ring.
    pub waiters: BTreeSet<TaskId>,
    pub waiters_ring: Option<Name>,

    pub is_imported: bool,
    pub task_status: Option<TaskStatus>,
    pub claimed_by: Option<Name>,
    pub lease_expires_at: Option<Time>,
    pub delivery_count: u32,
}

impl Signal {
    pub fn new(
        id: SignalId,
        signal_type: SignalType,
        content: String,
        (from_identity, from_role): (Name, Name),
        to: Address,
        now: Time,
    ) -> Self {
        Self {
            id,
            signal_type,
            content,
            urgency: Urgency::default(),
            from_identity,
            from_role,
            thread_task: None,
            from_run: None,
            to,
            confined_to: None,
            parent: None,
            root: None,
            task: None,
            tags: BTreeSet::new(),
            resources: Vec::new(),
            metadata: None,
            payload: None,
            created_at: now,
            position: String::new(),
            routing: Routing::Pending,
            acked_by: None,
            is_stale: false,
            is_cleared: false,
            is_deleted: false,
            decision: None,
            waiters: BTreeSet::new(),
            waiters_ring: None,
            is_imported: false,
            task_status: None,
            claimed_by: None,
            lease_expires_at: None,
            delivery_count: 0,
        }
    }

    fn is_withheld_from(&self, identity: &Identity) -> bool {
        self.is_deleted || self.confined_to.as_ref().is_some_and(|ring| !identity.can_enter(ring))
    }

    pub fn reaches(&self, identity: &Identity) -> bool {
        self.to.reaches(identity) && !self.is_withheld_from(identity)
    }

    pub fn is_visible_to(&self, identity: &Identity) -> bool {
        let is_party = identity.is_admin || identity.name == self.from_identity || self.to.reaches(identity);
        is_party && !self.is_withheld_from(identity)
    }

    /// The tasks whose deletion takes this signal with it.
    pub fn owning_tasks(&self) -> BTreeSet<TaskId> {
        let senders_task = self.from_run.as_ref().and_then(RunId::parts).map(|(task, _)| task);
        self.task.iter().chain(&self.thread_task).cloned().chain(senders_task).collect()
    }

    /// Whether it came from `tasks.ask`, and so wants an answer in words.
    pub fn is_question(&self) -> bool {
        self.signal_type == SignalType::ApprovalRequest && self.task.is_some()
    }

    pub fn thread(&self) -> &SignalId {
        self.root.as_ref().unwrap_or(&self.id)
    }

    pub fn is_open_approval(&self) -> bool {
        self.signal_type == SignalType::ApprovalRequest && self.decision.is_none() && self.routing.is_active()
    }

    /// None if it never will, or already has.
    pub fn goes_stale_at(&self) -> Option<Time> {
        let can_go_stale = self.routing.is_active() && !self.is_stale && !self.is_cleared && !self.is_open_approval();
        can_go_stale.then(|| self.created_at.plus_seconds(limits::STALE_SECONDS))
    }

    /// Where it shows for a recipient who hasn't resolved it.
    pub fn view(&self) -> Option<InboxView> {
        match self.routing {
            _ if self.is_deleted => None,
            Routing::Failed | Routing::DeadLetter => None,
            Routing::Acked => Some(InboxView::History),
            Routing::Pending | Routing::Leased if self.is_stale => Some(InboxView::Stale),
            Routing::Pending | Routing::Leased => Some(self.fresh_view()),
        }
    }

    pub fn fresh_view(&self) -> InboxView {
        use SignalType::*;
        match self.signal_type {
            Query | Alert | ApprovalRequest | Proposal | Shift => InboxView::Now,
            Task if self.urgency >= Urgency(0.7) => InboxView::Now,
            Task | Pulse | Sense | Artifact => InboxView::Recent,
        }
    }
}

/// What one recipient has done about one signal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InboxMark {
    pub identity: Name,
    pub signal: SignalId,
    pub state: MarkState,
    pub snoozed_until: Option<Time>,
    /// What it was before it was snoozed.
    pub was_acknowledged: bool,
}

impl InboxMark {
    pub fn unread(identity: &Name, signal: &SignalId) -> Self {
        Self {
            identity: identity.clone(),
            signal: signal.clone(),
            state: MarkState::Unread,
            snoozed_until: None,
            was_acknowledged: false,
        }
    }

    pub fn at(mut self, now: Time) -> Self {
        if self.snoozed_until.is_some_and(|until| until <= now) {
            self.unsnooze();
        }
        self
    }

    pub fn unsnooze(&mut self) {
        if self.snoozed_until.take().is_some() {
            self.state = if self.was_acknowledged { MarkState::Acknowledged } else { MarkState::Unread };
        }
    }
}
