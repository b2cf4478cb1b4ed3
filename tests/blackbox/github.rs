//! GitHub's webhook. The payloads here hold only the fields that Chorus reads.

use crate::harness::{support::github::signed, *};

cases! {
    Anywhere: [a_merge_completes_the_run_and_frees_what_waits_on_it],
    Local: [
        it_is_off_until_configured_and_needs_the_signature,
        any_order_and_any_repeats_come_to_the_same,
        red_checks_and_trusted_reviews_send_the_work_back,
        a_push_voids_what_was_said_of_the_old_head,
        a_closed_pull_request_holds_its_task,
        an_ignored_review_shows_with_the_way_to_trust_its_author,
        a_cancelled_run_is_no_failure,
        a_workflow_that_is_started_again_replaces_its_failure,
        a_merge_of_other_work_passes_no_gate,
        a_push_after_the_approval_disputes_a_done_task,
        one_workflows_pass_does_not_hide_anothers_failure,
        a_skipped_matrix_job_is_owed_under_neither_name,
        a_malformed_payload_is_refused_by_name,
        a_merge_during_an_export_is_recorded,
        an_author_cannot_take_back_a_red_check_by_recording_it_first,
    ],
}

const SECRET: &str = "the same for every test of a deployment";
type Event = (&'static str, Value);

fn sha(commit: u32) -> String {
    commit.to_string().repeat(40)
}

fn at(second: u32) -> String {
    format!("2030-01-01T00:00:{second:02}Z")
}

fn pull(action: &str, commit: u32, second: u32) -> Event {
    let (is_open, merged) = (!["closed", "merged"].contains(&action), action == "merged");
    let pull = json!({
        "state": if is_open { "open" } else { "closed" },
        "merged": merged,
        "merged_by": {"login": "Lee"},
        "head": {"sha": sha(commit)},
        "updated_at": at(second),
    });
    ("pull_request", json!({"action": if merged { "closed" } else { action }, "pull_request": pull}))
}

fn review(id: u32, state: &str, commit: u32, standing: &str) -> Event {
    let review = json!({"id": id, "state": state, "commit_id": sha(commit), "submitted_at": at(id), "body": "name it \
        better",
        "user": {"login": format!("a-{standing}")}, "author_association": standing});
    ("pull_request_review", json!({"action": if state == "dismissed" { state } else { "submitted" }, "review": review}))
}

fn check(id: u32, conclusion: Option<&str>, commit: u32) -> Event {
    let run = json!({"id": id, "name": "ci", "head_sha": sha(commit), "conclusion": conclusion, "pull_requests": []});
    ("check_run", json!({"action": if conclusion.is_some() { "completed" } else { "created" }, "check_run": run}))
}

/// A completed job of the workflow run `suite`.
fn job(suite: u32, name: &str, conclusion: &str, commit: u32) -> Event {
    let (event, mut payload) = check(suite, Some(conclusion), commit);
    payload["check_run"]["name"] = name.into();
    payload["check_run"]["check_suite"] = json!({"id": suite});
    (event, payload)
}

struct Repo<'a> {
    world: &'a World,
    name: String,
}

impl<'a> Repo<'a> {
    async fn new(world: &'a World) -> Self {
        world.admin.ok("integrations.github.configure", json!({"secret": SECRET})).await;
        Self { world, name: format!("Acme/{}", chorus_shared::random_token()) }
    }

    async fn send(&self, events: impl IntoIterator<Item = Event>) {
        for (event, mut payload) in events {
            (payload["repository"], payload["pull_request"]["number"]) = (json!({"full_name": self.name}), 7.into());
            let request = self.world.ann.with_key(&json!("")).request("POST", "/integrations/github");
            assert_eq!(signed(request, event, payload.to_string(), SECRET).send().await.unwrap().status(), 200);
        }
    }

    /// Returns the delivery's id.
    async fn submit(&self, claim: &Claim, commits: &[u32]) -> Value {
        let commits: Vec<_> = commits.iter().map(|commit| sha(*commit)[..12].to_owned()).collect();
        let pr = json!({
            "kind": "pr",
            "pr": {"url": format!("https://github.com/{}/pull/7", self.name.to_lowercase())},
            "commits": commits,
        });
        let id = self.world.ann.deliver(claim, pr).await;
        self.world.ann.ok("runs.submit", claim.by_run(json!({}))).await;
        id
    }

    async fn delivery(&self, id: &Value) -> Value {
        self.world.ann.ok("deliveries.get", json!({"delivery_id": id})).await
    }
}

async fn a_merge_completes_the_run_and_frees_what_waits_on_it(world: &World) {
    let (ann, repo) = (&world.ann, Repo::new(world).await);
    let claim = ann.start(json!({"done_when": "merged"})).await;
    let on_pull = json!({"blocked_by": [{"external": {"system": "github", "id": format!("{}#7", repo.name)}}]});
    let planned = async |name| {
        ann.plan(name, [with(json!({"key": "a", "title": "t"}), on_pull.clone())]).await.unwrap()["ids"]["a"].take()
    };
    let mut waiting = vec![
        ann.create(json!({"blocked_by": claim.task})).await,
        ann.create(on_pull.clone()).await,
        planned("before").await,
    ];
    let delivery = repo.submit(&claim, &[1]).await;
    repo.send([pull("opened", 1, 0), check(1, Some("success"), 1), review(1, "approved", 1, "MEMBER")]).await;
    assert_eq!(ann.tasks(json!({"state": "blocked"})).await.len(), 3);

    repo.send([pull("merged", 1, 9), pull("opened", 1, 0)]).await;
    assert_like!(repo.delivery(&delivery).await, {"state": "merged", "merged_by": "github@lee"});
    waiting.extend([ann.create(on_pull.clone()).await, planned("after").await]);
    assert_eq!(pluck(&ann.tasks(json!({"state": "ready"})).await, "id"), json!(waiting));
}

async fn it_is_off_until_configured_and_needs_the_signature(World { admin, .. }: &World) {
    let status = async |secret: &str, body: &str| {
        signed(admin.request("POST", "/integrations/github"), "ping", body.into(), secret)
            .send()
            .await
            .unwrap()
            .status()
    };
    assert_eq!(status("", "{}").await, 404);
    let made = admin.ok("integrations.github.configure", json!({})).await;
    let secret = made["secret"].as_str().unwrap();
    assert_like!(admin.ok("integrations.github.configure", json!({"reviewers": "Lee"})).await, {
        "secret": null, "reviewers": ["lee"]
    });
    assert_eq!(
        [status("wrong", "{}").await, status(secret, "{}").await, status(secret, "payload=%7B%7D").await],
        [401, 200, 200]
    );
    admin.ok("integrations.github.configure", json!({"enabled": false})).await;
    assert_eq!(status(secret, "{}").await, 404);
}

async fn any_order_and_any_repeats_come_to_the_same(world: &World) {
    let history = [
        pull("opened", 1, 0),
        check(1, None, 1),
        check(1, Some("failure"), 1),
        review(1, "changes_requested", 1, "OWNER"),
        pull("synchronize", 2, 5),
        check(2, Some("failure"), 2),
        check(3, None, 2),
        check(3, Some("success"), 2),
        review(6, "changes_requested", 2, "MEMBER"),
        review(6, "dismissed", 2, "MEMBER"),
        review(7, "approved", 2, "OWNER"),
        review(8, "commented", 2, "OWNER"),
    ];
    for seed in 0..12 {
        let (repo, mut rng) = (Repo::new(world).await, fastrand::Rng::with_seed(seed));
        let mut events: Vec<_> = history.iter().flat_map(|event| vec![event.clone(); rng.usize(1..3)]).collect();
        rng.shuffle(&mut events);
        let later = events.split_off(rng.usize(..events.len()));
        repo.send(events).await;
        let claim = world.ann.start(json!({"done_when": "approved"})).await;
        let delivery = world
            .ann
            .deliver(&claim, json!({"kind": "pr", "pr": {"repo": repo.name, "number": 7}, "commits": [sha(1), sha(2)]}))
            .await;
        repo.send(later).await;
        assert_like!(repo.delivery(&delivery).await, {
            "state": "approved", "head": sha(2), "checks": [{"status": "passed"}],
            "reviews": [{"decision": "approved"}],
        });
        world.ann.end(&claim, "completed").await;
    }
}

async fn red_checks_and_trusted_reviews_send_the_work_back(world: &World) {
    let (ann, repo) = (&world.ann, Repo::new(world).await);
    let first = ann.start(json!({"done_when": "approved"})).await;
    repo.submit(&first, &[1]).await;
    repo.send([
        pull("opened", 1, 0),
        review(1, "approved", 1, "NONE"),
        review(2, "changes_requested", 1, "CONTRIBUTOR"),
    ])
    .await;
    assert_like!(ann.task(&first.task).await, {"execution_state": "in_flight"});
    repo.send([check(1, Some("failure"), 1)]).await;

    repo.submit(&ann.next(json!({})).await, &[1, 2]).await;
    repo.send([
        pull("synchronize", 2, 5),
        check(2, Some("success"), 2),
        check(1, Some("failure"), 1),
        review(6, "changes_requested", 2, "COLLABORATOR"),
    ])
    .await;
    let third = ann.next(json!({})).await;
    assert_eq!(
        pluck(entries(&third.reply["context"]["attempts"]), "termination_reason"),
        json!(["changes_requested", "checks_failed"])
    );
    assert_mentions(&third.reply["context"], "name it better");

    repo.submit(&third, &[3]).await;
    repo.send([review(7, "approved", 3, "COLLABORATOR"), check(3, Some("success"), 3), pull("synchronize", 3, 8)])
        .await;
    assert_like!(ann.task(&first.task).await, {"state": "done", "failure_count": 0});
}

async fn a_push_voids_what_was_said_of_the_old_head(world: &World) {
    let repo = Repo::new(world).await;
    let delivery = repo.submit(&world.ann.start(json!({"done_when": "merged"})).await, &[1]).await;
    repo.send([
        pull("opened", 1, 0),
        check(1, Some("success"), 1),
        review(1, "approved", 1, "OWNER"),
        pull("synchronize", 2, 5),
    ])
    .await;
    assert_like!(repo.delivery(&delivery).await, {
        "state": "checks_pending", "head": sha(2), "reviews": [{"is_current": false}]
    });
    repo.send([pull("synchronize", 1, 6)]).await;
    assert_like!(repo.delivery(&delivery).await, {"state": "approved", "head": sha(1)[..12]});
}

async fn a_closed_pull_request_holds_its_task(world: &World) {
    let (repo, claim) = (Repo::new(world).await, world.ann.start(json!({"done_when": "merged"})).await);
    let delivery = repo.submit(&claim, &[1]).await;
    repo.send([pull("reopened", 1, 5), pull("closed", 1, 4)]).await;
    assert_like!(repo.delivery(&delivery).await, {"state": "pr_opened"});
    repo.send([pull("closed", 1, 6)]).await;
    assert_like!(world.ann.task(&claim.task).await, {"hold": {"reason": "rejected"}});
}

async fn an_author_cannot_take_back_a_red_check_by_recording_it_first(world: &World) {
    let (ann, repo) = (&world.ann, Repo::new(world).await);
    let ci = |status| json!([{"name": "ci", "status": status}]);
    let pr = json!({"kind": "pr", "pr": {"repo": repo.name, "number": 7}, "commits": [sha(1)], "checks": ci("failed")});
    let delivery = ann.deliver(&ann.start(json!({})).await, pr).await;
    repo.send([pull("opened", 1, 1), check(1, Some("failure"), 1)]).await;
    ann.refused("FORBIDDEN", "deliveries.update", json!({"delivery_id": delivery, "checks": ci("passed")})).await;
}

async fn an_ignored_review_shows_with_the_way_to_trust_its_author(world: &World) {
    let (ann, repo) = (&world.ann, Repo::new(world).await);
    let claim = ann.start(json!({"done_when": "approved"})).await;
    let delivery = repo.submit(&claim, &[1]).await;
    repo.send([review(1, "approved", 1, "CONTRIBUTOR")]).await;
    for place in [repo.delivery(&delivery).await, ann.on("tasks.explain", &claim.task).await, ann.status().await] {
        assert_mentions(&place, "--trust a-contributor");
    }
    world.admin.ok("integrations.github.configure", json!({"trust": ["A-Contributor"]})).await;
    repo.send([review(1, "approved", 1, "CONTRIBUTOR")]).await;
    assert_like!(repo.delivery(&delivery).await, {"state": "approved", "ignored_reviews": []});
}

async fn a_cancelled_run_is_no_failure(world: &World) {
    for (conclusion, state) in
        [("cancelled", "checks_passed"), ("stale", "checks_passed"), ("action_required", "checks_pending")]
    {
        let repo = Repo::new(world).await;
        let delivery = repo.submit(&world.ann.start(json!({"done_when": "merged"})).await, &[1]).await;
        repo.send([pull("opened", 1, 0), job(2, "ci", conclusion, 1)]).await;
        assert_like!(repo.delivery(&delivery).await, {"state": "checks_pending"});
        repo.send([job(1, "ci", "success", 1)]).await;
        assert_like!(repo.delivery(&delivery).await, {"state": state});
    }
}

async fn one_workflows_pass_does_not_hide_anothers_failure(world: &World) {
    let repo = Repo::new(world).await;
    repo.send([pull("opened", 1, 0), job(1, "test", "failure", 1), job(2, "test", "success", 1)]).await;
    let delivery = repo.submit(&world.ann.start(json!({})).await, &[1]).await;
    assert_like!(repo.delivery(&delivery).await, {"state": "checks_failed"});
}

async fn a_workflow_that_is_started_again_replaces_its_failure(world: &World) {
    let timed = |(event, mut payload): Event, started: u32| {
        payload["check_run"]["check_suite"]["created_at"] = at(started).into();
        payload["check_run"]["completed_at"] = at(started + 10).into();
        (event, payload)
    };
    for (second_start, state) in [(1, "checks_failed"), (20, "checks_passed")] {
        let repo = Repo::new(world).await;
        let jobs = [timed(job(2, "lint", "success", 1), second_start), timed(job(1, "lint", "failure", 1), 0)];
        repo.send([pull("opened", 1, 0)].into_iter().chain(jobs)).await;
        let delivery = repo.submit(&world.ann.start(json!({})).await, &[1]).await;
        assert_like!(repo.delivery(&delivery).await, {"state": state});
    }
}

async fn a_merge_of_other_work_passes_no_gate(world: &World) {
    let (World { ann, bob, .. }, repo) = (world, Repo::new(world).await);
    repo.send([pull("merged", 1, 0)]).await;
    let claim = ann.start(json!({"done_when": "merged"})).await;
    let unmerged = json!({"kind": "pr", "pr": {"repo": repo.name, "number": 7}, "commits": [sha(2)]});
    assert_like!(repo.delivery(&ann.deliver(&claim, unmerged).await).await, {"state": "dismissed"});

    let (repo, long_ago) = (Repo::new(world).await, json!("2001-01-01T00:00:00Z"));
    let (mut merge, mut approval) = (pull("merged", 1, 0), review(1, "approved", 1, "MEMBER"));
    merge.1["pull_request"]["merged_at"] = long_ago.clone();
    approval.1["review"]["submitted_at"] = long_ago;
    repo.send([approval, merge]).await;
    let claim = ann.start(json!({"done_when": "approved"})).await;
    let delivery = repo.submit(&claim, &[1]).await;
    assert_eq!(ann.state(&claim.task).await, "ready");
    assert_mentions(&bob.status().await["submitted"][0]["command"], "--state merged");
    bob.ok("deliveries.update", json!({"delivery_id": delivery, "state": "merged"})).await;
    assert_eq!(ann.state(&claim.task).await, "done");
}

async fn a_push_after_the_approval_disputes_a_done_task(world: &World) {
    let (ann, repo) = (&world.ann, Repo::new(world).await);
    let claim = ann.start(json!({"done_when": "approved"})).await;
    repo.submit(&claim, &[1]).await;
    repo.send([pull("opened", 1, 0), review(1, "approved", 1, "MEMBER"), pull("synchronize", 2, 5)]).await;
    let objection = "it got a commit that no one has approved";
    assert_like!(ann.task(&claim.task).await, {"state": "done", "dispute": {"objection": objection}});
    repo.send([review(6, "approved", 2, "MEMBER")]).await;
    assert_like!(ann.task(&claim.task).await, {"dispute": null});
}

async fn a_skipped_matrix_job_is_owed_under_neither_name(world: &World) {
    for unfilled in ["test", "test (${{ matrix.os }})"] {
        let repo = Repo::new(world).await;
        let delivery = repo.submit(&world.ann.start(json!({"done_when": "merged"})).await, &[1]).await;
        for (commit, name, conclusion) in
            [(1, unfilled, "skipped"), (2, "test (ubuntu)", "success"), (3, unfilled, "skipped")]
        {
            repo.send([pull("synchronize", commit, commit), job(commit, name, conclusion, commit)]).await;
            assert_like!(repo.delivery(&delivery).await, {"state": "checks_passed"});
        }
        repo.send([pull("synchronize", 4, 4)]).await;
        assert_like!(repo.delivery(&delivery).await, {"state": "checks_pending"});
    }
}

async fn a_malformed_payload_is_refused_by_name(world: &World) {
    Repo::new(world).await;
    let payload = json!({"action": "closed", "repository": {"full_name": "acme/shop"}, "pull_request": {"number": 7}});
    let reply = signed(world.ann.request("POST", "/integrations/github"), "pull_request", payload.to_string(), SECRET);
    let reply = reply.send().await.unwrap();
    assert_eq!(reply.status(), 400);
    assert_mentions(&reply.json().await.unwrap(), "missing field `state`");
}

async fn a_merge_during_an_export_is_recorded(world: &World) {
    let (repo, claim) = (Repo::new(world).await, world.ann.start(json!({"done_when": "merged"})).await);
    repo.submit(&claim, &[1]).await;
    let export = world.admin.ok("admin.export", json!({"step": "begin"})).await;
    repo.send([pull("merged", 1, 9)]).await;
    world.admin.ok("admin.export", json!({"step": "finish", "session": export["session"]})).await;
    world.reap().await;
    assert_eq!(world.ann.state(&claim.task).await, "done");
}
