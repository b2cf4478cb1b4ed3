//! Diffs, comments on lines, the landing queue and send-backs.

use chorus_shared::domain::limits;

use crate::harness::*;

cases! {
    Anywhere: [
        a_diff_comes_back_whole_and_only_for_its_own_head,
        a_new_diff_voids_an_approval,
        comments_on_lines_reach_the_next_attempt,
        the_third_send_back_holds_the_task,
        a_send_back_is_for_submitted_work_as_it_was_seen,
        a_landed_commit_is_recorded_once,
        a_key_that_only_proposes_adds_nothing_that_starts,
        a_worker_can_pass_over_tasks_with_no_repo,
    ],
    Local: [status_and_explain_follow_a_patch_from_review_to_landing],
}

fn diff_of(patch: &str) -> Value {
    let file = json!({"path": "src/é.rs", "added": 1, "removed": 0, "patch": patch});
    json!({"subjects": [{"commit": "c1", "subject": "Add it"}], "files": [file], "unlisted_files": 0})
}

async fn to_merge(actor: &Actor) -> Value {
    actor.create(json!({"done_when": "merged", "base_repo": "shop"})).await
}

/// Returns the delivery's id.
async fn submit(worker: &Actor, task: &Value, commit: &str) -> Value {
    let claim = worker.claim(task).await;
    let delivery = worker.deliver(&claim, json!({"kind": "patch", "commits": [commit], "base_branch": "main"})).await;
    worker.ok("runs.submit", claim.by_run(json!({}))).await;
    delivery
}

fn about(delivery: &Value, fields: Value) -> Value {
    with(json!({"delivery_id": delivery}), fields)
}

async fn a_diff_comes_back_whole_and_only_for_its_own_head(World { ann, bob, .. }: &World) {
    let claim = ann.start(json!({})).await;
    let diff = diff_of(&"+é \"quoted\"\n".repeat(30_000));
    let patch = json!({"kind": "patch", "commits": ["c1"], "base_commit": "b1"});
    let delivery = ann.deliver(&claim, with(patch.clone(), json!({"diff": diff}))).await;
    let shown = bob.ok("deliveries.diff", about(&delivery, json!({}))).await;
    assert!(shown == about(&delivery, json!({"revision": 1, "head": "c1", "base_commit": "b1", "diff": diff})));

    let too_large = json!({"diff": diff_of(&"\n+".repeat(limits::DIFF_BYTES / 3 + 1))});
    let refusal = ann.refused("LIMIT_EXCEEDED", "deliveries.create", claim.by_run(with(patch, too_large))).await;
    assert_mentions(&refusal, "a diff");

    ann.ok("deliveries.update", about(&delivery, json!({"commits": ["c1", "c2"]}))).await;
    assert_like!(bob.ok("deliveries.diff", about(&delivery, json!({}))).await, {"head": "c2", "diff": null});
}

async fn a_new_diff_voids_an_approval(World { ann, bob, .. }: &World) {
    let delivery = submit(ann, &to_merge(bob).await, "c1").await;
    for (revision, change) in [(1, json!({"diff": diff_of("+1\n")})), (2, json!({"base_branch": "release"}))] {
        let approval = about(&delivery, json!({"decision": "approved", "revision": revision}));
        assert_like!(bob.ok("deliveries.review", approval.clone()).await, {"approved": true});
        assert_like!(ann.ok("deliveries.update", about(&delivery, change)).await, {"approved": false});
        bob.refused("DELIVERY_CHANGED", "deliveries.review", approval).await;
    }
}

async fn comments_on_lines_reach_the_next_attempt(World { ann, bob, .. }: &World) {
    let task = to_merge(bob).await;
    let delivery = submit(ann, &task, "c1").await;
    let review = |comments: Value| about(&delivery, json!({"decision": "changes_requested", "comments": comments}));
    let long = json!({"path": "a.rs", "text": "x".repeat(limits::LINE_COMMENTS_BYTES / 2)});
    bob.refused("LIMIT_EXCEEDED", "deliveries.review", review(json!([long, long]))).await;

    let comments = json!([{"path": "a.rs", "line": 12, "text": "Name it better"}, long]);
    bob.ok("deliveries.review", review(comments.clone())).await;
    let context = ann.on("tasks.claim", &task).await["context"].take();
    assert_like!(context["attempts"][0]["deliveries"][0], {"reviews": [{"comments": comments}]});
}

async fn the_third_send_back_holds_the_task(World { ann, bob, .. }: &World) {
    let task = to_merge(bob).await;
    let fields = json!({"cause": "check_failed", "onto": "b2", "detail": "1 test failed"});
    for state in ["ready", "ready", "blocked"] {
        bob.ok("deliveries.send_back", about(&submit(ann, &task, "c1").await, fields.clone())).await;
        assert_like!(bob.task(&task).await, {"state": state, "failure_count": 0, "run_id": null});
    }
    assert_like!(bob.task(&task).await, {"hold": {"reason": "landing_failed"}});
    let last = bob.on("tasks.context", &task).await["attempts"][0].take();
    assert_like!(last, {"state": "superseded", "deliveries": [{"sent_back": with(fields.clone(), json!({"by": bob.name}))}]});

    bob.on("tasks.retry", &task).await;
    bob.ok("deliveries.send_back", about(&submit(ann, &task, "c2").await, fields)).await;
    assert_eq!(bob.state(&task).await, "ready");
}

async fn a_send_back_is_for_submitted_work_as_it_was_seen(World { ann, bob, .. }: &World) {
    let claim = ann.claim(&to_merge(bob).await).await;
    let delivery = ann.deliver(&claim, json!({"kind": "patch", "commits": ["c1"]})).await;
    let send_back = |commit| about(&delivery, json!({"cause": "conflict", "onto": "b2", "commit": commit}));
    bob.refused("DELIVERY_INVALID_TRANSITION", "deliveries.send_back", send_back("c1")).await;
    ann.ok("runs.submit", claim.by_run(json!({}))).await;
    ann.refused("FORBIDDEN", "deliveries.send_back", send_back("c1")).await;
    bob.refused("DELIVERY_CHANGED", "deliveries.send_back", send_back("c0")).await;
    bob.ok("deliveries.send_back", send_back("c1")).await;
    bob.refused("REVIEW_TOO_LATE", "deliveries.send_back", send_back("c1")).await;
}

async fn a_landed_commit_is_recorded_once(World { admin, ann, bob, .. }: &World) {
    let task = to_merge(bob).await;
    let delivery = submit(ann, &task, "c1").await;
    let refusal = bob.call("deliveries.update", about(&delivery, json!({"landed_commit": "m1"}))).await.unwrap_err();
    assert_mentions(&refusal, "only with the state `merged`");
    for (lander, commit) in [(bob, "m1"), (admin, "m2")] {
        let merge = about(&delivery, json!({"state": "merged", "landed_commit": commit}));
        assert_like!(lander.ok("deliveries.update", merge).await, {"landed_commit": "m1", "merged_by": bob.name});
    }
    assert_eq!(bob.state(&task).await, "done");
}

async fn a_key_that_only_proposes_adds_nothing_that_starts(World { ann, bob, .. }: &World) {
    let own = json!({"key": "a", "title": "t", "base_repo": "shop", "base_branch": "next"});
    let claim = ann.claim(&bob.plan("search", [own]).await.unwrap()["ids"]["a"]).await;
    let key = ann.ok("runs.create_key", claim.by_run(json!({"only_proposes": true}))).await["api_key"].take();
    let agent = ann.with_key(&key);

    let eager = json!({"state": "ready", "done_when": "delivered"});
    let planned = agent.plan("own", [with(json!({"key": "b", "title": "t"}), eager.clone())]).await.unwrap();
    for task in [&agent.create(eager).await, &planned["ids"]["b"]] {
        let wanted = json!({"state": "todo", "done_when": "merged", "base_repo": "shop", "base_branch": "next", "plan": "search"});
        assert_like!(bob.task(task).await, wanted);
    }
    let report = agent.create(json!({"expects": "report", "state": "triage"})).await;
    assert_like!(bob.task(&report).await, {"state": "triage", "done_when": "delivered"});
}

async fn a_worker_can_pass_over_tasks_with_no_repo(World { ann, .. }: &World) {
    ann.create(json!({"priority": 9})).await;
    let task = to_merge(ann).await;
    let next = ann.in_ring(json!({"repos": ["shop"], "needs_repo": true}));
    assert_like!(ann.ok("tasks.claim_next", next.clone()).await, {"task": {"id": task}});
    assert_like!(ann.ok("tasks.claim_next", next).await, {"task": null});
}

async fn status_and_explain_follow_a_patch_from_review_to_landing(world: &World) {
    let World { ann, bob, .. } = world;
    let task = to_merge(bob).await;
    let delivery = submit(ann, &task, "c1").await;
    submit(ann, &bob.create(json!({"done_when": "approved", "base_repo": "shop"})).await, "c2").await;
    let assert_stands = async |stage: &str, words: &str| {
        let status = bob.status().await;
        assert_like!(entries(&status["submitted"]).iter().find(|item| item["task_id"] == task).unwrap(), {"landing": stage});
        assert_eq!(status["counts"]["landing"]["value"], u32::from(["queued", "testing"].contains(&stage)));
        assert_mentions(&bob.on("tasks.explain", &task).await, words);
    };
    let report = async |activity: Value| {
        bob.ok("landing.report", bob.in_ring(with(json!({"lander": "laptop", "repos": ["shop"]}), activity))).await
    };

    report(json!({})).await;
    assert_stands("in_review", "in review").await;
    report(json!({"without_review": true})).await;
    assert_stands("queued", "queued for landing").await;
    report(json!({"repos": ["another"]})).await;
    bob.ok("deliveries.review", about(&delivery, json!({"decision": "approved"}))).await;
    assert_stands("no_lander", "no lander").await;
    report(json!({"testing": [delivery]})).await;
    assert_stands("testing", "being tested").await;
    report(json!({"obstructions": [{"delivery_id": delivery, "reason": "origin is away"}]})).await;
    assert_stands("obstructed", "origin is away").await;
    world.pass(limits::LANDER_REPORT_SECONDS).await;
    assert_stands("no_lander", "no lander").await;

    let listed =
        json!({"task_id": task, "head": "c1", "base_branch": "main", "approved": true, "waits_for_checks": false});
    for filter in [json!({}), json!({"task_ids": [task, "task:none"]})] {
        assert_like!(bob.ok("landing.list", bob.in_ring(filter)).await, {"submissions": [listed]});
    }
    let outsider = world.outsider().await;
    assert_like!(outsider.ok("landing.list", outsider.in_ring(json!({"task_ids": [task]}))).await, {"submissions": []});
}
