//! Edges, readiness, and the races between them.

use crate::harness::*;

cases! {
    Anywhere: [
        the_last_blocker_to_end_frees_its_dependent,
        an_external_edge_follows_the_state_recorded,
        must_succeed_takes_only_done,
        a_bad_edge_is_refused_and_writes_nothing,
        no_edge_changes_under_a_live_run,
        a_worker_releases_its_task_behind_new_blockers,
    ],
    Local: [
        an_edge_added_as_its_blocker_finishes_is_not_missed,
        two_blockers_finishing_at_once_free_their_dependent,
        opposite_edges_added_at_once_have_one_winner,
        a_reopen_racing_a_claim_has_one_winner,
    ],
}

pub fn edge(task: &Value, blocker: &Value) -> Value {
    json!({"task_id": task, "blocker_task_id": blocker})
}

async fn pair(actor: &Actor) -> (Value, Value) {
    (actor.create(json!({})).await, actor.create(json!({})).await)
}

async fn the_last_blocker_to_end_frees_its_dependent(World { ann, .. }: &World) {
    let ((first, second), third) = (pair(ann).await, ann.create(json!({})).await);
    let task = ann.create(json!({"blocked_by": [first, second, third]})).await;
    let parked = ann.create(json!({"blocked_by": [third], "state": "todo"})).await;
    assert_like!(ann.task(&first).await, {"blocks": [task]});
    assert_like!(ann.finish(&first).await, {"unblocked": []});
    assert_like!(ann.on("tasks.cancel", &second).await, {"unblocked": []});
    assert_like!(ann.on("tasks.graph.get", &task).await, {"unsatisfied_count": 1, "ready": false,
        "dependencies": [{"satisfied": true}, {"satisfied": true}, {"blocker_task_id": third, "satisfied": false}]});
    ann.refused("TASK_NOT_CLAIMABLE", "tasks.claim", json!({"task_id": task})).await;

    for _replay in 0..2 {
        assert_like!(ann.ok("tasks.archive", json!({
            "task_id": third, "transition_id": "last"
        })).await, {"unblocked": [task]});
    }
    assert_eq!([ann.state(&task).await, ann.state(&parked).await], ["ready", "todo"]);
    ann.on("tasks.reopen", &first).await;
    assert_eq!(ann.event_kinds(&task).await, json!(["task.created", "task.unblocked", "task.blocked"]));
}

async fn an_external_edge_follows_the_state_recorded(World { ann, .. }: &World) {
    let task = ann.create(json!({})).await;
    let added = ann
        .ok(
            "tasks.dependencies.add",
            json!({"task_id": task, "external": {"system": "github", "id": "acme/shop#7", "state": "open"}}),
        )
        .await;
    assert_like!(added, {"task": {"state": "blocked"}, "dependency": {"satisfied": false}});
    let edge = json!({"task_id": task, "dependency_id": added["dependency"]["id"]});
    for state in ["completed", "merged", "resolved", "satisfied", "done", "approved", "closed"] {
        let updated = ann.ok("tasks.dependencies.update", with(edge.clone(), json!({"state": state}))).await;
        assert_like!(updated["task"], {"state": if state == "closed" { "blocked" } else { "ready" }});
    }
    assert_like!(ann.ok("tasks.dependencies.remove", edge.clone()).await["task"], {"state": "ready"});
    ann.refused("TASK_DEPENDENCY_NOT_FOUND", "tasks.dependencies.remove", edge).await;
    assert_like!(ann.on("tasks.graph.get", &task).await, {"graph_revision": 9});
}

async fn must_succeed_takes_only_done(World { ann, .. }: &World) {
    let blocker = ann.create(json!({})).await;
    let task = ann.create(json!({"blocked_by": [{"blocker_task_id": blocker, "must_succeed": true}]})).await;
    ann.on("tasks.cancel", &blocker).await;
    assert_mentions(&ann.on("tasks.explain", &task).await, "had to succeed");
    ann.on("tasks.reopen", &blocker).await;
    assert_like!(ann.finish(&blocker).await, {"unblocked": [task]});
    ann.on("tasks.archive", &blocker).await;
    assert_eq!(ann.state(&task).await, "ready");
}

async fn a_bad_edge_is_refused_and_writes_nothing(world: &World) {
    let World { admin, ann, .. } = world;
    let foreign = world.outsider().await.create(json!({})).await;
    let a = ann.create(json!({})).await;
    let b = ann.create(json!({"blocked_by": [a]})).await;
    let c = ann.create(json!({"blocked_by": [b]})).await;
    let before = ann.tasks(json!({})).await;
    for (actor, code, status, input) in [
        (ann, "TASK_DEPENDENCY_SELF", 422, edge(&a, &a)),
        (admin, "TASK_DEPENDENCY_CROSS_RING", 422, edge(&a, &foreign)),
        (ann, "TASK_NOT_FOUND", 404, edge(&a, &foreign)),
        (ann, "TASK_DEPENDENCY_DUPLICATE", 409, edge(&b, &a)),
    ] {
        assert_like!(actor.refused(code, "tasks.dependencies.add", input).await, {"status": status});
    }
    assert_like!(
        ann.refused("TASK_DEPENDENCY_CYCLE", "tasks.dependencies.add", edge(&a, &c)).await["details"],
        {"path": [a, c, b, a]}
    );
    ann.refused("TASK_NOT_FOUND", "tasks.create", ann.in_ring(json!({"title": "t", "blocked_by": [a, "task:none"]})))
        .await;
    assert_eq!(ann.tasks(json!({})).await, before);
}

async fn no_edge_changes_under_a_live_run(World { ann, .. }: &World) {
    let (done, open) = pair(ann).await;
    ann.finish(&done).await;
    let claim = ann.start(json!({"blocked_by": [{"external": {"system": "ci", "id": "1", "state": "done"}}]})).await;
    ann.ok("tasks.dependencies.add", edge(&claim.task, &done)).await;
    let external = ann.on("tasks.graph.get", &claim.task).await["dependencies"][0]["id"].take();
    for (command, input) in [
        ("tasks.dependencies.add", edge(&claim.task, &open)),
        ("tasks.dependencies.update", json!({"task_id": claim.task, "dependency_id": external, "state": "open"})),
        ("tasks.reopen", json!({"task_id": done})),
    ] {
        ann.refused("TASK_DEPENDENCY_ACTIVE_EXECUTION_CONFLICT", command, input).await;
    }
    assert_eq!(ann.state(&done).await, "done");
    ann.end(&claim, "completed").await;
}

async fn a_worker_releases_its_task_behind_new_blockers(World { ann, .. }: &World) {
    let claim = ann.start(json!({})).await;
    let (first, circular) = (ann.create(json!({})).await, ann.create(json!({"blocked_by": [claim.task]})).await);
    ann.refused("TASK_DEPENDENCY_CYCLE", "tasks.release", claim.by_lock(json!({"blocked_by": [first, circular]})))
        .await;
    let released = ann.ok("tasks.release", claim.by_lock(json!({"blocked_by": [first]}))).await;
    assert_like!(released["task"], {"state": "blocked", "blocked_by": [first], "claim_lock": null, "failure_count": 0});
    assert_like!(ann.finish(&first).await, {"unblocked": [claim.task]});
}

/// Two callers on separate servers, whose reads and commits interleave.
async fn rivals(world: &World) -> (&Actor, Actor) {
    world.local().table.set_latency(std::time::Duration::from_millis(1));
    (&world.ann, world.elsewhere(&world.bob).await)
}

async fn an_edge_added_as_its_blocker_finishes_is_not_missed(world: &World) {
    let (ann, bob) = rivals(world).await;
    for _ in 0..15 {
        let (blocker, task) = (ann.start(json!({})).await, ann.create(json!({})).await);
        let adding = join(
            bob.ok("tasks.dependencies.add", edge(&task, &blocker.task)),
            bob.create(json!({"blocked_by": [blocker.task]})),
        );
        let (_, (_, created)) = join(ann.end(&blocker, "completed"), adding).await;
        assert_eq!([ann.state(&task).await, ann.state(&created).await], ["ready"; 2]);
    }
}

async fn two_blockers_finishing_at_once_free_their_dependent(world: &World) {
    let (ann, bob) = rivals(world).await;
    for _ in 0..15 {
        let (left, right) = (ann.start(json!({})).await, bob.start(json!({})).await);
        let task = ann.create(json!({"blocked_by": [left.task, right.task]})).await;
        let (left, right) = join(ann.end(&left, "completed"), bob.end(&right, "completed")).await;
        assert_eq!(ann.state(&task).await, "ready");
        assert_eq!([entries(&left["unblocked"]), entries(&right["unblocked"])].concat(), [task]);
    }
}

async fn opposite_edges_added_at_once_have_one_winner(world: &World) {
    let (ann, bob) = rivals(world).await;
    for round in 0..16 {
        let (a, b) = pair(ann).await;
        // Every other time the two edges share no task, so only the ring's revision can tell.
        let (after_a, after_b) = match round % 2 {
            0 => (a.clone(), b.clone()),
            _ => (ann.create(json!({"blocked_by": [a]})).await, ann.create(json!({"blocked_by": [b]})).await),
        };
        let outcomes = join(
            ann.call("tasks.dependencies.add", edge(&a, &after_b)),
            bob.call("tasks.dependencies.add", edge(&b, &after_a)),
        )
        .await;
        let refusals: Vec<_> = <[_; 2]>::from(outcomes).into_iter().filter_map(Result::err).collect();
        assert_eq!(pluck(&refusals, "code"), json!(["TASK_DEPENDENCY_CYCLE"]));
    }
}

async fn a_reopen_racing_a_claim_has_one_winner(world: &World) {
    let (ann, bob) = rivals(world).await;
    for _ in 0..15 {
        let blocker = ann.create(json!({})).await;
        let task = ann.create(json!({"blocked_by": [blocker]})).await;
        ann.finish(&blocker).await;
        let (reopen, claim) = join(
            ann.call("tasks.reopen", json!({"task_id": blocker})),
            bob.call("tasks.claim", json!({"task_id": task})),
        )
        .await;
        assert_ne!(reopen.is_ok(), claim.is_ok());
    }
}
