//! What the board needs of the API to tell the truth about a ring.

use crate::harness::*;

cases! {
    Anywhere: [
        a_reopened_draft_is_a_draft_again,
        finished_work_is_found_by_its_worker,
        the_end_of_a_log_can_be_read_alone,
        a_checks_output_is_kept_until_its_next_result,
    ],
    Local: [a_large_plan_hides_no_finished_task, a_runner_is_listed_until_it_falls_silent],
}

async fn a_reopened_draft_is_a_draft_again(World { ann, .. }: &World) {
    for state in ["triage", "todo", "ready"] {
        let task = ann.create(json!({"state": state})).await;
        ann.on("tasks.cancel", &task).await;
        ann.on("tasks.archive", &task).await;
        assert_like!(ann.on("tasks.reopen", &task).await, {"state": state});

        ann.ok("tasks.update", json!({"task_id": task, "state": "ready"})).await;
        ann.finish(&task).await;
        assert_like!(ann.on("tasks.reopen", &task).await, {"state": "ready"});
    }
}

async fn finished_work_is_found_by_its_worker(world: &World) {
    let (ann, bob) = (&world.ann, &world.bob);
    let (anns, bobs) = (ann.create(json!({})).await, ann.create(json!({})).await);
    ann.finish(&anns).await;
    bob.finish(&bobs).await;
    world.eventually(async || pluck(&ann.tasks(json!({"search": bob.name})).await, "id") == json!([bobs])).await;
}

async fn the_end_of_a_log_can_be_read_alone(World { ann, .. }: &World) {
    let claim = ann.start(json!({})).await;
    for text in ["one", "two", "three"] {
        ann.ok("runs.logs.append", claim.by_run(json!({"text": text}))).await;
    }
    let end = ann.ok("runs.logs.list", claim.by_run(json!({"last": 2}))).await;
    assert_eq!(pluck(entries(&end["chunks"]), "text"), json!(["two", "three"]));

    ann.ok("runs.logs.append", claim.by_run(json!({"text": "four"}))).await;
    let rest = ann.ok("runs.logs.list", claim.by_run(json!({"after": end["cursor"]}))).await;
    assert_eq!(pluck(entries(&rest["chunks"]), "text"), json!(["four"]));
}

async fn a_checks_output_is_kept_until_its_next_result(World { ann, bob, .. }: &World) {
    let claim = ann.start(json!({})).await;
    let delivery = ann.deliver(&claim, json!({"kind": "patch", "commits": ["c1"]})).await;
    let outputs = json!([{"name": "tests", "text": "1 failed\n".repeat(200)}]);
    let result = |status| json!({"delivery_id": delivery, "checks": [{"name": "tests", "status": status}]});
    let shown = async || ann.ok("deliveries.get", json!({"delivery_id": delivery})).await["check_outputs"].take();

    ann.refused("VALIDATION_ERROR", "deliveries.update", json!({"delivery_id": delivery, "check_outputs": outputs}))
        .await;
    ann.ok("deliveries.update", with(result("failed"), json!({"check_outputs": outputs}))).await;
    assert_eq!(shown().await, outputs);
    ann.ok("deliveries.update", result("passed")).await;
    assert_eq!(shown().await[0], Value::Null);

    bob.ok("deliveries.update", with(result("failed"), json!({"check_outputs": outputs}))).await;
    let excuse = json!({"check_outputs": [{"name": "tests", "text": "only a flake"}]});
    ann.ok("deliveries.update", with(result("failed"), excuse)).await;
    let late = json!([{"name": "tests", "status": "passed", "commit": "c0"}]);
    bob.ok("deliveries.update", json!({"delivery_id": delivery, "checks": late})).await;
    assert_eq!(shown().await, outputs);
}

async fn a_large_plan_hides_no_finished_task(World { ann, ring, .. }: &World) {
    let task = ann.create(json!({})).await;
    ann.finish(&task).await;
    ann.create_many(700, json!({})).await;
    let activity = ann.ok("rings.activity", json!({"name": ring})).await;
    assert_like!(activity, {"recently_done": [{"id": task}], "has_more_done": false});
    assert_eq!(entries(&activity["buckets"]).iter().map(|it| it["completed"].as_u64().unwrap()).sum::<u64>(), 1);
}

async fn a_runner_is_listed_until_it_falls_silent(world: &World) {
    let presence = json!({"agents": "claude", "repos": ["acme/shop"], "needs_repo": true, "jobs": 3, "working": 1});
    world.ann.ok("runners.report", world.ann.in_ring(json!({"runner": "laptop", "presence": presence}))).await;
    assert_like!(world.bob.status().await, {"runners": [{"runner": "laptop", "working": 1}]});
    world.pass(chorus_shared::domain::limits::RUNNER_PRESENCE_SECONDS + 1).await;
    assert_eq!(world.bob.status().await["runners"], json!([]));
}
