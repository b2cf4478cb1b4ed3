//! The service's users. They take risks while the faults last, and afterwards only finish the work.

use std::time::Duration;

use futures_util::future::join;
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::{
    cluster::Client,
    request::{list, text},
};

pub const RING: &str = "dev";

impl Client {
    pub fn unique(&self, prefix: &str) -> String {
        self.cluster.model.lock().unique(prefix)
    }

    pub fn any_task(&self) -> Option<String> {
        self.cluster.dice.pick(&Vec::from_iter(self.cluster.model.lock().tasks.keys().cloned()))
    }

    /// Virtual time is free, but idle polling is not.
    pub async fn wait_for_work(&self) {
        while self.cluster.model.lock().work_left().is_empty() {
            sleep(Duration::from_secs(if self.cluster.dice.is_stormy() { 1 } else { 10 })).await;
        }
    }

    pub async fn plan(self) {
        while self.cluster.dice.is_stormy() {
            self.make_a_move().await;
            self.cluster.dice.pause(1200).await;
        }
    }

    async fn make_a_move(&self) -> Option<Value> {
        let dice = &self.cluster.dice;
        match dice.below(17) {
            0..3 => self.create(self.blockers()).await,
            3 => self.apply_plan().await,
            4 => {
                let request = json!({"content": self.unique("gate"), "from_role": "agent", "to_identity": "boss"});
                let gate = self.call("signals.emit.approval_request", request).await?;
                dice.pause(2000).await;
                self.create(vec![json!({"external": {"system": "approval", "id": gate["id"]}})]).await
            }
            5 | 6 => self.add_edge(self.any_task()?, self.any_task()?).await,
            7 | 8 => self.race_to_a_cycle().await,
            9 => {
                let task = self.any_task()?;
                let edge =
                    dice.pick(list(&self.call("tasks.graph.get", json!({"task_id": task})).await?["dependencies"]))?;
                edge["blocker_task_id"].as_str()?;
                self.cluster.model.lock().learn_edge(&edge);
                self.call("tasks.dependencies.remove", json!({"task_id": task, "dependency_id": edge["id"]})).await
            }
            10 => self.call("tasks.cancel", json!({"task_id": self.any_task()?})).await,
            11 => self.call("tasks.reopen", json!({"task_id": self.any_task()?})).await,
            12 => self.call("tasks.comment", json!({"task_id": self.any_task()?, "text": "a remark"})).await,
            13 => self.call("signals.emit", self.signal()).await,
            14 => self.wait_on_a_pull_request().await,
            _ => self.call("signals.batch_emit", json!({"signals": [self.signal(), self.signal()]})).await,
        }
    }

    /// The reader is to get all the news, and no secret.
    fn signal(&self) -> Value {
        let addresses = [
            ("news", "to_identity", "reader"),
            ("news", "to_ring", RING),
            ("news", "to_role", "agent"),
            ("secret", "to_identity", "boss"),
        ];
        let (kind, field, name) = self.cluster.dice.pick(&addresses).unwrap();
        json!({"signal_type": "sense", "content": self.unique(kind), "from_role": "agent", field: name})
    }

    fn blockers(&self) -> Vec<Value> {
        let dice = &self.cluster.dice;
        let ids: std::collections::BTreeSet<_> = (0..dice.below(3)).filter_map(|_| self.any_task()).collect();
        ids.into_iter().map(|id| json!({"blocker_task_id": id, "must_succeed": dice.one_in(4)})).collect()
    }

    fn task(&self, blockers: Vec<Value>) -> Value {
        let dice = &self.cluster.dice;
        let gate = if dice.one_in(5) { "approved" } else { "delivered" };
        // A long body has a row of its own.
        let body = dice.one_in(3).then(|| "long ".repeat(60));
        json!({
            "ring": RING,
            "title": self.unique("t"),
            "body": body,
            "priority": dice.below(2),
            "done_when": gate,
            "blocked_by": blockers,
        })
    }

    pub async fn create(&self, blockers: Vec<Value>) -> Option<Value> {
        let task = self.task(blockers);
        self.cluster.model.lock().wish(std::slice::from_ref(&task));
        self.call("tasks.create", task).await
    }

    /// Now and then one that takes several transactions to write, and whose first task takes several to release.
    async fn apply_plan(&self) -> Option<Value> {
        let (dice, mut tasks) = (&self.cluster.dice, Vec::<Value>::new());
        let is_wide = dice.one_in(60);
        for _ in 0..if is_wide { 48 } else { 2 + dice.below(3) } {
            let mut blockers = if is_wide { Vec::new() } else { self.blockers() };
            blockers
                .extend(if is_wide { tasks.first().cloned() } else { dice.pick(&tasks) }.map(|it| it["key"].clone()));
            let mut task = self.task(blockers);
            task["key"] = task["title"].clone();
            tasks.push(task);
        }
        self.cluster.model.lock().wish(&tasks);
        self.call("plans.apply", json!({"ring": RING, "name": self.unique("plan"), "tasks": tasks})).await
    }

    async fn add_edge(&self, task: String, blocker: String) -> Option<Value> {
        self.call("tasks.dependencies.add", json!({"task_id": task, "blocker_task_id": blocker})).await
    }

    /// Two edges that share no task, are each harmless, and together close a loop.
    async fn race_to_a_cycle(&self) -> Option<Value> {
        let edges: Vec<_> = {
            let model = self.cluster.model.lock();
            model.tasks.keys().flat_map(|id| model.blockers(id).into_iter().map(|on| (id.clone(), on))).collect()
        };
        let ((a, b), (c, d)) = (self.cluster.dice.pick(&edges)?, self.cluster.dice.pick(&edges)?);
        join(self.add_edge(b, c), self.add_edge(d, a)).await.0
    }

    /// An admin's part: it deletes tasks, and revokes keys.
    pub async fn administer(self) {
        let dice = &self.cluster.dice;
        while dice.is_stormy() {
            dice.pause(4000).await;
            if dice.one_in(4) {
                self.revoke_a_key().await;
            } else if let Some(task) = self.any_task() {
                self.call("tasks.delete", json!({"task_id": task})).await;
            }
        }
    }

    async fn revoke_a_key(&self) -> Option<()> {
        let made = self.call("keys.create", json!({"identity": "reader"})).await?;
        let holder = Client { key: made["api_key"].as_str()?.into(), may_be_refused: true, ..self.clone() };
        holder.call("rings.list", json!({})).await.unwrap();
        self.call("keys.revoke", json!({"key_id": made["id"]})).await.unwrap();
        sleep(Duration::from_secs(5)).await;
        self.cluster.dice.meet("revocation");
        assert_eq!(holder.call("rings.list", json!({})).await, None, "a revoked key stops working within 5 s");
        Some(())
    }

    /// Does only what the ring's status says needs a person, so anything that it leaves out stays stuck.
    pub async fn supervise(self) {
        let dice = &self.cluster.dice;
        loop {
            self.wait_for_work().await;
            let status = self.call("rings.status", json!({"name": RING, "brief": true})).await.unwrap();
            let verdict = |objection| if dice.is_stormy() && dice.one_in(4) { objection } else { "approved" };
            for hold in list(&status["holds"]) {
                self.call("tasks.retry", json!({"task_id": hold["task_id"]})).await;
            }
            for question in list(&status["questions"]) {
                let answer =
                    json!({"signal_id": question["subject_id"], "decision": verdict("rejected"), "reason": "because"});
                self.call("approvals.decide", answer).await;
            }
            for work in list(&status["submitted"]) {
                // A second review stands for a colleague who has read the same and is slower.
                for _ in 0..1 + u8::from(dice.is_stormy()) {
                    dice.pause(1000).await;
                    let review = json!({
                        "delivery_id": work["subject_id"],
                        "revision": work["revision"],
                        "decision": verdict("changes_requested"),
                    });
                    self.call("deliveries.review", review).await;
                }
            }
            dice.pause(if dice.is_stormy() { 5000 } else { 20_000 }).await;
        }
    }

    /// The content of each signal that it hears, until the faults are over and it has caught up.
    pub async fn follow_signals(&self, mut cursor: Value, is_over: impl Fn() -> bool) -> Vec<String> {
        let mut heard = Vec::new();
        loop {
            let is_last_look = is_over();
            let page = self.call("signals.poll", json!({"after": cursor, "wait_seconds": 1})).await.unwrap();
            heard.extend(list(&page["signals"]).iter().map(|signal| text(&signal["content"]).to_owned()));
            if is_last_look && page["cursor"] == cursor {
                return heard;
            }
            cursor = page["cursor"].clone();
        }
    }
}
