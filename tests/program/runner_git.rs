//! What `chorus work` does with git.

use serde_json::json;

use crate::{assert_has, workshop::Workshop};

#[test]
fn three_runners_drain_a_plan_though_one_is_killed_mid_task() {
    let shop = Workshop::new();
    let blockers = |key: usize| {
        Vec::from_iter(
            [key / 2, key.saturating_sub(3)]
                .into_iter()
                .filter(|blocker| *blocker > 0)
                .collect::<std::collections::BTreeSet<_>>(),
        )
    };
    let tasks: Vec<_> = (1..=12)
        .map(|key| json!({"key": key, "title": key.to_string(), "base_repo": "shop", "blocked_by": blockers(key)}))
        .collect();
    shop.home.piped("plans apply - --name p", json!(tasks).to_string().as_bytes());
    shop.agent(
        r#"if mkdir ~/once 2>/dev/null; then commit begun; echo $$ > ~/doomed; sleep 600; fi; commit "file-$title""#,
    );

    let doomed = shop.start("--lease-seconds 4 --workdir elsewhere");
    let agent = shop.note("doomed");
    let mut others = [shop.start("--until-idle --jobs 2"), shop.start("--until-idle")];
    drop(doomed);
    shop.wait_until_gone(&agent);
    assert!(others.iter_mut().all(|runner| runner.0.wait().unwrap().success()));

    let tasks = shop.tasks();
    let heads: Vec<_> = tasks.iter().map(|task| shop.last_delivery(&task["id"])["head"].take()).collect();
    for (key, task) in (1..).zip(&tasks) {
        assert_eq!(json!([task["state"], task["attempt_count"]]), json!(["done", if key == 1 { 2 } else { 1 }]));
        for blocker in blockers(key) {
            shop.shell(&format!("git -C shop merge-base --is-ancestor {} {}", heads[blocker - 1], heads[key - 1]));
        }
    }
    // The second attempt went on from the first one's commit, and the user's own checkout was left alone.
    shop.shell(&format!("git -C shop cat-file -e {}:begun", heads[11]));
    assert_eq!(shop.shell("git -C shop status --short --branch; ls shop"), "## main\nREADME");

    shop.drain("--workdir elsewhere");
    assert_eq!(shop.shell("git -C shop worktree list | wc -l; ls elsewhere"), "1");
    assert_eq!(shop.home.ok("checkouts list --state orphaned"), "No checkouts.\n");
}

#[test]
fn finished_worktrees_go_and_uncommitted_work_stays() {
    let shop = Workshop::new();
    let tasks: Vec<_> =
        (1..=20).map(|key| json!({"key": key, "title": key.to_string(), "base_repo": "shop"})).collect();
    shop.home.piped("plans apply - --name p", json!(tasks).to_string().as_bytes());
    shop.agent(r#"commit "$title"; [ "$title" != 7 ] || echo precious > draft"#);
    let said = shop.drain("--jobs 4");

    let kept = shop.home.json("checkouts list --state orphaned")["checkouts"].take();
    assert_eq!((kept.as_array().unwrap().len(), said.matches("completed").count()), (1, 20));
    assert_has(&said, &format!("Kept {}: it has uncommitted work", kept[0]["path"].as_str().unwrap()));
    shop.drain("");
    assert_eq!(shop.shell(&format!("git -C shop worktree list | wc -l; cat {}/draft", kept[0]["path"])), "2\nprecious");
}

#[test]
fn blockers_that_conflict_are_left_for_the_agent_to_merge() {
    let shop = Workshop::new();
    let (left, right) = (shop.create("side --base-repo shop"), shop.create("side --base-repo shop"));
    let [diligent, careless] = ["diligent", "careless"]
        .map(|title| shop.create(&format!("{title} --base-repo shop --blocked-by {left},{right}")));
    shop.agent(r#"[ "$title" != diligent ] || git merge -q -X ours --no-edit $(echo "$prompt" | sed -n 's/.*`git merge \([0-9a-f]*\)`.*/\1/p'); commit same"#);
    shop.drain("");
    assert_eq!(
        [&diligent, &careless].map(|task| shop.last_run(task)["state"].take()),
        ["completed", "protocol_violation"]
    );
}

#[test]
fn a_pull_request_is_opened_once_and_reworked_on_its_branch() {
    let shop = Workshop::new();
    shop.shell("git clone -q --bare shop origin.git && git -C shop remote add origin ~/origin.git");
    shop.install("gh", r#"printf '%s\n' "$@" >> ~/gh-arguments; echo https://github.com/acme/shop/pull/7"#);
    let reviewer = shop.home.json("identities create reviewer")["api_key"].take();
    let task = shop.create("'--title=--web $(touch ~/injected)' --base-repo shop --done-when approved");
    shop.agent(r#"echo "$prompt" > ~/prompt; commit work"#);
    let review = |decision: &str| {
        let delivery = shop.last_delivery(&task);
        assert_eq!(shop.shell(&format!("git -C origin.git rev-parse {}", delivery["branch"])), delivery["head"]);
        shop.shell(&format!("CHORUS_API_KEY={reviewer} chorus deliveries review {} --commit {} --decision {decision} --text 'add a test'", delivery["id"], &delivery["head"].as_str().unwrap()[..7]));
        delivery
    };

    assert_has(&shop.drain("--pr"), "submitted");
    let first = review("changes_requested");
    shop.drain("--pr");
    assert_has(&shop.note("prompt"), "> add a test");
    let second = review("approved");
    assert_eq!(
        json!([second["pr"], second["commits"][0], shop.tasks()[0]["state"]]),
        json!([first["pr"], first["head"], "done"])
    );
    assert_eq!(
        shop.shell("grep -c '^create$' gh-arguments; grep -e --title gh-arguments; test ! -e injected"),
        "1\n--title=--web $(touch ~/injected)"
    );
}

#[test]
fn a_task_cannot_pick_its_own_repository_or_pass_git_an_option() {
    let shop = Workshop::new();
    let (foreign, odd) = (
        shop.create("t --base-repo other"),
        shop.create("t --base-repo shop --base-branch=--output=injected --max-failures 1"),
    );
    shop.agent("commit work");
    shop.drain("");
    assert!(shop.last_run(&foreign).is_null());
    assert_eq!(shop.last_run(&odd)["state"], "spawn_failed");
    assert_has(&shop.last_run(&odd)["termination_reason"].to_string(), "has no branch named");
    assert_has(&shop.home.fails("work -- no-such-agent"), "can't find a program");
}

#[test]
fn commits_reach_a_task_through_a_review_and_wherever_the_agent_leaves_head() {
    let shop = Workshop::new();
    let first = shop.create("first --base-repo shop");
    let review = shop.create(&format!("review --blocked-by {first}"));
    let follow_up = shop.create(&format!("follow-up --base-repo shop --blocked-by {review}"));
    shop.agent(
        r#"case $title in
        first) commit kept; git checkout -qb experiment main; commit discarded ;;
        follow-up) test -e kept; echo forgotten > draft ;;
        esac"#,
    );
    shop.drain("");
    assert_eq!(shop.last_run(&follow_up)["state"], "protocol_violation");
    assert_has(&shop.home.ok("status"), "Uncommitted changes are kept in /");
}
