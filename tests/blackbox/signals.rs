//! Sending signals, and who can read them.

use crate::harness::{
    support::{Manner, Receiver},
    *,
};

cases! {
    Anywhere: [
        each_type_has_its_command_and_the_published_defaults,
        a_task_signal_is_refused_before_any_other_check,
        a_bad_sender_or_address_is_named,
        no_route_shows_a_signal_to_someone_it_does_not_reach,
        a_thread_has_its_replies_in_order,
        a_batch_is_all_or_nothing,
        one_emit_sent_ten_times_makes_one_signal,
        a_handoff_is_a_shift_with_its_steps,
        a_signal_goes_to_webhooks_that_want_it,
    ],
    Local: [the_largest_signals_page_within_a_lambda_reply],
}

pub fn signal(fields: Value) -> Value {
    with(json!({"signal_type": "alert", "content": "c", "from_role": "agent"}), fields)
}

/// Returns the id.
pub async fn emit(sender: &Actor, fields: Value) -> Value {
    sender.ok("signals.emit", signal(fields)).await["id"].take()
}

pub fn the(id: &Value) -> Value {
    json!({"signal_id": id})
}

async fn each_type_has_its_command_and_the_published_defaults(World { ann, bob, .. }: &World) {
    for kind in ["pulse", "sense", "query", "alert", "artifact", "approval_request", "proposal", "shift"] {
        let input = json!({"content": "c", "from_role": "AGENT", "to_identity": bob.name, "payload": {"n": 1.50}});
        let sent = ann.ok(&format!("signals.emit.{kind}"), input.clone()).await;
        assert_like!(sent, {
            "signal_type": kind, "urgency": 0.5, "delivery_state": "pending", "task_status": null, "tags": [],
            "from_identity": ann.name, "from_role": "agent", "to_role": null, "payload": input["payload"]
        });
        assert_eq!(bob.ok("signals.get", the(&sent["id"])).await, sent);
    }
    let listed =
        bob.all("signals.list", json!({"signal_type": "query", "delivery_state": "pending", "min_urgency": 0.5})).await;
    assert_eq!(listed.iter().filter(|signal| signal["from_identity"] == ann.name).count(), 1);
}

async fn a_task_signal_is_refused_before_any_other_check(World { ann, .. }: &World) {
    for actor in [ann.clone(), ann.over_other_transport()] {
        for (command, input) in [
            ("signals.emit.task", json!({})),
            ("signals.emit", json!({"signal_type": "task", "nonsense": 1})),
            ("signals.emit.alert", signal(json!({"signal_type": "task"}))),
            ("signals.batch_emit", json!({"signals": [signal(json!({})), {"signal_type": "task"}]})),
            ("signals.batch_emit", json!({"signals": json!([signal(json!({"signal_type": "task"}))]).to_string()})),
        ] {
            let refusal = actor.refused("LEGACY_TASK_EMIT_REMOVED", command, input).await;
            assert_like!(refusal, {"status": 422});
            assert_mentions(&refusal, "tasks.create");
        }
    }
    assert!(ann.all("signals.list", json!({})).await.iter().all(|signal| signal["from_identity"] != ann.name));
}

async fn a_bad_sender_or_address_is_named(world: &World) {
    let World { ann, bob, .. } = world;
    let other_ring = world.outsider().await.in_ring(json!({}))["ring"].take();
    for (code, mistake, words) in [
        ("IDENTITY_NOT_FOUND", json!({"to_identity": bob.name.replacen("bob", "bop", 1)}), bob.name.as_str()),
        ("ROLE_NOT_FOUND", json!({"to_role": "operater"}), "operator"),
        ("RING_NOT_FOUND", json!({"to_ring": other_ring}), "ring"),
        ("SIGNAL_ROLE_NOT_HELD", json!({"from_role": "operator"}), "agent"),
        ("FORBIDDEN", json!({"from_identity": bob.name}), "from_identity"),
        ("VALIDATION_ERROR", json!({"content": " "}), "content"),
        ("VALIDATION_ERROR", json!({"urgency": 1.1}), "0 to 1"),
        ("SIGNAL_NOT_FOUND", json!({"parent_id": "signal:none"}), "signal:none"),
    ] {
        assert_mentions(&ann.refused(code, "signals.emit", signal(mistake)).await["message"], words);
    }
}

async fn no_route_shows_a_signal_to_someone_it_does_not_reach(world: &World) {
    let World { admin, ann, bob, ring, .. } = world;
    admin.ok("roles.create", json!({"name": ring})).await;
    let (cy, eve) = (world.member("cy", json!({"roles": [ring]})).await, world.outsider().await);
    admin.ok("identities.update", json!({"name": eve.name, "roles": ["agent", ring]})).await;
    let (start, root) =
        (ann.ok("signals.poll", json!({})).await["cursor"].take(), emit(ann, json!({"signal_type": "sense"})).await);

    let addresses = [
        (json!({"to_identity": bob.name}), [true, false, false]),
        (json!({"to_role": ring}), [false, true, true]),
        (json!({"to_ring": ring}), [true, true, false]),
        (json!({"to_role": ring, "to_ring": ring}), [false, true, false]),
        (json!({"to_identity": eve.name, "to_ring": ring}), [false; 3]),
        (json!({"to_identity": bob.name, "to_role": ring}), [false; 3]),
        (json!({}), [true; 3]),
    ];
    let mut ids = Vec::new();
    for (address, _) in &addresses {
        ids.push(emit(ann, with(json!({"parent_id": root, "tags": [ring]}), address.clone())).await);
    }
    for (position, reader) in [bob, &cy, &eve, ann, admin].into_iter().enumerate() {
        let mut shown = vec![
            json!(reader.all("signals.list", json!({"tags": [ring]})).await),
            json!(reader.all("signals.thread", the(&root)).await),
            reader.ok("signals.poll", json!({"after": start, "tags": ring})).await,
            json!(crate::stream::Listener::resuming(reader, &format!("tags={ring}"), &start).until(&ids[6]).await),
        ];
        if position < 3 {
            shown.push(json!(reader.all("inbox.list", json!({})).await));
        }
        for (id, (address, reaches)) in ids.iter().zip(&addresses) {
            let may_see = reaches.get(position).is_none_or(|reaches| *reaches);
            shown.iter().for_each(|route| {
                assert_eq!(route.to_string().contains(&id.to_string()), may_see, "{} {address} {route}", reader.name)
            });
            assert_eq!(reader.call("signals.get", the(id)).await.is_ok(), may_see);
            for command in
                ["signals.thread", "signals.ack", "signals.cancel", "inbox.resolve"].into_iter().filter(|_| !may_see)
            {
                reader.refused("SIGNAL_NOT_FOUND", command, the(id)).await;
            }
        }
    }
}

async fn a_thread_has_its_replies_in_order(World { ann, bob, .. }: &World) {
    let root = emit(ann, json!({"to_identity": bob.name})).await;
    let reply = emit(bob, json!({"to_identity": ann.name, "parent_id": root})).await;
    emit(ann, json!({"to_identity": bob.name})).await;
    let last = emit(ann, json!({"to_identity": bob.name, "parent_id": reply})).await;
    assert_like!(json!(bob.all("signals.thread", with(the(&reply), json!({"limit": 1}))).await), [
        {"id": root}, {"id": reply}, {"id": last, "parent_id": reply}
    ]);
}

async fn a_batch_is_all_or_nothing(World { ann, bob, ring, .. }: &World) {
    let mut signals: Vec<_> = (0..26)
        .map(|number| signal(json!({"to_ring": ring, "content": format!("{number:02}").repeat(9000)})))
        .collect();
    ann.refused("VALIDATION_ERROR", "signals.batch_emit", json!({"signals": signals})).await;
    signals.pop();
    let spoilt = [&signals[..24], &[signal(json!({"to_identity": "nobody"}))]].concat();
    assert_mentions(
        &ann.refused("IDENTITY_NOT_FOUND", "signals.batch_emit", json!({"signals": spoilt})).await,
        "signals[24]",
    );

    let batch = json!({"signals": signals, "transition_id": "batch"});
    let sent = ann.ok("signals.batch_emit", batch.clone()).await;
    assert_eq!(json!(bob.all("signals.list", json!({"ring": ring})).await), sent["signals"]);
    bob.ok("signals.ack", the(&sent["signals"][0]["id"])).await;
    assert_eq!(ann.ok("signals.batch_emit", batch).await, sent);
}

async fn one_emit_sent_ten_times_makes_one_signal(World { ann, ring, .. }: &World) {
    let ids = join_all((0..10).map(|_| emit(ann, json!({"to_ring": ring, "transition_id": "once"})))).await;
    assert_eq!(json!(ids), json!(vec![&ids[0]; 10]));
    assert_eq!(ann.all("signals.list", json!({"ring": ring})).await.len(), 1);
}

async fn a_handoff_is_a_shift_with_its_steps(World { ann, bob, .. }: &World) {
    let task = ann.create(json!({})).await;
    let handoff = json!({
        "from_role": "agent",
        "to_identity": bob.name,
        "summary": "half done",
        "task_id": task,
        "next_steps": ["test", "ship"],
    });
    assert_like!(ann.ok("workflow.create_handoff", handoff.clone()).await,
        {"signal_type": "shift", "content": "half done", "task_id": task, "payload": {"next_steps": ["test", "ship"]}});
    ann.refused("TASK_NOT_FOUND", "workflow.create_handoff", with(handoff, json!({"task_id": "task:none"}))).await;
}

async fn a_signal_goes_to_webhooks_that_want_it(world: &World) {
    let World { ann, ring, .. } = world;
    world.run_background();
    let receiver = Receiver::start(Manner::Answers(200)).await;
    let webhook = crate::webhooks::subscribe(world, &receiver, json!({"min_urgency": 0.7})).await;
    emit(ann, json!({"to_ring": ring, "urgency": 0.69})).await;
    let urgent = ann.ok("signals.emit", signal(json!({"to_ring": ring, "urgency": 0.7}))).await;
    assert_like!(receiver.wait_for(1).await[0].json(), {"type": "signal.emitted", "data": urgent});
    assert_like!(crate::webhooks::log(world, &webhook).await, [{"event_id": urgent["id"]}]);
}

async fn the_largest_signals_page_within_a_lambda_reply(World { ann, bob, .. }: &World) {
    let json = json!({"k": "x".repeat(32_760)});
    for _ in 0..60 {
        emit(ann, json!({"content": "c".repeat(65_536), "metadata": json, "payload": json})).await;
    }
    for (command, input) in [
        ("signals.list", json!({"limit": 100})),
        ("inbox.list", json!({"limit": 100})),
        ("signals.poll", json!({"after": "0.0.0.0"})),
    ] {
        assert!((1 << 20..2 << 20).contains(&bob.ok(command, input).await.to_string().len()), "{command}");
    }
    assert_eq!(bob.all("inbox.list", json!({})).await.len(), 60);
}
