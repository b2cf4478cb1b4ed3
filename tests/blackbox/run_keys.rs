//! A key that is only for one run.

use crate::harness::*;

cases! {
    Anywhere: [a_run_key_acts_for_its_run_and_dies_with_it, a_supervised_workers_hand_in_waits_for_its_holder],
    Local: [a_run_key_dies_with_its_lease_or_its_maker],
}

async fn a_run_key_acts_for_its_run_and_dies_with_it(World { admin, ring, .. }: &World) {
    for _same_transition_id in 0..2 {
        let claim = admin.start(json!({})).await;
        let worker = admin.worker_for(&claim).await;
        assert_like!(worker.ok("identity.whoami", json!({})).await, {
            "name": "admin", "is_admin": false, "type": "agent", "rings": [ring]
        });
        worker.create(json!({"blocked_by": claim.task})).await;
        worker.ok("tasks.heartbeat", claim.by_lock(json!({}))).await;
        worker.ok("runs.submit", claim.by_run(json!({"summary": "s", "transition_id": "done"}))).await;
        assert_mentions(&worker.refused("AUTH_INVALID_KEY", "identity.whoami", json!({})).await, "has ended");
    }
}

async fn a_supervised_workers_hand_in_waits_for_its_holder(World { ann, .. }: &World) {
    let claim = ann.start(json!({})).await;
    let worker = ann.with_key(&ann.ok("runs.create_key", claim.by_run(json!({"supervised": true}))).await["api_key"]);
    let vouching = json!({"kind": "patch", "commits": ["4f2a9c1"], "checks": [{"name": "check", "status": "passed"}]});
    worker.refused("FORBIDDEN", "deliveries.create", claim.by_run(vouching)).await;
    worker.refused("FORBIDDEN", "tasks.release", claim.by_lock(json!({"excuse": "remote"}))).await;
    let beat = async |caller: &Actor, input| {
        caller.ok("runs.heartbeat", claim.by_run(input)).await["run"]["claim_expires_at"].take()
    };
    let lease_end = beat(ann, json!({})).await;
    assert!(beat(&worker, json!({"lease_seconds": 1})).await.as_str().unwrap() >= lease_end.as_str().unwrap());
    for (command, input) in [("runs.submit", json!({})), ("runs.terminate", json!({"state": "completed"}))] {
        let reply = worker.ok(command, claim.by_run(with(input, json!({"summary": "done"})))).await;
        assert_like!(reply["run"], {"hand_in_waiting": true, "submitted_at": null, "ended_at": null});
    }
    assert_like!(
        ann.ok("runs.submit", claim.by_run(json!({"summary": "checked"}))).await["run"],
        {"state": "completed"}
    );
}

async fn a_run_key_dies_with_its_lease_or_its_maker(world: &World) {
    let ann = &world.ann;
    let spare = ann.ok("keys.create", json!({})).await;
    let expiring = ann.worker_for(&ann.claim_for(&ann.create(json!({})).await, 10).await).await;
    let orphaned = ann.with_key(&spare["api_key"]).worker_for(&ann.start(json!({})).await).await;
    world.pass(10).await;
    ann.next(json!({})).await;
    ann.ok("keys.revoke", json!({"key_id": spare["id"]})).await;
    for worker in [expiring, orphaned] {
        worker.refused("AUTH_INVALID_KEY", "identity.whoami", json!({})).await;
    }
}
