//! The board of a large ring.

use std::{fs, time::Instant};

use serde_json::json;

use crate::support::{self, Home};

pub async fn run() {
    let home = Home::new();
    let server = home.serve("");
    let (client, http, board) = (home.client(&server), support::http(), format!("{}/board", server.url));
    for plan in 0..10 {
        client.call_by_name("plans.apply", crate::graph::plan(&plan.to_string(), 1000, 1500)).await.unwrap();
    }
    for number in 0..2000 {
        let run = client.call_by_name("tasks.claim_next", json!({"ring": "dev"})).await.unwrap()["run"]["id"].take();
        let state = if number % 20 == 0 { "gave_up" } else { "completed" };
        if number < 1900 {
            client
                .call_by_name("runs.terminate", json!({"run_id": run, "state": state, "summary": "ok"}))
                .await
                .unwrap();
        }
    }
    let login = http
        .post(&board)
        .body(format!("api_key={}", fs::read_to_string(home.key_file()).unwrap()))
        .send()
        .await
        .unwrap();
    for (what, query) in [("The board", ""), ("A search of the board", "search=999"), ("The graph page", "view=graph")]
    {
        let mut times = Vec::new();
        for _ in 0..15 {
            let started = Instant::now();
            let page = http
                .get(format!("{board}?{query}"))
                .header("cookie", &login.headers()["set-cookie"])
                .send()
                .await
                .unwrap();
            assert!(page.text().await.unwrap().contains("task 99"));
            times.push(started.elapsed());
        }
        crate::report_median(&format!("{what} of a ring of 10,000 tasks, embedded"), times);
    }
}
