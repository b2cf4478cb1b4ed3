//! For any command, an input that succeeds: about things made for it just now.

use chorus::client::Client;
use chorus_shared::random_token;
use serde_json::{Value, json};

/// A webhook that is created and never wanted, so nothing dials this.
const NOWHERE: &str = "http://127.0.0.1:9/";

const COMMIT: &str = "4f2a9c1";

pub struct Stage {
    pub ring: String,
    /// Who will make the call. It and `other` are members of the ring who fill the role `agent`.
    pub caller: Client,
    pub caller_name: String,
    pub other: Client,
    pub admin: Client,
}

async fn call(client: &Client, command: &str, input: Value) -> Value {
    client.call_by_name(command, input).await.unwrap_or_else(|error| panic!("{command}: {error:#}"))
}

impl Stage {
    async fn task(&self) -> Value {
        call(&self.other, "tasks.create", json!({"ring": self.ring, "title": "a sample"})).await["id"].take()
    }

    async fn run_of(&self, holder: &Client) -> Value {
        call(holder, "tasks.claim", json!({"task_id": self.task().await})).await["run"].take()
    }

    async fn delivery_of(&self, holder: &Client) -> Value {
        let patch = json!({"run_id": self.run_of(holder).await["id"], "kind": "patch", "commits": [COMMIT]});
        call(holder, "deliveries.create", patch).await["id"].take()
    }

    async fn ended_task(&self, state: &str) -> Value {
        let ending = json!({"run_id": self.run_of(&self.other).await["id"], "state": state, "summary": "over"});
        call(&self.other, "runs.terminate", ending).await["task"]["id"].take()
    }

    async fn signal(&self, kind: &str) -> Value {
        let signal =
            json!({"signal_type": kind, "content": "a sample", "from_role": "agent", "to_identity": self.caller_name});
        call(&self.other, "signals.emit", signal).await["id"].take()
    }

    async fn task_signal(&self) -> Value {
        let id = format!("signal:{}", random_token());
        let signal = json!({
            "id": id,
            "signal_type": "task",
            "content": "old",
            "from_identity": self.caller_name,
            "from_role": "agent",
            "to_ring": self.ring,
        });
        call(&self.admin, "admin.import_legacy", json!({"ring": self.ring, "signals": [signal]})).await;
        id.into()
    }

    /// An export or import takes many calls, so theirs is a step of one that isn't under way, and gets a 409.
    pub async fn input_for(&self, command: &str) -> Value {
        let (ring, name) = (&self.ring, format!("n{}", random_token()));
        let signal = json!({"content": "a sample", "from_role": "agent", "to_ring": ring});
        let outside = json!({"system": "ci", "id": "1"});
        match command {
            "identity.whoami"
            | "identities.list"
            | "rings.list"
            | "roles.list"
            | "keys.list"
            | "keys.create_login"
            | "webhooks.list"
            | "inbox.list"
            | "signals.list"
            | "signals.poll"
            | "integrations.github.configure" => json!({}),
            "keys.create" => json!({"identity": self.caller_name}),
            "keys.revoke" => json!({"key_id": call(&self.caller, "keys.create", json!({})).await["id"]}),
            "identities.create" | "rings.create" | "roles.create" => json!({"name": name}),
            "identities.update" => json!({"name": self.caller_name, "type": "agent"}),
            "rings.update" | "rings.status" | "rings.activity" | "rings.graph" => json!({"name": ring}),
            "usage.get" | "tasks.list" | "tasks.claim_next" | "events.list" | "checkouts.list" => {
                self.task().await;
                json!({"ring": ring})
            }
            "tasks.create" => json!({"ring": ring, "title": "a sample"}),
            "plans.apply" => {
                json!({
                    "ring": ring,
                    "name": name,
                    "tasks": [{"key": "a", "title": "A"}, {"key": "b", "title": "B", "blocked_by": ["a"]}],
                })
            }
            "admin.import_legacy" => {
                json!({"ring": ring, "tasks": [{"id": format!("task:{name}"), "title": "old", "state": "done"}]})
            }
            "admin.export" | "admin.import" => json!({"step": "finish", "session": name}),
            "tasks.update" => json!({"task_id": self.task().await, "priority": 1}),
            "tasks.comment" => json!({"task_id": self.task().await, "text": "a remark"}),
            "tasks.comments.delete" => {
                let comment = json!({"task_id": self.task().await, "text": "a remark"});
                json!({"comment_id": call(&self.other, "tasks.comment", comment).await["id"]})
            }
            "tasks.prune" => json!({"ring": ring, "older_than_seconds": 86_400}),
            "tasks.retry" => json!({"task_id": self.ended_task("gave_up").await}),
            "tasks.reopen" | "runs.list" => json!({"task_id": self.ended_task("completed").await}),
            "tasks.dependencies.add" => json!({"task_id": self.task().await, "blocker_task_id": self.task().await}),
            "tasks.dependencies.update" | "tasks.dependencies.remove" => {
                let task = self.task().await;
                let added =
                    call(&self.other, "tasks.dependencies.add", json!({"task_id": task, "external": outside})).await;
                let state = command.ends_with("update").then_some("done");
                without_nulls(json!({"task_id": task, "dependency_id": added["dependency"]["id"], "state": state}))
            }
            "tasks.heartbeat" | "tasks.release" | "tasks.ask" => {
                let (run, question) = (self.run_of(&self.caller).await, (command == "tasks.ask").then_some("Why?"));
                without_nulls(json!({"task_id": run["task_id"], "claim_lock": run["claim_lock"], "question": question}))
            }
            "runs.progress" => json!({"run_id": self.run_of(&self.caller).await["id"], "state": "running"}),
            "runs.submit" => json!({"run_id": self.run_of(&self.caller).await["id"], "summary": "done"}),
            "runs.terminate" => {
                json!({"run_id": self.run_of(&self.caller).await["id"], "state": "completed", "summary": "done"})
            }
            "deliveries.create" => {
                json!({"run_id": self.run_of(&self.caller).await["id"], "kind": "patch", "commits": [COMMIT]})
            }
            "checkouts.create" => json!({"run_id": self.run_of(&self.caller).await["id"], "kind": "local"}),
            "runs.logs.append" => json!({"run_id": self.run_of(&self.caller).await["id"], "text": "a line\n"}),
            "runs.amend" => json!({"run_id": self.run_of(&self.caller).await["id"], "usage": {"output_tokens": 1}}),
            "runners.report" => json!({"ring": ring, "runner": "laptop"}),
            "landing.list" => json!({"ring": ring}),
            "landing.report" => json!({"ring": ring, "lander": "laptop", "repos": ["shop"]}),
            "deliveries.send_back" => {
                let delivery = self.delivery_of(&self.other).await;
                let shown = call(&self.other, "deliveries.get", json!({"delivery_id": delivery})).await;
                call(&self.other, "tasks.update", json!({"task_id": shown["task_id"], "done_when": "merged"})).await;
                call(&self.other, "runs.submit", json!({"run_id": shown["run_id"]})).await;
                json!({"delivery_id": delivery, "cause": "conflict", "onto": "9be01d3"})
            }
            "runs.logs.list" | "runs.heartbeat" | "runs.create_key" | "runs.get" | "deliveries.list" => {
                json!({"run_id": self.run_of(&self.caller).await["id"]})
            }
            "deliveries.get" | "deliveries.diff" => json!({"delivery_id": self.delivery_of(&self.caller).await}),
            "deliveries.update" => json!({"delivery_id": self.delivery_of(&self.caller).await, "summary": "more"}),
            "deliveries.review" => {
                json!({"delivery_id": self.delivery_of(&self.other).await, "decision": "approved", "commit": COMMIT})
            }
            "checkouts.get" | "checkouts.update" => {
                let checkout = json!({"run_id": self.run_of(&self.caller).await["id"], "kind": "local"});
                let (checkout, state) = (
                    call(&self.caller, "checkouts.create", checkout).await,
                    command.ends_with("update").then_some("ready"),
                );
                without_nulls(json!({"checkout_id": checkout["id"], "state": state}))
            }
            "signals.emit" => {
                json!({"signal_type": "sense", "content": "a sample", "from_role": "agent", "to_ring": ring})
            }
            "signals.batch_emit" => json!({"signals": [Box::pin(self.input_for("signals.emit")).await]}),
            "workflow.create_handoff" => json!({"summary": "over to you", "from_role": "agent", "to_ring": ring}),
            "approvals.decide" => json!({"signal_id": self.signal("approval_request").await, "decision": "approved"}),
            "inbox.snooze" => json!({"signal_id": self.signal("query").await, "until": "2999-01-01T00:00:00Z"}),
            "signals.claim" | "signals.cancel" => json!({"signal_id": self.task_signal().await}),
            "signals.extend_claim" => {
                let input = json!({"signal_id": self.task_signal().await});
                call(&self.caller, "signals.claim", input.clone()).await;
                input
            }
            "webhooks.create" => json!({"url": NOWHERE, "enabled": false}),
            _ if command.starts_with("webhooks.") => {
                let webhook = json!({
                    "url": NOWHERE,
                    "kinds": ["task.archived"],
                    "rings": [call(&self.admin, "rings.create", json!({"name": name})).await["name"]],
                });
                json!({"webhook_id": call(&self.admin, "webhooks.create", webhook).await["id"]})
            }
            _ if command.starts_with("signals.emit.") => signal,
            _ if command.starts_with("tasks.") => json!({"task_id": self.task().await}),
            _ => json!({"signal_id": self.signal("query").await}),
        }
    }
}

fn without_nulls(mut input: Value) -> Value {
    input.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    input
}
