//! Every command through every interface, on a small instance and on one a hundred times its size.

use std::{
    fs,
    time::{Duration, Instant},
};

use chorus::client::Client;
use chorus_shared::{
    catalog::{CATALOG, Entry},
    random_token,
    transport::mcp::tool_name,
};
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::{self, Home, Server, Stage};

const INTERFACES: [&str; 4] = ["REST", "RPC", "MCP", "CLI"];
const REPEATS: usize = 5;
/// The first is always refused, and the `inbox` group times the others whole.
const UNTIMED: [&str; 3] = ["signals.emit.task", "admin.export", "admin.import"];

/// 200 tasks, most of them finished and some of them stuck, 100 signals and 2 identities.
async fn add_a_days_work(stage: &Stage) {
    let (other, admin) = (&stage.other, &stage.admin);
    other.call_by_name("plans.apply", crate::graph::plan(&random_token(), 60, 120)).await.unwrap();
    let attempt = async |number| {
        let task = json!({
            "ring": "dev",
            "title": random_token(),
            "body": "b".repeat(fastrand::usize(..2000)),
            "priority": fastrand::i8(-2..3),
        });
        let task = other.call_by_name("tasks.create", task).await.unwrap()["id"].take();
        let run = other.call_by_name("tasks.claim", json!({"task_id": task})).await.unwrap()["run"]["id"].take();
        other.call_by_name("runs.heartbeat", json!({"run_id": run})).await.unwrap();
        if number >= 2 {
            let state = if number < 4 { "gave_up" } else { "completed" };
            other
                .call_by_name("runs.terminate", json!({"run_id": run, "state": state, "summary": "ok"}))
                .await
                .unwrap();
        }
    };
    join_all((0..140).map(attempt)).await;
    for kind in ["pulse", "sense", "alert", "query"] {
        let signal = |_| {
            json!({
                "signal_type": kind,
                "content": random_token(),
                "from_role": "agent",
                "to_ring": "dev",
                "urgency": fastrand::f64(),
            })
        };
        other
            .call_by_name("signals.batch_emit", json!({"signals": Vec::from_iter((0..25).map(signal))}))
            .await
            .unwrap();
    }
    for _ in 0..2 {
        admin.call_by_name("identities.create", json!({"name": format!("n{}", random_token())})).await.unwrap();
    }
}

struct Subject {
    stage: Stage,
    server: Server,
    home: Home,
    key: String,
    http: reqwest::Client,
}

impl Subject {
    async fn of(days: usize) -> Self {
        let mut home = Home::new();
        home.variables.push(("CHORUS_WEBHOOK_ALLOW_PRIVATE", "true".into()));
        let server = home.serve("");
        let admin = home.client(&server);
        let hire = async |name: &str| {
            let made = admin.call_by_name("identities.create", json!({"name": name, "is_admin": true})).await.unwrap();
            made["api_key"].as_str().unwrap().to_owned()
        };
        let (key, other) = (hire("caller").await, hire("other").await);
        let [caller, other] = [&key, &other].map(|key| Client::new(&server.url, key).unwrap());
        let stage = Stage { ring: "dev".into(), caller, caller_name: "caller".into(), other, admin };
        for _ in 0..days {
            add_a_days_work(&stage).await;
        }
        home.variables.extend([("CHORUS_URL", server.url.clone()), ("CHORUS_API_KEY", key.clone())]);
        Self { stage, server, home, key, http: support::http() }
    }

    async fn post(&self, path: &str, method: &str, params: Value) {
        let request = self.http.post(format!("{}{path}", self.server.url)).bearer_auth(&self.key);
        let request = request.header("accept", "application/json, text/event-stream");
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let reply: Value = request.json(&call).send().await.unwrap().json().await.unwrap();
        assert!(reply["result"].is_object() && reply["result"]["isError"] != true, "{call}: {reply}");
    }

    fn command_line(&self, entry: &Entry, input: &Value) -> String {
        let verb = entry.spec.name.replace("usage.get", "usage");
        let mut words = Vec::from_iter(verb.split('.').map(|word| word.replace('_', "-")));
        if input["tasks"].is_array() {
            fs::write(self.home.path().join("rows.json"), input.to_string()).unwrap();
            return format!("{} rows.json", words.join(" "));
        }
        for (field, value) in input.as_object().unwrap() {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            let is_in_path = entry.spec.path_fields().any(|name| name == field);
            words.push(if is_in_path { text } else { format!("--{field}={text}") });
        }
        shlex::try_join(words.iter().map(String::as_str)).unwrap()
    }

    async fn time(&self, entry: &Entry, interface: &str) -> Duration {
        let name = entry.spec.name;
        let mut input = self.stage.input_for(name).await;
        let line = self.command_line(entry, &input);
        if entry.writes() {
            input["transition_id"] = random_token().into();
        }
        let started = Instant::now();
        match interface {
            "REST" => _ = self.stage.caller.call_by_name(name, input).await.unwrap(),
            "RPC" => self.post("/rpc", name, input).await,
            "MCP" => self.post("/mcp", "tools/call", json!({"name": tool_name(entry), "arguments": input})).await,
            _ => _ = self.home.ok(&line),
        }
        started.elapsed()
    }

    /// The median through each interface, in milliseconds.
    async fn medians(&self, entry: &Entry) -> Vec<f64> {
        let mut medians = Vec::new();
        for interface in INTERFACES {
            let mut times = Vec::new();
            for _ in 0..REPEATS {
                times.push(self.time(entry, interface).await);
            }
            medians.push(crate::percentile(&mut times, 50));
        }
        // There is a limit on these.
        let admin = &self.stage.admin;
        for webhook in
            admin.call_by_name("webhooks.list", json!({"limit": 100})).await.unwrap()["webhooks"].as_array().unwrap()
        {
            admin.call_by_name("webhooks.delete", json!({"webhook_id": webhook["id"]})).await.unwrap();
        }
        medians
    }
}

pub async fn run() {
    let subjects = [Subject::of(1).await, Subject::of(100).await];
    let mut entries = Vec::from_iter(CATALOG.iter().filter(|entry| !UNTIMED.contains(&entry.spec.name)));
    // Reads first, before the samples have made the small instance large.
    entries.sort_by_key(|entry| entry.writes());
    let mut rows = Vec::new();
    for entry in entries {
        rows.push((entry.spec.name, [subjects[0].medians(entry).await, subjects[1].medians(entry).await].concat()));
    }
    rows.sort_by(|(_, a), (_, b)| b[INTERFACES.len()].total_cmp(&a[INTERFACES.len()]));
    let median = |column| {
        let mut times = Vec::from_iter(rows.iter().map(|(_, times): &(_, Vec<f64>)| times[column]));
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    };
    rows.insert(0, ("The median command", (0..2 * INTERFACES.len()).map(median).collect()));
    println!("{:<32}{}", "ms: 200 tasks, then 20,000", INTERFACES.map(|name| format!("{name:>7}")).concat().repeat(2));
    for (name, times) in rows {
        println!("{name:<32}{}", String::from_iter(times.iter().map(|time| format!("{time:>7.1}"))));
    }
}
