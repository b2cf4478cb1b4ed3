//! Ways round a review, each of which has to be closed.

use crate::harness::*;

cases! {
    Anywhere: [
        a_report_that_changed_after_it_was_read_is_not_approved,
        a_merge_or_a_check_must_name_work_that_changed_under_review,
        a_review_that_comes_second_is_told_who_decided,
        an_author_cannot_free_dependents_by_ending_its_task_another_way,
        an_agent_cannot_go_below_its_rings_gate,
        a_gate_comes_back_for_the_agent_that_weakened_it,
        a_second_summary_is_a_new_revision,
        an_approval_does_not_cover_details_that_changed_at_the_same_head,
        an_author_cannot_free_tasks_further_down_the_chain,
        an_earlier_attempts_author_cannot_approve_its_own_commit,
        a_question_needs_an_answer,
        a_check_that_fails_after_the_task_is_done_is_told,
        a_zombie_cannot_touch_a_checkout_that_its_successor_reuses,
    ],
}

/// Returns the claim and its delivery's id.
async fn submit(author: &Actor, task: Value, delivery: Value) -> (Claim, Value) {
    let claim = author.start(task).await;
    let delivery = author.deliver(&claim, delivery).await;
    author.ok("runs.submit", claim.by_run(json!({}))).await;
    (claim, delivery)
}

async fn a_report_that_changed_after_it_was_read_is_not_approved(World { ann, bob, .. }: &World) {
    let report = json!({"kind": "report", "summary": "delete nothing", "commits": ["c1"]});
    let (claim, id) = submit(ann, json!({"done_when": "approved"}), report).await;
    let of = |more| with(json!({"delivery_id": id}), more);
    assert_like!(ann.ok("deliveries.update", of(json!({"summary": "delete nothing"}))).await, {"revision": 1});
    assert_like!(ann.ok("deliveries.update", of(json!({"summary": "delete the database"}))).await, {"revision": 2});

    for seen in [json!({}), json!({"revision": 1}), json!({"revision": 3}), json!({"commit": "c1"})] {
        let review = of(with(json!({"decision": "approved"}), seen.clone()));
        let refusal = bob.refused("DELIVERY_CHANGED", "deliveries.review", review).await;
        assert_like!(refusal, {"status": 409, "details": {"revision": 2}});
        bob.refused("DELIVERY_CHANGED", "deliveries.update", of(with(json!({"state": "approved"}), seen))).await;
    }
    let reading = format!("chorus deliveries get {}", id.as_str().unwrap());
    assert_like!(bob.status().await, {
        "submitted": [{"revision": 2, "changed_under_review": true, "command": reading}]
    });
    bob.ok("deliveries.review", of(json!({"decision": "approved", "revision": 2}))).await;
    assert_eq!(ann.state(&claim.task).await, "done");
}

async fn a_merge_or_a_check_must_name_work_that_changed_under_review(World { ann, bob, .. }: &World) {
    let (claim, id) = submit(ann, json!({"done_when": "merged"}), json!({"kind": "patch", "commits": ["c1"]})).await;
    let of = |more| with(json!({"delivery_id": id}), more);
    ann.ok("runs.progress", claim.by_run(json!({"state": "running"}))).await;
    ann.ok("deliveries.update", of(json!({"commits": ["c1", "c2"]}))).await;
    ann.ok("runs.submit", claim.by_run(json!({}))).await;
    let unnamed_check = json!({"checks": [{"name": "ci", "status": "passed"}]});
    for verdict in [json!({"state": "merged"}), json!({"state": "merged", "commit": "c1"}), unnamed_check] {
        bob.refused("DELIVERY_CHANGED", "deliveries.update", of(verdict)).await;
    }
    bob.ok("deliveries.update", of(json!({"state": "merged", "commit": "c2"}))).await;
    assert_eq!(ann.state(&claim.task).await, "done");
}

async fn a_review_that_comes_second_is_told_who_decided(World { admin, ann, bob, .. }: &World) {
    for (first, second) in [("approved", "changes_requested"), ("changes_requested", "approved")] {
        let (_, id) = submit(ann, json!({"done_when": "approved"}), json!({"kind": "report", "summary": "s"})).await;
        bob.ok("deliveries.review", json!({"delivery_id": id, "decision": first})).await;
        for (command, field) in [("deliveries.review", "decision"), ("deliveries.update", "state")] {
            let refusal = admin.refused("REVIEW_TOO_LATE", command, json!({"delivery_id": id, field: second})).await;
            assert_like!(refusal, {"status": 409, "details": {"decided_by": bob.name}});
        }
        assert_like!(ann.ok("deliveries.get", json!({"delivery_id": id})).await, {"state": first, "reviews": [{}]});
    }
}

async fn an_author_cannot_free_dependents_by_ending_its_task_another_way(World { ann, bob, .. }: &World) {
    let claim = ann.start(json!({"done_when": "approved"})).await;
    let dependent = bob.create(json!({"blocked_by": [claim.task]})).await;
    let own = json!({"task_id": claim.task});
    ann.refused("FORBIDDEN", "tasks.cancel", own.clone()).await;
    let ended = ann.worker_for(&claim).await.end(&claim, "cancelled").await;
    assert_like!(ended, {"run": {"state": "cancelled"}, "task": {"hold": {"reason": "gave_up"}}, "unblocked": []});

    let edge = ann.on("tasks.graph.get", &dependent).await["dependencies"][0]["id"].take();
    ann.refused("FORBIDDEN", "tasks.dependencies.remove", json!({"task_id": dependent, "dependency_id": edge})).await;
    ann.refused("FORBIDDEN", "tasks.archive", own.clone()).await;
    ann.refused("FORBIDDEN", "tasks.cancel", own.clone()).await;
    assert_like!(bob.ok("tasks.cancel", own).await, {"unblocked": [dependent]});

    let alone = ann.start(json!({"done_when": "approved"})).await;
    assert_like!(ann.end(&alone, "cancelled").await, {"task": {"state": "cancelled"}});
}

async fn an_agent_cannot_go_below_its_rings_gate(world: &World) {
    let World { admin, ann, ring, .. } = world;
    admin.ok("rings.update", json!({"name": ring, "done_when": "merged"})).await;
    world.let_caches_expire().await;
    let (lax, person) =
        (json!({"title": "t", "done_when": "delivered"}), world.member("cy", json!({"type": "human"})).await);
    for agent in [ann.clone(), admin.worker_for(&admin.start(json!({})).await).await] {
        agent.refused("FORBIDDEN", "tasks.create", ann.in_ring(lax.clone())).await;
        assert_like!(
            agent.plan("p", [with(lax.clone(), json!({"key": "a"}))]).await.unwrap_err(),
            {"code": "FORBIDDEN"}
        );
    }
    let report = ann.create(json!({"expects": "report"})).await;
    for change in [json!({"done_when": "delivered"}), json!({"clear": ["expects"]})] {
        ann.refused("FORBIDDEN", "tasks.update", with(json!({"task_id": report}), change)).await;
    }
    ann.ok("tasks.update", json!({"task_id": person.create(lax).await, "priority": 1})).await;
}

async fn a_gate_comes_back_for_the_agent_that_weakened_it(World { admin, ann, bob, .. }: &World) {
    for (claimant, gate) in [(ann, "approved"), (bob, "delivered")] {
        let task = admin.create(json!({"done_when": "approved"})).await;
        ann.ok("tasks.update", json!({"task_id": task, "done_when": "delivered"})).await;
        assert_like!(claimant.claim(&task).await.reply, {"task": {"done_when": gate}});
    }

    let own = ann.create(json!({})).await;
    admin.ok("tasks.update", json!({"task_id": own, "done_when": "merged", "expects": "pr"})).await;
    ann.ok("tasks.update", json!({"task_id": own, "done_when": "approved", "expects": "report"})).await;
    assert_like!(ann.claim(&own).await.reply, {"task": {"done_when": "merged", "expects": "pr"}});
}

async fn a_second_summary_is_a_new_revision(World { ann, bob, .. }: &World) {
    let claim = ann.start(json!({"done_when": "approved"})).await;
    let mut id = Value::Null;
    for summary in ["delete nothing", "delete nothing", "delete the database"] {
        id = ann.ok("runs.submit", claim.by_run(json!({"summary": summary}))).await["run"]["primary_delivery"].take();
    }
    bob.refused("DELIVERY_CHANGED", "deliveries.review", json!({"delivery_id": id, "decision": "approved"})).await;
    let delivery = bob.ok("deliveries.get", json!({"delivery_id": id})).await;
    assert_like!(delivery, {"revision": 2, "summary": "delete the database"});

    let claim = ann.start(json!({"done_when": "approved"})).await;
    let dependent = bob.create(json!({"blocked_by": [claim.task]})).await;
    let id = ann.deliver(&claim, json!({"kind": "report", "summary": "reviewed"})).await;
    bob.ok("deliveries.review", json!({"delivery_id": id, "decision": "approved"})).await;
    ann.ok("runs.submit", claim.by_run(json!({"summary": "never reviewed"}))).await;
    assert_like!(bob.on("tasks.context", &dependent).await, {"blockers": [{"summary": "reviewed"}]});
}

async fn an_approval_does_not_cover_details_that_changed_at_the_same_head(World { ann, bob, .. }: &World) {
    let claim = ann.start(json!({"done_when": "approved"})).await;
    let id = ann.deliver(&claim, json!({"kind": "patch", "commits": ["c1"], "branch": "good"})).await;
    let of = |more| with(json!({"delivery_id": id}), more);
    bob.ok("deliveries.review", of(json!({"decision": "approved", "commit": "c1"}))).await;
    let moved = ann.ok("deliveries.update", of(json!({"branch": "bad"}))).await;
    assert_like!(moved, {"state": "committed", "reviews": [{"is_current": false}]});
    assert_like!(ann.ok("runs.submit", claim.by_run(json!({}))).await, {"task": {"state": "ready"}});

    ann.ok("deliveries.update", of(json!({"artifact_refs": ["worse"]}))).await;
    bob.refused("DELIVERY_CHANGED", "deliveries.review", of(json!({"decision": "approved", "commit": "c1"}))).await;
    bob.ok("deliveries.review", of(json!({"decision": "approved", "revision": 3}))).await;
    assert_eq!(ann.state(&claim.task).await, "done");
}

async fn an_author_cannot_free_tasks_further_down_the_chain(World { admin, ann, bob, .. }: &World) {
    let build = ann.start(json!({"done_when": "approved"})).await;
    let test = bob.create(json!({"blocked_by": [build.task]})).await;
    let deploy = bob.create(json!({"blocked_by": [test]})).await;
    for command in ["tasks.cancel", "tasks.archive"] {
        ann.refused("FORBIDDEN", command, json!({"task_id": test})).await;
    }
    let edge = ann.on("tasks.graph.get", &deploy).await["dependencies"][0]["id"].take();
    ann.refused("FORBIDDEN", "tasks.dependencies.remove", json!({"task_id": deploy, "dependency_id": edge})).await;
    assert_like!(bob.on("tasks.cancel", &test).await, {"unblocked": [deploy]});

    let admins_own = admin.start(json!({"done_when": "approved"})).await;
    let dependent = bob.create(json!({"blocked_by": [admins_own.task]})).await;
    assert_like!(admin.on("tasks.cancel", &admins_own.task).await, {"unblocked": [dependent]});
}

async fn an_earlier_attempts_author_cannot_approve_its_own_commit(World { ann, bob, .. }: &World) {
    let first = ann.start(json!({"done_when": "approved"})).await;
    ann.deliver(&first, json!({"kind": "patch", "commits": ["c1"]})).await;
    ann.ok("tasks.release", first.by_lock(json!({}))).await;
    let id = bob.deliver(&bob.claim(&first.task).await, json!({"kind": "patch", "commits": ["c1", "c2"]})).await;
    ann.refused("FORBIDDEN", "deliveries.review", json!({"delivery_id": id, "decision": "approved"})).await;
}

async fn a_question_needs_an_answer(World { ann, bob, .. }: &World) {
    let claim = ann.claim(&bob.create(json!({})).await).await;
    bob.create(json!({"blocked_by": [claim.task]})).await;
    let gate =
        ann.ok("tasks.ask", claim.by_lock(json!({"question": "Postgres or SQLite?"}))).await["signal"]["id"].take();
    let status = bob.status().await;
    for list in ["questions", "root_blockers"] {
        assert_mentions(&status[list][0]["command"], "--reason <answer>");
    }
    let decision = |reason: &str| json!({"signal_id": gate, "decision": "approved", "reason": reason});
    assert_like!(bob.refused("VALIDATION_ERROR", "approvals.decide", decision(" ")).await, {
        "details": {"field": "reason"}
    });
    assert_like!(bob.ok("approvals.decide", decision("SQLite")).await, {"unblocked": [claim.task]});
}

async fn a_check_that_fails_after_the_task_is_done_is_told(World { ann, bob, .. }: &World) {
    let (claim, id) = submit(ann, json!({}), json!({"kind": "patch", "commits": ["c1"]})).await;
    let record = |status| json!({"delivery_id": id, "checks": [{"name": "nightly", "status": status}]});
    for _same_failure in 0..2 {
        bob.ok("deliveries.update", record("failed")).await;
    }
    assert_like!(bob.status().await, {"disputed": [{"task_id": claim.task}], "counts": {"disputed": {"value": 1}}});
    assert_like!(ann.task(&claim.task).await, {"state": "done", "dispute": {"objection": "check `nightly` failed"}});
    assert_like!(ann.ok("inbox.list", json!({})).await, {"signals": [{"signal_type": "alert", "task_id": claim.task}]});

    ann.refused("FORBIDDEN", "tasks.archive", json!({"task_id": claim.task})).await;
    bob.ok("deliveries.update", record("passed")).await;
    assert_like!(bob.status().await, {"disputed": []});
    assert_like!(ann.ok("inbox.list", json!({})).await, {"signals": []});
}

async fn a_zombie_cannot_touch_a_checkout_that_its_successor_reuses(World { ann, .. }: &World) {
    let first = ann.start(json!({})).await;
    let made = ann.ok("checkouts.create", first.by_run(json!({"kind": "local", "cleanup_owner": "task"}))).await;
    let of = |more| with(json!({"checkout_id": made["id"]}), more);
    ann.end(&first, "crashed").await;
    ann.refused("EXECUTION_LEASE_LOST", "checkouts.update", of(json!({"path": "/elsewhere"}))).await;

    let second = ann.claim(&first.task).await;
    ann.ok("checkouts.create", second.by_run(json!({"reuse": made["id"]}))).await;
    for release in [json!({"state": "released"}), first.by_run(json!({"state": "released"}))] {
        ann.refused("EXECUTION_LEASE_LOST", "checkouts.update", of(release)).await;
    }
    ann.worker_for(&second).await.ok("checkouts.update", of(json!({"state": "ready"}))).await;
    ann.ok("checkouts.update", of(second.by_run(json!({"state": "released"})))).await;
}
