//! Each limit of the graph at its value, and one past it.

use crate::{graph::edge, harness::*, plans::task};

cases! {
    Local: [
        a_task_takes_a_hundred_blockers,
        a_task_takes_a_thousand_dependents,
        a_plan_takes_a_thousand_tasks_and_five_thousand_edges,
        a_reopened_task_may_have_thirty_dependents,
        stacked_diamonds_are_walked_once,
        a_long_walk_is_a_limit_and_not_a_cycle,
    ],
}

const LIMIT: &str = "TASK_DEPENDENCY_LIMIT_EXCEEDED";

async fn assert_refused_unwritten(world: &World, command: &str, input: Value) {
    world.local().table.take_calls();
    assert_like!(world.ann.refused(LIMIT, command, input).await, {"status": 422});
    assert_eq!(world.local().table.take_calls().commits, 0);
}

fn ids(plan: Result<Value, Value>) -> Vec<Value> {
    let plan = plan.unwrap();
    entries(&plan["new_keys"]).iter().map(|key| plan["ids"][key.as_str().unwrap()].clone()).collect()
}

async fn a_task_takes_a_hundred_blockers(world: &World) {
    let ann = &world.ann;
    let blockers = ids(ann.plan("blockers", (0..101).map(|key| task(key, []))).await);
    assert_refused_unwritten(world, "tasks.create", ann.in_ring(json!({"title": "t", "blocked_by": blockers}))).await;
    ann.finish(&blockers[0]).await;
    let created = ann.ok("tasks.create", ann.in_ring(json!({"title": "t", "blocked_by": blockers[..100]}))).await;
    assert_like!(created, {"state": "blocked", "unsatisfied_count": 99});
    assert_refused_unwritten(world, "tasks.dependencies.add", edge(&created["id"], &blockers[100])).await;

    join_all(blockers[1..100].iter().map(|blocker| ann.finish(blocker))).await;
    assert_eq!(entries(&ann.claim(&created["id"]).await.reply["context"]["blockers"]).len(), 100);

    let claim = ann.start(json!({})).await;
    assert_refused_unwritten(world, "tasks.release", claim.by_lock(json!({"blocked_by": blockers[..26]}))).await;
    ann.ok("tasks.release", claim.by_lock(json!({"blocked_by": blockers[..25]}))).await;
}

async fn a_task_takes_a_thousand_dependents(world: &World) {
    let ann = &world.ann;
    let (blocker, spare) = (ann.start(json!({})).await, ann.create(json!({})).await);
    let waiting = |key| with(task(key, []), json!({"blocked_by": [blocker.task]}));
    let dependents = ids(ann.plan("fan", (0..1000).map(waiting)).await);
    assert_refused_unwritten(world, "tasks.dependencies.add", edge(&spare, &blocker.task)).await;
    assert_refused_unwritten(world, "tasks.create", ann.in_ring(json!({"title": "t", "blocked_by": [blocker.task]})))
        .await;
    assert_refused_unwritten(world, "plans.apply", ann.in_ring(json!({"name": "more", "tasks": [waiting(0)]}))).await;

    assert_eq!(ann.end(&blocker, "completed").await["unblocked"], json!(dependents));
    assert!(ann.tasks(json!({"state": "blocked"})).await.is_empty());
}

async fn a_plan_takes_a_thousand_tasks_and_five_thousand_edges(world: &World) {
    let ann = &world.ann;
    let largest: Vec<_> = (0..1000).map(|key| task(key, (key + 1..1000).take(if key < 15 { 6 } else { 5 }))).collect();
    let (mut more_tasks, mut more_edges) = (largest.clone(), largest.clone());
    more_tasks.push(task(1000, []));
    more_edges[20] = task(20, 21..27);
    for tasks in [more_tasks, more_edges] {
        assert_refused_unwritten(world, "plans.apply", ann.in_ring(json!({"name": "big", "tasks": tasks}))).await;
    }

    assert_like!(ann.plan("big", largest).await.unwrap(), {"created": 1000, "edges": 5000});
    let tasks = ann.tasks(json!({})).await;
    for side in ["blocked_by", "blocks"] {
        assert_eq!(tasks.iter().map(|task| entries(&task[side]).len()).sum::<usize>(), 5000);
    }
    assert_eq!(ann.tasks(json!({"state": "ready"})).await.len(), 1);
}

async fn a_reopened_task_may_have_thirty_dependents(world: &World) {
    let ann = &world.ann;
    let blocker = ids(ann.plan("fan", (0..=30).map(|key| task(key, (key > 0).then_some(0)))).await).remove(0);
    ann.finish(&blocker).await;
    ann.on("tasks.reopen", &blocker).await;
    assert_eq!(ann.tasks(json!({"state": "blocked"})).await.len(), 30);
    ann.create(json!({"blocked_by": [blocker]})).await;
    ann.finish(&blocker).await;
    assert_refused_unwritten(world, "tasks.reopen", json!({"task_id": blocker})).await;
}

async fn stacked_diamonds_are_walked_once(world: &World) {
    let ann = &world.ann;
    let diamonds = (0..=72).map(|key| match key % 3 {
        0 => task(key, key.saturating_sub(2)..key),
        side => task(key, [key - side]),
    });
    let (ids, top) = (ids(ann.plan("diamonds", diamonds).await), ann.create(json!({})).await);
    world.local().table.take_calls();
    ann.ok("tasks.dependencies.add", edge(&top, &ids[72])).await;
    assert!(world.local().table.take_calls().rows_read < 90);
    ann.refused("TASK_DEPENDENCY_CYCLE", "tasks.dependencies.add", edge(&ids[0], &top)).await;
}

async fn a_long_walk_is_a_limit_and_not_a_cycle(world: &World) {
    let ann = &world.ann;
    let tree = |size: usize| (0..size).map(move |key| task(key, (key * 10 + 1..size).take(10)));
    let (left, right) = (ids(ann.plan("left", tree(1000)).await), ids(ann.plan("right", tree(999)).await));
    let two_thousandth = ann.create(json!({"blocked_by": [left[0], right[0]]})).await;
    let top = ann.create(json!({})).await;
    ann.ok("tasks.dependencies.add", edge(&top, &two_thousandth)).await;

    // However much stands behind the blocker, it is enough that little waits on the task.
    let (alone, awaited) = (ann.create(json!({})).await, ann.create(json!({})).await);
    ann.create(json!({"blocked_by": [awaited]})).await;
    for task in [alone, awaited] {
        ann.ok("tasks.dependencies.add", edge(&task, &top)).await;
    }
    let loop_through_all =
        ann.refused("TASK_DEPENDENCY_CYCLE", "tasks.dependencies.add", edge(&right[998], &top)).await;
    assert_eq!(entries(&loop_through_all["details"]["path"]).len(), 7);

    let crowded = ann.create(json!({})).await;
    let middle = ann.create_many(1000, json!({"blocked_by": [crowded]})).await;
    ann.create_many(1000, json!({"blocked_by": [middle[0]]})).await;
    assert_refused_unwritten(world, "tasks.dependencies.add", edge(&crowded, &top)).await;
}
