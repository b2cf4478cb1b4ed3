//! Webhooks from the embedded server.

use std::collections::HashSet;

use serde_json::json;

use crate::{
    assert_has,
    support::{Home, Manner, Received, Receiver},
};

#[tokio::test(flavor = "multi_thread")]
async fn every_event_arrives_though_the_server_is_killed() {
    let (mut home, receiver) = (Home::new(), Receiver::start(Manner::Hangs).await);
    home.variables.push(("CHORUS_WEBHOOK_ALLOW_PRIVATE", "true".into()));
    let server = home.serve("");
    let webhook = home.json(&format!("webhooks create --url {}", receiver.url));
    let tasks: Vec<_> = (0..500).map(|key| json!({"key": key.to_string(), "title": "t"})).collect();
    // Killed with some events being sent, some queued, and the last not yet relayed.
    home.client(&server)
        .call_by_name("plans.apply", json!({"ring": "dev", "name": "p", "tasks": tasks}))
        .await
        .unwrap();
    drop(server);

    receiver.behave(Manner::Answers(200));
    receiver.take();
    let server = home.serve("");
    let distinct = |received: &[Received]| {
        HashSet::<_>::from_iter(received.iter().map(|webhook| webhook.header("webhook-id"))).len()
    };
    let received = receiver.wait_until(|received| distinct(received) == 500).await;
    assert!(received.iter().all(|received| received.is_signed_with(&webhook["secret"])));
    home.variables.extend([
        ("CHORUS_URL", server.url.clone()),
        ("CHORUS_API_KEY", std::fs::read_to_string(home.key_file()).unwrap()),
    ]);
    assert_has(&home.ok(&format!("webhooks deliveries list {}", webhook["id"])), "task.created");
}

#[tokio::test(flavor = "multi_thread")]
async fn loopback_is_refused_by_default() {
    let (home, receiver) = (Home::new(), Receiver::start(Manner::Answers(200)).await);
    let _server = home.serve("");
    assert_has(&home.fails(&format!("webhooks create --url {}", receiver.url)), "not a public address");
}
