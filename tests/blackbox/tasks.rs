//! Editing, moving and listing tasks.

use crate::harness::*;

cases! {
    Anywhere: [
        fields_are_set_changed_and_cleared,
        a_task_moves_only_along_legal_edges,
        paging_sees_each_task_once_while_they_change,
        lists_filter_and_leave_out_long_bodies,
    ],
}

async fn fields_are_set_changed_and_cleared(World { ann, .. }: &World) {
    let fields = json!({"body": "b", "priority": -2, "capabilities": ["go"], "assignee": ann.name, "base_repo": "r",
        "base_branch": "main",
        "spawn_hint": "h", "metadata": {"k": [1]}, "not_before": "2031-01-01T00:00:00.000Z", "max_failures": 5,
        "max_runtime_seconds": 9, "expects": "pr", "done_when": "merged", "task_spec_revision": "v2"});
    let (id, plain) = (ann.create(fields.clone()).await, ann.task(&ann.create(json!({})).await).await);
    assert_like!(ann.task(&id).await, fields);

    let names: Vec<_> = fields.as_object().unwrap().keys().collect();
    let cleared =
        ann.ok("tasks.update", json!({"task_id": id, "title": "new", "clear": names, "expected_version": 1})).await;
    names.iter().for_each(|name| assert_eq!(cleared[name], plain[name], "{name}"));
    assert_like!(cleared, {"title": "new", "version": 2});
    ann.refused("TASK_VERSION_CONFLICT", "tasks.update", json!({"task_id": id, "priority": 1, "expected_version": 1}))
        .await;
    for read_only in ["blocked_by", "blocks", "ring"] {
        ann.refused("VALIDATION_ERROR", "tasks.update", json!({"task_id": id, read_only: "x"})).await;
    }
}

async fn a_task_moves_only_along_legal_edges(World { ann, .. }: &World) {
    let id = ann.create(json!({"state": "triage"})).await;
    let illegal =
        async |command, more| ann.refused("TASK_INVALID_TRANSITION", command, with(json!({"task_id": id}), more)).await;
    for state in ["todo", "ready", "blocked"] {
        assert_like!(ann.ok("tasks.update", json!({"task_id": id, "state": state})).await, {"state": state});
    }
    assert_like!(ann.task(&id).await, {"hold": {"reason": "manual"}, "execution_state": "idle"});
    ann.on("tasks.retry", &id).await;
    illegal("tasks.update", json!({"state": "done"})).await;
    illegal("tasks.reopen", json!({})).await;

    let claim = ann.claim(&id).await;
    illegal("tasks.archive", json!({})).await;
    illegal("tasks.update", json!({"state": "todo"})).await;
    ann.end(&claim, "completed").await;
    illegal("tasks.cancel", json!({})).await;
    assert_like!(ann.on("tasks.archive", &id).await, {"state": "archived"});
    assert_like!(ann.on("tasks.reopen", &id).await, {"state": "ready"});
    assert_like!(ann.claim(&id).await.reply["run"], {"attempt_number": 2});
}

async fn paging_sees_each_task_once_while_they_change(World { ann, .. }: &World) {
    let ids =
        ann.plan("nine", (1..=9).map(|key| json!({"key": key.to_string(), "title": "t"}))).await.unwrap()["ids"].take();
    let ids: Vec<_> = ids.as_object().unwrap().values().cloned().collect();
    let (mut seen, mut cursor) = (Vec::new(), json!(""));
    for round in 0..3 {
        let page = ann.ok("tasks.list", ann.in_ring(json!({"limit": 3, "after": cursor}))).await;
        assert_eq!(page["has_more"], round < 2);
        seen.extend(entries(&page["tasks"]).iter().map(|task| task["id"].clone()));
        cursor = page["cursor"].clone();
        ann.ok("tasks.update", json!({"task_id": ids[8 - round], "priority": 5})).await;
        ann.on("tasks.cancel", &ids[round]).await;
    }
    assert_eq!(seen, ids);
    assert_eq!(pluck(ann.tasks(json!({"reverse": true, "limit": 2})).await.iter().rev(), "id"), json!(ids));
    ann.refused("VALIDATION_ERROR", "tasks.list", ann.in_ring(json!({"after": "not a cursor"}))).await;
}

async fn lists_filter_and_leave_out_long_bodies(World { ann, bob, .. }: &World) {
    let (todo, bobs) = (
        ann.create(json!({"state": "todo", "body": "x".repeat(5000)})).await,
        ann.create(json!({"assignee": bob.name})).await,
    );
    let (running, done) = (ann.start(json!({})).await.task, ann.create(json!({})).await);
    ann.finish(&done).await;
    for (filter, expected) in [
        (json!({"state": "todo"}), json!([todo])),
        (json!({"state": "ready"}), json!([bobs, running])),
        (json!({"state": "done"}), json!([done])),
        (json!({"execution_state": "in_flight"}), json!([running])),
        (json!({"assignee": bob.name.to_uppercase()}), json!([bobs])),
    ] {
        assert_eq!(pluck(&ann.tasks(filter).await, "id"), expected);
    }
    assert_eq!(ann.tasks(json!({})).await[0].get("body"), None);
}
