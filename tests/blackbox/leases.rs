//! Keeping a claim, losing it, and what a former holder can still do: nothing.

use crate::harness::*;

cases! {
    Anywhere: [
        a_zombie_is_refused_everything_after_a_reclaim,
        the_reaper_takes_back_an_expired_lease,
        a_cancel_reaches_the_worker_at_its_next_heartbeat,
        the_next_attempt_gets_the_note_and_hears_of_a_comment,
    ],
    Local: [
        a_heartbeat_renews_for_the_length_that_was_taken,
        no_heartbeat_outlasts_the_maximum_runtime,
        an_acknowledged_heartbeat_beats_the_reaper,
        a_clock_that_steps_back_does_not_revive_a_lease,
        progress_follows_the_run_graph_exactly,
        context_is_bounded_and_says_what_it_left_out,
    ],
}

async fn a_zombie_is_refused_everything_after_a_reclaim(world: &World) {
    let World { ann, bob, .. } = world;
    for successor in [bob, ann] {
        let zombie = ann.claim_for(&ann.create(json!({})).await, 1).await;
        world.pass(2).await;
        let live = successor.next(json!({})).await;
        assert_like!(live.reply, {
            "task": {"id": zombie.task, "failure_count": 1}, "context": {"attempts": [{"state": "reclaimed"}]}
        });

        for (command, input) in [
            ("tasks.heartbeat", zombie.by_lock(json!({}))),
            ("tasks.release", zombie.by_lock(json!({}))),
            ("runs.heartbeat", zombie.by_run(json!({}))),
            ("runs.progress", zombie.by_run(json!({"state": "running"}))),
            ("runs.submit", zombie.by_run(json!({"summary": "late"}))),
            ("runs.terminate", zombie.by_run(json!({"state": "completed", "summary": "late"}))),
            ("deliveries.create", zombie.by_run(json!({"kind": "report", "summary": "late"}))),
            ("checkouts.create", zombie.by_run(json!({"kind": "local"}))),
        ] {
            assert_like!(ann.refused("EXECUTION_LEASE_LOST", command, input).await, {
                "status": 409, "details": {"run_state": "reclaimed"}
            });
        }
        assert_eq!(ann.task(&live.task).await, live.reply["task"]);
    }
}

async fn the_reaper_takes_back_an_expired_lease(world: &World) {
    let ann = &world.ann;
    let claim = ann.claim_for(&ann.create(json!({})).await, 1).await;
    // Nothing here writes, and events are only ever stored ones, so only the reaper can add this one.
    let last_event = async || ann.all("events.list", json!({"task_id": claim.task})).await.pop().unwrap();
    world.reap_until(async || last_event().await["kind"] == "run.terminated").await;
    assert_like!(last_event().await, {
        "to_state": "reclaimed", "actor": "system", "reason": "lease_expired", "run_id": claim.run
    });
    assert_like!(ann.task(&claim.task).await, {
        "state": "ready", "claim_lock": null, "failure_count": 1, "retry_at": null
    });
}

async fn a_cancel_reaches_the_worker_at_its_next_heartbeat(World { ann, bob, .. }: &World) {
    let claim = ann.start(json!({})).await;
    let cancelled = bob.ok("tasks.cancel", json!({"task_id": claim.task, "reason": "plans changed"})).await;
    assert_like!(cancelled, {"task": {"state": "cancelled", "claim_lock": null}, "run": {"state": "cancelled"}});
    let refusal = ann.refused("EXECUTION_LEASE_LOST", "tasks.heartbeat", claim.by_lock(json!({}))).await;
    assert_mentions(&refusal["message"], "cancelled (plans changed)");
}

async fn the_next_attempt_gets_the_note_and_hears_of_a_comment(World { ann, bob, .. }: &World) {
    let first = ann.start(json!({})).await;
    ann.ok("runs.heartbeat", first.by_run(json!({"note": "the bug is in the parser"}))).await;
    ann.end(&first, "crashed").await;

    let second = bob.claim(&first.task).await;
    assert_like!(second.reply["context"], {
        "attempts": [{"notes": [{"text": "the bug is in the parser"}], "summary": "what was done"}]
    });
    ann.ok("tasks.comment", json!({"task_id": first.task, "text": "mind the tabs"})).await;
    for new_comments in [1, 0] {
        assert_like!(bob.ok("tasks.heartbeat", second.by_lock(json!({}))).await, {"new_comments": new_comments});
    }
    assert_like!(bob.on("tasks.context", &first.task).await, {
        "comments": [{"text": "mind the tabs", "author": ann.name}]
    });
    assert_like!(bob.on("tasks.comments.list", &first.task).await, {"comments": [{"text": "mind the tabs"}]});
}

async fn a_heartbeat_renews_for_the_length_that_was_taken(world: &World) {
    let ann = &world.ann;
    let claim = ann.claim_for(&ann.create(json!({})).await, 60).await;
    for _ in 0..3 {
        world.pass(59).await;
        let run = ann.ok("runs.heartbeat", claim.by_run(json!({}))).await["run"].take();
        assert_eq!(millis(&run["claim_expires_at"]) - millis(&run["heartbeat_at"]), 60_000);
    }
    world.pass(60).await;
    assert_like!(ann.ok("runs.get", claim.by_run(json!({}))).await, {"state": "reclaimed"});
    ann.refused("EXECUTION_LEASE_LOST", "runs.heartbeat", claim.by_run(json!({}))).await;
}

async fn no_heartbeat_outlasts_the_maximum_runtime(world: &World) {
    let ann = &world.ann;
    let claim = ann.start(json!({"max_runtime_seconds": 100})).await;
    world.pass(99).await;
    ann.ok("runs.heartbeat", claim.by_run(json!({"lease_seconds": 3600}))).await;
    world.pass(1).await;
    assert_like!(ann.refused("EXECUTION_LEASE_LOST", "runs.heartbeat", claim.by_run(json!({}))).await, {
        "details": {"run_state": "timed_out"}
    });
}

async fn an_acknowledged_heartbeat_beats_the_reaper(world: &World) {
    let (ann, local) = (&world.ann, world.local());
    local.table.set_latency(std::time::Duration::from_millis(2));
    for head_start in 0..20 {
        let claim = ann.claim_for(&ann.create(json!({})).await, 10).await;
        world.pass(9).await;
        let reaper = async {
            tokio::time::sleep(std::time::Duration::from_millis(head_start)).await;
            world.pass(1).await;
            world.reap().await;
        };
        let (heartbeat, ()) = join(ann.call("runs.heartbeat", claim.by_run(json!({}))), reaper).await;
        world.pass(8).await;
        world.reap().await;
        let expected = if heartbeat.is_ok() { "claimed" } else { "reclaimed" };
        assert_like!(ann.ok("runs.get", claim.by_run(json!({}))).await, {"state": expected});
    }
}

async fn a_clock_that_steps_back_does_not_revive_a_lease(world: &World) {
    let ann = &world.ann;
    let claim = ann.claim_for(&ann.create(json!({})).await, 10).await;
    for step in [10_000, -10_000] {
        world.local().clock.advance_millis(step);
        ann.refused("EXECUTION_LEASE_LOST", "runs.heartbeat", claim.by_run(json!({}))).await;
    }
}

async fn progress_follows_the_run_graph_exactly(World { ann, .. }: &World) {
    let graph: [(&[&str], &[&str]); 6] = [
        (&["queued"], &["claimed"]),
        (&["claimed"], &["running", "heartbeat_stale", "stalled"]),
        (&["claimed", "running"], &["awaiting_report", "heartbeat_stale", "stalled"]),
        (&["claimed", "running", "awaiting_report"], &["running", "heartbeat_stale", "stalled"]),
        (&["claimed", "heartbeat_stale"], &["running", "awaiting_report", "stalled"]),
        (&["claimed", "stalled"], &["running"]),
    ];
    for (path, allowed) in graph {
        for to in ["queued", "claimed", "running", "awaiting_report", "heartbeat_stale", "stalled", "completed"] {
            let claim = Claim::from(
                ann.ok("tasks.claim", json!({"task_id": ann.create(json!({})).await, "queued": true})).await,
            );
            for state in path {
                ann.ok("runs.progress", claim.by_run(json!({"state": state}))).await;
            }
            let outcome = ann.call("runs.progress", claim.by_run(json!({"state": to}))).await;
            let expected = if allowed.contains(&to) || path.last() == Some(&to) {
                Ok(json!(to))
            } else {
                Err(json!("RUN_INVALID_TRANSITION"))
            };
            assert_eq!(
                outcome.map(|moved| moved["run"]["state"].clone()).map_err(|error| error["code"].clone()),
                expected,
                "{path:?}"
            );
            if expected == Ok(json!("heartbeat_stale")) {
                assert_like!(ann.ok("runs.heartbeat", claim.by_run(json!({}))).await, {"run": {"state": "running"}});
            }
        }
    }
}

async fn context_is_bounded_and_says_what_it_left_out(World { ann, .. }: &World) {
    let task = ann.create(json!({})).await;
    for number in 0..12 {
        let text = format!("{number:02}").repeat(10_000);
        ann.ok("tasks.release", ann.claim(&task).await.by_lock(json!({"summary": text}))).await;
        ann.ok("tasks.comment", json!({"task_id": task, "text": text})).await;
    }
    let context = ann.on("tasks.context", &task).await;
    assert!(context.to_string().len() < 200_000);
    assert_like!(context["omitted"], {"attempts": 2, "comments": 9, "long_texts": 7});
    assert_eq!([&context["attempts"][0]["summary"], &context["comments"][0]["text"]], [&json!("11".repeat(10_000)); 2]);
}
