//! Endings that were not the task's fault, and the pauses that follow them.

use chorus_shared::domain::limits::LONE_EXCUSES;

use crate::harness::*;

cases! {
    Local: [
        excuses_hold_a_task_only_while_others_succeed,
        an_expiry_counts_until_its_holder_excuses_it,
        status_shows_a_pause_until_it_ends,
    ],
}

async fn excuse(holder: &Actor, task: &Value) -> Value {
    let claim = holder.claim(task).await;
    holder.ok("tasks.release", claim.by_lock(json!({"excuse": "provider_limit"}))).await["task"].take()
}

async fn excuses_hold_a_task_only_while_others_succeed(world: &World) {
    let (ann, task) = (&world.ann, world.ann.create(json!({})).await);
    for _ in 0..2 * LONE_EXCUSES {
        assert_like!(excuse(ann, &task).await, {"state": "ready", "hold": null, "failure_count": 0});
    }
    for lone in 2..=LONE_EXCUSES {
        world.pass(1).await;
        ann.finish(&ann.create(json!({})).await).await;
        world.pass(1).await;
        assert_eq!(excuse(ann, &task).await["hold"]["reason"] == "release_loop", lone == LONE_EXCUSES);
    }
}

async fn an_expiry_counts_until_its_holder_excuses_it(world: &World) {
    let (ann, slept) = (&world.ann, json!({"excuse": "sleep_or_outage"}));
    let claim = ann.claim_for(&ann.create(json!({"max_failures": 1})).await, 10).await;
    ann.refused("RUN_INVALID_TRANSITION", "runs.amend", claim.by_run(slept.clone())).await;
    world.pass(11).await;
    world.reap().await;
    assert_like!(ann.task(&claim.task).await, {"failure_count": 1, "hold": {"reason": "retries_exhausted"}});
    assert!(world.bob.call("runs.amend", claim.by_run(slept.clone())).await.is_err());
    for _twice in 0..2 {
        let amended = ann.ok("runs.amend", claim.by_run(slept.clone())).await;
        assert_like!(amended, {"task": {"state": "ready", "failure_count": 0, "hold": null}, "run": slept});
    }
    assert_eq!(ann.next(json!({})).await.task, claim.task);
}

async fn status_shows_a_pause_until_it_ends(world: &World) {
    let ann = &world.ann;
    let status = async || world.bob.ok("rings.status", json!({"name": world.ring})).await;
    let now = millis(&ann.task(&ann.create(json!({})).await).await["created_at"]);
    let until = chorus_shared::domain::Time::from_millis(now + 60_000);
    let pause = json!({"subject": "claude", "excuse": "login", "detail": "not logged in", "until": until});
    ann.ok("runners.report", ann.in_ring(json!({"runner": "laptop", "pauses": [pause]}))).await;
    assert_like!(status().await["runner_pauses"], [with(pause, json!({"runner": "laptop", "seconds_left": 60}))]);
    world.pass(60).await;
    assert_like!(status().await["runner_pauses"], []);
}
