//! Each way that a run ends, and what it leaves of its task.

use crate::harness::*;

cases! {
    Anywhere: [every_ending_clears_the_lock, exhausted_retries_stay_held_whatever_the_edges_do],
    Local: [
        failures_back_off_and_then_hold,
        expired_leases_count_as_failures,
        releases_for_a_rate_limit_delay_and_count_no_failure,
        a_release_loop_is_held,
    ],
}

async fn every_ending_clears_the_lock(World { admin, ann, .. }: &World) {
    let failed = json!({"state": "ready", "execution_state": "idle", "failure_count": 1});
    let held = |reason| json!({"state": "blocked", "execution_state": "degraded", "hold": {"reason": reason}});
    for (ending, task) in [
        ("completed", json!({"state": "done"})),
        ("cancelled", json!({"state": "cancelled"})),
        ("timed_out", failed.clone()),
        ("crashed", failed.clone()),
        ("interrupted", failed.clone()),
        ("spawn_failed", failed.clone()),
        ("reclaimed", with(failed, json!({"retry_at": null}))),
        ("superseded", json!({"state": "ready", "failure_count": 0})),
        ("gave_up", held("gave_up")),
        ("protocol_violation", held("protocol_violation")),
    ] {
        let claim = ann.start(json!({})).await;
        let is_for_admins = ["reclaimed", "superseded"].contains(&ending);
        if is_for_admins {
            ann.refused("FORBIDDEN", "runs.terminate", claim.by_run(json!({"state": ending}))).await;
        }
        let ended = if is_for_admins { admin } else { ann }.end(&claim, ending).await;
        assert_like!(ended, {
            "run": {"state": ending},
            "task": with(task, json!({"claim_lock": null, "claim_expires": null, "run_id": null})),
        });
        assert_eq!(ann.task(&claim.task).await, ended["task"]);
    }
    assert!(ann.tasks(json!({"execution_state": "in_flight"})).await.is_empty());
    assert_eq!(ann.tasks(json!({"execution_state": "degraded"})).await.len(), 2);
    ann.refused(
        "RUN_INVALID_TRANSITION",
        "runs.terminate",
        ann.start(json!({})).await.by_run(json!({"state": "running"})),
    )
    .await;
}

async fn exhausted_retries_stay_held_whatever_the_edges_do(World { ann, .. }: &World) {
    let claim = ann.start(json!({"max_failures": 1})).await;
    ann.end(&claim, "crashed").await;
    let add = async |blocker| {
        ann.ok("tasks.dependencies.add", json!({"task_id": claim.task, "blocker_task_id": blocker})).await
    };
    let (finishing, passing) = (ann.create(json!({})).await, ann.create(json!({})).await);
    add(&finishing).await;
    assert_like!(ann.finish(&finishing).await, {"unblocked": []});
    let edge = add(&passing).await["dependency"]["id"].take();
    let removed = ann.ok("tasks.dependencies.remove", json!({"task_id": claim.task, "dependency_id": edge})).await;
    assert_like!(removed["task"], {
        "state": "blocked", "execution_state": "degraded", "hold": {"reason": "retries_exhausted"}
    });

    ann.refused("TASK_INVALID_TRANSITION", "tasks.update", json!({"task_id": claim.task, "state": "ready"})).await;
    assert_like!(ann.on("tasks.retry", &claim.task).await, {"state": "ready", "hold": null, "failure_count": 0});
}

async fn failures_back_off_and_then_hold(world: &World) {
    let ann = &world.ann;
    let task = ann.create(json!({})).await;
    for shortest in [10, 20] {
        ann.end(&ann.next(json!({})).await, "crashed").await;
        world.pass(shortest - 1).await;
        assert!(ann.next(json!({})).await.task.is_null());
        world.pass(shortest / 2).await;
    }
    assert_like!(ann.end(&ann.next(json!({})).await, "crashed").await["task"], {
        "id": task, "hold": {"reason": "retries_exhausted"}
    });
}

async fn expired_leases_count_as_failures(world: &World) {
    let ann = &world.ann;
    let task = ann.create(json!({})).await;
    for _ in 0..3 {
        assert_eq!(ann.next(json!({"lease_seconds": 5})).await.task, task);
        world.pass(5).await;
    }
    assert!(ann.next(json!({})).await.task.is_null());
    assert_like!(json!(ann.tasks(json!({"state": "blocked"})).await), [
        {"hold": {"reason": "retries_exhausted"}, "failure_count": 3}
    ]);
}

async fn releases_for_a_rate_limit_delay_and_count_no_failure(world: &World) {
    let ann = &world.ann;
    let task = ann.create(json!({})).await;
    for round in 0..5 {
        let claim = ann.next(json!({})).await;
        let released =
            ann.ok("tasks.release", claim.by_lock(json!({"reason": "rate limit", "retry_after_seconds": 120}))).await;
        assert_like!(released, {
            "task": {"id": task, "state": "ready", "failure_count": 0},
            "run": {"state": "interrupted", "termination_reason": "released"},
        });
        world.pass(119).await;
        assert!(ann.next(json!({})).await.task.is_null());
        world.pass(1).await;
        if round % 2 == 0 {
            world.reap().await;
        }
    }
}

async fn a_release_loop_is_held(World { ann, .. }: &World) {
    for (delay, limit) in [(59, 20), (60, 200)] {
        let task = ann.create(json!({})).await;
        for count in 1..=limit {
            let released =
                ann.ok("tasks.release", ann.claim(&task).await.by_lock(json!({"retry_after_seconds": delay}))).await;
            assert_eq!(released["task"]["hold"]["reason"] == "release_loop", count == limit);
        }
    }
}
