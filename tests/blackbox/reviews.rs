//! Gates, and work that waits for CI or review with no worker.

use crate::{
    deliveries::{check, missing, update},
    harness::*,
};

cases! {
    Anywhere: [
        no_author_passes_its_own_gate,
        an_approval_is_for_one_commit_or_one_content,
        a_failed_check_sends_submitted_work_round_again,
        a_dismissal_holds_the_task,
        work_that_only_its_worker_can_finish_is_not_parked,
    ],
    Local: [a_pull_request_waits_is_reworked_and_is_merged],
}

fn review(delivery: &Value, decision: &str, commit: &str) -> Value {
    json!({"delivery_id": delivery, "decision": decision, "commit": commit, "text": "name it better"})
}

async fn no_author_passes_its_own_gate(World { admin, ann, bob, .. }: &World) {
    let task = bob.create(json!({"done_when": "merged", "expects": "patch"})).await;
    let claim = Claim::from(admin.ok("tasks.claim", json!({"task_id": task, "claimed_by": ann.name})).await);
    let patch = ann.deliver(&claim, json!({"kind": "patch", "commits": ["c1"]})).await;
    for author in [ann, admin] {
        for (command, input) in [
            ("deliveries.review", review(&patch, "approved", "c1")),
            ("deliveries.update", json!({"delivery_id": patch, "state": "approved"})),
            ("deliveries.update", json!({"delivery_id": patch, "state": "merged"})),
            ("tasks.update", json!({"task_id": task, "done_when": "delivered"})),
            ("tasks.update", json!({"task_id": task, "clear": ["expects"]})),
        ] {
            author.refused("FORBIDDEN", command, input).await;
        }
    }
    ann.deliver(&claim, json!({"kind": "patch", "commits": ["c1"], "state": "merged"})).await;
    let side_door = pluck(&ann.all("deliveries.list", claim.by_run(json!({}))).await, "id")[1].take();
    update(ann, &side_door, json!({"is_primary": true})).await;
    assert_eq!(missing(ann, &claim).await, json!(["merge"]));

    ann.ok("tasks.release", claim.by_lock(json!({}))).await;
    ann.refused("FORBIDDEN", "tasks.update", json!({"task_id": task, "clear": ["done_when"]})).await;
    bob.ok("tasks.update", json!({"task_id": task, "done_when": "approved"})).await;
}

async fn an_approval_is_for_one_commit_or_one_content(World { ann, bob, .. }: &World) {
    for (first, commit, change) in [
        (json!({"kind": "patch", "commits": ["c1"]}), "c1", json!({"commits": ["c1", "c2"]})),
        (json!({"kind": "report", "summary": "v1"}), "", json!({"summary": "v2"})),
    ] {
        let claim = ann.start(json!({"done_when": "approved"})).await;
        let delivery = ann.deliver(&claim, first).await;
        assert_like!(bob.ok("deliveries.review", review(&delivery, "approved", commit)).await, {"state": "approved"});
        assert_ne!(update(ann, &delivery, change).await["state"], "approved");
        assert_eq!(missing(ann, &claim).await, json!(["review"]));
        if !commit.is_empty() {
            bob.refused("DELIVERY_CHANGED", "deliveries.review", review(&delivery, "approved", commit)).await;
        }
        bob.ok("deliveries.review", with(review(&delivery, "approved", ""), json!({"revision": 2}))).await;
        ann.end(&claim, "completed").await;
    }
}

async fn a_failed_check_sends_submitted_work_round_again(World { ann, bob, .. }: &World) {
    let task = ann.create(json!({})).await;
    for (commit, status, run_state, task_state) in
        [("c1", "failed", "superseded", "ready"), ("c2", "passed", "completed", "done")]
    {
        let claim = ann.next(json!({})).await;
        let patch =
            ann.deliver(&claim, with(json!({"kind": "patch", "commits": [commit]}), check("pending", commit))).await;
        assert_like!(ann.ok("runs.submit", claim.by_run(json!({}))).await["run"], {
            "state": "awaiting_report", "claim_expires_at": null
        });
        update(bob, &patch, check(status, commit)).await;
        assert_like!(ann.ok("runs.get", claim.by_run(json!({}))).await, {"state": run_state});
        assert_like!(ann.task(&task).await, {"state": task_state, "failure_count": 0, "claim_lock": null});
    }
}

async fn a_dismissal_holds_the_task(World { ann, bob, .. }: &World) {
    let claim = ann.start(json!({"done_when": "approved"})).await;
    let submitted = ann.ok("runs.submit", claim.by_run(json!({"summary": "findings"}))).await;
    update(bob, &submitted["run"]["primary_delivery"], json!({"state": "dismissed"})).await;
    assert_like!(ann.task(&claim.task).await, {"state": "blocked", "hold": {"reason": "rejected"}, "claim_lock": null});
}

async fn work_that_only_its_worker_can_finish_is_not_parked(World { ann, .. }: &World) {
    let claim = ann.start(json!({})).await;
    ann.refused("RUN_COMPLETION_NOT_READY", "runs.submit", claim.by_run(json!({}))).await;
    assert_like!(ann.ok("runs.submit", claim.by_run(json!({"summary": "s"}))).await, {
        "task": {"state": "done"}, "run": {"state": "completed"}
    });
}

async fn a_pull_request_waits_is_reworked_and_is_merged(world: &World) {
    let World { admin, ann, bob, ring, .. } = world;
    admin.ok("rings.update", json!({"name": ring, "done_when": "merged"})).await;
    let first = ann.start(json!({"max_runtime_seconds": 3600})).await;
    let dependent = ann.create(json!({"blocked_by": [first.task]})).await;
    let pr = |commits: &[&str]| {
        json!({
            "kind": "pr", "pr": {"repo": "acme/shop", "number": 7, "branch": "fix"}, "commits": commits
        })
    };
    let delivery = ann.deliver(&first, with(pr(&["c1"]), check("passed", "c1"))).await;
    ann.ok("runs.submit", first.by_run(json!({}))).await;

    world.pass(86_400).await;
    assert_eq!(world.reap().await.reclaimed, 0);
    assert!(bob.next(json!({})).await.task.is_null());
    bob.ok("deliveries.review", review(&delivery, "changes_requested", "c1")).await;

    let second = ann.next(json!({})).await;
    assert_like!(second.reply, {"task": {"id": first.task, "failure_count": 0}, "context": {"attempts": [
        {"state": "superseded", "deliveries": [{"branch": "fix", "reviews": [{"text": "name it better"}]}]}]}});
    let delivery = ann.deliver(&second, pr(&["c1", "c2"])).await;
    ann.ok("runs.submit", second.by_run(json!({}))).await;
    assert_like!(bob.ok("deliveries.review", review(&delivery, "approved", "c2")).await, {
        "state": "checks_pending", "reviews": [{}, {}]
    });
    assert_like!(update(bob, &delivery, check("passed", "c2")).await, {"state": "approved", "unblocked": []});
    assert_eq!(ann.state(&dependent).await, "blocked");

    assert_like!(update(bob, &delivery, json!({"state": "merged"})).await, {"unblocked": [dependent]});
    assert_like!(bob.next(json!({})).await.reply["context"], {
        "blockers": [{"state": "done", "repo": "acme/shop", "branch": "fix", "head": "c2"}]
    });
}
