//! A caller with a key. Unlike the CLI's client it never retries, so a test sees every answer.

use chorus_shared::{catalog, random_token, transport::rest};
use reqwest::{Method, RequestBuilder};

use super::*;

#[derive(Clone)]
pub struct Actor {
    pub name: String,
    pub key: String,
    pub url: String,
    pub ring: String,
    pub http: reqwest::Client,
    pub uses_rpc: bool,
}

/// What a claim returned.
pub struct Claim {
    pub task: Value,
    pub run: Value,
    pub lock: Value,
    pub reply: Value,
}

impl From<Value> for Claim {
    fn from(reply: Value) -> Self {
        Self {
            task: reply["task"]["id"].clone(),
            run: reply["run"]["id"].clone(),
            lock: reply["run"]["claim_lock"].clone(),
            reply,
        }
    }
}

impl Claim {
    pub fn by_run(&self, more: Value) -> Value {
        with(json!({"run_id": self.run}), more)
    }

    pub fn by_lock(&self, more: Value) -> Value {
        with(json!({"task_id": self.task, "claim_lock": self.lock}), more)
    }
}

impl Actor {
    pub fn with_key(&self, key: &Value) -> Self {
        Self { key: key.as_str().unwrap().to_owned(), ..self.clone() }
    }

    pub fn over_other_transport(&self) -> Self {
        Self { uses_rpc: !self.uses_rpc, ..self.clone() }
    }

    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        let request = self.http.request(Method::from_bytes(method.as_bytes()).unwrap(), format!("{}{path}", self.url));
        if self.key.is_empty() { request } else { request.bearer_auth(&self.key) }
    }

    /// The result, or the error object with its `status`.
    pub async fn call(&self, command: &str, mut input: Value) -> Result<Value, Value> {
        let spec = &catalog::find(command).unwrap().spec;
        if spec.needs_transition_id && input.get("transition_id").is_none() {
            input["transition_id"] = random_token().into();
        }
        if self.uses_rpc {
            let call = json!({"jsonrpc": "2.0", "id": 1, "method": command, "params": input});
            let mut reply: Value = self.request("POST", "/rpc").json(&call).send().await.unwrap().json().await.unwrap();
            return if reply["error"].is_null() {
                Ok(reply["result"].take())
            } else {
                Err(reply["error"]["data"].take())
            };
        }
        let (path, body) = rest::request_for(spec, input.as_object().unwrap().clone());
        let request = self.request(spec.method.as_str(), &path).header("content-type", "application/json");
        let response = request.body(body.unwrap_or_default()).send().await.unwrap();
        let (status, mut reply): (_, Value) = (response.status().as_u16(), response.json().await.unwrap());
        assert!(status == 200 || reply["error"].is_object(), "{command}: {status} {reply}");
        if status == 200 {
            Ok(reply["data"].take())
        } else {
            Err(with(reply["error"].take(), json!({"status": status})))
        }
    }

    pub async fn ok(&self, command: &str, input: Value) -> Value {
        self.call(command, input).await.unwrap_or_else(|error| panic!("{command} was refused: {error:#}"))
    }

    pub async fn refused(&self, code: &str, command: &str, input: Value) -> Value {
        match self.call(command, input).await {
            Err(error) if error["code"] == code => error,
            other => panic!("{command} should give {code}, and gave {other:#?}"),
        }
    }

    /// Calls a command that takes only a task's id.
    pub async fn on(&self, command: &str, task: &Value) -> Value {
        self.ok(command, json!({"task_id": task})).await
    }

    pub fn in_ring(&self, more: Value) -> Value {
        with(json!({"ring": self.ring}), more)
    }

    /// Returns the id.
    pub async fn create(&self, fields: Value) -> Value {
        self.ok("tasks.create", self.in_ring(with(json!({"title": "a task"}), fields))).await["id"].take()
    }

    pub async fn task(&self, id: &Value) -> Value {
        self.on("tasks.get", id).await
    }

    pub async fn state(&self, id: &Value) -> Value {
        self.task(id).await["state"].take()
    }

    pub async fn claim(&self, task: &Value) -> Claim {
        self.on("tasks.claim", task).await.into()
    }

    pub async fn claim_for(&self, task: &Value, lease_seconds: u32) -> Claim {
        self.ok("tasks.claim", json!({"task_id": task, "lease_seconds": lease_seconds})).await.into()
    }

    pub async fn next(&self, fields: Value) -> Claim {
        self.ok("tasks.claim_next", self.in_ring(fields)).await.into()
    }

    /// Creates a task and claims it.
    pub async fn start(&self, fields: Value) -> Claim {
        self.claim(&self.create(fields).await).await
    }

    pub async fn end(&self, claim: &Claim, state: &str) -> Value {
        self.ok("runs.terminate", claim.by_run(json!({"state": state, "summary": "what was done"}))).await
    }

    pub async fn finish(&self, task: &Value) -> Value {
        self.end(&self.claim(task).await, "completed").await
    }

    /// Returns the id.
    pub async fn deliver(&self, claim: &Claim, fields: Value) -> Value {
        self.ok("deliveries.create", claim.by_run(fields)).await["id"].take()
    }

    /// Every page of a list.
    pub async fn all(&self, command: &str, input: Value) -> Vec<Value> {
        let (mut input, mut found) = (with(json!({"limit": 100}), input), Vec::new());
        loop {
            let page = self.ok(command, input.clone()).await;
            found.extend(page.as_object().unwrap().values().find_map(Value::as_array).unwrap().iter().cloned());
            if page["has_more"] == false {
                return found;
            }
            input["after"] = page["cursor"].clone();
        }
    }

    pub async fn tasks(&self, filter: Value) -> Vec<Value> {
        self.all("tasks.list", self.in_ring(filter)).await
    }

    pub async fn status(&self) -> Value {
        self.ok("rings.status", json!({"name": self.ring})).await
    }

    /// The holder of a key for the claim's run.
    pub async fn worker_for(&self, claim: &Claim) -> Self {
        self.with_key(&self.ok("runs.create_key", claim.by_run(json!({}))).await["api_key"])
    }

    /// Creates `count` tasks that have the same fields, and returns their ids.
    pub async fn create_many(&self, count: usize, fields: Value) -> Vec<Value> {
        let mut ids = Vec::new();
        for keys in Vec::from_iter(0..count).chunks(1000) {
            let tasks =
                keys.iter().map(|key| with(json!({"key": key.to_string(), "title": "one of many"}), fields.clone()));
            let plan = self.plan(&random_token(), tasks).await.unwrap();
            ids.extend(keys.iter().map(|key| plan["ids"][key.to_string()].clone()));
        }
        ids
    }

    pub async fn event_kinds(&self, task: &Value) -> Value {
        pluck(&self.all("events.list", json!({"task_id": task})).await, "kind")
    }

    pub async fn plan(&self, name: &str, tasks: impl IntoIterator<Item = Value>) -> Result<Value, Value> {
        self.call("plans.apply", self.in_ring(json!({"name": name, "tasks": Vec::from_iter(tasks)}))).await
    }
}
