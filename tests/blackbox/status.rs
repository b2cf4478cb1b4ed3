//! Finding out what is stuck.

use crate::harness::*;

cases! {
    Anywhere: [
        explain_names_a_misspelt_capability,
        explain_goes_to_the_root_of_a_wait,
        status_lists_what_needs_a_person,
        a_setting_shows_at_once_on_another_server,
    ],
    Local: [
        heartbeats_crowd_nothing_out,
        a_retired_identity_is_no_help,
        no_open_request_is_hidden,
        explain_names_each_passing_obstacle,
    ],
}

async fn explain_names_a_misspelt_capability(world: &World) {
    let ann = &world.ann;
    world.member("cy", json!({"capabilities": ["python"]})).await;
    let explanation = ann.on("tasks.explain", &ann.create(json!({"capabilities": ["pyhton"]})).await).await;
    assert_like!(explanation, {"claimable": false, "reasons": [{"code": "missing_capability"}]});
    assert_mentions(&explanation, "`pyhton`; did you mean `python`?");
    assert_like!(ann.on("tasks.explain", &ann.create(json!({"capabilities": ["python"]})).await).await, {
        "claimable": true, "reasons": []
    });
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
    assert_like!(ann.ok("tasks.graph.get", json!({"task_id": middle, "whole": true})).await["drawing"], {
        "nodes": [{}, {}, {}], "edges": [{}, {}]
    });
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
        "holds": [
            {
                "task_id": held.task,
                "detail": "held as gave_up: what was done",
                "command": format!("chorus tasks retry {}", held.task.as_str().unwrap()),
            }
        ],
        "submitted": [
            {
                "command": format!(
                    "chorus deliveries review {} --decision approved --revision 1",
                    delivery.as_str().unwrap()
                )
            }
        ],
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

async fn heartbeats_crowd_nothing_out(World { ann, ring, .. }: &World) {
    ann.finish(&ann.create(json!({})).await).await;
    let claim = ann.start(json!({})).await;
    let activity = async || ann.ok("rings.activity", json!({"name": ring})).await;
    let before = activity().await;
    for _ in 0..3 {
        ann.ok("runs.heartbeat", claim.by_run(json!({}))).await;
    }
    assert_eq!(activity().await, before);
    for of in [json!({"ring": ring}), json!({"task_id": claim.task})] {
        for (heartbeats, kind) in [(true, "run.heartbeat"), (false, "task.claimed")] {
            let newest = with(of.clone(), json!({"reverse": true, "limit": 1, "heartbeats": heartbeats}));
            assert_like!(ann.ok("events.list", newest).await, {"events": [{"kind": kind}]});
        }
    }
}

async fn a_retired_identity_is_no_help(world: &World) {
    let (World { admin, ann, ring, .. }, cy) = (world, world.member("cy", json!({"capabilities": ["gpu"]})).await);
    let task = ann.create(json!({"capabilities": ["gpu"]})).await;
    cy.ok("keys.revoke", json!({"key_id": cy.ok("keys.list", json!({})).await["keys"][0]["id"]})).await;
    assert_like!(ann.ok("rings.status", json!({"name": ring})).await, {
        "unstaffed": [{"task_id": task, "age_seconds": 0}]
    });

    admin.ok("roles.create", json!({"name": "vacant"})).await;
    let claim = ann.start(json!({})).await;
    for to in [json!({"to_identity": cy.name}), json!({"to_role": "vacant"})] {
        ann.refused("VALIDATION_ERROR", "tasks.ask", claim.by_lock(with(to, json!({"question": "Why?"})))).await;
    }
}

async fn no_open_request_is_hidden(World { admin, ann, ring, .. }: &World) {
    let held = admin.start(json!({})).await;
    admin.end(&held, "gave_up").await;
    assert_like!(admin.ok("inbox.list", json!({})).await, {"signals": [{"signal_type": "alert"}]});
    ann.on("tasks.retry", &held.task).await;
    assert_like!(admin.ok("inbox.list", json!({})).await, {"signals": []});

    let claim = ann.claim(&held.task).await;
    let asked = ann.ok("tasks.ask", claim.by_lock(json!({"question": "Why?"}))).await;
    ann.on("tasks.cancel", &claim.task).await;
    assert_like!(admin.ok("rings.status", json!({"name": ring})).await, {
        "questions": [{"subject_id": asked["signal"]["id"]}]
    });
}

async fn explain_names_each_passing_obstacle(World { admin, ann, ring, .. }: &World) {
    let claim = ann.start(json!({"done_when": "approved"})).await;
    let codes = async || pluck(entries(&ann.on("tasks.explain", &claim.task).await["reasons"]), "code");
    assert_eq!(codes().await, json!(["claimed"]));
    ann.ok("runs.submit", claim.by_run(json!({"summary": "s"}))).await;
    assert_eq!(codes().await, json!(["submitted", "submitted"]));
    ann.end(&claim, "crashed").await;
    admin.ok("rings.update", json!({"name": ring, "paused": true})).await;
    assert_eq!(codes().await, json!(["ring_paused", "retry_delay"]));
}
