//! Subscriptions, with the real relay and dispatcher behind them.

use crate::harness::{
    support::{Manner, Received, Receiver},
    *,
};

cases! {
    Anywhere: [
        a_completed_task_reaches_its_subscriber_signed,
        a_rotated_secret_overlaps_with_the_old_one,
        a_failed_attempt_is_logged_and_tried_again,
        gone_disables_the_subscription_until_it_is_replayed,
    ],
    Local: [a_hanging_receiver_does_not_hold_up_another, a_private_address_is_refused_when_subscribing],
}

/// Returns the subscription, which takes only the world's ring.
pub async fn subscribe(world: &World, receiver: &Receiver, fields: Value) -> Value {
    world.admin.ok("webhooks.create", with(json!({"url": receiver.url, "rings": [world.ring]}), fields)).await
}

pub fn about(webhook: &Value, more: Value) -> Value {
    with(json!({"webhook_id": webhook["id"]}), more)
}

pub async fn log(world: &World, webhook: &Value) -> Value {
    json!(world.admin.all("webhooks.deliveries.list", about(webhook, json!({}))).await)
}

async fn log_when(world: &World, webhook: &Value, pattern: Value) -> Value {
    world.eventually(async || is_like(&log(world, webhook).await, &pattern)).await;
    log(world, webhook).await
}

async fn a_completed_task_reaches_its_subscriber_signed(world: &World) {
    let World { admin, ann, .. } = world;
    world.run_background();
    let receiver = Receiver::start(Manner::Answers(200)).await;
    let webhook = subscribe(world, &receiver, json!({"kinds": ["task.completed"], "transition_id": world.ring})).await;
    let done = ann.finish(&ann.create(json!({})).await).await["task"].take();

    let [received]: [Received; 1] = receiver.wait_for(1).await.try_into().ok().unwrap();
    assert!(received.is_signed_with(&webhook["secret"]));
    let event = ann.all("events.list", json!({"task_id": done["id"]})).await.pop().unwrap();
    assert_eq!(received.json(), json!({"type": "task.completed", "timestamp": event["at"], "data": event}));
    assert_eq!(event["version"], done["version"]);
    log_when(
        world,
        &webhook,
        json!([{"id": received.header("webhook-id"), "status": "delivered", "last_answer": {"status": 200}}]),
    )
    .await;

    assert_like!(subscribe(world, &receiver, json!({
        "kinds": ["task.completed"], "transition_id": world.ring
    })).await, {"secret": null});
    assert!(!json!(admin.all("webhooks.list", json!({})).await).to_string().contains("whsec_"));
    admin.ok("webhooks.delete", about(&webhook, json!({}))).await;
    admin.refused("WEBHOOK_NOT_FOUND", "webhooks.deliveries.list", about(&webhook, json!({}))).await;
}

async fn a_rotated_secret_overlaps_with_the_old_one(world: &World) {
    world.run_background();
    let receiver = Receiver::start(Manner::Answers(204)).await;
    let mut old = subscribe(world, &receiver, json!({})).await;
    for (overlap, old_still_signs) in [(3600, true), (1, false)] {
        let new = world.admin.ok("webhooks.rotate_secret", about(&old, json!({"overlap_seconds": overlap}))).await;
        world.pass(1).await;
        world.ann.create(json!({})).await;
        let received = receiver.wait_for(1).await.remove(0);
        assert_eq!([&new, &old].map(|webhook| received.is_signed_with(&webhook["secret"])), [true, old_still_signs]);
        old = new;
    }
}

async fn a_failed_attempt_is_logged_and_tried_again(world: &World) {
    world.run_background();
    let receiver = Receiver::start(Manner::Answers(500)).await;
    let webhook = subscribe(world, &receiver, json!({})).await;
    world.ann.create(json!({})).await;
    let first = receiver.wait_for(1).await.remove(0);
    receiver.behave(Manner::Answers(200));
    log_when(
        world,
        &webhook,
        json!([{"status": "pending", "attempts": 1, "last_answer": {"status": 500, "text": "an answer"}}]),
    )
    .await;

    world.pass(6).await;
    let second = receiver.wait_for(1).await.remove(0);
    assert_eq!((first.header("webhook-id"), &first.body), (second.header("webhook-id"), &second.body));
    log_when(world, &webhook, json!([{"status": "delivered", "attempts": 2}])).await;
}

async fn gone_disables_the_subscription_until_it_is_replayed(world: &World) {
    let World { admin, ann, .. } = world;
    world.run_background();
    let receiver = Receiver::start(Manner::Answers(410)).await;
    let webhook = subscribe(world, &receiver, json!({})).await;
    ann.create(json!({})).await;
    let dead = log_when(world, &webhook, json!([{"status": "dead_letter"}])).await;
    assert_like!(admin.ok("webhooks.update", about(&webhook, json!({}))).await, {
        "enabled": false, "disabled_reason": "the receiver answered 410 Gone"
    });
    admin.refused("WEBHOOK_DISABLED", "webhooks.replay", about(&webhook, json!({}))).await;

    receiver.behave(Manner::Answers(200));
    assert_like!(
        admin.ok("webhooks.update", about(&webhook, json!({"enabled": true}))).await,
        {"disabled_reason": null}
    );
    assert_like!(admin.ok("webhooks.replay", about(&webhook, json!({}))).await, {
        "replayed": [dead[0]["id"]], "more": false
    });
    log_when(world, &webhook, json!([{"status": "delivered", "attempts": 2}])).await;
}

async fn a_hanging_receiver_does_not_hold_up_another(world: &World) {
    world.run_background();
    let (hanging, prompt) = (Receiver::start(Manner::Hangs).await, Receiver::start(Manner::Answers(200)).await);
    let stuck = subscribe(world, &hanging, json!({})).await;
    subscribe(world, &prompt, json!({})).await;
    world.ann.plan("p", (0..60).map(|key| crate::plans::task(key, []))).await.unwrap();
    prompt.wait_for(60).await;
    // All sixty arrived before even one attempt on the other had ended.
    assert_eq!(pluck(entries(&log(world, &stuck).await), "attempts"), json!(vec![0; 60]));
}

async fn a_private_address_is_refused_when_subscribing(world: &World) {
    let receiver = Receiver::start(Manner::Answers(200)).await;
    let webhook = subscribe(world, &receiver, json!({})).await;
    let guarded = world.on_default_settings(&world.admin).await;
    for url in [receiver.url.clone(), receiver.url.replace("127.0.0.1", "localhost")] {
        assert_mentions(
            &guarded.refused("VALIDATION_ERROR", "webhooks.create", json!({"url": url})).await,
            "CHORUS_WEBHOOK_ALLOW_PRIVATE",
        );
        guarded.refused("VALIDATION_ERROR", "webhooks.update", about(&webhook, json!({"url": url}))).await;
    }
}
