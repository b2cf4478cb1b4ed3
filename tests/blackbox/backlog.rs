//! Finding and counting things in a ring that has more than one read holds.

use crate::harness::*;

cases! {
    Local: [
        status_finds_what_is_stuck_behind_a_backlog,
        status_counts_past_the_length_of_its_lists,
        delayed_tasks_are_counted_exactly,
        a_search_looks_past_its_first_thousand_rows,
        a_drawing_that_is_cut_short_has_both_ends_of_each_edge,
    ],
}

fn exactly(value: usize) -> Value {
    json!({"value": value, "at_least": false})
}

async fn status_finds_what_is_stuck_behind_a_backlog(world: &World) {
    let World { ann, bob, .. } = world;
    world.member("cy", json!({"capabilities": ["go", "sql"]})).await;
    let mut ready = ann.create_many(600, json!({})).await;
    ready.extend(ann.create_many(150, json!({"capabilities": ["go"]})).await);
    let waiting =
        ready.iter().enumerate().map(|(key, id)| json!({"key": key.to_string(), "title": "t", "blocked_by": [id]}));
    ann.plan("waiting", waiting).await.unwrap();

    let unstaffed = ann.create(json!({"capabilities": ["cobol"]})).await;
    let (cancelled, unstarted) = (ann.create(json!({})).await, ann.create(json!({"state": "todo"})).await);
    ann.create(json!({"blocked_by": [{"blocker_task_id": cancelled, "must_succeed": true}]})).await;
    ann.on("tasks.cancel", &cancelled).await;
    ann.create(json!({"blocked_by": [unstarted]})).await;
    let outside = ann.create(json!({"blocked_by": [{"external": {"system": "ci", "id": "1"}}]})).await;
    let asking = ann.start(json!({})).await;
    ann.ok("tasks.ask", asking.by_lock(json!({"question": "Why?"}))).await;

    let status = bob.status().await;
    assert_like!(status, {
        "unstaffed": [{"task_id": unstaffed}], "questions": [{"task_id": asking.task}], "truncated": true
    });
    assert_like!(status["counts"], {
        "waiting": exactly(750), "blocked": exactly(754), "dead_ended": exactly(1), "unstaffed": exactly(1)
    });
    for root in [cancelled, unstarted, outside] {
        let item = entries(&status["root_blockers"]).iter().find(|item| item["task_id"] == root);
        assert_mentions(&json!(item), "holds up at least 1");
    }
}

async fn delayed_tasks_are_counted_exactly(World { ann, .. }: &World) {
    ann.create_many(300, json!({"capabilities": ["cobol"], "not_before": "2099-01-01T00:00:00Z"})).await;
    assert_like!(ann.status().await["counts"], {"waiting": exactly(300), "unstaffed": exactly(0)});
}

async fn status_counts_past_the_length_of_its_lists(world: &World) {
    let ann = &world.ann;
    for task in ann.create_many(130, json!({"done_when": "approved"})).await {
        ann.ok("runs.submit", ann.claim(&task).await.by_run(json!({"summary": "s"}))).await;
    }
    ann.create_many(300, json!({})).await;
    ann.create_many(120, json!({"not_before": "2999-01-01T00:00:00Z"})).await;
    ann.create_many(170, json!({"capabilities": ["cobol"]})).await;
    let status = ann.status().await;
    assert_like!(status["counts"], {
        "submitted": exactly(130), "waiting": exactly(420), "unstaffed": exactly(170), "holds": exactly(0)
    });
    assert_eq!(["submitted", "waiting", "unstaffed"].map(|list| entries(&status[list]).len()), [50; 3]);

    ann.create_many(1700, json!({})).await;
    let on_dynamodb = json!({"value": 1950, "at_least": true});
    assert_eq!(
        ann.status().await["counts"]["waiting"],
        if world.local().dynamo.is_some() { on_dynamodb } else { exactly(2120) }
    );
}

async fn a_search_looks_past_its_first_thousand_rows(World { ann, bob, .. }: &World) {
    ann.create_many(1500, json!({})).await;
    let needle = ann.create(json!({"title": "the needle", "assignee": bob.name})).await;
    // As the CLI and MCP call it.
    let client = chorus::client::Client::new(&ann.url, &ann.key).unwrap();
    for filter in [json!({"search": "needle"}), json!({"assignee": bob.name})] {
        let page = client.call_to_the_end("tasks.list", ann.in_ring(filter)).await.unwrap();
        assert_like!(page, {"tasks": [{"id": needle}], "has_more": false});
    }
}

async fn a_drawing_that_is_cut_short_has_both_ends_of_each_edge(World { ann, ring, .. }: &World) {
    ann.create_many(1900, json!({})).await;
    let late = ann.create_many(200, json!({})).await;
    let waiting =
        late.iter().enumerate().map(|(key, id)| json!({"key": key.to_string(), "title": "t", "blocked_by": [id]}));
    ann.plan("waiting", waiting).await.unwrap();
    let drawing = ann.ok("rings.graph", json!({"name": ring})).await;
    let nodes = pluck(entries(&drawing["nodes"]), "id");
    assert_eq!(json!([drawing["truncated"], entries(&drawing["edges"]).len()]), json!([true, 125]));
    assert!(entries(&drawing["edges"]).iter().all(|edge| entries(&nodes).contains(&edge["blocker_task_id"])));
}
