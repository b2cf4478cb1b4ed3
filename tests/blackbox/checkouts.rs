//! Sandboxes, and who is left to clean them up.

use crate::harness::*;

cases! {
    Anywhere: [the_owner_decides_what_becomes_of_a_checkout, a_task_has_ten_live_checkouts_of_any_kind],
    Local: [a_checkout_moves_only_along_its_graph, an_expired_lease_orphans_its_checkout],
}

async fn make(actor: &Actor, claim: &Claim, fields: Value) -> Value {
    actor.ok("checkouts.create", claim.by_run(with(json!({"kind": "git_worktree"}), fields))).await["id"].take()
}

async fn the_owner_decides_what_becomes_of_a_checkout(World { ann, bob, .. }: &World) {
    let first = ann.start(json!({})).await;
    let mut ids = Vec::new();
    for owner in ["run_attempt", "ring_janitor", "task", "external"] {
        ids.push(make(ann, &first, json!({"cleanup_owner": owner, "state": "in_use", "host": owner})).await);
    }
    bob.refused("FORBIDDEN", "checkouts.update", json!({"checkout_id": ids[0], "state": "released"})).await;
    let states = async || pluck(&ann.all("checkouts.list", ann.in_ring(json!({}))).await, "state");
    ann.end(&first, "crashed").await;
    assert_eq!(states().await, json!(["orphaned", "orphaned", "ready", "in_use"]));

    let second = bob.claim(&first.task).await;
    bob.refused("CHECKOUT_INVALID_TRANSITION", "checkouts.create", second.by_run(json!({"reuse": ids[0]}))).await;
    assert_like!(bob.ok("checkouts.create", second.by_run(json!({"reuse": ids[2]}))).await, {
        "id": ids[2], "run_id": second.run, "state": "in_use"
    });
    assert_eq!(pluck(&bob.all("checkouts.list", second.by_run(json!({}))).await, "id"), json!([ids[2]]));
    bob.end(&second, "completed").await;
    assert_eq!(states().await, json!(["orphaned", "orphaned", "orphaned", "in_use"]));

    let orphans = bob.all("checkouts.list", ann.in_ring(json!({"state": "orphaned", "host": "ring_janitor"}))).await;
    assert_eq!(pluck(&orphans, "id"), json!([ids[1]]));
    bob.ok("checkouts.update", json!({"checkout_id": ids[1], "state": "released"})).await;
    assert_like!(ann.ok("checkouts.get", json!({"checkout_id": ids[1]})).await, {"state": "released"});
}

async fn a_task_has_ten_live_checkouts_of_any_kind(World { ann, .. }: &World) {
    let claim = ann.start(json!({})).await;
    let mut last = Value::Null;
    for kind in "git_worktree git_clone container devcontainer vm ssh scratch_dir local external local".split(' ') {
        last = make(ann, &claim, json!({"kind": kind})).await;
    }
    ann.refused("LIMIT_EXCEEDED", "checkouts.create", claim.by_run(json!({"kind": "vm"}))).await;
    ann.ok("checkouts.update", json!({"checkout_id": last, "state": "failed"})).await;
    make(ann, &claim, json!({})).await;
}

async fn a_checkout_moves_only_along_its_graph(World { ann, .. }: &World) {
    for (from, expected) in [
        ("provisioning", "provisioning ready released orphaned failed"),
        ("ready", "ready in_use released orphaned failed"),
        ("in_use", "ready in_use released orphaned failed"),
        ("released", "released"),
        ("orphaned", "released orphaned"),
        ("failed", "failed"),
    ] {
        let (claim, mut allowed) = (ann.start(json!({})).await, Vec::new());
        for to in ["provisioning", "ready", "in_use", "released", "orphaned", "failed"] {
            let id = make(ann, &claim, json!({"state": if from == "in_use" { "ready" } else { "provisioning" }})).await;
            ann.ok("checkouts.update", json!({"checkout_id": id, "state": from})).await;
            allowed
                .extend(ann.call("checkouts.update", json!({"checkout_id": id, "state": to})).await.ok().map(|_| to));
        }
        assert_eq!(allowed.join(" "), expected, "from {from}");
    }
}

async fn an_expired_lease_orphans_its_checkout(world: &World) {
    let ann = &world.ann;
    let id = make(ann, &ann.start(json!({})).await, json!({})).await;
    world.pass(900).await;
    assert_like!(ann.ok("checkouts.get", json!({"checkout_id": id})).await, {"state": "orphaned"});
    world.reap().await;
    assert_eq!(pluck(&ann.all("checkouts.list", ann.in_ring(json!({"state": "orphaned"}))).await, "id"), json!([id]));
}
