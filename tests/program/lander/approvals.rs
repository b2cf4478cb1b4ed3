//! Only what was approved lands.

use super::team::Team;
use crate::{assert_has, workshop::Workshop};

on_each_store! {
    the_approved_commit_lands_and_not_its_branch,
    work_that_is_cancelled_or_objected_to_during_its_check_does_not_land,
    a_patch_waits_for_the_approval_of_the_commits_that_it_brings,
    cancelled_work_does_not_come_in_with_another_patch,
    a_change_to_the_check_needs_a_review_and_passes_both_checks,
    an_author_lands_nothing,
    naming_an_old_commit_finishes_no_task,
}

fn the_approved_commit_lands_and_not_its_branch(shop: Workshop) {
    let team = Team::new(shop);
    let task = team.adding("read");
    team.work("");
    team.approve([&task]);
    let branch = team.last_delivery(&task)["branch"].take();
    team.git(&format!("switch -q {branch}"));
    team.commit_file("unread", "");
    team.git("switch -q main");
    team.land("");
    assert_eq!([team.files_on("main"), team.files_on(&branch.to_string())], ["README read", "README read unread"]);
}

fn work_that_is_cancelled_or_objected_to_during_its_check_does_not_land(shop: Workshop) {
    let team = Team::new(shop);
    let tasks = [team.adding("cancelled"), team.adding("kept"), team.adding("objected")];
    team.work("");
    team.approve(&tasks);
    let (cancelled, objected) = (&tasks[0], team.last_delivery(&tasks[2])["id"].take());
    team.install(
        "interfere",
        &format!(
            "unset CHORUS_RUN_ID; test -e cancelled || exit 0; chorus tasks cancel {cancelled}
        chorus deliveries review {objected} --decision changes_requested"
        ),
    );
    team.land_with("--check interfere");
    assert_eq!([team.fates(&tasks), team.files_on("main")], ["cancelled done ready", "README kept"]);
}

fn a_patch_waits_for_the_approval_of_the_commits_that_it_brings(shop: Workshop) {
    let team = Team::new(shop);
    let blocker = team.task("unread", "commit unread", "--done-when delivered");
    let dependent = team.task("dependent", "commit dependent", &format!("--blocked-by {blocker}"));
    let borrowed = team.adding("borrowed");
    team.work("");
    let script = format!("git merge -q {}; commit borrower", team.last_delivery(&borrowed)["head"]);
    let borrower = team.task("borrower", &script, "--priority 1");
    team.work("");
    team.approve([&dependent, &borrower]);

    let said = team.land("");
    assert_has(&said, &format!("commits of {}, which was finished with no review", blocker.as_str().unwrap()));
    assert_has(&said, &format!("{}, which no one has approved yet", borrowed.as_str().unwrap()));
    assert_eq!(team.files_on("main"), "README");
    assert_has(&team.home.ok(&format!("tasks explain {borrower}")), "The last one could not land it: it brings in");

    team.approve([&borrowed]);
    team.git(&format!("merge -q {}", team.last_delivery(&blocker)["head"]));
    team.land("");
    assert_eq!(team.fates([&dependent, &borrowed, &borrower]), "done done done");
    assert_eq!(team.git("log --no-merges --format=%s main").lines().count(), 5);
}

fn cancelled_work_does_not_come_in_with_another_patch(shop: Workshop) {
    let team = Team::new(shop);
    let cancelled = team.adding("cancelled");
    team.work("");
    team.approve([&cancelled]);
    team.task("borrower", &format!("git merge -q {}; commit borrower", team.last_delivery(&cancelled)["head"]), "");
    team.work("");
    team.home.ok(&format!("tasks cancel {cancelled}"));
    assert_has(&team.land("--without-review"), "which was cancelled");
    assert_eq!(team.files_on("main"), "README");
}

fn a_change_to_the_check_needs_a_review_and_passes_both_checks(shop: Workshop) {
    let team = Team::new(shop);
    team.commit_file("chorus.toml", "check = 'test ! -e bad'");
    let setting =
        |title, check, file| team.task(title, &format!("echo \"check = '{check}'\" > chorus.toml; commit {file}"), "");
    let tasks = [
        setting("lax", "true", "bad"),
        setting("broken", "false", "broken"),
        setting("sound", "test -e sound", "sound"),
    ];
    team.work("--check true");
    assert_has(&team.land_with("--without-review"), "it changes chorus.toml, which always needs a review");
    assert_eq!(team.fates(&tasks), "submitted submitted submitted");
    team.approve(&tasks);
    team.land_with("");
    assert_eq!(team.fates(&tasks), "ready ready done");
}

fn an_author_lands_nothing(shop: Workshop) {
    let team = Team::new(shop);
    team.adding("own");
    team.drain("");
    let said = team.shell("chorus land --repo shop --until-idle --no-check --without-review 2>&1");
    assert_has(&said, "runs as `admin`, who is an author");
    assert_eq!(team.files_on("main"), "README");
}

fn naming_an_old_commit_finishes_no_task(shop: Workshop) {
    let team = Team::new(shop);
    team.shell("GIT_COMMITTER_DATE=2020-01-01T00:00:00Z git -C shop commit -q --allow-empty -m old");
    let script = "chorus deliveries create $CHORUS_RUN_ID --kind patch --commits $(git rev-parse HEAD)";
    let tasks = [team.task("old", script, ""), team.task("empty", "git commit -q --allow-empty -m nothing", "")];
    team.work("");
    team.commit_file("later", "");
    team.land("");
    assert_eq!(team.fates(&tasks), "submitted submitted");
}
