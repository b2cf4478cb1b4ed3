//! What `chorus work` does with git.

use serde_json::json;

use crate::{assert_has, eventually, workshop::Workshop};

on_each_store! {
    three_runners_drain_a_plan_though_one_is_killed_mid_task,
    checkouts_go_once_their_work_is_saved,
    the_next_attempt_has_the_last_ones_files,
    a_commit_that_was_only_pulled_is_not_a_delivery,
    a_file_that_became_a_folder_is_saved,
    the_users_commits_are_not_the_agents_work,
    commits_made_on_the_way_to_a_report_reach_no_other_task,
    the_default_base_stays_when_the_user_switches_branch,
    a_blocker_that_was_squashed_onto_the_base_is_not_merged_again,
    blockers_that_conflict_are_left_for_the_agent_to_merge,
    a_task_cannot_pick_its_own_repository_or_pass_git_an_option,
    commits_reach_a_task_through_a_review_and_wherever_the_agent_leaves_head,
}

fn three_runners_drain_a_plan_though_one_is_killed_mid_task(shop: Workshop) {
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
    assert_eq!(shop.shell("ls elsewhere; ls shop/.git/chorus-workspaces"), "");
    assert_eq!(shop.home.ok("checkouts list --state orphaned"), "No checkouts.\n");
}

fn checkouts_go_once_their_work_is_saved(shop: Workshop) {
    let [_, draft, nested, stashed] =
        ["clean", "draft", "nested", "stashed"].map(|title| shop.create(&format!("{title} --base-repo shop")));
    shop.agent(
        r#"commit "$title"
        case $title in
        draft) echo precious > notes ;;
        nested) git init -q inner; echo precious > inner/notes ;;
        stashed) echo precious > README; git stash -q ;;
        esac"#,
    );
    let said = shop.drain("--jobs 4 --workdir folders");
    assert_eq!((said.matches("completed").count(), said.matches("Kept ").count()), (4, 2), "{said}");
    let summary = shop.last_run(&draft)["summary"].take();
    let snapshot = summary.as_str().unwrap().split("kept as ").nth(1).map(crate::first_word).unwrap();
    assert_eq!(shop.shell(&format!("git -C shop show {snapshot}:notes; ls folders | wc -l")), "precious\n2");
    assert_eq!(
        shop.shell("cat folders/*/kept-*/inner/notes; git -C shop for-each-ref refs/chorus | wc -l"),
        "precious\n1"
    );
    assert_eq!([&nested, &stashed].map(|task| shop.delivered_files(task)), ["README nested", "README stashed"]);
}

fn the_next_attempt_has_the_last_ones_files(shop: Workshop) {
    let [waits, forgets, scratch] =
        ["waits --base-repo shop", "forgets --base-repo shop", "waits"].map(|arguments| shop.create(arguments));
    shop.agent(
        r#"if [ -e draft ]; then [ ! -d .git ] || { git status --short | grep -qx ' D README'; commit more; }; exit; fi
        echo text > draft; rm -f README; [ "$title" = forgets ] || exit 75"#,
    );
    shop.drain("--pause-seconds 1 --jobs 3");
    assert_has(&shop.last_run(&forgets)["termination_reason"].to_string(), "the next attempt starts with them");
    shop.home.ok(&format!("tasks retry {forgets}"));
    shop.drain("");
    assert_eq!([&waits, &forgets].map(|task| shop.delivered_files(task)), ["draft more"; 2]);
    assert_eq!(
        json!([shop.last_run(&scratch)["attempt_number"], shop.shell("git -C shop for-each-ref refs/chorus")]),
        json!([2, ""])
    );
}

fn a_commit_that_was_only_pulled_is_not_a_delivery(shop: Workshop) {
    shop.commit_file("theirs", "someone else's");
    shop.add_origin();
    shop.shell("git -C shop reset -q --hard HEAD^; git -C shop update-ref refs/remotes/origin/main HEAD");
    let task = shop.create("t --base-repo shop");
    shop.agent("git pull -q --ff-only origin main; test -e theirs");
    shop.drain("");
    assert_eq!(shop.last_run(&task)["state"], "protocol_violation");
}

fn a_file_that_became_a_folder_is_saved(shop: Workshop) {
    let task = shop.create("t --base-repo shop");
    shop.agent(
        "if [ -d README ]; then commit more; else rm README; mkdir README; echo text > README/draft; exit 75; fi",
    );
    shop.drain("--pause-seconds 1");
    assert_eq!(shop.shell(&format!("git -C shop show {}:README/draft", shop.last_delivery(&task)["head"])), "text");
}

fn the_users_commits_are_not_the_agents_work(shop: Workshop) {
    shop.shell(
        "cd shop; git checkout -qb theirs; touch theirs; git add .; git commit -qm theirs; git checkout -q main",
    );
    let [looks, works] = ["looks", "works"].map(|title| shop.create(&format!("{title} --base-repo shop")));
    shop.agent(r#"[ "$title" = looks ] || commit work; git checkout -q theirs"#);
    shop.drain("");
    assert_eq!(
        [shop.last_run(&looks)["state"].take(), shop.delivered_files(&works).into()],
        ["protocol_violation", "README work"]
    );
}

fn commits_made_on_the_way_to_a_report_reach_no_other_task(shop: Workshop) {
    let study = shop.create("scratch --base-repo shop --expects report");
    let follower = shop.create(&format!("work --base-repo shop --blocked-by {study}"));
    shop.agent(r#"commit "$title""#);
    shop.drain("");
    assert_eq!(shop.delivered_files(&follower), "README work");
}

fn the_default_base_stays_when_the_user_switches_branch(shop: Workshop) {
    shop.agent("commit work");
    let _runner = shop.start("");
    let complete_a_task = || {
        let task = shop.create("t --base-repo shop");
        eventually(|| shop.last_run(&task)["state"] == "completed");
        shop.delivered_files(&task)
    };
    complete_a_task();
    shop.shell("git -C shop checkout -qb experiment");
    shop.commit_file("unfinished", "");
    assert_eq!(complete_a_task(), "README work");
}

fn a_blocker_that_was_squashed_onto_the_base_is_not_merged_again(shop: Workshop) {
    let squashed = shop.create("debug.txt --base-repo shop");
    shop.agent(r#"commit "$title"; commit "$title""#);
    shop.drain("");
    let branch = shop.last_delivery(&squashed)["branch"].take();
    shop.shell(&format!(
        "cd shop; git merge -q --squash {branch}; git commit -qm squashed; git rm -q debug.txt; git commit -qm tidied"
    ));
    let follower = shop.create(&format!("follower --base-repo shop --blocked-by {squashed}"));
    shop.drain("");
    assert_eq!(shop.delivered_files(&follower), "README follower");
}

fn blockers_that_conflict_are_left_for_the_agent_to_merge(shop: Workshop) {
    let (left, right) = (shop.create("side --base-repo shop"), shop.create("side --base-repo shop"));
    let [diligent, careless] = ["diligent", "careless"]
        .map(|title| shop.create(&format!("{title} --base-repo shop --blocked-by {left},{right}")));
    shop.agent(
        r#"[ "$title" != diligent ] || git merge -q -X ours --no-edit $(echo "$prompt" |
        sed -n 's/.*`git merge \([0-9a-f]*\)`.*/\1/p'); commit same"#,
    );
    shop.drain("");
    assert_eq!(
        [&diligent, &careless].map(|task| shop.last_run(task)["state"].take()),
        ["completed", "protocol_violation"]
    );
}

fn a_task_cannot_pick_its_own_repository_or_pass_git_an_option(shop: Workshop) {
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

fn commits_reach_a_task_through_a_review_and_wherever_the_agent_leaves_head(shop: Workshop) {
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
    assert_has(&shop.home.ok("status"), "though it changed files");
}
