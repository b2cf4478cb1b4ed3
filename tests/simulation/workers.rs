//! Workers. While the faults last they outstay their leases, change what they have submitted, and walk away.

use serde_json::{Value, json};

use crate::{
    actors::RING,
    cluster::Client,
    request::{list, text},
};

impl Client {
    pub async fn work(self) {
        let dice = &self.cluster.dice;
        loop {
            self.wait_for_work().await;
            let lease = if dice.is_stormy() { 1 + dice.below(4) } else { 60 };
            let claim = match self.any_task().filter(|_| dice.is_stormy() && dice.one_in(3)) {
                Some(task) => self.call("tasks.claim", json!({"task_id": task, "lease_seconds": lease})).await,
                None => {
                    let asked = json!({"ring": RING, "lease_seconds": lease, "wait_seconds": dice.below(2)});
                    self.call("tasks.claim_next", asked).await
                }
            };
            match claim.filter(|claim| !claim["task"].is_null()) {
                Some(claim) => _ = self.attempt(&claim, lease).await,
                None => dice.pause(if dice.is_stormy() { 1500 } else { 15_000 }).await,
            }
        }
    }

    async fn attempt(&self, claim: &Value, lease: u64) -> Option<Value> {
        let dice = &self.cluster.dice;
        let (task, run, lock) = (&claim["task"]["id"], &claim["run"]["id"], &claim["run"]["claim_lock"]);
        let checkout = if dice.is_stormy() && dice.one_in(2) { self.take_a_checkout(claim).await } else { None };
        let with_key = if dice.is_stormy() && dice.one_in(4) { self.with_key_for(&claim["run"]).await } else { None };
        let worker = with_key.as_ref().unwrap_or(self);
        while dice.is_stormy() && dice.one_in(2) {
            // Often for longer than the lease, which makes it a zombie.
            dice.pause(if dice.one_in(2) { lease * 2500 } else { 300 }).await;
            if dice.one_in(2) {
                worker.call("runs.heartbeat", json!({"run_id": run})).await;
            }
            if let Some(update) = &checkout {
                worker.call("checkouts.update", update.clone()).await;
            }
        }
        let (command, input) = match if dice.is_stormy() { dice.below(12) } else { u64::MAX } {
            0 => return None,
            1 => ("runs.terminate", json!({"run_id": run, "state": dice.pick(&["crashed", "gave_up"])})),
            2 => ("tasks.release", json!({"task_id": task, "claim_lock": lock, "blocked_by": [self.any_task()?]})),
            3 => {
                let question = self.unique("question");
                ("tasks.ask", json!({"task_id": task, "claim_lock": lock, "question": question, "to_identity": "boss"}))
            }
            _ if claim["task"]["done_when"] == "approved" => return worker.submit(run).await,
            _ => ("runs.terminate", json!({"run_id": run, "state": "completed", "summary": "ok"})),
        };
        worker.call(command, input).await
    }

    /// Returns the input of an update that the run can make to it later.
    async fn take_a_checkout(&self, claim: &Value) -> Option<Value> {
        let run = &claim["run"]["id"];
        let Some(left) = list(&claim["context"]["checkouts"]).first() else {
            let new = json!({"run_id": run, "kind": "local", "cleanup_owner": "task", "state": "in_use"});
            return Some(json!({"checkout_id": self.call("checkouts.create", new).await?["id"], "path": run}));
        };
        self.call("checkouts.create", json!({"run_id": run, "reuse": left["id"]})).await?;
        self.cluster.dice.meet("checkout reused");
        Some(json!({"checkout_id": left["id"], "run_id": run, "path": run}))
    }

    /// None if the reply that had the secret was lost.
    async fn with_key_for(&self, run: &Value) -> Option<Client> {
        let key = self.call("runs.create_key", json!({"run_id": run["id"]})).await?["api_key"].as_str()?.to_owned();
        self.cluster.model.lock().run_keys.push((key.clone(), text(&run["task_id"]).into()));
        Some(Client { key, may_be_refused: true, ..self.clone() })
    }

    async fn submit(&self, run: &Value) -> Option<Value> {
        let dice = &self.cluster.dice;
        let submitted = self.call("runs.submit", json!({"run_id": run, "summary": "ok"})).await?;
        while dice.is_stormy() && dice.one_in(2) {
            dice.pause(3000).await;
            let change = json!({"delivery_id": submitted["run"]["primary_delivery"], "summary": self.unique("report")});
            self.call("deliveries.update", change).await?;
        }
        Some(submitted)
    }
}
