//! Work that takes several commits, cut off after each of them in turn.

use crate::{harness::*, plans::task};

cases! { Local: [a_fan_out_cut_off_anywhere_is_finished, a_plan_cut_off_anywhere_is_whole_or_absent] }

/// Sends a request to a server that dies after `commits`. Returns whether it got to the end.
async fn survives(world: &World, commits: usize, command: &str, input: &Value) -> bool {
    world.local().table.allow_commits(Some(commits));
    let outcome = world.elsewhere(&world.ann).await.call(command, input.clone()).await;
    world.local().table.allow_commits(None);
    outcome.map_err(|error| assert_like!(error, {"code": "STORE_BUSY"})).is_ok()
}

async fn reap_later(world: &World) {
    world.pass(5).await;
    assert_eq!(world.reap().await.failures, 0);
}

async fn a_fan_out_cut_off_anywhere_is_finished(world: &World) {
    let ann = &world.ann;
    for (commits, is_replayed) in (1..).flat_map(|commits| [(commits, false), (commits, true)]) {
        let name = format!("{commits}-{is_replayed}");
        let ids = ann.plan(&name, (0..=65).map(|key| task(key, (key > 0).then_some(0)))).await.unwrap()["ids"].take();
        let completion =
            ann.claim(&ids["0"]).await.by_run(json!({"state": "completed", "summary": "s", "transition_id": name}));
        let survived = survives(world, commits, "runs.terminate", &completion).await;
        if !is_replayed {
            reap_later(world).await;
            assert!(ann.tasks(json!({"state": "blocked"})).await.is_empty());
        }
        assert_eq!(entries(&ann.ok("runs.terminate", completion).await["unblocked"]).len(), 65);
        assert!(ann.tasks(json!({"state": "blocked"})).await.is_empty());
        assert_eq!(ann.event_kinds(&ids["65"]).await, json!(["task.created", "task.unblocked"]));
        if survived {
            return assert!(commits > 3);
        }
    }
}

async fn a_plan_cut_off_anywhere_is_whole_or_absent(world: &World) {
    let ann = &world.ann;
    for (commits, is_replayed) in (0..).flat_map(|commits| [(commits, false), (commits, true)]) {
        world.pass(1).await;
        let (name, outside) = (format!("{commits}-{is_replayed}"), ann.create(json!({})).await);
        let tasks: Vec<_> =
            (0..59).map(|key| task(key, [59])).chain([with(task(59, []), json!({"blocked_by": outside}))]).collect();
        let plan = ann.in_ring(json!({"name": name, "tasks": tasks, "transition_id": name}));
        let made = async || {
            let newest = ann.ok("tasks.list", ann.in_ring(json!({"reverse": true, "limit": 62}))).await;
            Vec::from_iter(entries(&newest["tasks"]).iter().take_while(|task| task["id"] != outside).cloned())
        };
        world.pass(1).await;
        let survived = survives(world, commits, "plans.apply", &plan).await;
        assert!(made().await.iter().all(|task| task["state"] == "blocked"));
        // The blocker ends while the plan is half written, perhaps before it knows of its dependent.
        ann.finish(&outside).await;
        if !is_replayed {
            reap_later(world).await;
            assert_eq!(made().await.len(), if commits < 2 { 0 } else { 60 });
        }
        let ids = ann.ok("plans.apply", plan).await["ids"].take();
        assert_eq!(made().await.len(), 60);
        assert_eq!(entries(&ann.finish(&ids["59"]).await["unblocked"]).len(), 59);
        if survived {
            return assert!(commits > 4);
        }
    }
}
