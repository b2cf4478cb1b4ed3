//! Gates, and questions from a worker.

use crate::{
    harness::*,
    signals::{emit, the},
};

cases! {
    Anywhere: [
        a_question_frees_the_worker_and_its_answer_reaches_the_next_attempt,
        a_gate_is_decided_once_by_a_fit_recipient,
        only_a_decision_or_an_admin_gets_a_task_past_a_gate,
        a_rejection_holds_the_task_for_a_human,
    ],
    Local: [a_gate_decided_as_tasks_join_it_frees_them_all],
}

fn verdict(gate: &Value, decision: &str) -> Value {
    json!({"signal_id": gate, "decision": decision, "reason": "use the new table"})
}

fn on(gate: &Value) -> Value {
    json!({"external": {"system": "approval", "id": gate}})
}

async fn gate_for(asker: &Actor, decider: &Actor) -> Value {
    emit(asker, json!({"signal_type": "approval_request", "to_identity": decider.name})).await
}

async fn a_question_frees_the_worker_and_its_answer_reaches_the_next_attempt(world: &World) {
    let World { ann, bob, ring, .. } = world;
    let own = bob.start(json!({})).await;
    assert_like!(bob.ok("tasks.ask", own.by_lock(json!({"question": "?"}))).await["signal"], {"to_role": "operator"});
    let loose = emit(bob, json!({"signal_type": "approval_request", "to_ring": ring})).await;

    let claim = bob.claim(&ann.create(json!({})).await).await;
    let asked = bob.ok("tasks.ask", claim.by_lock(json!({"question": "which table?"}))).await;
    assert_like!(asked, {"task": {
        "state": "blocked", "claim_lock": null, "failure_count": 0
    }, "run": {"state": "interrupted"},
        "signal": {"signal_type": "approval_request", "to_identity": ann.name, "task_id": claim.task}});
    let gate = &asked["signal"]["id"];
    let questions = ann.ok("rings.status", json!({"name": ring})).await["questions"].take();
    assert_mentions(&questions, "which table?");
    assert_mentions(&questions, loose.as_str().unwrap());
    assert_mentions(&questions, &format!("chorus approvals decide {}", gate.as_str().unwrap()));

    assert_like!(ann.ok("approvals.decide", verdict(gate, "approved")).await, {
        "unblocked": [claim.task], "approval": {"decided_by": ann.name}
    });
    let next = world.member("cy", json!({})).await.next(json!({})).await;
    assert_like!(next.reply["context"], {
        "answers": [{"question": "which table?", "decision": "approved", "reason": "use the new table"}]
    });
}

async fn a_gate_is_decided_once_by_a_fit_recipient(world: &World) {
    let World { ann, bob, ring, .. } = world;
    let (pat, lee) =
        (world.member("pat", json!({"type": "human"})).await, world.member("lee", json!({"type": "human"})).await);
    let gate = emit(&pat, json!({"signal_type": "approval_request", "to_ring": ring})).await;
    for unfit in [&pat, bob] {
        unfit.refused("FORBIDDEN", "approvals.decide", verdict(&gate, "approved")).await;
    }
    lee.refused("SIGNAL_INVALID_TRANSITION", "signals.ack", the(&gate)).await;
    let (first, second) = join(
        lee.call("approvals.decide", verdict(&gate, "approved")),
        lee.call("approvals.decide", verdict(&gate, "rejected")),
    )
    .await;
    assert_eq!(pluck(first.err().iter().chain(&second.err()), "code"), json!(["APPROVAL_ALREADY_DECIDED"]));
    bob.refused(
        "SIGNAL_WRONG_TYPE",
        "approvals.decide",
        verdict(&emit(ann, json!({"to_ring": ring})).await, "approved"),
    )
    .await;
}

async fn only_a_decision_or_an_admin_gets_a_task_past_a_gate(World { admin, ann, bob, .. }: &World) {
    let gate = gate_for(ann, bob).await;
    let task = ann.create(json!({"blocked_by": [on(&gate)]})).await;
    let edge =
        json!({"task_id": task, "dependency_id": ann.on("tasks.graph.get", &task).await["dependencies"][0]["id"]});
    admin.refused("FORBIDDEN", "tasks.dependencies.update", with(edge.clone(), json!({"state": "approved"}))).await;
    ann.refused("FORBIDDEN", "tasks.dependencies.remove", edge.clone()).await;
    let forged = json!({"external": {"system": "Approval", "id": gate, "state": "approved"}});
    ann.refused("FORBIDDEN", "tasks.create", ann.in_ring(json!({"title": "t", "blocked_by": [forged]}))).await;
    ann.refused(
        "SIGNAL_NOT_FOUND",
        "tasks.dependencies.add",
        with(json!({"task_id": task}), on(&json!("signal:none"))),
    )
    .await;
    assert_like!(admin.ok("tasks.dependencies.remove", edge).await["task"], {"state": "ready"});

    bob.ok("approvals.decide", verdict(&gate, "approved")).await;
    assert_eq!(ann.state(&ann.create(json!({"blocked_by": [on(&gate)]})).await).await, "ready");
}

async fn a_rejection_holds_the_task_for_a_human(world: &World) {
    let World { ann, bob, .. } = world;
    let (gate, pat) = (gate_for(ann, bob).await, world.member("pat", json!({"type": "human"})).await);
    let before = ann.create(json!({"blocked_by": [on(&gate)]})).await;
    bob.ok("approvals.decide", verdict(&gate, "rejected")).await;
    for task in [before, ann.create(json!({"blocked_by": [on(&gate)]})).await] {
        assert_like!(ann.task(&task).await, {"state": "blocked", "hold": {"reason": "rejected"}});
        ann.refused("FORBIDDEN", "tasks.retry", json!({"task_id": task})).await;
        assert_like!(pat.on("tasks.retry", &task).await, {"state": "ready", "unsatisfied_count": 0});
        assert_like!(pat.on("tasks.context", &task).await, {"answers": [{"decision": "rejected", "question": null}]});
    }
}

async fn a_gate_decided_as_tasks_join_it_frees_them_all(world: &World) {
    let (ann, bob) = (&world.ann, world.elsewhere(&world.bob).await);
    world.local().table.set_latency(std::time::Duration::from_millis(2));
    for round in 0..8 {
        let gate = gate_for(ann, &bob).await;
        let name = round.to_string();
        let plan =
            ann.plan(&name, (0..50).map(|key| with(crate::plans::task(key, []), json!({"blocked_by": [on(&gate)]}))));
        let decide = async {
            tokio::time::sleep(std::time::Duration::from_millis(round * round * 3)).await;
            bob.ok("approvals.decide", verdict(&gate, "approved")).await
        };
        join(join(plan, ann.create(json!({"blocked_by": [on(&gate)]}))), decide).await.0.0.unwrap();
        assert!(ann.tasks(json!({"state": "blocked"})).await.is_empty());
    }
    assert_eq!(ann.tasks(json!({"state": "ready"})).await.len(), 8 * 51);
}
