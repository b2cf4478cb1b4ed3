//! Who gets a task, and that only one does.

use std::{collections::HashSet, time::Duration};

use crate::harness::*;

cases! {
    Local: [a_claim_that_its_caller_has_given_up_on_goes_back_with_no_failure],
    Anywhere: [
        a_task_is_created_claimed_kept_alive_and_completed,
        thirty_two_claims_under_one_identity_have_one_winner,
        the_next_task_is_the_highest_priority_then_the_oldest,
        capabilities_repos_and_assignee_decide_who_is_offered_a_task,
        only_an_admin_claims_for_someone_else,
        a_waiting_worker_gets_a_task_made_later,
        a_paused_ring_gives_out_nothing,
    ],
    Local: [
        racing_workers_on_two_servers_take_each_task_once,
        a_pile_of_untakeable_tasks_hides_nothing_and_is_not_read,
        nothing_starts_before_its_time,
        the_hot_path_takes_its_budget_of_round_trips,
        two_tasks_cycles_share_no_row,
    ],
}

async fn a_task_is_created_claimed_kept_alive_and_completed(World { ann, .. }: &World) {
    let task = ann.ok("tasks.create", ann.in_ring(json!({"title": "first"}))).await;
    assert_like!(task, {"state": "ready", "execution_state": "idle", "priority": 0, "created_by": ann.name,
        "task_spec_revision": "manual/v1", "blocked_by": [], "blocks": [], "claim_lock": null});

    let claim = ann.claim(&task["id"]).await;
    assert_like!(claim.reply, {"task": {"state": "ready", "execution_state": "in_flight", "claim_lock": claim.lock},
        "run": {
            "state": "claimed", "attempt_number": 1, "claimed_by_identity": ann.name
        }, "context": {"attempts": []}});
    assert_eq!(
        millis(&claim.reply["run"]["claim_expires_at"]) - millis(&claim.reply["run"]["started_at"]),
        15 * 60_000
    );

    ann.ok("tasks.heartbeat", claim.by_lock(json!({}))).await;
    assert_like!(ann.end(&claim, "completed").await, {
        "task": {"state": "done", "claim_lock": null}, "run": {"state": "completed"}
    });
    assert_like!(ann.ok("deliveries.list", claim.by_run(json!({}))).await,
        {"deliveries": [{"kind": "report", "state": "report_only", "is_primary": true, "summary": "what was done"}]});
    let kinds =
        ["task.created", "task.claimed", "run.heartbeat", "delivery.created", "run.terminated", "task.completed"];
    assert_eq!(ann.event_kinds(&claim.task).await, json!(kinds));
    assert_eq!(pluck(&ann.all("events.list", ann.in_ring(json!({"limit": 2}))).await, "kind"), json!(kinds));
}

async fn thirty_two_claims_under_one_identity_have_one_winner(World { ann, .. }: &World) {
    let task = ann.create(json!({})).await;
    let outcomes = join_all((0..32).map(|_| ann.call("tasks.claim", json!({"task_id": task})))).await;
    let codes: Vec<_> = outcomes.into_iter().filter_map(Result::err).map(|error| error["code"].clone()).collect();
    assert_eq!(codes, vec!["TASK_ALREADY_CLAIMED"; 31]);
    assert_eq!(entries(&ann.on("runs.list", &task).await["runs"]).len(), 1);
}

async fn the_next_task_is_the_highest_priority_then_the_oldest(World { ann, .. }: &World) {
    let mut ids = Vec::new();
    for priority in [0, -3, 7, 0, 7] {
        ids.push(ann.create(json!({"priority": priority})).await);
    }
    ann.create(json!({"priority": 9, "state": "todo"})).await;
    for expected in [2, 4, 0, 3, 1] {
        assert_eq!(ann.next(json!({})).await.task, ids[expected]);
    }
    assert_like!(ann.next(json!({})).await.reply, {"task": null, "run": null});
}

async fn capabilities_repos_and_assignee_decide_who_is_offered_a_task(world: &World) {
    let World { ann, bob, .. } = world;
    let needs_both = ann.create(json!({"capabilities": ["Rust", "SQL"]})).await;
    let for_bob = ann.create(json!({"assignee": bob.name})).await;
    let in_shop = ann.create(json!({"base_repo": "acme/shop"})).await;

    assert!(ann.next(json!({"capabilities": ["rust"], "repos": ["acme/site"]})).await.task.is_null());
    assert_eq!(ann.next(json!({"repos": ["acme/site", "acme/shop"]})).await.task, in_shop);
    assert_mentions(&ann.refused("TASK_NOT_CLAIMABLE", "tasks.claim", json!({"task_id": for_bob})).await, &bob.name);
    assert_eq!(bob.next(json!({})).await.task, for_bob);
    assert_eq!(
        world.member("cy", json!({"capabilities": ["sql", "RUST", "go"]})).await.next(json!({})).await.task,
        needs_both
    );
}

async fn only_an_admin_claims_for_someone_else(World { admin, ann, bob, .. }: &World) {
    let for_bob = json!({"task_id": ann.create(json!({})).await, "claimed_by": bob.name});
    ann.refused("FORBIDDEN", "tasks.claim", for_bob.clone()).await;
    let claim = Claim::from(admin.ok("tasks.claim", for_bob).await);
    ann.refused("FORBIDDEN", "tasks.heartbeat", claim.by_lock(json!({}))).await;
    ann.refused("FORBIDDEN", "runs.terminate", claim.by_run(json!({"state": "crashed"}))).await;
    assert_like!(bob.end(&claim, "completed").await, {"run": {"claimed_by_identity": bob.name}});
}

async fn a_waiting_worker_gets_a_task_made_later(world: &World) {
    for creator in [world.bob.clone(), world.elsewhere(&world.bob).await] {
        let later = async {
            tokio::time::sleep(Duration::from_millis(150)).await;
            creator.create(json!({})).await
        };
        let (claim, task) = join(world.ann.next(json!({"wait_seconds": 20})), later).await;
        assert_eq!(claim.task, task);
    }
    assert!(world.ann.next(json!({"wait_seconds": 1})).await.task.is_null());
}

async fn a_paused_ring_gives_out_nothing(world: &World) {
    let World { admin, ann, ring, .. } = world;
    let (running, waiting) = (ann.start(json!({})).await, ann.create(json!({})).await);
    admin.ok("rings.update", json!({"name": ring, "paused": true})).await;
    world.let_caches_expire().await;
    assert!(ann.next(json!({})).await.task.is_null());
    assert_mentions(&ann.refused("TASK_NOT_CLAIMABLE", "tasks.claim", json!({"task_id": waiting})).await, "paused");
    ann.end(&running, "completed").await;

    admin.ok("rings.update", json!({"name": ring, "paused": false})).await;
    assert_eq!(ann.next(json!({"wait_seconds": 6})).await.task, waiting);
}

async fn racing_workers_on_two_servers_take_each_task_once(world: &World) {
    world.ann.plan("many", (0..60).map(|key| json!({"key": key.to_string(), "title": "t"}))).await.unwrap();
    let workers = [world.ann.clone(), world.elsewhere(&world.bob).await];
    let drain = async |worker: &Actor| {
        let mut taken = Vec::new();
        while let claim = worker.next(json!({})).await
            && !claim.task.is_null()
        {
            worker.end(&claim, "completed").await;
            taken.push(claim.task);
        }
        taken
    };
    let taken = join_all(workers.iter().cycle().take(12).map(drain)).await.concat();
    assert_eq!((taken.len(), HashSet::<_>::from_iter(&taken).len()), (60, 60));
}

async fn a_pile_of_untakeable_tasks_hides_nothing_and_is_not_read(world: &World) {
    let World { ann, bob, .. } = world;
    let obstacles = [
        json!({"capabilities": ["gpu"]}),
        json!({"assignee": bob.name}),
        json!({"base_repo": "other"}),
        json!({"not_before": "2999-01-01T00:00:00Z"}),
    ];
    let pile = (0..400)
        .map(|key| with(json!({"key": key.to_string(), "title": "t", "priority": 9}), obstacles[key % 4].clone()));
    ann.plan("pile", pile).await.unwrap();
    let takeable = ann.create(json!({"base_repo": "mine"})).await;

    world.local().table.take_calls();
    assert_eq!(ann.next(json!({"repos": ["mine"]})).await.task, takeable);
    assert!(world.local().table.take_calls().rows_read < 30);
}

async fn nothing_starts_before_its_time(world: &World) {
    let ann = &world.ann;
    let task = ann.create(json!({"not_before": world.local().engine.now().plus_seconds(60)})).await;
    world.pass(59).await;
    assert!(ann.next(json!({})).await.task.is_null());
    ann.refused("TASK_NOT_CLAIMABLE", "tasks.claim", json!({"task_id": task})).await;
    world.pass(1).await;
    assert_eq!(ann.next(json!({})).await.task, task);
}

async fn the_hot_path_takes_its_budget_of_round_trips(world: &World) {
    let (ann, table) = (&world.ann, &world.local().table);
    table.set_latency(Duration::from_millis(1));
    let mut fewest = [usize::MAX; 5];
    // The best of three, because now and then a call also refreshes the cache of keys.
    for round in 0..3 {
        let count = || table.take_calls().round_trips;
        ann.create(json!({})).await;
        count();
        let (task, create) =
            (ann.create(json!({"transition_id": format!("create-{round}"), "body": "b".repeat(999)})).await, count());
        let (claim, claiming) = (ann.claim(&task).await, count());
        let (_, heartbeat) = (ann.ok("runs.heartbeat", claim.by_run(json!({}))).await, count());
        let (_, complete) = (ann.end(&claim, "completed").await, count());
        let (_, next) = (ann.next(json!({})).await, count());
        fewest
            .iter_mut()
            .zip([create, claiming, heartbeat, complete, next])
            .for_each(|(fewest, count)| *fewest = count.min(*fewest));
    }
    assert_eq!(fewest, [1, 2, 2, 2, 3]);
}

/// Any two transactions that touch one row conflict on DynamoDB, even if they only check it.
async fn two_tasks_cycles_share_no_row(world: &World) {
    let (ann, table) = (&world.ann, &world.local().table);
    let cycle = async || {
        table.take_calls();
        ann.create(json!({})).await;
        let claim = ann.next(json!({})).await;
        ann.ok("runs.heartbeat", claim.by_run(json!({}))).await;
        ann.end(&claim, "completed").await;
        std::collections::BTreeSet::from_iter(table.take_calls().writes.into_iter().map(|write| write.key))
    };
    assert!(cycle().await.is_disjoint(&cycle().await));
}

/// As when a model's call through `chorus mcp` is interrupted.
async fn a_claim_that_its_caller_has_given_up_on_goes_back_with_no_failure(world: &World) {
    let (ann, moment) = (&world.ann, std::time::Duration::from_millis(100));
    let (task, client) = (ann.create(json!({})).await, chorus::client::Client::new(&ann.url, &ann.key).unwrap());
    world.local().table.set_latency(moment);
    let claiming = client.call_to_the_end("tasks.claim_next", ann.in_ring(json!({"wait_seconds": 20})));
    assert!(tokio::time::timeout(moment, claiming).await.is_err());
    world.eventually(async || ann.task(&task).await["release_count"] == 1).await;
    assert_like!(ann.task(&task).await, {"state": "ready", "claim_lock": null, "failure_count": 0});
}
