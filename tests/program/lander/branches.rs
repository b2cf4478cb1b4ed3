//! The base branch: in the user's folder, elsewhere and on origin, and what people do to it by hand.

use super::team::Team;
use crate::{assert_has, workshop::Workshop};

on_each_store! {
    uncommitted_work_is_never_touched,
    work_lands_on_the_branch_that_it_started_from,
    a_refused_push_is_not_a_merge,
    work_that_was_merged_or_squashed_by_hand_is_noticed,
    held_work_that_is_merged_by_hand_is_noticed,
    work_that_was_taken_off_the_base_stays_off,
    the_same_change_from_two_tasks_lands_both,
    a_pull_request_is_not_merged_but_is_sent_back_when_it_conflicts,
}

fn uncommitted_work_is_never_touched(shop: Workshop) {
    let team = Team::new(shop);
    let task = team.task("t", "commit README; commit .env", "");
    let unrelated = team.adding("unrelated");
    team.work("");
    for (mess, file) in [("echo mine > README", "README"), ("echo .env > .git/info/exclude; echo mine > .env", ".env")]
    {
        team.shell(&format!("cd shop; git checkout -q README; {mess}"));
        let said = team.land("--without-review");
        assert_has(&said, &format!("it changes {file}, which has uncommitted work"));
        assert_eq!([team.fate(&task), team.shell(&format!("cat shop/{file}"))], ["submitted", "mine"], "{said}");
    }
    assert_eq!(team.fate(&unrelated), "done");
    team.shell("cd shop; rm .env; echo mine > staged; git add staged");
    team.land("--without-review");
    assert_eq!([team.fate(&task), team.git("status --short")], ["done", "A  staged"]);
}

fn work_lands_on_the_branch_that_it_started_from(shop: Workshop) {
    let team = Team::new(shop);
    team.git("branch release");
    team.git("tag v1");
    team.adding("feature");
    team.task("fix", "commit fix", "--base-branch release");
    team.task("late", "commit late", "--base-branch v1");
    team.work("");
    team.git("worktree add -q ../release release");
    team.git("switch -qc elsewhere");
    assert_has(&team.land("--without-review"), "has no branch named \"v1\" to land on");
    assert_eq!(
        ["main", "release", "elsewhere"].map(|branch| team.files_on(branch)),
        ["README feature", "README fix", "README"]
    );
    assert_eq!(team.shell("ls release"), "README\nfix");
}

fn a_refused_push_is_not_a_merge(shop: Workshop) {
    let team = Team::new(shop);
    team.add_origin();
    let task = team.adding("work");
    team.work("--push");
    team.approve([&task]);
    // The second hook lets the push succeed, and then undoes it.
    for (hook, script, words) in [
        ("pre-receive", "echo main is protected; exit 1", "main is protected"),
        ("post-receive", "read old new name; git update-ref $name $old", "origin's main has not moved"),
    ] {
        team.install(hook, script);
        team.shell(&format!("mkdir -p origin.git/hooks; mv bin/{hook} origin.git/hooks"));
        assert_has(&team.land("--push"), words);
        assert_eq!([team.fate(&task), team.files_on("main")], ["submitted", "README"]);
        team.shell(&format!("rm origin.git/hooks/{hook}"));
    }

    // A lander on another machine has only what is on origin.
    team.shell("mv shop old; git clone -q --no-local --single-branch origin.git shop");
    team.land("--push");
    assert_eq!([team.fate(&task), team.files_on("main")], ["done", "README work"]);
    assert_eq!(team.shell("git -C origin.git for-each-ref --format='%(objectname)'"), team.git("rev-parse main"));
}

fn work_that_was_merged_or_squashed_by_hand_is_noticed(shop: Workshop) {
    let team = Team::new(shop);
    let tasks = [team.adding("forward"), team.adding("merged"), team.task("squashed", "commit one; commit two", "")];
    let dependent = team.task("dependent", "commit dependent", &format!("--blocked-by {}", tasks[2]));
    team.work("");
    let mut arrivals = Vec::new();
    for (task, how) in tasks.iter().zip(["--ff-only", "--no-edit", "--squash"]) {
        team.git(&format!("merge -q {how} {}", team.last_delivery(task)["branch"]));
        team.git("commit -qm squash || true");
        arrivals.push(team.git("rev-parse main"));
    }
    team.commit_file("one", "changed since");
    team.land("");
    assert_eq!(tasks.each_ref().map(|task| team.last_delivery(task)["landed_commit"].take()).to_vec(), arrivals);
    assert_eq!([team.fates(&tasks), team.git("branch --list")], ["done done done", "* main"]);

    let squashed = team.last_delivery(&tasks[2])["head"].take();
    assert_has(&team.git(&format!("for-each-ref --contains {squashed}")), "refs/chorus/merged/");

    team.work("");
    assert_eq!(team.git(&format!("log --format=%s main..{}", team.last_delivery(&dependent)["head"])), "dependent");
}

fn held_work_that_is_merged_by_hand_is_noticed(shop: Workshop) {
    let team = Team::new(shop);
    let task = team.adding("bad");
    for _send_back in 0..3 {
        team.work("");
        team.land("--without-review");
    }
    assert_has(&team.home.ok("status"), "held as landing_failed");
    team.git(&format!("merge -q {}", team.last_delivery(&task)["branch"]));
    team.land("");
    assert_eq!([team.fate(&task), team.git("branch --list")], ["done", "* main"]);
}

fn work_that_was_taken_off_the_base_stays_off(shop: Workshop) {
    let team = Team::new(shop);
    let blocker = team.adding("feature");
    let [early, late] = ["early", "late"]
        .map(|title| team.task(title, "commit $title", &format!("--blocked-by {blocker} --state todo")));
    let start = |task| team.home.ok(&format!("tasks update {task} --state ready"));
    team.work("");
    team.land("--without-review");
    start(&early);
    team.work("");

    team.git("reset -q --hard main~");
    start(&late);
    team.work("");
    assert_has(&team.land("--without-review"), "which was merged once, but is not on the base now");
    assert_eq!([team.fates([&early, &late]), team.files_on("main")], ["submitted done", "README late"]);

    team.git("revert -m1 --no-edit main");
    team.home.ok(&format!("tasks reopen {late}"));
    team.set_script("late", "test ! -e late; commit late");
    team.work("");
    team.land("--without-review");
    assert_eq!([team.fate(&late), team.files_on("main")], ["done", "README late"]);
}

fn the_same_change_from_two_tasks_lands_both(shop: Workshop) {
    let team = Team::new(shop);
    let tasks = ["one", "two"].map(|title| team.task(title, "echo same > README; git commit -qam $title", ""));
    team.work("");
    for (task, fates) in tasks.iter().zip(["done submitted", "done done"]) {
        team.approve([task]);
        team.land("");
        assert_eq!(team.fates(&tasks), fates);
        team.git(&format!("merge-base --is-ancestor {} main", team.last_delivery(task)["head"]));
    }
}

fn a_pull_request_is_not_merged_but_is_sent_back_when_it_conflicts(shop: Workshop) {
    let team = Team::new(shop);
    team.add_origin();
    team.install("gh", "echo https://github.com/acme/shop/pull/7");
    let task = team.task("t", "commit README", "");
    team.work("--pr");
    team.approve([&task]);
    team.land("");
    assert_eq!([team.fate(&task), team.git("log --format=%s main")], ["submitted", "first"]);

    team.shell("git clone -q origin.git other; cd other; echo theirs > README; git commit -qam theirs; git push -q");
    assert_has(&team.land(""), "conflicts with origin's main in README");
    assert_eq!(team.fate(&task), "ready");
}
