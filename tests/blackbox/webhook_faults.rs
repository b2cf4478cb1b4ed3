//! The relay, the sweeps and the dispatcher, driven by hand through lost wake-ups and bad receivers.

use std::{collections::BTreeSet, time::Duration};

use chorus_shared::{
    background::{
        Message, Queue,
        dispatch::dispatch,
        relay::relay,
        sender::Sender,
        sweep::{Until, queue_due, sweep_outbox},
    },
    engine::AddressGuard,
};
use parking_lot::Mutex;

use crate::{
    harness::{
        support::{Manner, Receiver},
        *,
    },
    webhooks::{about, log, subscribe},
};

cases! {
    Local: [
        no_event_is_lost_to_dropped_repeated_or_reordered_wake_ups,
        a_batch_that_partly_fails_names_only_its_failures,
        a_bad_receiver_gets_ten_attempts_over_three_days,
        a_receiver_that_asks_to_wait_is_left_that_long,
        an_events_reason_is_sent,
        an_endless_reply_is_read_only_to_the_cap,
        each_connection_is_checked_by_the_address_guard,
        an_event_meets_the_filter_of_its_own_time,
    ],
}

#[derive(Default)]
pub struct Kept(Mutex<Vec<Message>>);

#[async_trait::async_trait]
impl Queue for Kept {
    async fn send(&self, messages: Vec<Message>, _: Duration) {
        self.0.lock().extend(messages);
    }
}

impl Kept {
    fn take(&self) -> Vec<Message> {
        std::mem::take(&mut self.0.lock())
    }
}

fn sender(allows_private: bool, timeout_millis: u64) -> Sender {
    Sender::new(AddressGuard { allows_private }, Duration::from_millis(timeout_millis)).unwrap()
}

/// What is due, as found from the rows alone.
async fn swept(world: &World, until: Until) -> Vec<Message> {
    let (engine, queue) = (&world.local().engine, Kept::default());
    sweep_outbox(engine, &Kept::default(), until, Duration::from_secs(60)).await.unwrap();
    queue_due(engine, &queue, Duration::ZERO).await.unwrap();
    queue.take()
}

async fn send_all(world: &World, sender: &Sender, messages: Vec<Message>) {
    for message in messages {
        dispatch(&world.local().engine, sender, &Kept::default(), &message).await.unwrap();
    }
}

pub async fn send_what_is_due(world: &World) {
    send_all(world, &sender(true, 10_000), swept(world, Until::Latest).await).await;
}

fn mangled<T: Clone>(rng: &mut fastrand::Rng, items: Vec<T>) -> Vec<T> {
    let mut items: Vec<_> = items.into_iter().flat_map(|item| vec![item; rng.usize(..3)]).collect();
    rng.shuffle(&mut items);
    items
}

async fn no_event_is_lost_to_dropped_repeated_or_reordered_wake_ups(world: &World) {
    let (ann, engine, sender) = (&world.ann, &world.local().engine, sender(true, 10_000));
    let (receiver, mut stream, rng) =
        (Receiver::start(Manner::Answers(200)).await, engine.watch_outbox(), &mut fastrand::Rng::with_seed(7));
    subscribe(world, &receiver, json!({})).await;
    for _ in 0..6 {
        for _ in 0..4 {
            ann.finish(&ann.create(json!({})).await).await;
        }
        let (mut records, queue) = (Vec::new(), Kept::default());
        stream.recv_many(&mut records, 1000).await;
        for batch in mangled(rng, records).chunks(3) {
            relay(engine, &queue, batch.to_vec()).await.unwrap();
        }
        send_all(world, &sender, mangled(rng, queue.take())).await;
        world.pass(100).await;
        send_all(world, &sender, mangled(rng, swept(world, Until::Settled).await)).await;
    }
    world.pass(301).await;
    send_all(world, &sender, swept(world, Until::Settled).await).await;

    let received = receiver.take();
    let ids: BTreeSet<_> = received.iter().map(|webhook| webhook.json()["data"]["id"].to_string()).collect();
    assert_eq!(
        ids,
        ann.all("events.list", ann.in_ring(json!({}))).await.iter().map(|event| event["id"].to_string()).collect()
    );
    assert_eq!(received.len(), 6 * 4 * 5);
}

async fn a_batch_that_partly_fails_names_only_its_failures(world: &World) {
    let (local, receiver) = (world.local(), Receiver::start(Manner::Answers(200)).await);
    let webhook = subscribe(world, &receiver, json!({})).await;
    join_all((0..5).map(|_| world.ann.create(json!({})))).await;
    let mut bodies: Vec<_> =
        swept(world, Until::Latest).await.iter().map(|message| json!(message).to_string()).collect();
    bodies.push("not a message".into());

    for (commits, failures) in [(Some(3), 3), (None, 1)] {
        local.table.allow_commits(commits);
        let records: Vec<_> = bodies.iter().map(|body| json!({"messageId": body, "body": body})).collect();
        let batch = serde_json::from_value(json!({"Records": records})).unwrap();
        let response =
            chorus_functions::sqs::dispatch_batch(&local.engine, &sender(true, 10_000), &Kept::default(), batch).await;
        bodies = response.batch_item_failures.into_iter().map(|failure| failure.item_identifier).collect();
        assert_eq!(bodies.len(), failures);
    }
    assert_eq!(pluck(entries(&log(world, &webhook).await), "status"), json!(vec!["delivered"; 5]));
}

async fn a_bad_receiver_gets_ten_attempts_over_three_days(world: &World) {
    let (elsewhere, receiver) = (Receiver::start(Manner::Answers(200)).await, Receiver::start(Manner::Hangs).await);
    let webhook = subscribe(world, &receiver, json!({})).await;
    world.ann.create(json!({})).await;
    let manners =
        [Manner::Hangs, Manner::DropsTheConnection, Manner::Redirects(elsewhere.url.clone()), Manner::Answers(404)];
    let (clock, mut waited) = (&world.local().clock, 0);
    for (attempt, manner) in (1..=10).zip(manners.iter().cycle()) {
        receiver.behave(manner.clone());
        send_all(world, &sender(true, 200), swept(world, Until::Latest).await).await;
        let delivery = log(world, &webhook).await[0].take();
        assert_like!(delivery, {"attempts": attempt, "status": if attempt < 10 { "pending" } else { "dead_letter" }});
        if attempt < 10 {
            let wait = millis(&delivery["next_attempt_at"]) - millis(&delivery["last_answer"]["at"]);
            clock.advance_millis(wait - 1);
            assert!(swept(world, Until::Latest).await.is_empty());
            clock.advance_millis(1);
            waited += wait;
        }
    }
    assert!((72..84).contains(&(waited / 3_600_000)) && elsewhere.take().is_empty());

    world.pass(30 * 86_400).await;
    world.reap().await;
    receiver.behave(Manner::Answers(200));
    world
        .admin
        .ok("webhooks.replay", about(&webhook, json!({"delivery_id": log(world, &webhook).await[0]["id"]})))
        .await;
    send_what_is_due(world).await;
    assert_like!(log(world, &webhook).await, [{"status": "delivered", "attempts": 11}]);
}

async fn an_endless_reply_is_read_only_to_the_cap(world: &World) {
    let webhook = subscribe(world, &Receiver::start(Manner::NeverStopsTalking).await, json!({})).await;
    world.ann.create(json!({})).await;
    send_what_is_due(world).await;
    assert_like!(log(world, &webhook).await, [
        {"status": "delivered", "last_answer": {"text": "more ".repeat(200)[..512]}}
    ]);
}

async fn each_connection_is_checked_by_the_address_guard(world: &World) {
    let receiver = Receiver::start(Manner::Answers(200)).await;
    let by_name = json!({"url": receiver.url.replace("127.0.0.1", "localhost")});
    let webhooks = [subscribe(world, &receiver, json!({})).await, subscribe(world, &receiver, by_name).await];
    world.ann.create(json!({})).await;
    send_all(world, &sender(false, 10_000), swept(world, Until::Latest).await).await;
    assert!(receiver.take().is_empty());
    for webhook in webhooks {
        assert_mentions(&log(world, &webhook).await[0]["last_answer"], "not a public address");
    }
}

async fn an_event_meets_the_filter_of_its_own_time(world: &World) {
    let (ann, eve, receiver) = (&world.ann, world.outsider().await, Receiver::start(Manner::Answers(200)).await);
    ann.create(json!({})).await;
    world.pass(1).await;
    let webhook = subscribe(world, &receiver, json!({})).await;
    for change in
        [json!({"enabled": false}), json!({"enabled": true, "kinds": ["run.heartbeat"], "rings": []}), json!({})]
    {
        for actor in [ann, &eve] {
            actor.ok("runs.heartbeat", actor.start(json!({})).await.by_run(json!({}))).await;
        }
        world.pass(1).await;
        world.admin.ok("webhooks.update", about(&webhook, change)).await;
    }
    send_what_is_due(world).await;
    assert_eq!(
        pluck(entries(&log(world, &webhook).await), "type"),
        json!(["task.created", "task.claimed", "run.heartbeat", "run.heartbeat"])
    );
}

async fn a_receiver_that_asks_to_wait_is_left_that_long(world: &World) {
    let in_an_hour = jiff::Timestamp::from_millisecond(world.local().engine.now().millis() + 3_601_000).unwrap();
    let date = jiff::fmt::rfc2822::DateTimePrinter::new().timestamp_to_rfc9110_string(&in_an_hour).unwrap();
    for (header, seconds) in [("60", 60), (date.as_str(), 3600), ("99999999999", 86_400), ("1", 5), ("soon", 5)] {
        let receiver = Receiver::start(Manner::AsksToWait(header.into())).await;
        let webhook = subscribe(world, &receiver, json!({})).await;
        world.ann.create(json!({})).await;
        send_what_is_due(world).await;
        let delivery = log(world, &webhook).await[0].take();
        let wait = (millis(&delivery["next_attempt_at"]) - millis(&delivery["last_answer"]["at"])) / 1000;
        assert!((seconds..=seconds + seconds / 9).contains(&wait), "{header}: {wait}");
    }
}

async fn an_events_reason_is_sent(world: &World) {
    let receiver = Receiver::start(Manner::Answers(200)).await;
    subscribe(world, &receiver, json!({"kinds": ["run.terminated"]})).await;
    let claim = world.ann.start(json!({})).await;
    world.ann.ok("runs.terminate", claim.by_run(json!({"state": "gave_up", "termination_reason": "too hard"}))).await;
    send_what_is_due(world).await;
    assert_eq!(receiver.take()[0].json()["data"]["reason"], "too hard");
}
