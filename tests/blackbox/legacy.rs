//! Rows from an older Chorus.

use crate::{harness::*, signals::the};

cases! {
    Anywhere: [
        unsafe_entries_are_quarantined_and_the_rest_become_edges,
    ],
    Local: [
        limits_are_quarantined_as_limits,
        a_task_signal_is_claimed_extended_and_finished,
        the_third_expired_claim_makes_a_dead_letter,
    ],
}

async fn import(world: &World, rows: Value) -> Value {
    world.admin.ok("admin.import_legacy", world.ann.in_ring(rows)).await
}

async fn unsafe_entries_are_quarantined_and_the_rest_become_edges(world: &World) {
    let (ann, foreign) = (&world.ann, world.outsider().await.create(json!({})).await);
    let id = |name: &str| json!(format!("task:{}.{name}", world.ring));
    let task = |name, state, more| with(json!({"id": id(name), "title": name, "state": state}), more);
    let rows = json!({"tasks": [
        task("done", "done", json!({"blocks": [id("freed")], "blocked_by": [id("gone")]})),
        task("freed", "blocked", json!({"blocked_by": [id("done"), id("done")]})),
        task("first", "ready", json!({"blocks": [id("waits")]})),
        task("waits", "ready", json!({})),
        task("a", "blocked", json!({"blocked_by": [id("b")]})),
        task("b", "blocked", json!({"blocked_by": [id("a")]})),
        task("odd", "todo", json!({"blocked_by": [foreign, "see the wiki"]})),
        task("parked", "blocked", json!({})),
    ]});
    let quarantined = json!([
        {"task_id": id("done"), "entry": id("gone"), "reason": "missing"},
        {"task_id": id("b"), "entry": id("a"), "reason": "cyclic"},
        {"task_id": id("odd"), "entry": foreign, "reason": "ambiguous"},
        {"task_id": id("odd"), "entry": "see the wiki", "reason": "ambiguous"},
    ]);
    assert_like!(import(world, with(rows.clone(), json!({"dry_run": true}))).await, {
        "created": 8, "quarantined": quarantined
    });
    assert!(ann.tasks(json!({})).await.is_empty());
    assert_like!(import(world, rows.clone()).await, {"created": 8, "edges": 3, "quarantined": quarantined});

    let lost = json!({"reason": "quarantined_dependency"});
    for (name, expected) in [
        ("done", json!({"state": "done", "hold": null, "blocks": [id("freed")]})),
        ("freed", json!({"state": "ready"})),
        ("waits", json!({"state": "blocked", "blocked_by": [id("first")], "hold": null})),
        ("b", json!({"hold": lost, "blocked_by": [], "blocks": [id("a")]})),
        ("odd", json!({"hold": lost})),
        ("parked", json!({"hold": {"reason": "manual"}})),
    ] {
        assert_like!(ann.task(&id(name)).await, expected);
    }
    assert_like!(ann.finish(&id("first")).await, {"unblocked": [id("waits")]});
    let before = ann.tasks(json!({})).await;
    assert_like!(import(world, rows).await, {"created": 0, "quarantined": quarantined});
    assert_eq!(ann.tasks(json!({})).await, before);

    import(world, json!({"tasks": [task("later", "blocked", json!({"blocked_by": [id("waits"), id("first")]}))]}))
        .await;
    assert_like!(ann.finish(&id("waits")).await, {"unblocked": [id("later")]});
}

async fn limits_are_quarantined_as_limits(world: &World) {
    let link = |number: usize| {
        json!({
            "id": number.to_string(), "title": "t", "blocked_by": [((number + 1) % 2100).to_string()]
        })
    };
    let wide =
        json!({"id": "wide", "title": "t", "blocked_by": Vec::from_iter((0..101).map(|number| number.to_string()))});
    assert_like!(import(world, json!({
        "tasks": Vec::from_iter((0..2100).map(link).chain([wide])), "dry_run": true
    })).await["quarantined"], [
        {"task_id": "task:2099", "entry": "0", "reason": "graph_limit_exceeded"},
        {"task_id": "task:wide", "entry": "100", "reason": "over_limit"},
    ]);
}

async fn task_signals(world: &World) -> [Value; 2] {
    let old = |id, urgency| {
        json!({
            "id": id, "signal_type": "task", "content": "c", "to_ring": world.ring, "urgency": urgency
        })
    };
    for created in [2, 0] {
        assert_like!(import(world, json!({
            "signals": [old("signal:urgent", 0.7), old("signal:calm", 0.69)]
        })).await, {"signals_created": created});
    }
    [the(&json!("signal:urgent")), the(&json!("signal:calm"))]
}

async fn a_task_signal_is_claimed_extended_and_finished(world: &World) {
    let World { ann, bob, .. } = world;
    let [urgent, calm] = task_signals(world).await;
    assert_like!(ann.ok("inbox.list", json!({"view": "now"})).await["signals"], [
        {"id": "signal:urgent", "task_status": "open"}
    ]);
    ann.refused("SIGNAL_INVALID_TRANSITION", "signals.extend_claim", urgent.clone()).await;
    assert_like!(ann.ok("signals.claim", urgent.clone()).await, {
        "delivery_state": "leased", "task_status": "claimed", "delivery_count": 1
    });
    bob.refused("SIGNAL_ALREADY_CLAIMED", "signals.claim", urgent.clone()).await;
    for command in ["signals.extend_claim", "signals.ack", "signals.cancel"] {
        bob.refused("FORBIDDEN", command, urgent.clone()).await;
    }
    world.pass(899).await;
    ann.ok("signals.extend_claim", urgent.clone()).await;
    world.pass(899).await;
    assert_like!(ann.ok("signals.ack", urgent.clone()).await, {"delivery_state": "acked", "task_status": "done"});
    assert_like!(bob.ok("signals.cancel", calm.clone()).await, {"delivery_state": "acked", "task_status": "cancelled"});
    for closed in [urgent, calm] {
        ann.refused("SIGNAL_INVALID_TRANSITION", "signals.claim", closed).await;
    }
    ann.refused("SIGNAL_WRONG_TYPE", "signals.claim", the(&crate::signals::emit(bob, json!({})).await)).await;
}

async fn the_third_expired_claim_makes_a_dead_letter(world: &World) {
    let (ann, [urgent, _]) = (&world.ann, task_signals(world).await);
    for state in ["pending", "pending", "dead_letter"] {
        ann.ok("signals.claim", with(urgent.clone(), json!({"lease_seconds": 10}))).await;
        world.pass(10).await;
        world.reap().await;
        // Back before the expiry, only what the reaper stored can show.
        world.local().clock.advance_millis(-5000);
        assert_like!(ann.ok("signals.get", urgent.clone()).await, {"delivery_state": state, "claimed_by": null});
    }
    for command in ["signals.claim", "signals.extend_claim", "signals.ack", "signals.cancel"] {
        ann.refused("SIGNAL_INVALID_TRANSITION", command, urgent.clone()).await;
    }
    assert_like!(ann.ok("inbox.list", json!({})).await["signals"], [{"id": "signal:calm"}]);
}
