//! One task, however full or damaged its row, stops neither itself nor any other.

use crate::{graph::edge, harness::*};

cases! {
    Local: [
        the_fullest_task_can_be_unblocked_claimed_and_cancelled,
        a_task_that_format_1_let_fill_its_row_goes_on,
        a_damaged_row_stops_no_other_task,
        an_approval_request_has_room_for_its_decision,
        finished_dependents_make_room_and_are_linked_again_when_reopened,
        a_heartbeats_receipt_does_not_grow_with_dependents,
    ],
}

/// JSON takes six bytes for each of its characters.
fn padding(length: usize) -> String {
    "\u{1}".repeat(length)
}

/// Calls until it is refused for lack of room.
async fn fill(actor: &Actor, command: &str, input: impl Fn(usize) -> Value) {
    for number in 0.. {
        if let Err(refusal) = actor.call(command, input(number)).await {
            return assert_mentions(&refusal["message"], "bytes of");
        }
    }
}

async fn the_fullest_task_can_be_unblocked_claimed_and_cancelled(World { ann, bob, .. }: &World) {
    let (label, location) = (padding(256), padding(1024));
    let fields =
        json!({"title": padding(500), "body": label, "spawn_hint": label, "base_repo": location, "base_branch": label});
    let (blocker, task) = (ann.create(json!({})).await, ann.create(fields).await);
    ann.create_many(1000, json!({"blocked_by": [task]})).await;
    let first = ann.claim(&task).await;
    let checkout = json!({"kind": "local", "cleanup_owner": "task", "path": location, "host": label, "branch": label});
    fill(ann, "checkouts.create", |_| first.by_run(checkout.clone())).await;
    let external = |number| json!({"system": "ci", "id": format!("{number}{}", padding(250)), "state": "done"});
    fill(ann, "tasks.dependencies.add", |number| json!({"task_id": task, "external": external(number)})).await;
    ann.ok("tasks.release", first.by_lock(json!({"blocked_by": [blocker]}))).await;

    assert_like!(ann.finish(&blocker).await, {"unblocked": [task]});
    let second = ann.next(json!({"executor_kind": label})).await;
    fill(ann, "deliveries.create", |_| second.by_run(json!({"kind": "patch", "commits": vec![&label; 8]}))).await;
    for number in 0..10 {
        ann.ok("runs.heartbeat", second.by_run(json!({"note": format!("{number}{}", padding(255))}))).await;
    }
    let cancelled = bob.ok("tasks.cancel", json!({"task_id": task, "reason": padding(60_000)})).await;
    assert_eq!(entries(&cancelled["unblocked"]).len(), 1000);
}

async fn a_task_that_format_1_let_fill_its_row_goes_on(world: &World) {
    let ann = &world.ann;
    let first = ann.start(json!({"priority": 1})).await;
    ann.ok("checkouts.create", first.by_run(json!({"kind": "local", "cleanup_owner": "task"}))).await;
    let blocker = ann.create(json!({})).await;
    ann.ok("tasks.release", first.by_lock(json!({"blocked_by": [blocker]}))).await;
    let sibling = ann.create(json!({"blocked_by": [blocker]})).await;
    let grow = |row: &mut Value| {
        let external = json!({"on": {"system": "ci", "id": padding(256), "state": padding(250)}, "satisfied": true});
        let edge = with(row["dependencies"][0].clone(), external);
        row["dependencies"].as_array_mut().unwrap().extend(vec![edge; 99]);
        row["checkouts"][0]["path"] = "x".repeat(400 * 1024 - 400 - row.to_string().len()).into();
    };
    world.rewrite(&first.task, grow).await;

    assert_like!(ann.finish(&blocker).await, {"unblocked": [first.task, sibling]});
    assert_eq!(ann.next(json!({})).await.task, first.task);
    assert_like!(ann.on("tasks.cancel", &first.task).await, {"task": {"state": "cancelled"}});
    assert_like!(json!(ann.all("checkouts.list", ann.in_ring(json!({}))).await), [{"state": "orphaned"}]);
}

async fn a_damaged_row_stops_no_other_task(world: &World) {
    let ann = &world.ann;
    let leased = [ann.start(json!({})).await, ann.start(json!({})).await];
    let (ready, blocker) = (ann.create(json!({"priority": 9})).await, ann.create(json!({"priority": 1})).await);
    let dependents = ann.create_many(2, json!({"blocked_by": [blocker]})).await;
    for task in [&leased[0].task, &ready, &dependents[0]] {
        world.rewrite(task, |row| row["stage"] = "unheard of".into()).await;
    }
    let claim = ann.next(json!({})).await;
    assert_like!(ann.end(&claim, "completed").await, {"task": {"id": blocker}, "unblocked": [dependents[1]]});
    world.pass(900).await;
    assert_eq!(world.reap().await.reclaimed, 1);
    assert_eq!(ann.tasks(json!({})).await.len(), 3);
    assert_like!(ann.status().await, {"waiting": [{}, {}]});
}

async fn finished_dependents_make_room_and_are_linked_again_when_reopened(world: &World) {
    let World { admin, ann, .. } = world;
    let blocker = ann.create(json!({})).await;
    let dependents = ann.create_many(1000, json!({"blocked_by": [blocker]})).await;
    for task in &dependents[..5] {
        ann.on("tasks.archive", task).await;
    }
    ann.create(json!({"blocked_by": [blocker]})).await;
    ann.create_many(2, json!({"blocked_by": [blocker]})).await;
    assert_like!(ann.task(&dependents[0]).await, {"blocked_by": [blocker]});
    ann.refused("TASK_DEPENDENCY_CYCLE", "tasks.dependencies.add", edge(&blocker, &dependents[0])).await;

    assert_like!(ann.on("tasks.reopen", &dependents[0]).await, {"state": "blocked", "hold": null});
    // The list is full again, and its last finished task has to make room.
    ann.on("tasks.archive", &dependents[5]).await;
    ann.create(json!({"blocked_by": [blocker]})).await;
    assert_like!(ann.on("tasks.reopen", &dependents[2]).await, {"blocked_by": [blocker], "hold": null});
    ann.refused("TASK_DEPENDENCY_LIMIT_EXCEEDED", "tasks.reopen", json!({"task_id": dependents[3]})).await;
    assert!(entries(&ann.finish(&blocker).await["unblocked"]).contains(&dependents[0]));
    admin.on("tasks.delete", &blocker).await;
    assert_like!(ann.task(&dependents[1]).await, {"blocked_by": []});
}

async fn an_approval_request_has_room_for_its_decision(World { ann, bob, .. }: &World) {
    let request = |length| json!({"content": "\u{1}".repeat(length), "from_role": "agent", "to_identity": bob.name});
    ann.refused("LIMIT_EXCEEDED", "signals.emit.approval_request", request(60_000)).await;
    let id = ann.ok("signals.emit.approval_request", request(33_000)).await["id"].take();
    bob.ok("approvals.decide", json!({"signal_id": id, "decision": "rejected", "reason": "x".repeat(65_536)})).await;
}

async fn a_heartbeats_receipt_does_not_grow_with_dependents(world: &World) {
    let (ann, claim) = (&world.ann, world.ann.start(json!({})).await);
    ann.create_many(200, json!({"blocked_by": [claim.task]})).await;
    let beat = async || ann.ok("runs.heartbeat", claim.by_run(json!({"transition_id": "beat"}))).await;
    world.local().table.take_calls();
    let first = beat().await;
    let writes = world.local().table.take_calls().writes;
    let receipt = writes.iter().find(|write| write.key.partition.starts_with("receipt#")).unwrap();
    assert!(receipt.bytes() < 1024, "{receipt:?}");
    assert_eq!((entries(&first["task"]["blocks"]).len(), beat().await), (200, first));
}
