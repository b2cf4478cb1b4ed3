//! One `transition_id`, one effect.

use crate::harness::*;

cases! {
    Anywhere: [
        ten_copies_at_once_make_one_record,
        a_replay_gives_the_first_result_whatever_has_happened_since,
        an_id_is_for_one_request_of_one_identity,
        a_refusal_or_an_empty_claim_leaves_the_id_free,
        a_replay_never_repeats_a_secret,
    ],
    Local: [a_replay_checks_access_first, a_receipt_lasts_seven_days],
}

async fn ten_copies_at_once_make_one_record(World { ann, .. }: &World) {
    let ten_times = async |command: &str, input: Value| {
        let input = with(input, json!({"transition_id": command}));
        let mut replies = join_all((0..10).map(|_| ann.ok(command, input.clone()))).await;
        replies.dedup();
        assert_eq!(replies.len(), 1, "{replies:#?}");
        replies.remove(0)
    };
    let task = ten_times("tasks.create", ann.in_ring(json!({"title": "once", "priority": 1}))).await["id"].take();
    ann.create(json!({})).await;
    ten_times("tasks.comment", json!({"task_id": task, "text": "once"})).await;
    let claim = Claim::from(ten_times("tasks.claim_next", ann.in_ring(json!({}))).await);
    ten_times("runs.terminate", claim.by_run(json!({"state": "crashed"}))).await;
    assert_like!(json!(ann.tasks(json!({})).await), [
        {"attempt_count": 1, "comment_count": 1, "failure_count": 1}, {"attempt_count": 0}
    ]);
}

async fn a_replay_gives_the_first_result_whatever_has_happened_since(World { ann, .. }: &World) {
    let create = ann.in_ring(
        json!({"title": "t", "body": "old ".repeat(500), "metadata": {"a": 1, "b": 2}, "transition_id": "create"}),
    );
    let created = ann.ok("tasks.create", create.clone()).await;
    let claiming = json!({"task_id": created["id"], "transition_id": "claim", "lease_seconds": 60});
    let claim = Claim::from(ann.ok("tasks.claim", claiming.clone()).await);
    ann.ok("tasks.update", json!({"task_id": claim.task, "body": "new ".repeat(500)})).await;
    ann.ok("tasks.comment", json!({"task_id": claim.task, "text": "since"})).await;
    ann.end(&claim, "completed").await;

    let other = ann.over_other_transport();
    assert_eq!(
        other.ok("tasks.create", with(create, json!({"metadata": {"b": 2, "a": 1}, "assignee": null}))).await,
        created
    );
    let replayed = other.ok("tasks.claim", with(claiming, json!({"lease_seconds": "60"}))).await;
    assert_like!(replayed, {
        "task": claim.reply["task"], "run": claim.reply["run"], "context": {"comments": [{"text": "since"}]}
    });
    assert_like!(ann.task(&claim.task).await, {"state": "done", "attempt_count": 1});
}

async fn an_id_is_for_one_request_of_one_identity(World { ann, bob, .. }: &World) {
    let id = json!({"transition_id": "é/ #1"});
    let task = ann.create(id.clone()).await;
    let conflict = "EXECUTION_IDEMPOTENCY_CONFLICT";
    ann.refused(conflict, "tasks.create", with(ann.in_ring(json!({"title": "another"})), id.clone())).await;
    ann.refused(conflict, "tasks.claim", with(json!({"task_id": task}), id.clone())).await;
    ann.refused(conflict, "tasks.claim", with(json!({"task_id": "task:missing"}), id.clone())).await;
    assert_ne!(bob.create(id).await, task);
    assert_mentions(
        &ann.refused("VALIDATION_ERROR", "tasks.claim", json!({"task_id": task, "transition_id": null})).await,
        "transition_id",
    );
}

async fn a_refusal_or_an_empty_claim_leaves_the_id_free(World { ann, .. }: &World) {
    let id = json!({"transition_id": "again"});
    assert!(ann.next(id.clone()).await.task.is_null());
    let task = ann.create(json!({"state": "todo"})).await;
    ann.refused("TASK_NOT_CLAIMABLE", "tasks.claim", with(json!({"task_id": task}), id.clone())).await;
    ann.ok("tasks.update", json!({"task_id": task, "state": "ready"})).await;
    assert_eq!(ann.next(id).await.task, task);
}

async fn a_replay_never_repeats_a_secret(World { ann, .. }: &World) {
    let first = ann.ok("keys.create", json!({"transition_id": "key"})).await;
    assert_mentions(&first["api_key"], "cho_");
    assert_like!(ann.ok("keys.create", json!({"transition_id": "key"})).await, {"id": first["id"], "api_key": null});
}

async fn a_replay_checks_access_first(World { admin, ann, .. }: &World) {
    let claiming = json!({"task_id": ann.create(json!({})).await, "transition_id": "claim"});
    ann.ok("tasks.claim", claiming.clone()).await;
    admin.ok("identities.update", json!({"name": ann.name, "rings": []})).await;
    assert_like!(ann.call("tasks.claim", claiming).await.unwrap_err(), {"status": 404});
}

async fn a_receipt_lasts_seven_days(world: &World) {
    let create = async || world.ann.create(json!({"transition_id": "weekly"})).await;
    let first = create().await;
    world.pass(7 * 86_400 - 1).await;
    world.reap().await;
    assert_eq!(create().await, first);
    world.pass(1).await;
    assert_ne!(create().await, first);
}
