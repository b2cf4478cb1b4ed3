//! What must be true, worked out from what clients asked for and the order of the store's commits.
//!
//! It shares no rule or type with the product. Edges and leases come from the requests, never from the rows.

use std::collections::{BTreeMap, BTreeSet};

use chorus_shared::store::{Action, Write};
use serde_json::Value;

use crate::{
    dice::Dice,
    request::{Request, list, text},
};

/// Their effects show in what callers may then do.
const UNMODELLED: [&str; 5] = ["identities.create", "webhooks.create", "runs.create_key", "keys.create", "keys.revoke"];
pub const SUBSCRIBED: [&str; 3] = ["task.completed", "task.blocked", "signal.emitted"];

#[derive(Clone, Debug, PartialEq)]
enum Edge {
    /// By title, since a plan's blocker may have no id yet.
    Task {
        title: String,
        must_succeed: bool,
    },
    Gate(String),
    Pull(String),
}

#[derive(Debug)]
struct Run {
    attempt: u64,
    lease_millis: i64,
    /// None once submitted.
    expires_at: Option<i64>,
    is_approved: bool,
    /// Of its report.
    revision: u64,
}

#[derive(Debug, Default)]
pub struct Task {
    pub title: String,
    /// `done` or `cancelled`.
    pub ending: Option<&'static str>,
    pub events: Vec<Value>,
    pub is_deleted: bool,
    /// The attempts whose work was completed, cancelled or sent back.
    decided: BTreeSet<u64>,
    needs_approval: bool,
    edges: Vec<Edge>,
    attempts: u64,
    run: Option<Run>,
}

#[derive(Default)]
pub struct Model {
    pub tasks: BTreeMap<String, Task>,
    ids_by_title: BTreeMap<String, String>,
    /// What each title was asked to be.
    wishes: BTreeMap<String, Value>,
    /// Titles that have to exist in the end: one task of a plan promises them all.
    promised: BTreeSet<String>,
    blockers_by_edge: BTreeMap<String, String>,
    pub signals_by_content: BTreeMap<String, String>,
    verdicts: BTreeMap<String, String>,
    /// The pull requests that GitHub has begun to say are merged.
    pub merged: BTreeSet<String>,
    /// Each run's key, with its task.
    pub run_keys: Vec<(String, String)>,
    effects: BTreeSet<String>,
    first_replies: BTreeMap<String, Value>,
    /// Events and signals, with the webhook id that each has arrived under.
    notices: BTreeMap<String, Option<String>>,
    /// The task that each of those is about. Deleting it may stop the webhook.
    subjects: BTreeMap<String, String>,
    names: u64,
}

impl Model {
    pub fn unique(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// Call it before asking for these tasks.
    pub fn wish(&mut self, tasks: &[Value]) {
        for task in tasks {
            let mut wish = task.clone();
            wish["together_with"] = tasks.iter().map(|task| task["title"].clone()).collect();
            self.wishes.insert(text(&task["title"]).into(), wish);
        }
    }

    /// Call it before asking to remove this edge.
    pub fn learn_edge(&mut self, edge: &Value) {
        self.blockers_by_edge.insert(text(&edge["id"]).into(), text(&edge["blocker_task_id"]).into());
    }

    fn edge(&self, asked: &Value) -> Edge {
        let Some(blocker) = asked.as_str().or(asked["blocker_task_id"].as_str()) else {
            let id = text(&asked["external"]["id"]).into();
            return if asked["external"]["system"] == "github" { Edge::Pull(id) } else { Edge::Gate(id) };
        };
        let title = self.tasks.get(blocker).map_or(blocker, |task| &task.title).to_owned();
        Edge::Task { title, must_succeed: asked["must_succeed"] == true }
    }

    fn is_satisfied(&self, edge: &Edge) -> bool {
        match edge {
            Edge::Gate(id) => self.verdicts.get(id).is_some_and(|verdict| verdict == "approved"),
            Edge::Pull(name) => self.merged.contains(name),
            Edge::Task { title, must_succeed } => {
                let ending = self.ids_by_title.get(title).and_then(|id| self.tasks[id].ending);
                ending.is_some_and(|ending| ending == "done" || !must_succeed)
            }
        }
    }

    fn blocker(&self, edge: &Edge) -> Option<&String> {
        if let Edge::Task { title, .. } = edge { self.ids_by_title.get(title) } else { None }
    }

    fn leads_to_deleted(&self, edge: &Edge) -> bool {
        self.blocker(edge).is_some_and(|id| self.tasks[id].is_deleted)
    }

    pub fn has_deleted_any(&self) -> bool {
        self.tasks.values().any(|task| task.is_deleted)
    }

    pub fn blockers(&self, task: &str) -> Vec<String> {
        let edges = self.tasks[task].edges.iter().filter(|edge| !self.leads_to_deleted(edge));
        edges.filter_map(|edge| self.blocker(edge)).cloned().collect()
    }

    fn waits_on_itself(&self, task: &str) -> bool {
        let (mut seen, mut next) = (BTreeSet::new(), self.blockers(task));
        while let Some(blocker) = next.pop() {
            if seen.insert(blocker.clone()) {
                next.extend(self.blockers(&blocker));
            }
        }
        seen.contains(task)
    }

    /// The unfinished tasks that no other task holds up, and those that a plan still owes.
    pub fn work_left(&self) -> Vec<&String> {
        let is_no_obstacle =
            |edge: &Edge| !matches!(edge, Edge::Task { .. }) || self.is_satisfied(edge) || self.leads_to_deleted(edge);
        let is_free = |task: &Task| task.ending.is_none() && !task.is_deleted && task.edges.iter().all(is_no_obstacle);
        let free = self.tasks.iter().filter(|(_, task)| is_free(task)).map(|(id, _)| id);
        free.chain(self.promised.iter().filter(|title| !self.ids_by_title.contains_key(*title))).collect()
    }

    pub fn webhooks_left(&self) -> Vec<&String> {
        let is_void =
            |id| self.subjects.get(id).and_then(|task| self.tasks.get(task)).is_some_and(|task| task.is_deleted);
        self.notices.iter().filter(|(id, arrival)| arrival.is_none() && !is_void(*id)).map(|(id, _)| id).collect()
    }

    pub fn receive_webhook(&mut self, webhook_id: &str, data: &Value) {
        let arrival = self.notices.get_mut(text(&data["id"])).unwrap_or_else(|| panic!("{data} never happened"));
        assert_eq!(arrival.get_or_insert_with(|| webhook_id.into()), webhook_id, "{data} came under two ids");
    }

    pub fn has_had_effect(&self, request: &Request) -> bool {
        self.effects.contains(request.id())
            || request.new_tasks().iter().any(|task| self.ids_by_title.contains_key(text(&task["title"])))
            || request.new_signals().iter().any(|new| self.signals_by_content.contains_key(text(&new["content"])))
    }

    /// `had_effect` is from before this try was sent.
    pub fn check_answer(&mut self, request: &Request, had_effect: bool, answer: Option<&Value>) {
        let Some(mut reply) = answer.filter(|reply| reply.get("task") != Some(&Value::Null)).cloned() else {
            return assert!(!had_effect, "one id, one outcome: {request} took effect and was then turned away");
        };
        let task = reply.get("task").unwrap_or(&reply);
        if self.tasks.get(text(&task["id"])).is_some_and(|task| task.is_deleted) {
            return;
        }
        if let Some(wish) = self.wishes.get(text(&task["title"])) {
            assert_eq!(task["body"], wish["body"], "no reply is torn: {request}");
        }
        if request.id().is_empty() || UNMODELLED.contains(&request.command) {
            return;
        }
        let is_whole = self.has_had_effect(request)
            && request.new_tasks().iter().all(|task| self.ids_by_title.contains_key(text(&task["title"])))
            && request.new_signals().iter().all(|new| self.signals_by_content.contains_key(text(&new["content"])));
        assert!(is_whole, "nothing acknowledged is lost: {request} was answered and is not stored");
        // A replay reads these afresh.
        reply.as_object_mut().unwrap().shift_remove("context");
        for pointer in ["/blocks", "/task/blocks"] {
            reply.pointer_mut(pointer).map(Value::take);
        }
        let first = self.first_replies.entry(request.id().into()).or_insert_with(|| reply.clone());
        assert_eq!(*first, reply, "one id, one outcome: {request} had two answers");
    }

    /// A commit, at the instant that the store decides it.
    pub fn observe(&mut self, dice: &Dice, request: Option<&Request>, writes: &[Write]) {
        let rows = |sort: &'static str| {
            writes.iter().filter(move |write| write.key.sort.starts_with(sort)).filter_map(|write| {
                match &write.action {
                    Action::Put { data, .. } => Some(serde_json::from_str::<Value>(data).unwrap()),
                    Action::Delete | Action::Check => None,
                }
            })
        };
        for signal in rows("#signal") {
            self.observe_signal(request, &signal);
        }
        let server = Request { caller: "the server", command: "", input: Value::Null };
        let request = request.unwrap_or(&server);
        for write in writes.iter().filter(|write| write.key.sort == "#task" && matches!(write.action, Action::Delete)) {
            dice.meet("deletion");
            self.delete(request, &write.key.partition);
        }
        for batch in rows("event#") {
            let (id, at) = (text(&batch["task"]), text(&batch["at"]).parse::<jiff::Timestamp>().unwrap());
            for event in list(&batch["events"]) {
                dice.note(format_args!("{id} {event}, during {request}"));
                dice.meet(if event["reason"] == "lease_expired" { "lease_expired" } else { text(&event["kind"]) });
                if event["kind"] == "task.created" {
                    self.create(id, text(&rows("#task").find(|task| task["id"] == id).unwrap()["title"]));
                }
                self.observe_event(request, id, at.as_millisecond(), event);
            }
        }
    }

    fn delete(&mut self, request: &Request, id: &str) {
        self.count_effect(request);
        let task = self.tasks.get_mut(id).unwrap();
        assert_eq!(request.input["task_id"], id, "nothing acknowledged is lost: {request} deleted another task");
        task.is_deleted = true;
    }

    fn count_effect(&mut self, request: &Request) {
        assert!(self.effects.insert(request.id().into()), "one id, one effect: {request} had two");
    }

    fn observe_signal(&mut self, request: Option<&Request>, signal: &Value) {
        let (id, content) = (text(&signal["id"]), text(&signal["content"]));
        if signal["is_deleted"] == true {
            return;
        }
        self.notices.entry(id.into()).or_default();
        self.subjects.insert(id.into(), text(&signal["task"]).into());
        if signal["from_identity"] != "system" {
            let known = self.signals_by_content.entry(content.into()).or_insert_with(|| id.into());
            assert_eq!(known, id, "one id, one effect: `{content}` was sent twice");
        }
        if let Some(request) = request.filter(|request| request.input["signal_id"] == id) {
            self.count_effect(request);
            let earlier = self.verdicts.insert(id.into(), text(&request.input["decision"]).into());
            assert_eq!(earlier, None, "{id} was decided twice");
        }
    }

    fn create(&mut self, id: &str, title: &str) {
        let twin = self.ids_by_title.insert(title.into(), id.into());
        assert_eq!(twin, None, "one id, one effect: `{title}` was created twice");
        let wish = &self.wishes[title];
        let edges = list(&wish["blocked_by"]).iter().map(|asked| self.edge(asked)).collect();
        self.promised.extend(list(&wish["together_with"]).iter().map(|title| text(title).to_owned()));
        let task =
            Task { title: title.into(), needs_approval: wish["done_when"] == "approved", edges, ..Task::default() };
        self.tasks.insert(id.into(), task);
    }

    fn observe_event(&mut self, request: &Request, id: &str, at: i64, event: &Value) {
        let (kind, is_lapse) = (text(&event["kind"]), event["reason"] == "lease_expired");
        let task = &self.tasks[id];
        assert_eq!(event["version"], task.events.len() + 1, "nothing acknowledged is lost: {id}'s history forked");
        assert!(!task.is_deleted, "a deleted task stays deleted: {id} had {event}");
        let is_effect = event["actor"] != "system" && request.effect() == Some(kind);
        let expires_at = task.run.as_ref().and_then(|run| run.expires_at);
        if is_lapse {
            assert!(expires_at.is_some_and(|expiry| expiry <= at), "{id} lost a lease that had not run out");
        } else if let Some(attempt) = request.attempt().filter(|_| is_effect) {
            let holds = task.run.as_ref().is_some_and(|run| run.attempt == attempt);
            assert!(holds && expires_at.is_none_or(|expiry| at < expiry), "no stale holder writes: {request} did");
        }
        if ["task.claimed", "task.completed"].contains(&kind) {
            let unsatisfied = task.edges.iter().find(|edge| !self.is_satisfied(edge));
            assert_eq!(unsatisfied, None, "nothing passes an edge: {kind} of {id}");
        }
        if is_effect {
            self.count_effect(request);
        }
        self.change_run(request, id, at, event);
        self.change_edges(request, id, event, is_effect);
        self.tasks.get_mut(id).unwrap().events.push(event["kind"].clone());
        if SUBSCRIBED.contains(&kind) {
            let notice = format!("{}.{}", id.replace("task:", "event:"), event["version"]);
            self.subjects.insert(notice.clone(), id.into());
            self.notices.insert(notice, None);
        }
    }

    fn change_run(&mut self, request: &Request, id: &str, at: i64, event: &Value) {
        let task = self.tasks.get_mut(id).unwrap();
        match (text(&event["kind"]), task.run.as_mut().filter(|run| event["attempt"] == run.attempt)) {
            ("task.claimed", _) => {
                assert!(task.run.is_none() && task.ending.is_none(), "one live run a task: {id} was {task:?}");
                let lease_millis = request.input["lease_seconds"].as_i64().unwrap() * 1000;
                task.attempts += 1;
                assert_eq!(event["attempt"], task.attempts, "one live run a task: {id} reused an attempt");
                task.run = Some(Run {
                    attempt: task.attempts,
                    lease_millis,
                    expires_at: Some(at + lease_millis),
                    is_approved: false,
                    revision: 1,
                });
            }
            ("run.heartbeat", Some(run)) => run.expires_at = run.expires_at.map(|_| at + run.lease_millis),
            ("run.submitted", Some(run)) => run.expires_at = None,
            ("delivery.updated", Some(run)) => {
                run.revision += 1;
                run.is_approved = false;
            }
            ("delivery.reviewed", Some(run)) => {
                assert_eq!(request.input["revision"], run.revision, "a review is of what was seen: {request} wasn't");
                run.is_approved = request.input["decision"] == "approved";
            }
            ("delivery.reviewed", None) => {
                let is_decided = task.decided.contains(&event["attempt"].as_u64().unwrap());
                assert!(!is_decided, "a review comes in time: {request} didn't");
            }
            ("run.terminated", Some(run)) => {
                let skips_gate = event["to"] == "completed" && task.needs_approval && !run.is_approved;
                assert!(!skips_gate, "nothing passes a gate: {id} completed with no approval");
                if ["completed", "superseded", "cancelled"].contains(&text(&event["to"])) {
                    task.decided.insert(run.attempt);
                }
                task.run = None;
            }
            ("run.heartbeat" | "run.submitted" | "run.terminated", None) => panic!("{id} has no run for {event}"),
            ("task.completed", _) => task.ending = Some("done"),
            ("task.cancelled", _) => task.ending = Some("cancelled"),
            ("task.reopened", _) => task.ending = None,
            _ => {}
        }
    }

    fn change_edges(&mut self, request: &Request, id: &str, event: &Value, is_effect: bool) {
        let (input, mut edges) = (&request.input, self.tasks[id].edges.clone());
        // A task that has lost a blocker goes on only after a person has had a say.
        if ["task.retried", "task.reopened"].contains(&text(&event["kind"])) {
            edges.retain(|edge| !self.leads_to_deleted(edge));
            self.tasks.get_mut(id).unwrap().edges.clone_from(&edges);
        }
        match request.command {
            "tasks.dependencies.add" if is_effect => edges.push(self.edge(input)),
            "tasks.release" if is_effect => edges.extend(list(&input["blocked_by"]).iter().map(|it| self.edge(it))),
            "tasks.ask" if is_effect => {
                edges.push(Edge::Gate(self.signals_by_content[text(&input["question"])].clone()))
            }
            "tasks.dependencies.remove" if is_effect => {
                let blocker = &self.tasks[&self.blockers_by_edge[text(&input["dependency_id"])]].title;
                edges.retain(|edge| !matches!(edge, Edge::Task { title, .. } if title == blocker));
            }
            // A person's retry drops the gates that the task has heard were rejected.
            "tasks.retry" if event["kind"] == "dependency.removed" => {
                let is_rejected = |gate| self.verdicts.get(gate).is_some_and(|verdict| verdict == "rejected");
                let rejected = edges.iter().position(|edge| matches!(edge, Edge::Gate(gate) if is_rejected(gate)));
                edges.remove(rejected.unwrap_or_else(|| panic!("nothing passes a gate: a retry of {id} dropped one")));
            }
            _ => return,
        }
        self.tasks.get_mut(id).unwrap().edges = edges;
        assert!(!self.waits_on_itself(id), "no cycle: {request} closed one");
    }
}
