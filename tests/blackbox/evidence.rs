//! Ways in which an author might get out from under a check or a review.

use crate::harness::*;

cases! {
    Local: [
        an_approved_report_cannot_be_rewritten,
        a_pull_request_keeps_its_failures_however_it_is_spelt,
        only_another_takes_back_anothers_failure,
        an_authors_own_merge_does_not_freeze_a_submitted_run,
        an_author_never_shows_its_work_as_approved,
    ],
}

fn ci(delivery: &Value, status: &str, commit: &str) -> Value {
    json!({"delivery_id": delivery, "checks": [{"name": "ci", "status": status, "commit": commit}]})
}

async fn an_approved_report_cannot_be_rewritten(World { ann, bob, .. }: &World) {
    let claim = ann.start(json!({"done_when": "approved"})).await;
    let report = ann.deliver(&claim, json!({"kind": "report", "summary": "first", "commits": ["c1"]})).await;
    let review = json!({"delivery_id": report, "decision": "approved", "commit": "c1"});
    assert_like!(bob.ok("deliveries.review", review).await, {"state": "approved"});
    assert_like!(ann.ok("deliveries.update", json!({
        "delivery_id": report, "summary": "second"
    })).await, {"state": "report_only"});
    ann.refused("RUN_COMPLETION_NOT_READY", "runs.terminate", claim.by_run(json!({"state": "completed"}))).await;
}

async fn a_pull_request_keeps_its_failures_however_it_is_spelt(World { ann, bob, .. }: &World) {
    let first = ann.start(json!({})).await;
    let url = "https://github.com/acme/shop/pull/7";
    let delivery = ann.deliver(&first, json!({"kind": "pr", "pr": {"url": url}, "commits": ["c1"]})).await;
    bob.ok("deliveries.update", ci(&delivery, "failed", "c1")).await;
    ann.ok("tasks.release", first.by_lock(json!({}))).await;
    let second = ann.claim(&first.task).await;
    for pr in [json!({"repo": "Acme/Shop", "number": 7}), json!({"url": format!("{url}/files")})] {
        let again = ann.ok("deliveries.create", second.by_run(json!({"kind": "pr", "pr": pr}))).await;
        assert_like!(again, {"state": "checks_failed"});
        ann.refused("FORBIDDEN", "deliveries.update", ci(&again["id"], "passed", "c1")).await;
    }
    let passed = json!({"kind": "pr", "commits": ["c1"], "checks": [{"name": "ci", "status": "passed"}]});
    let named_later = json!({"delivery_id": ann.deliver(&second, passed).await, "pr": {"url": url}});
    assert_like!(ann.ok("deliveries.update", named_later).await, {"state": "checks_failed"});
    ann.refused("VALIDATION_ERROR", "deliveries.create", second.by_run(json!({"kind": "pr", "pr": {"number": 7}})))
        .await;
}

async fn only_another_takes_back_anothers_failure(World { ann, bob, .. }: &World) {
    let patch = ann.deliver(&ann.start(json!({})).await, json!({"kind": "patch", "commits": ["abcdef1234"]})).await;
    for status in ["failed", "passed"] {
        ann.ok("deliveries.update", ci(&patch, status, "abcdef1234")).await;
    }
    assert_like!(bob.ok("deliveries.update", ci(&patch, "failed", "abcdef1")).await, {"state": "checks_failed"});
    ann.refused("FORBIDDEN", "deliveries.update", ci(&patch, "passed", "abcdef1234")).await;
    assert_like!(bob.ok("deliveries.update", ci(&patch, "passed", "abcdef1234")).await, {"state": "checks_passed"});
}

async fn an_authors_own_merge_does_not_freeze_a_submitted_run(World { ann, bob, .. }: &World) {
    let claim = ann.start(json!({})).await;
    let patch = ann
        .deliver(&claim, json!({"kind": "patch", "commits": ["c1"], "checks": [{"name": "ci", "status": "pending"}]}))
        .await;
    ann.ok("deliveries.update", json!({"delivery_id": patch, "state": "merged"})).await;
    ann.ok("runs.submit", claim.by_run(json!({}))).await;
    bob.ok("deliveries.update", ci(&patch, "failed", "c1")).await;
    assert_like!(ann.ok("runs.get", claim.by_run(json!({}))).await, {
        "state": "superseded", "termination_reason": "checks_failed"
    });
}

async fn an_author_never_shows_its_work_as_approved(World { admin, .. }: &World) {
    let approved = json!({"kind": "report", "summary": "s", "state": "approved"});
    admin.refused("FORBIDDEN", "deliveries.create", admin.start(json!({})).await.by_run(approved)).await;
}
