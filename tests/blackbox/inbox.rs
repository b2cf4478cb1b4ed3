//! Each identity's view of its signals.

use crate::{
    harness::*,
    signals::{emit, signal, the},
};

cases! {
    Anywhere: [a_receipt_is_one_identitys_and_an_ack_is_everyones, a_hold_alerts_the_creator],
    Local: [
        the_inbox_is_by_urgency_then_newest_and_has_each_senders_last_pulse,
        a_snooze_ends_by_itself,
        a_week_makes_all_but_an_open_gate_stale,
        a_waiting_read_returns_when_a_signal_comes,
        a_page_reads_no_more_for_a_long_history,
        resolving_in_any_order_hides_exactly_what_was_resolved,
        a_signal_leaves_nothing_behind_whatever_the_digits_of_its_urgency,
    ],
}

async fn inbox(actor: &Actor, input: Value) -> Value {
    pluck(&actor.all("inbox.list", input).await, "id")
}

async fn state_in(actor: &Actor, view: &str, id: &Value) -> Value {
    pluck(actor.all("inbox.list", json!({"view": view})).await.iter().filter(|item| item["id"] == *id), "receipt_state")
}

async fn a_receipt_is_one_identitys_and_an_ack_is_everyones(world: &World) {
    let World { ann, bob, ring, .. } = world;
    let cy = world.member("cy", json!({})).await;
    let id = emit(ann, json!({"to_ring": ring})).await;
    assert_like!(bob.ok("inbox.acknowledge", the(&id)).await, {
        "receipt_state": "acknowledged", "delivery_state": "pending"
    });
    assert_eq!(
        [state_in(bob, "now", &id).await, state_in(&cy, "now", &id).await],
        [json!(["acknowledged"]), json!(["unread"])]
    );
    bob.ok("inbox.resolve", the(&id)).await;
    assert_eq!([state_in(bob, "now", &id).await, state_in(&cy, "now", &id).await], [json!([]), json!(["unread"])]);

    for _again in 0..2 {
        assert_like!(cy.ok("signals.ack", the(&id)).await, {"delivery_state": "acked", "acked_by": cy.name});
    }
    assert_eq!(state_in(ann, "now", &id).await, json!([]));
    assert_eq!(
        [state_in(bob, "history", &id).await, state_in(ann, "history", &id).await],
        [json!(["resolved"]), json!(["unread"])]
    );
    ann.refused("FORBIDDEN", "signals.ack", the(&emit(ann, json!({"to_identity": bob.name})).await)).await;
}

async fn a_hold_alerts_the_creator(World { ann, bob, .. }: &World) {
    let (given_up, paused) = (ann.create(json!({})).await, ann.create(json!({})).await);
    bob.end(&bob.claim(&given_up).await, "gave_up").await;
    bob.ok("tasks.update", json!({"task_id": paused, "state": "blocked"})).await;
    bob.ok("tasks.comment", json!({"task_id": given_up, "text": "still held"})).await;
    let alerts: Value =
        ann.all("inbox.list", json!({})).await.into_iter().filter(|item| item["from_identity"] == "system").collect();
    assert_like!(alerts, [{"signal_type": "alert", "task_id": given_up}]);
    assert_mentions(&alerts, "chorus tasks retry");
}

async fn the_inbox_is_by_urgency_then_newest_and_has_each_senders_last_pulse(World { ann, bob, ring, .. }: &World) {
    let pulse = async |sender: &Actor, more| emit(sender, with(json!({"signal_type": "pulse"}), more)).await;
    let old = emit(ann, json!({"to_ring": ring})).await;
    let sense = emit(ann, json!({"signal_type": "sense", "urgency": 1})).await;
    pulse(ann, json!({"urgency": 0.9})).await;
    pulse(ann, json!({"to_identity": bob.name})).await;
    let (anns, bobs) = (pulse(ann, json!({"urgency": 0})).await, pulse(bob, json!({"to_ring": ring})).await);
    let new = emit(ann, json!({"signal_type": "query", "to_identity": bob.name})).await;

    assert_eq!(inbox(bob, json!({"limit": 2})).await, json!([sense, new, bobs, old, anns]));
    assert_eq!(inbox(bob, json!({"view": "now"})).await, json!([new, old]));
    assert_eq!(inbox(bob, json!({"view": "recent", "min_urgency": 0.5})).await, json!([sense, bobs]));
    bob.ok("inbox.resolve", the(&anns)).await;
    assert_eq!(inbox(bob, json!({"view": "recent"})).await, json!([sense, bobs]));
}

async fn a_snooze_ends_by_itself(world: &World) {
    let World { ann, bob, .. } = world;
    let id = emit(ann, json!({})).await;
    let snooze = async || {
        bob.ok("inbox.snooze", with(the(&id), json!({"until": world.local().engine.now().plus_seconds(60)}))).await
    };
    snooze().await;
    assert_eq!(
        [inbox(bob, json!({})).await, inbox(bob, json!({"include_snoozed": true})).await],
        [json!([]), json!([id])]
    );
    assert_like!(bob.ok("inbox.unsnooze", the(&id)).await, {"receipt_state": "unread"});
    bob.ok("inbox.acknowledge", the(&id)).await;
    snooze().await;
    world.pass(60).await;
    assert_eq!(state_in(bob, "now", &id).await, json!(["acknowledged"]));
}

async fn a_week_makes_all_but_an_open_gate_stale(world: &World) {
    let World { ann, bob, .. } = world;
    let mut ids = Vec::new();
    for kind in ["approval_request", "alert", "pulse", "sense", "sense"] {
        ids.push(emit(ann, json!({"signal_type": kind})).await);
    }
    bob.ok("inbox.resolve", the(&ids[4])).await;
    world.pass(7 * 86_400).await;
    assert_eq!(entries(&inbox(bob, json!({})).await).len(), 4);
    world.pass(1).await;
    assert_eq!(inbox(bob, json!({})).await, json!([ids[0]]));
    world.reap().await;
    assert_eq!(inbox(bob, json!({"view": "stale"})).await, json!([ids[3], ids[2], ids[1]]));
    bob.ok("inbox.resolve", the(&ids[3])).await;
    bob.ok("signals.ack", the(&ids[1])).await;
    assert_eq!(inbox(bob, json!({"view": "stale"})).await, json!([ids[2]]));
    assert_eq!(inbox(bob, json!({"view": "history"})).await, json!([ids[4], ids[3], ids[1]]));
}

async fn a_waiting_read_returns_when_a_signal_comes(world: &World) {
    for sender in [world.ann.clone(), world.elsewhere(&world.ann).await] {
        let later = async {
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
            emit(&sender, json!({"to_identity": world.bob.name})).await
        };
        let (ids, id) = join(inbox(&world.bob, json!({"wait_seconds": 20})), later).await;
        assert_eq!(ids, json!([id]));
        world.bob.ok("inbox.resolve", the(&id)).await;
    }
}

async fn emit_many(sender: &Actor, count: usize, fields: impl Fn(usize) -> Value) -> Vec<Value> {
    let mut ids = Vec::new();
    for first in (0..count).step_by(25) {
        let batch = json!({"signals": Vec::from_iter((first..first + 25).map(|number| signal(fields(number))))});
        ids.extend(
            entries(&sender.ok("signals.batch_emit", batch).await["signals"]).iter().map(|signal| signal["id"].clone()),
        );
    }
    ids
}

async fn a_page_reads_no_more_for_a_long_history(world: &World) {
    let World { ann, bob, .. } = world;
    let last = emit(ann, json!({"urgency": 0.1})).await;
    let addresses = [json!({}), json!({"to_identity": bob.name}), json!({"to_identity": ann.name}), json!({})];
    for (number, id) in emit_many(ann, 400, |number| addresses[number % 4].clone()).await.iter().enumerate().rev() {
        match number % 4 {
            0 | 1 => drop(bob.ok("inbox.resolve", the(id)).await),
            2 => {}
            _ => drop(bob.ok("signals.ack", the(id)).await),
        }
    }
    world.local().table.take_calls();
    assert_like!(bob.ok("inbox.list", json!({})).await, {"signals": [{"id": last}], "has_more": false});
    assert!(world.local().table.take_calls().rows_read < 100);
}

async fn resolving_in_any_order_hides_exactly_what_was_resolved(World { ann, bob, .. }: &World) {
    let (mut rng, mut left) = (fastrand::Rng::with_seed(3), Vec::new());
    for _ in 0..4 {
        left.extend(emit_many(ann, 50, |number| json!({"urgency": (number % 2) as f64})).await);
        rng.shuffle(&mut left);
        for id in left.split_off(left.len() / 4) {
            bob.ok("inbox.resolve", the(&id)).await;
        }
        let mut listed = entries(&inbox(bob, json!({"limit": 3})).await).to_vec();
        listed.sort_by_key(Value::to_string);
        left.sort_by_key(Value::to_string);
        assert_eq!(listed, left);
    }
}

async fn a_signal_leaves_nothing_behind_whatever_the_digits_of_its_urgency(world: &World) {
    let World { ann, bob, .. } = world;
    let rows_read = async || {
        world.local().table.take_calls();
        assert_like!(bob.ok("inbox.list", json!({})).await, {"signals": []});
        world.local().table.take_calls().rows_read
    };
    let when_new = rows_read().await;
    let urgency = |number| fastrand::Rng::with_seed(number as u64).f64();
    for id in emit_many(ann, 100, |number| json!({"to_identity": bob.name, "urgency": urgency(number)})).await {
        bob.ok("inbox.resolve", the(&id)).await;
    }
    assert!(rows_read().await <= when_new);
}
