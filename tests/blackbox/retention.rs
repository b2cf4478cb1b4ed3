//! What expires, and what stays.

use chorus_shared::store::keys;

use crate::{
    harness::{
        support::{Manner, Receiver},
        *,
    },
    webhook_faults::send_what_is_due,
    webhooks::{log, subscribe},
};

cases! { Local: [receipts_heartbeats_and_delivered_webhooks_expire_and_history_stays] }

async fn receipts_heartbeats_and_delivered_webhooks_expire_and_history_stays(world: &World) {
    let ann = &world.ann;
    let webhook = subscribe(world, &Receiver::start(Manner::Answers(200)).await, json!({})).await;
    let claim = ann.start(json!({"transition_id": "kept"})).await;
    ann.ok("runs.heartbeat", claim.by_run(json!({}))).await;
    ann.end(&claim, "completed").await;
    send_what_is_due(world).await;

    let receipt = keys::receipt(&ann.name.parse().unwrap(), "kept");
    let counts = async || {
        world.reap().await;
        let receipts = world.local().engine.store.rows(vec![receipt.clone()]).await.unwrap().len();
        [receipts, entries(&ann.event_kinds(&claim.task).await).len(), entries(&log(world, &webhook).await).len()]
    };
    world.pass(7 * 86_400 - 1).await;
    assert_eq!(counts().await, [1, 6, 5]);
    world.pass(3).await;
    assert_eq!(counts().await, [0, 5, 0]);
    world.pass(900 * 86_400).await;
    assert_eq!(counts().await, [0, 5, 0]);
    assert_like!(ann.ok("deliveries.list", claim.by_run(json!({}))).await, {
        "deliveries": [{"summary": "what was done"}]
    });
}
