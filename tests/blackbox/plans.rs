//! Many tasks and edges in one call.

use std::{cell::RefCell, collections::HashSet};

use crate::harness::*;

cases! {
    Anywhere: [
        a_plan_applied_again_adds_only_its_new_keys,
        a_plan_error_names_the_key_and_the_field,
    ],
    Local: [
        nothing_of_a_plan_starts_early_while_workers_poll,
        a_cycle_in_the_last_edge_writes_nothing,
        one_plan_sent_twice_at_once_is_made_once,
    ],
}

pub fn task(key: usize, blockers: impl IntoIterator<Item = usize>) -> Value {
    let blockers: Vec<_> = blockers.into_iter().map(|blocker| blocker.to_string()).collect();
    json!({"key": key.to_string(), "title": format!("task {key}"), "blocked_by": blockers})
}

/// 200 tasks and 700 edges, every one of them to a task further down the list.
pub fn forward_plan() -> Vec<Value> {
    (0..200)
        .map(|key| {
            task(key, (key + 20..200).step_by(2).take(if key < 175 { 4 } else { 0 }).chain((key == 0).then_some(21)))
        })
        .collect()
}

async fn a_plan_applied_again_adds_only_its_new_keys(World { ann, .. }: &World) {
    let outside = ann.create(json!({})).await;
    let first = [task(1, [2]), with(task(2, []), json!({"blocked_by": outside, "body": "b".repeat(999)}))];
    let dry = ann.ok("plans.apply", ann.in_ring(json!({"name": "p", "tasks": first, "dry_run": true}))).await;
    assert_like!(dry, {"created": 2, "edges": 2, "new_keys": ["1", "2"]});
    assert_eq!(ann.tasks(json!({})).await.len(), 1);

    let ids = ann.plan("p", first.clone()).await.unwrap()["ids"].take();
    assert_like!(ann.task(&ids["2"]).await, {"blocked_by": [outside], "blocks": [ids["1"]], "body": "b".repeat(999)});
    ann.finish(&outside).await;
    ann.finish(&ids["2"]).await;
    let again = ann.plan("p", first.into_iter().chain([task(3, [2]), task(4, [1])])).await.unwrap();
    assert_like!(again, {"created": 2, "ids": ids});
    assert_eq!([ann.state(&again["ids"]["3"]).await, ann.state(&again["ids"]["4"]).await], ["ready", "blocked"]);
    let retitled = ann.plan("p", [task(5, []), json!({"key": "1", "title": "other"})]).await.unwrap_err();
    assert_like!(retitled, {"code": "PLAN_KEY_CONFLICT", "status": 409});
    assert_eq!(ann.tasks(json!({})).await.len(), 5);
}

async fn a_plan_error_names_the_key_and_the_field(World { ann, .. }: &World) {
    for (mistake, field) in [
        (json!({"priority": "high"}), "priority"),
        (json!({"title": null}), "title"),
        (json!({"depends_on": ["setup"]}), "depends_on"),
        (json!({"blocked_by": ["setpu"]}), "blocked_by"),
        (json!({"blocked_by": ["deploy"]}), "blocked_by"),
        (json!({"blocked_by": ["task:none"]}), "blocked_by"),
        (json!({"state": "done"}), "state"),
        (json!({"assignee": "nobody"}), "assignee"),
    ] {
        let tasks = [json!({"key": "setup", "title": "t"}), with(json!({"key": "deploy", "title": "t"}), mistake)];
        let error = ann.plan("p", tasks).await.unwrap_err();
        assert_mentions(&error["message"], "deploy");
        assert_mentions(&error["message"], field);
    }
    assert!(ann.tasks(json!({})).await.is_empty());
}

async fn nothing_of_a_plan_starts_early_while_workers_poll(world: &World) {
    let (bob, finished) = (world.elsewhere(&world.bob).await, RefCell::new(HashSet::new()));
    let plan = forward_plan();
    let work = async |_| {
        while finished.borrow().len() < plan.len() {
            let claim = bob.next(json!({"wait_seconds": 1})).await;
            let Some(title) = claim.reply["task"]["title"].as_str() else { continue };
            let key = title.trim_start_matches("task ");
            let blockers = entries(&plan[key.parse::<usize>().unwrap()]["blocked_by"]);
            assert!(blockers.iter().all(|blocker| finished.borrow().contains(blocker)), "{title} started early");
            assert!(finished.borrow_mut().insert(json!(key)));
            bob.end(&claim, "completed").await;
        }
    };
    let (_, applied) = join(join_all((0..4).map(work)), world.ann.plan("p", plan.clone())).await;
    assert_like!(applied.unwrap(), {"created": 200, "edges": 700});
}

async fn a_cycle_in_the_last_edge_writes_nothing(world: &World) {
    let mut plan = forward_plan();
    plan[199] = task(199, [173]);
    world.local().table.take_calls();
    let error = world.ann.plan("p", plan).await.unwrap_err();
    assert_like!(error, {"code": "TASK_DEPENDENCY_CYCLE"});
    assert_mentions(&error["message"], "199");
    assert_eq!(world.local().table.take_calls().commits, 0);
}

async fn one_plan_sent_twice_at_once_is_made_once(world: &World) {
    let bob = world.elsewhere(&world.bob).await;
    let (first, second) = join(world.ann.plan("p", forward_plan()), bob.plan("p", forward_plan())).await;
    assert_eq!(first.unwrap()["ids"], second.unwrap()["ids"]);
    assert_eq!(bob.tasks(json!({})).await.len(), 200);
}
