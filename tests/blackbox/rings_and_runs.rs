//! What is said about a ring's work stays in that ring, and a run's key adds only so much to it.

use crate::harness::*;

cases! {
    Anywhere: [
        a_question_or_an_alert_stays_in_its_ring,
        a_run_keys_signals_stay_in_its_ring,
        a_handoff_or_a_reply_with_no_address_reaches_no_one_new,
    ],
    Local: [
        a_run_can_add_only_so_much_and_is_named_on_it,
    ],
}

async fn assert_unseen(actor: &Actor, signal: &Value) {
    actor.refused("SIGNAL_NOT_FOUND", "signals.get", json!({"signal_id": signal})).await;
    for list in ["inbox.list", "signals.list"] {
        assert!(actor.all(list, json!({})).await.iter().all(|listed| listed["id"] != *signal), "{list}");
    }
}

async fn a_question_or_an_alert_stays_in_its_ring(world: &World) {
    let World { admin, ann, bob, .. } = world;
    let (operator, eve) = (world.member("op", json!({"roles": ["operator"]})).await, world.outsider().await);
    admin.ok("identities.update", json!({"name": eve.name, "roles": ["operator"], "type": "human"})).await;
    let cursor = eve.ok("signals.poll", json!({})).await["cursor"].take();
    let ask = async |claim: &Claim| {
        ann.ok("tasks.ask", claim.by_lock(json!({"question": "Is the merger on?"}))).await["signal"].take()
    };

    let own = ann.start(json!({})).await;
    ann.refused("VALIDATION_ERROR", "tasks.ask", own.by_lock(json!({"question": "?", "to_identity": eve.name}))).await;
    let question = ask(&own).await["id"].take();
    let reply = json!({"content": "The merger is on", "from_role": "operator", "parent_id": question});
    for signal in [&question, &operator.ok("signals.emit.sense", reply).await["id"]] {
        assert_unseen(&eve, signal).await;
    }
    eve.refused("SIGNAL_NOT_FOUND", "approvals.decide", json!({"signal_id": question, "decision": "rejected"})).await;
    assert!(!eve.ok("signals.poll", json!({"after": cursor})).await.to_string().contains("merger"));

    let mut bobs = Vec::new();
    for _ in 0..3 {
        bobs.push(ann.claim(&bob.create(json!({})).await).await);
    }
    ask(&bobs[0]).await;
    ann.end(&bobs[1], "gave_up").await;
    let mut told = bob.all("inbox.list", json!({})).await;
    told.retain(|signal| signal["to_identity"] == bob.name);
    assert_eq!(told.len(), 2);
    admin.ok("identities.update", json!({"name": bob.name, "rings": []})).await;
    world.let_caches_expire().await;
    for signal in told {
        assert_unseen(bob, &signal["id"]).await;
    }
    assert_like!(ask(&bobs[2]).await, {"to_role": "operator"});
}

async fn a_run_keys_signals_stay_in_its_ring(world: &World) {
    let (World { ann, bob, ring, .. }, eve) = (world, world.outsider().await);
    let claim = ann.start(json!({})).await;
    let (worker, alert) = (ann.worker_for(&claim).await, json!({"content": "Look", "from_role": "agent"}));
    let unaddressed = worker.ok("signals.emit.alert", alert.clone()).await;
    assert_like!(unaddressed, {"to_ring": ring, "from_run_id": claim.run});
    for signal in [unaddressed, worker.ok("signals.emit.alert", with(alert.clone(), json!({"to_role": "agent"}))).await]
    {
        bob.ok("signals.get", json!({"signal_id": signal["id"]})).await;
        assert_unseen(&eve, &signal["id"]).await;
    }
    worker.refused("VALIDATION_ERROR", "signals.emit.alert", with(alert, json!({"to_identity": eve.name}))).await;
}

async fn a_handoff_or_a_reply_with_no_address_reaches_no_one_new(world: &World) {
    let (World { ann, bob, ring, .. }, outsider) = (world, world.member("cy", json!({"rings": []})).await);
    let handoff = json!({"summary": "The merger is on", "from_role": "agent", "task_id": ann.create(json!({})).await});
    assert_unseen(&outsider, &ann.ok("workflow.create_handoff", handoff).await["id"]).await;

    let sense = |more| with(json!({"content": "The merger is on", "from_role": "agent"}), more);
    for address in [json!({"to_ring": ring}), json!({"to_identity": bob.name})] {
        let parent = ann.ok("signals.emit.sense", sense(address)).await["id"].take();
        let reply = bob.ok("signals.emit.sense", sense(json!({"parent_id": parent}))).await["id"].take();
        assert_unseen(&outsider, &reply).await;
        ann.ok("signals.get", json!({"signal_id": reply})).await;
    }
}

async fn a_run_can_add_only_so_much_and_is_named_on_it(World { ann, .. }: &World) {
    let claim = ann.start(json!({})).await;
    let worker = ann.worker_for(&claim).await;
    let mut tasks = worker.create_many(299, json!({})).await;
    let two = ["a", "b"].map(|key| json!({"key": key, "title": "t"}));
    assert_like!(worker.plan("two", two).await.unwrap_err(), {"code": "LIMIT_EXCEEDED", "details": {"limit": 300}});
    tasks.push(worker.create(json!({})).await);
    // The limit is the run's, and not the key's.
    ann.worker_for(&claim).await.refused("LIMIT_EXCEEDED", "tasks.create", ann.in_ring(json!({"title": "t"}))).await;
    for task in [&tasks[0], &tasks[299]] {
        assert_like!(ann.task(task).await, {"created_by_run_id": claim.run});
    }

    let alert = json!({"signal_type": "alert", "content": "Look", "from_role": "agent"});
    for _ in 0..12 {
        worker.ok("signals.batch_emit", json!({"signals": vec![&alert; 25]})).await;
    }
    worker.refused("LIMIT_EXCEEDED", "signals.emit", alert.clone()).await;
    worker.refused("LIMIT_EXCEEDED", "workflow.create_handoff", json!({"summary": "s", "from_role": "agent"})).await;
    assert_like!(worker.ok("tasks.comment", json!({"task_id": claim.task, "text": "t"})).await, {"run_id": claim.run});
    ann.ok("signals.emit", alert).await;
}
