//! Deleting a task, a comment or a signal, and pruning finished work.

use crate::{
    harness::{
        support::{Manner, Receiver},
        *,
    },
    webhook_faults::send_what_is_due,
    webhooks::subscribe,
};

cases! {
    Anywhere: [
        a_plan_names_its_key_whose_task_is_deleted,
        a_deleted_task_leaves_no_broken_edge,
        a_deleted_request_holds_the_tasks_that_wait_on_it,
    ],
    Local: [
        a_deleted_task_leaves_none_of_its_text,
        a_deletion_that_is_cut_off_anywhere_is_finished,
        a_deleted_comment_or_signal_leaves_none_of_its_text,
        pruning_takes_old_finished_work_that_nothing_needs,
    ],
}

const SECRET: &str = "hunter2";

fn long_secret() -> String {
    format!("{SECRET} ").repeat(100)
}

/// Returns a task that has the secret wherever text can go.
async fn spill(world: &World) -> Value {
    let World { ann, bob, .. } = world;
    subscribe(world, &Receiver::start(Manner::Answers(200)).await, json!({})).await;
    let blockers = ann.create_many(26, json!({})).await;
    for blocker in &blockers {
        ann.on("tasks.archive", blocker).await;
    }
    let fields = json!({
        "title": SECRET,
        "body": long_secret(),
        "metadata": {"key": SECRET},
        "blocked_by": blockers,
        "transition_id": "made",
    });
    let task = bob.create(fields).await;
    bob.ok("tasks.update", json!({"task_id": task, "body": SECRET, "transition_id": "changed"})).await;
    bob.ok("tasks.comment", json!({"task_id": task, "text": SECRET, "transition_id": "remarked"})).await;

    let first = ann.claim(&task).await;
    ann.ok("runs.heartbeat", first.by_run(json!({"note": SECRET}))).await;
    ann.ok("runs.logs.append", first.by_run(json!({"text": SECRET}))).await;
    ann.ok("checkouts.create", first.by_run(json!({"kind": "local", "path": SECRET, "transition_id": "checkout"})))
        .await;
    ann.deliver(&first, json!({"kind": "report", "summary": SECRET, "transition_id": "delivery"})).await;
    let diff = json!({"files": [{"path": SECRET, "patch": long_secret()}]});
    let patch = ann.deliver(&first, json!({"kind": "patch", "commits": ["c1"], "diff": diff})).await;
    let comments = json!([{"path": "a", "text": long_secret()}]);
    bob.ok("deliveries.review", json!({"delivery_id": patch, "decision": "approved", "comments": comments})).await;
    ann.ok("workflow.create_handoff", json!({"task_id": task, "summary": SECRET, "from_role": "agent"})).await;
    ann.worker_for(&first).await.ok("signals.emit.alert", json!({"content": SECRET, "from_role": "agent"})).await;
    let gate = ann.ok("tasks.ask", first.by_lock(json!({"question": SECRET}))).await["signal"]["id"].take();
    bob.ok("approvals.decide", json!({"signal_id": gate, "decision": "approved", "reason": SECRET})).await;
    let mut parent = gate;
    for _depth in 0..2 {
        let reply = json!({"content": SECRET, "from_role": "agent", "parent_id": parent});
        parent = bob.ok("signals.emit.sense", reply).await["id"].take();
    }
    ann.ok("runs.amend", first.by_run(json!({"usage": {"output_tokens": 5}, "transition_id": "amended"}))).await;
    let second = ann.claim(&task).await;
    ann.ok("runs.terminate", second.by_run(json!({"state": "gave_up", "termination_reason": SECRET}))).await;
    send_what_is_due(world).await;
    task
}

async fn assert_nothing_left(world: &World) {
    assert_eq!(world.rows_with(SECRET).await, []);
    world.reap().await;
    for file in std::fs::read_dir(world.local().folder.path()).unwrap() {
        let (path, secret) = (file.unwrap().path(), SECRET.as_bytes());
        assert!(!std::fs::read(&path).unwrap().windows(secret.len()).any(|bytes| bytes == secret), "{path:?}");
    }
}

async fn a_deleted_task_leaves_none_of_its_text(world: &World) {
    let (World { admin, bob, .. }, task) = (world, spill(world).await);
    let deletion = json!({"task_id": task, "transition_id": "deleted"});
    for _repeat in 0..2 {
        assert_like!(admin.ok("tasks.delete", deletion.clone()).await, {"deleted": task});
    }
    assert_nothing_left(world).await;
    bob.refused("TASK_NOT_FOUND", "tasks.get", json!({"task_id": task})).await;
    bob.refused(
        "RESULT_DELETED",
        "tasks.comment",
        json!({"task_id": task, "text": SECRET, "transition_id": "remarked"}),
    )
    .await;
    assert_like!(bob.ok("inbox.list", json!({})).await, {"signals": []});
    assert_like!(bob.ok("usage.get", bob.in_ring(json!({}))).await, {"total": {"output_tokens": 5}});
}

async fn a_deletion_that_is_cut_off_anywhere_is_finished(world: &World) {
    let (task, table) = (spill(world).await, &world.local().table);
    table.allow_commits(Some(1));
    world.admin.refused("STORE_BUSY", "tasks.delete", json!({"task_id": task})).await;
    world.pass(5).await;
    for _ in 0..10 {
        table.allow_commits(Some(1));
        world.reap().await;
    }
    assert_nothing_left(world).await;
}

async fn a_deleted_task_leaves_no_broken_edge(World { admin, ann, .. }: &World) {
    let blocker = ann.create(json!({})).await;
    let doomed = ann.create(json!({"blocked_by": [blocker]})).await;
    let dependent = ann.create(json!({"blocked_by": [doomed]})).await;
    admin.on("tasks.delete", &doomed).await;
    assert_like!(ann.task(&blocker).await, {"blocks": []});
    assert_like!(ann.task(&dependent).await, {"blocked_by": [], "hold": {"reason": "quarantined_dependency"}});

    let (freed, claim) = (ann.create(json!({"blocked_by": [blocker]})).await, ann.claim(&blocker).await);
    admin.refused("TASK_INVALID_TRANSITION", "tasks.delete", json!({"task_id": blocker})).await;
    ann.end(&claim, "completed").await;
    admin.on("tasks.delete", &blocker).await;
    assert_like!(ann.claim(&freed).await.reply, {"task": {"blocked_by": []}});
}

async fn a_deleted_comment_or_signal_leaves_none_of_its_text(world: &World) {
    let World { admin, ann, bob, .. } = world;
    let (task, shared) = (bob.create(json!({})).await, "also the body ".repeat(30));
    bob.ok("tasks.update", json!({"task_id": task, "body": shared})).await;
    let comment = async |text: &str| {
        bob.ok(
            "tasks.comment",
            json!({
                "task_id": task, "text": text, "transition_id": text.len().to_string()
            }),
        )
        .await["id"]
            .take()
    };
    let doomed = [comment(SECRET).await, comment(&long_secret()).await, comment(&shared).await];
    comment("the last word").await;
    for id in doomed {
        admin.ok("tasks.comments.delete", json!({"comment_id": id})).await;
        admin.refused("COMMENT_NOT_FOUND", "tasks.comments.delete", json!({"comment_id": id})).await;
    }
    assert_eq!(
        pluck(&bob.all("tasks.comments.list", json!({"task_id": task, "limit": 2})).await, "text"),
        json!(["the last word"])
    );

    for text in [SECRET.to_owned(), long_secret()] {
        let claim = ann.claim(&task).await;
        assert_like!(claim.reply, {
            "task": {"body": shared, "comment_count": 1}, "context": {"omitted": {"comments": 0}}
        });
        let question = ann.ok("tasks.ask", claim.by_lock(json!({"question": text}))).await["signal"]["id"].take();
        bob.ok("approvals.decide", json!({"signal_id": question, "decision": "approved", "reason": text})).await;
        let sense = json!({"content": text, "from_role": "agent", "tags": [SECRET], "payload": {"key": SECRET}});
        for id in [question, ann.ok("signals.emit.sense", sense).await["id"].take()] {
            admin.ok("signals.delete", json!({"signal_id": id})).await;
            admin.refused("SIGNAL_NOT_FOUND", "signals.get", json!({"signal_id": id})).await;
        }
    }
    let cancelled = ann.start(json!({})).await.task;
    bob.ok("tasks.cancel", json!({"task_id": cancelled, "reason": long_secret()})).await;
    let reason = bob.on("tasks.comments.list", &cancelled).await["comments"][0]["id"].take();
    admin.ok("tasks.comments.delete", json!({"comment_id": reason})).await;

    assert_nothing_left(world).await;
    assert_like!(bob.ok("signals.poll", json!({"after": "0.0.0.0"})).await, {"signals": []});
}

async fn a_plan_names_its_key_whose_task_is_deleted(World { admin, ann, .. }: &World) {
    let first = json!({"key": "a", "title": "t"});
    admin.on("tasks.delete", &ann.plan("p", [first.clone()]).await.unwrap()["ids"]["a"]).await;
    let refusal = ann.plan("p", [first, json!({"key": "b", "title": "t", "blocked_by": "a"})]).await.unwrap_err();
    assert_mentions(&refusal["message"], "the task that `a` made has been deleted");
}

async fn a_deleted_request_holds_the_tasks_that_wait_on_it(World { admin, ann, bob, .. }: &World) {
    let claim = ann.claim(&bob.create(json!({})).await).await;
    let question = ann.ok("tasks.ask", claim.by_lock(json!({"question": "Why?"}))).await["signal"]["id"].take();
    admin.ok("signals.delete", json!({"signal_id": question})).await;
    assert_like!(ann.task(&claim.task).await, {"hold": {"reason": "rejected"}});
}

async fn pruning_takes_old_finished_work_that_nothing_needs(world: &World) {
    let World { admin, ann, .. } = world;
    let (mut gone, mut needed) = (Vec::new(), Vec::new());
    for (chain, title) in [(&mut gone, SECRET), (&mut needed, "needed")] {
        for _ in 0..3 {
            let task = ann.create(json!({"title": title, "blocked_by": Vec::from_iter(chain.last())})).await;
            ann.finish(&task).await;
            chain.push(task);
        }
    }
    needed.push(ann.create(json!({"blocked_by": needed.last()})).await);
    for task in ann.create_many(110, json!({"title": SECRET})).await {
        ann.on("tasks.archive", &task).await;
    }
    world.pass(3600).await;
    needed.push(ann.finish(&ann.create(json!({})).await).await["task"]["id"].take());

    let client = chorus::client::Client::new(&admin.url, &admin.key).unwrap();
    for dry_run in [true, false] {
        let input = admin.in_ring(json!({"older_than_seconds": 1800, "dry_run": dry_run}));
        assert_like!(client.call_to_the_end("tasks.prune", input).await.unwrap(), {"deleted": 113, "kept": 3});
    }
    assert_eq!(pluck(&ann.tasks(json!({})).await, "id"), json!(needed));
    assert_nothing_left(world).await;
}
