//! What a run must hand in before it completes.

use crate::harness::*;

cases! {
    Anywhere: [
        completion_lists_what_is_missing,
        a_late_pass_for_an_old_commit_does_not_complete_a_run,
        an_author_cannot_dodge_a_failing_check,
        content_needs_the_lease_and_evidence_does_not,
    ],
    Local: [each_kind_is_ready_in_exactly_its_states, a_run_takes_twenty_deliveries],
}

pub async fn missing(actor: &Actor, claim: &Claim) -> Value {
    let refusal =
        actor.refused("RUN_COMPLETION_NOT_READY", "runs.terminate", claim.by_run(json!({"state": "completed"}))).await;
    pluck(entries(&refusal["details"]["missing"]), "code")
}

pub async fn update(actor: &Actor, delivery: &Value, fields: Value) -> Value {
    actor.ok("deliveries.update", with(json!({"delivery_id": delivery}), fields)).await
}

pub fn check(status: &str, commit: &str) -> Value {
    json!({"checks": [{"name": "ci", "status": status, "commit": commit}]})
}

async fn completion_lists_what_is_missing(World { ann, .. }: &World) {
    let claim = ann.start(json!({"expects": "patch"})).await;
    assert_eq!(missing(ann, &claim).await, json!(["primary_delivery"]));
    let report = ann.deliver(&claim, json!({"kind": "report", "summary": "notes"})).await;
    assert_eq!(missing(ann, &claim).await, json!(["delivery_kind"]));
    let patch = ann.deliver(&claim, json!({"kind": "patch", "is_primary": true})).await;
    assert_like!(ann.ok("deliveries.get", json!({"delivery_id": report})).await, {"is_primary": false});
    assert_eq!(missing(ann, &claim).await, json!(["delivery_content", "delivery_state"]));

    assert_like!(update(ann, &patch, json!({"commits": ["c1"]})).await, {"state": "committed"});
    let required = ann.deliver(&claim, json!({"kind": "report", "required_for_completion": true})).await;
    assert_eq!(missing(ann, &claim).await, json!(["delivery_content"]));
    update(ann, &required, json!({"artifact_refs": ["s3://logs"]})).await;
    assert_like!(ann.end(&claim, "completed").await["run"], {"primary_delivery": patch});
}

async fn a_late_pass_for_an_old_commit_does_not_complete_a_run(World { ann, bob, .. }: &World) {
    let claim = ann.start(json!({})).await;
    let patch = ann.deliver(&claim, json!({"kind": "patch", "commits": ["c1"]})).await;
    assert_like!(update(bob, &patch, check("passed", "c1")).await, {"state": "checks_passed"});
    assert_like!(update(ann, &patch, json!({"commits": ["c1", "c2"]})).await, {"state": "checks_pending"});
    update(bob, &patch, check("passed", "c1")).await;
    assert_eq!(missing(ann, &claim).await, json!(["checks"]));
    update(bob, &patch, check("passed", "c2")).await;
    ann.end(&claim, "completed").await;
}

async fn an_author_cannot_dodge_a_failing_check(World { ann, bob, .. }: &World) {
    let claim = ann.start(json!({})).await;
    let patch = ann.deliver(&claim, json!({"kind": "patch", "commits": ["c1"]})).await;
    update(bob, &patch, check("failed", "c1")).await;
    assert_like!(update(ann, &patch, json!({
        "state": "checks_passed", "checks": []
    })).await, {"state": "checks_failed"});
    ann.deliver(&claim, json!({"kind": "report", "summary": "all fine", "is_primary": true})).await;
    ann.refused("FORBIDDEN", "deliveries.update", json!({"delivery_id": patch, "required_for_completion": false}))
        .await;
    update(ann, &patch, json!({"state": "merged"})).await;
    assert_eq!(missing(ann, &claim).await, json!(["checks"]));

    update(bob, &patch, json!({"state": "merged"})).await;
    ann.end(&claim, "completed").await;
}

async fn content_needs_the_lease_and_evidence_does_not(World { ann, bob, .. }: &World) {
    let claim = ann.start(json!({})).await;
    let pr =
        ann.deliver(&claim, json!({"kind": "pr", "pr": {"repo": "acme/shop", "number": 7}, "commits": ["c1"]})).await;
    let edit = json!({"delivery_id": pr, "summary": "edited"});
    bob.refused("FORBIDDEN", "deliveries.update", edit.clone()).await;
    ann.end(&claim, "completed").await;
    ann.refused("EXECUTION_LEASE_LOST", "deliveries.update", edit).await;
    assert_like!(update(bob, &pr, json!({"state": "merged"})).await, {"state": "merged", "merged_by": bob.name});
    bob.refused("DELIVERY_INVALID_TRANSITION", "deliveries.update", json!({"delivery_id": pr, "state": "dismissed"}))
        .await;
}

async fn each_kind_is_ready_in_exactly_its_states(World { ann, bob, .. }: &World) {
    let states = "dirty committed pushed pr_opened checks_pending checks_passed checks_failed review_requested \
        changes_requested \
        approved merged dismissed report_only";
    for (content, ready) in [
        (json!({"kind": "report", "summary": "s"}), "approved report_only"),
        (
            json!({"kind": "patch", "commits": ["c1"]}),
            "committed pushed checks_passed review_requested approved merged",
        ),
        (
            json!({"kind": "pr", "pr": {"url": "https://example.com/1"}}),
            "pr_opened checks_passed review_requested approved merged",
        ),
    ] {
        let mut completing = Vec::new();
        for state in states.split(' ') {
            let claim = ann.start(json!({})).await;
            if state == "approved" {
                let review = json!({
                    "delivery_id": ann.deliver(&claim, content.clone()).await,
                    "decision": state,
                    "commit": content["commits"][0],
                });
                bob.ok("deliveries.review", review).await;
            } else {
                let _ =
                    ann.call("deliveries.create", claim.by_run(with(content.clone(), json!({"state": state})))).await;
            }
            completing.extend(
                ann.call("runs.terminate", claim.by_run(json!({"state": "completed"}))).await.ok().map(|_| state),
            );
        }
        assert_eq!(completing.join(" "), ready);
    }
}

async fn a_run_takes_twenty_deliveries(World { ann, .. }: &World) {
    let claim = ann.start(json!({})).await;
    let report = |number: usize| json!({"kind": "report", "summary": format!("{number:02}").repeat(32_768)});
    for number in 0..20 {
        ann.deliver(&claim, report(number)).await;
    }
    ann.refused("LIMIT_EXCEEDED", "deliveries.create", claim.by_run(report(20))).await;
    ann.end(&claim, "completed").await;
    assert_eq!(ann.all("deliveries.list", claim.by_run(json!({"limit": 7}))).await.len(), 20);
}
