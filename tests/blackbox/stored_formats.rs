//! A store of each released format, as each adapter wrote it, must open whole. Never change one of these files.
//!
//! `NEW_FIXTURE=1 cargo test --test blackbox stored_formats` writes those of a format that has none yet.

use std::{
    fs,
    path::{Path, PathBuf},
};

use chorus_shared::{background::reaper::reap, domain::Time, store::FORMAT_VERSION};
use tempfile::TempDir;

use crate::harness::{support::Dynamo, *};

cases! { Local: [every_released_format_opens_whole] }

/// The store, and what its server said about it.
fn files(world: &World, format: u32) -> [PathBuf; 2] {
    let names = if world.local().dynamo.is_some() {
        ["dynamodb.items.json", "dynamodb.json"]
    } else {
        ["sqlite.db", "sqlite.json"]
    };
    names.map(|name| Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/format-{format}/{name}")))
}

async fn on_the_wire(dynamo: &Dynamo, operation: &str, input: Value) -> Value {
    let request = support::http().post(&dynamo.url).header("x-amz-target", format!("DynamoDB_20120810.{operation}"));
    let signature =
        "AWS4-HMAC-SHA256 Credential=test/20300101/us-east-1/dynamodb/aws4_request, SignedHeaders=host, Signature=0";
    let request = request.header("authorization", signature).header("x-amz-date", "20300101T000000Z");
    let request = request.header("content-type", "application/x-amz-json-1.0");
    let reply = request.body(with(json!({"TableName": "chorus"}), input).to_string()).send().await.unwrap();
    reply.error_for_status().unwrap().json().await.unwrap()
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn write_lines(path: &Path, list: &[Value]) {
    fs::write(path, format!("[\n{}\n]\n", Vec::from_iter(list.iter().map(Value::to_string)).join(",\n"))).unwrap();
}

async fn every_released_format_opens_whole(world: &World) {
    if std::env::var_os("NEW_FIXTURE").is_some() && !files(world, FORMAT_VERSION)[0].exists() {
        if world.ann.uses_rpc {
            return;
        }
        write_fixture(world).await;
    }
    for [store, account] in (1..=FORMAT_VERSION).map(|format| files(world, format)) {
        let account = read_json(&account);
        let (facts, calls) = entries(&account).split_first().unwrap();
        let (folder, is_dynamo) = (TempDir::new().unwrap(), world.local().dynamo.is_some());
        if !is_dynamo {
            fs::copy(&store, folder.path().join("chorus.db")).unwrap();
        }
        let local = Local::open(is_dynamo, folder, Time::from_millis(millis(&facts["now"]))).await;
        if let Some(dynamo) = &local.dynamo {
            for item in entries(&read_json(&store)) {
                on_the_wire(dynamo, "PutItem", json!({"Item": item})).await;
            }
        }
        let (url, ring) = (support::serve(local.engine.clone()).await, facts["ring"].as_str().unwrap().into());
        let admin = Actor { url, ring, ..world.admin.with_key(&facts["key"]) };
        for call in calls {
            let reply = admin.ok(call["command"].as_str().unwrap(), call["input"].clone()).await;
            assert!(is_like(&reply, &call["reply"]), "{call:#}\nnow gives {reply:#}");
        }

        // What was under way goes on: a run, its key, and a release of dependents that a crash cut off.
        let ending = json!({"run_id": facts["run"], "state": "completed", "summary": "later"});
        assert_like!(admin.with_key(&facts["run_key"]).ok("runs.terminate", ending).await, {"task": {"state": "done"}});
        local.clock.advance_millis(5000);
        assert_eq!(reap(&local.engine, std::time::Duration::from_secs(60)).await.unwrap().jobs, 1);
        assert_like!(admin.next(json!({})).await.reply, {"task": {"title": "freed by the reaper"}});

        // That pass has also upgraded the store, so status and deletion find what an older format wrote.
        assert_like!(admin.status().await, {
            "questions": [{}], "counts": {"questions": {"value": 1, "at_least": false}}
        });
        let activity = admin.ok("rings.activity", json!({"name": admin.ring})).await;
        let done = admin.tasks(json!({"state": "done"})).await;
        assert!(done.len() > 1);
        assert_eq!(entries(&activity["recently_done"]).len(), done.len(), "{done:#?}");
        for task in admin.tasks(json!({})).await {
            let _ = admin.call("tasks.cancel", json!({"task_id": task["id"]})).await;
            admin.on("tasks.delete", &task["id"]).await;
        }
        for text in ["Which?", "replayed", "halfway", "a task", "Mind the tabs"] {
            assert_eq!(local.rows_with(text).await, []);
        }
    }
}

/// Leaves a row of nearly every kind. Returns the live run, and its key.
async fn fill(world: &World) -> (Value, Value) {
    let World { admin, ann, bob, ring, .. } = world;
    admin.ok("webhooks.create", json!({"url": "http://127.0.0.1:9/", "kinds": ["task.blocked"]})).await;
    admin.ok("integrations.github.configure", json!({})).await;
    admin.ok("keys.create_login", json!({})).await;
    let details = json!({
        "body": "é long ".repeat(50), "metadata": {"n": 1.5}, "done_when": "approved", "base_repo": "acme/shop"
    });
    let reviewed = ann.start(details).await;
    ann.ok("checkouts.create", reviewed.by_run(json!({"kind": "git_worktree", "path": "/work"}))).await;
    let pr = json!({
        "kind": "pr",
        "pr": {"repo": "acme/shop", "number": 7},
        "commits": ["c1"],
        "checks": [{"name": "ci", "status": "passed"}],
    });
    let review = json!({
        "delivery_id": ann.deliver(&reviewed, pr).await, "decision": "approved", "commit": "c1", "text": "Good"
    });
    ann.ok("runs.submit", reviewed.by_run(json!({}))).await;
    bob.ok("deliveries.review", review).await;

    ann.end(&ann.start(json!({})).await, "gave_up").await;
    let asking = ann.start(json!({})).await;
    ann.ok("tasks.ask", asking.by_lock(json!({"question": "Which?"}))).await;
    let sense = ann.ok("signals.emit.sense", json!({"content": "Slow", "from_role": "agent", "to_ring": ring})).await;
    bob.ok("inbox.resolve", json!({"signal_id": sense["id"]})).await;
    let old = json!({"id": "signal:old", "signal_type": "task", "content": "Old", "to_role": "agent"});
    admin.ok("admin.import_legacy", admin.in_ring(json!({"signals": [old]}))).await;
    chorus_shared::background::sweep::sweep_outbox(
        &world.local().engine,
        &crate::webhook_faults::Kept::default(),
        chorus_shared::background::sweep::Until::Latest,
        std::time::Duration::from_secs(60),
    )
    .await
    .unwrap();

    let live = ann.start(json!({"blocked_by": [reviewed.task]})).await;
    bob.ok("tasks.comment", json!({"task_id": live.task, "text": "Mind the tabs"})).await;
    ann.ok("runs.heartbeat", live.by_run(json!({"note": "halfway"}))).await;
    let run_key = ann.ok("runs.create_key", live.by_run(json!({}))).await["api_key"].take();
    let plan =
        [json!({"key": "a", "title": "first"}), json!({"key": "b", "title": "freed by the reaper", "blocked_by": "a"})];
    let first = ann.claim(&ann.plan("plan", plan).await.unwrap()["ids"]["a"]).await;
    world.local().table.allow_commits(Some(1));
    ann.refused("STORE_BUSY", "runs.terminate", first.by_run(json!({"state": "completed", "summary": "s"}))).await;
    world.local().table.allow_commits(None);
    (live.run, run_key)
}

async fn write_fixture(world: &World) {
    let (World { admin, ring, .. }, local) = (world, world.local());
    let (run, run_key) = fill(world).await;
    let mut calls =
        vec![("tasks.create", admin.in_ring(json!({"title": "replayed", "state": "todo", "transition_id": "once"})))];
    admin.ok(calls[0].0, calls[0].1.clone()).await;
    let whole =
        ["identities.list", "keys.list", "rings.list", "roles.list", "webhooks.list", "signals.list", "inbox.list"];
    calls.extend(whole.map(|command| (command, json!({}))));
    calls.extend(
        ["tasks.list", "checkouts.list", "events.list"].map(|command| (command, json!({"ring": ring, "limit": 100}))),
    );
    calls.push((
        "webhooks.deliveries.list",
        json!({"webhook_id": admin.ok("webhooks.list", json!({})).await["webhooks"][0]["id"]}),
    ));
    for task in admin.tasks(json!({})).await {
        calls.extend(["tasks.get", "tasks.context"].map(|command| (command, json!({"task_id": task["id"]}))));
    }
    let mut account =
        vec![json!({"now": local.engine.now(), "ring": ring, "key": admin.key, "run": run, "run_key": run_key})];
    for (command, input) in calls {
        account.push(json!({"command": command, "input": input, "reply": admin.ok(command, input.clone()).await}));
    }

    let [store, account_file] = files(world, FORMAT_VERSION);
    fs::create_dir_all(store.parent().unwrap()).unwrap();
    write_lines(&account_file, &account);
    if let Some(dynamo) = &local.dynamo {
        return write_lines(&store, entries(&on_the_wire(dynamo, "Scan", json!({})).await["Items"]));
    }
    // Closing a copy folds its log into one file.
    let copy = TempDir::new().unwrap();
    for name in ["chorus.db", "chorus.db-wal"] {
        fs::copy(local.folder.path().join(name), copy.path().join(name)).unwrap();
    }
    drop(chorus::server::sqlite::SqliteTable::open(copy.path()).unwrap());
    fs::copy(copy.path().join("chorus.db"), store).unwrap();
}
