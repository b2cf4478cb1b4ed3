//! Finding out what is stuck.

use crate::harness::*;

cases! { Anywhere: [explain_names_a_misspelt_capability, explain_goes_to_the_root_of_a_wait, status_lists_what_needs_a_person, a_setting_shows_at_once_on_another_server] }

async fn explain_names_a_misspelt_capability(world: &World) {
    let ann = &world.ann;
    world.member("cy", json!({"capabilities": ["python"]})).await;
    let explanation = ann.on("tasks.explain", &ann.create(json!({"capabilities": ["pyhton"]})).await).await;
    assert_like!(explanation, {"claimable": false, "reasons": [{"code": "missing_capability"}]});
    assert_mentions(&explanation, "`pyhton`; did you mean `python`?");
    assert_like!(ann.on("tasks.explain", &ann.create(json!({"capabilities": ["python"]})).await).await, {"claimable": true, "reasons": []});
}

async fn explain_goes_to_the_root_of_a_wait(World { ann, bob, .. }: &World) {
    let root = ann.start(json!({})).await;
    ann.end(&root, "gave_up").await;
    let middle = ann.create(json!({"blocked_by": [root.task]})).await;
    let leaf =
        ann.create(json!({"blocked_by": [middle], "assignee": bob.name, "not_before": "2999-01-01T00:00:00Z"})).await;
    let explanation = ann.on("tasks.explain", &leaf).await;
    assert_eq!(pluck(entries(&explanation["reasons"]), "code"), json!(["not_before", "assigned", "blocked"]));
    assert_mentions(&explanation, &format!("chorus tasks retry {}", root.task.as_str().unwrap()));
    assert_like!(ann.ok("tasks.graph.get", json!({"task_id": middle, "whole": true})).await["drawing"], {"nodes": [{}, {}, {}], "edges": [{}, {}]});
}

async fn status_lists_what_needs_a_person(World { ann, ring, .. }: &World) {
    let (held, running, submitted) =
        (ann.start(json!({})).await, ann.start(json!({})).await, ann.start(json!({"done_when": "approved"})).await);
    ann.end(&held, "gave_up").await;
    let delivery =
        ann.ok("runs.submit", submitted.by_run(json!({"summary": "s"}))).await["run"]["primary_delivery"].take();
    let middle = ann.create(json!({"blocked_by": [held.task]})).await;
    ann.create(json!({"blocked_by": [middle]})).await;
    let unstaffed = ann.create(json!({"capabilities": ["cobol"]})).await;

    assert_like!(ann.ok("rings.status", json!({"name": ring})).await, {
        "holds": [{"task_id": held.task, "detail": "held as gave_up: what was done", "command": format!("chorus tasks retry {}", held.task.as_str().unwrap())}],
        "submitted": [{"command": format!("chorus deliveries review {} --decision approved", delivery.as_str().unwrap())}],
        "root_blockers": [{"task_id": held.task, "detail": "held as gave_up; holds up 2"}],
        "unstaffed": [{"task_id": unstaffed}],
        "live_runs": [{"task_id": running.task}],
    });
    assert_like!(ann.ok("rings.graph", json!({"name": ring})).await, {"edges": [{}, {}], "truncated": false});
}

async fn a_setting_shows_at_once_on_another_server(world: &World) {
    let (World { admin, ring, .. }, ann) = (world, world.elsewhere(&world.ann).await);
    let task = ann.create(json!({})).await;
    for (paused, capabilities) in [(true, ["go"]), (false, ["sql"])] {
        admin.ok("rings.update", json!({"name": ring, "paused": paused})).await;
        admin.ok("identities.update", json!({"name": ann.name, "capabilities": capabilities})).await;
        assert_like!(ann.ok("rings.status", json!({"name": ring})).await, {"paused": paused});
        assert_like!(ann.on("tasks.explain", &task).await, {"claimable": !paused});
        assert_like!(ann.ok("identity.whoami", json!({})).await, {"capabilities": capabilities});
    }
}
