//! Each page of the board, in a ring of 100,000 tasks.

use std::{fs, time::Instant};

use chorus::client::Client;
use serde_json::{Value, json};

use crate::support::{self, Home};

const PLANS: usize = 100;
const DIFF_FILES: usize = 50;
const LINES_PER_FILE: usize = 100;

async fn call(client: &Client, command: &str, input: Value) -> Value {
    client.call_by_name(command, input).await.unwrap()
}

/// Ends 1,900 runs and leaves 100 going. Returns the last one.
async fn work(client: &Client) -> Value {
    let mut run = Value::Null;
    for number in 0..2000 {
        run = call(client, "tasks.claim_next", json!({"ring": "dev"})).await["run"].take();
        let state = if number % 20 == 0 { "gave_up" } else { "completed" };
        if number < 1900 {
            call(client, "runs.terminate", json!({"run_id": run["id"], "state": state, "summary": "ok"})).await;
        } else {
            call(client, "runs.logs.append", json!({"run_id": run["id"], "text": "A line of output\n".repeat(500)}))
                .await;
        }
    }
    run
}

async fn deliver_large_diff(client: &Client, run: &Value) -> Value {
    let lines = String::from_iter((0..LINES_PER_FILE).map(|line| format!("+    let total_{line} = price * count;\n")));
    let patch = format!("@@ -0,0 +1,{LINES_PER_FILE} @@\n{lines}");
    let files = Vec::from_iter((0..DIFF_FILES).map(|file| json!({"path": format!("src/{file}.rs"), "patch": patch})));
    let delivery = json!({"run_id": run["id"], "kind": "patch", "commits": ["abc"], "diff": {"files": files}});
    call(client, "deliveries.create", delivery).await["id"].take()
}

pub async fn run() {
    let home = Home::new();
    let server = home.serve("");
    let (client, http, board) = (home.client(&server), support::http(), format!("{}/board", server.url));
    for plan in 0..PLANS {
        call(&client, "plans.apply", crate::graph::plan(&plan.to_string(), 1000, 1500)).await;
    }
    let run = work(&client).await;
    let review = format!("review={}", deliver_large_diff(&client, &run).await.as_str().unwrap());
    let task = format!("task={}", run["task_id"].as_str().unwrap());
    let key = fs::read_to_string(home.key_file()).unwrap();
    let login = http.post(&board).body(format!("api_key={key}")).send().await.unwrap();

    for (what, query, wanted) in [
        ("The front page", "", "A line of output"),
        ("A task's page", &task, "A line of output"),
        ("A review of 5,000 lines", &review, "total_99"),
        ("The graph page", "view=graph", "foreignObject"),
        ("The fleet page", "view=fleet", "Runners"),
        ("The page for a new task", "view=new", "Waits for"),
        ("A search with many matches", "search=task+9", "task 99"),
        ("A search with no match", "search=needle", "Matching tasks"),
    ] {
        let mut times = Vec::new();
        for _ in 0..15 {
            let started = Instant::now();
            let request = http.get(format!("{board}?{query}")).header("cookie", &login.headers()["set-cookie"]);
            assert!(request.send().await.unwrap().text().await.unwrap().contains(wanted), "{what}");
            times.push(started.elapsed());
        }
        crate::report_median(&format!("{what}, the first time"), times[..1].to_vec());
        crate::report_median(&format!("{what}, in a ring of 100,000 tasks"), times);
    }
}
