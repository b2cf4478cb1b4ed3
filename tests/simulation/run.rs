//! One seed: set up, a storm of faults, a calm, and the checks of how it all ended.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use chorus_shared::{
    access::{Secret, bootstrap},
    store::Row,
};
use futures_util::future::{join, join_all};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, sleep_until};

use crate::{
    background,
    cluster::{Client, Cluster},
    dice::Dice,
    model::SUBSCRIBED,
    request::{list, text},
};

/// Longer than the clocks differ by, so that the subscription is older than every event on all of them.
const SET_UP: Duration = Duration::from_secs(5);
/// By when a transaction that was given up on has landed.
const STRAGGLERS: Duration = Duration::from_secs(4);
const CALM: Duration = Duration::from_secs(3600);

pub struct Outcome {
    pub failure: Option<String>,
    pub met: BTreeMap<String, u64>,
    pub history: Vec<String>,
}

pub fn simulate(seed: u64) -> Outcome {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    runtime.block_on(async {
        let cluster = Cluster::new(Dice::new(seed, Instant::now() + SET_UP));
        let story = cluster.spawn(story(cluster.clone()));
        let failure = tokio::select! {
            biased;
            failure = cluster.failure() => failure,
            _ = story => None,
        };
        cluster.shut_down();
        Outcome { failure, met: cluster.dice.met.lock().clone(), history: cluster.dice.history.lock().clone() }
    })
}

async fn story(cluster: Arc<Cluster>) {
    let secret = &Secret::generate();
    cluster.on_any_server(|engine| async move { bootstrap::set_up(&engine, secret, false).await.unwrap() }).await;
    let admin = Client { cluster: cluster.clone(), name: "admin", key: secret.expose().into(), may_be_refused: false };
    admin.call("webhooks.create", json!({"url": "http://127.0.0.1/never-dialled", "kinds": SUBSCRIBED})).await.unwrap();
    let (ann, bob, planner) = (hire(&admin, "ann").await, hire(&admin, "bob").await, hire(&admin, "planner").await);
    let (boss, reader) = (hire(&admin, "boss").await, hire(&admin, "reader").await);
    let cursor = reader.call("signals.poll", json!({})).await.unwrap()["cursor"].take();
    sleep_until(cluster.dice.began).await;

    // Workers share identities, so only the fence tells a zombie from the new holder.
    for worker in [&ann, &ann, &ann, &bob, &bob] {
        cluster.spawn(worker.clone().work());
    }
    cluster.spawn(boss.supervise());
    cluster.spawn(background::schedule(cluster.clone()));
    let planned = std::sync::OnceLock::new();
    let planning = async {
        join(join_all([planner.clone().plan(), planner.plan()]), admin.clone().administer()).await;
        planned.set(Instant::now()).unwrap();
    };
    let is_over = || planned.get().is_some_and(|at| at.elapsed() > STRAGGLERS);
    let ((), heard) = join(planning, reader.follow_signals(cursor, is_over)).await;

    settle(&cluster).await;
    check_tasks(&admin).await;
    check_signals(&reader, heard).await;
    check_checkouts_and_keys(&admin).await;
    check_deletions(&cluster);
}

async fn hire(admin: &Client, name: &'static str) -> Client {
    let kind = if name == "boss" { "human" } else { "agent" };
    let made = admin.call("identities.create", json!({"name": name, "type": kind})).await.unwrap();
    Client { name, key: text(&made["api_key"]).into(), ..admin.clone() }
}

/// A job that is for much later doesn't count, unless it is to remove a plan that lost a race.
fn is_unfinished_job(row: &Row) -> bool {
    let is_due =
        |job: Value| job["remaining"] == "unaccepted" || (!job["remaining"].is_null() && job["not_before"].is_null());
    row.key.sort == "job" && is_due(serde_json::from_str(&row.data).unwrap())
}

async fn settle(cluster: &Cluster) {
    loop {
        sleep(Duration::from_secs(10)).await;
        let model = cluster.model.lock();
        let (work, webhooks) = (model.work_left(), model.webhooks_left());
        if work.is_empty() && webhooks.is_empty() && !cluster.rows.lock().all().any(is_unfinished_job) {
            return;
        }
        if cluster.dice.began.elapsed() > CALM {
            assert!(work.is_empty(), "all work finishes: {work:?} didn't");
            assert!(webhooks.is_empty(), "every webhook arrives: {webhooks:?} didn't");
            panic!("every job finishes");
        }
    }
}

async fn every(client: &Client, command: &'static str, mut input: Value, plural: &str) -> Vec<Value> {
    let mut found = Vec::new();
    input["limit"] = 100.into();
    loop {
        let page = client.call(command, input.clone()).await.unwrap();
        found.extend_from_slice(list(&page[plural]));
        if page["has_more"] == false {
            return found;
        }
        input["after"] = page["cursor"].clone();
    }
}

async fn check_tasks(admin: &Client) {
    let listed = every(admin, "tasks.list", json!({"ring": crate::actors::RING}), "tasks").await;
    let kept = admin.cluster.model.lock().tasks.values().filter(|task| !task.is_deleted).count();
    assert_eq!(listed.len(), kept, "nothing acknowledged is lost: a task is unlisted");
    for task in listed {
        let events = every(admin, "events.list", json!({"task_id": task["id"]}), "events").await;
        let (model, id) = (admin.cluster.model.lock(), text(&task["id"]));
        let expected = &model.tasks[id];
        assert_eq!(task["state"], expected.ending.unwrap_or("blocked"), "{id}");
        assert_eq!(task["blocked_by"], json!(model.blockers(id)), "{id}");
        let is_dependent =
            |other: &&String| !model.tasks[*other].is_deleted && model.blockers(other).iter().any(|on| on == id);
        let dependents: Vec<_> = model.tasks.keys().filter(is_dependent).collect();
        assert_eq!(task["blocks"], json!(dependents), "{id}");
        assert!(events.iter().map(|event| &event["kind"]).eq(&expected.events), "{id}'s events are {events:?}");
    }
}

async fn check_signals(reader: &Client, mut heard: Vec<String>) {
    let inbox = every(reader, "inbox.list", json!({}), "signals").await;
    let mut inbox: Vec<_> = inbox.iter().map(|signal| text(&signal["content"])).collect();
    let model = reader.cluster.model.lock();
    let news: Vec<_> = model.signals_by_content.keys().filter(|content| content.starts_with("news")).cloned().collect();
    heard.sort();
    inbox.sort();
    assert_eq!(heard, news, "no reader misses a signal");
    assert_eq!(inbox, news, "no inbox misses a signal");
}

/// By now no task has a run.
async fn check_checkouts_and_keys(admin: &Client) {
    for checkout in every(admin, "checkouts.list", json!({"ring": crate::actors::RING}), "checkouts").await {
        let has_ended = admin.cluster.model.lock().tasks[text(&checkout["task_id"])].ending.is_some();
        let is_right = checkout["state"] == "orphaned" || (checkout["state"] == "ready" && !has_ended);
        assert!(is_right, "no checkout is forgotten: {checkout}");
    }
    let run_keys = admin.cluster.model.lock().run_keys.clone();
    for (key, task) in run_keys {
        let worker = Client { key, may_be_refused: true, ..admin.clone() };
        assert_eq!(
            worker.call("identity.whoami", json!({})).await,
            None,
            "a key dies with its run: one of {task} didn't"
        );
    }
}

fn check_deletions(cluster: &Cluster) {
    let (model, rows) = (cluster.model.lock(), cluster.rows.lock());
    for (id, task) in model.tasks.iter().filter(|(_, task)| task.is_deleted) {
        // As a task's row or a receipt has it, and as an alert does.
        let copies = [format!(r#""title":"{}""#, task.title), format!("({})", task.title)];
        let is_left = |row: &&Row| row.key.partition == *id || copies.iter().any(|copy| row.data.contains(copy));
        assert_eq!(rows.all().find(is_left), None, "a deletion leaves nothing: {id}");
    }
}
