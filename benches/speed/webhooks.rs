//! From a write to its webhook.

use std::time::Instant;

use serde_json::json;

use crate::support::{Home, Manner, Receiver};

pub async fn run() {
    let (mut home, receiver) = (Home::new(), Receiver::start(Manner::Answers(200)).await);
    home.variables.push(("CHORUS_WEBHOOK_ALLOW_PRIVATE", "true".into()));
    let server = home.serve("");
    let client = home.client(&server);
    client.call_by_name("webhooks.create", json!({"url": receiver.url})).await.unwrap();
    let mut times = Vec::new();
    for _ in 0..500 {
        let sent = Instant::now();
        client.call_by_name("tasks.create", json!({"ring": "dev", "title": "t"})).await.unwrap();
        times.push(receiver.wait_for(1).await[0].at - sent);
    }
    crate::report_median("A write sent, to its webhook received, embedded", times);

    let started = Instant::now();
    client.call_by_name("plans.apply", crate::graph::plan("p", 1000, 0)).await.unwrap();
    receiver.wait_for(1000).await;
    crate::report(
        "A plan of 1,000 tasks sent, to its last webhook received",
        format!("{} ms", started.elapsed().as_millis()),
    );
}
