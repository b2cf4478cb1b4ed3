//! Testing patches together, and finding the one that is to blame.

use serde_json::json;

use super::team::Team;
use crate::{assert_has, workshop::Workshop};

on_each_store! {
    approved_patches_land_in_order_after_one_check,
    a_conflict_goes_back_to_an_agent_and_needs_a_new_approval,
    of_two_patches_that_break_each_other_the_second_goes_back,
    a_failing_base_is_blamed_on_no_one_and_can_be_mended,
    a_patch_that_fails_once_is_tested_again,
    a_check_that_hangs_has_failed,
}

fn approved_patches_land_in_order_after_one_check(shop: Workshop) {
    let team = Team::new(shop);
    let tasks = [team.adding("old"), team.adding("new"), team.task("urgent", "commit urgent", "--priority 1")];
    let unapproved = team.adding("unread");
    team.work("");
    assert_has(&team.home.fails("land --repo shop"), "give --no-check");
    team.approve(&tasks);
    assert_has(&team.home.ok("status"), "approved, and waiting with no lander");

    team.land("");
    assert_eq!(team.git("log --first-parent --format=%s"), "Merge: new\nMerge: old\nMerge: urgent\nfirst");
    assert_eq!(team.lines_of("tested"), [team.git("rev-parse main")]);
    assert_eq!(team.fates(tasks.iter().chain([&unapproved])), "done done done submitted");
    assert_eq!(team.last_delivery(&tasks[0])["landed_commit"], team.git("rev-parse main~"));
    assert_eq!(json!(team.git("branch --list 'chorus/*'")), team.last_delivery(&unapproved)["branch"]);
    assert_eq!(team.shell("ls shop; git -C shop status --short"), "README\nnew\nold\nurgent");
}

#[test]
fn thirty_patches_with_one_bad_take_at_most_thirteen_checks() {
    let team = Team::new(Workshop::new());
    let tasks = Vec::from_iter(
        (1..=30).map(|number| team.adding(&if number == 11 { "bad".into() } else { format!("f{number}") })),
    );
    team.work("");
    team.land("--without-review");
    assert_eq!(team.fates(&tasks), [vec!["done"; 10], vec!["ready"], vec!["done"; 19]].concat().join(" "));
    assert!(team.lines_of("tested").len() <= 13, "{:?}", team.lines_of("tested"));
    let moves = team.git("reflog --format=%H main");
    assert!(moves.lines().rev().skip(1).all(|commit| team.lines_of("passed").iter().any(|passed| passed == commit)));
}

fn a_conflict_goes_back_to_an_agent_and_needs_a_new_approval(shop: Workshop) {
    let team = Team::new(shop);
    let tasks = [team.task("one", "commit README", ""), team.task("two", "commit README", ""), team.adding("three")];
    team.work("");
    team.approve(&tasks);
    assert_has(&team.land(""), "two: sent back, because it conflicts with main in README");
    assert_eq!(team.fates(&tasks), "done ready done");

    team.set_script("two", "git commit -qam careless");
    team.work("");
    assert_has(&team.last_run(&tasks[1])["termination_reason"].to_string(), "README with the markers of a conflict");

    team.home.ok(&format!("tasks retry {}", tasks[1]));
    team.git("switch -qc elsewhere");
    team.set_script("two", r#"echo "$prompt" > ~/prompt; echo both > README; git commit -qam both"#);
    team.work("");
    team.shell("cd shop; git switch -q main; git branch -qD elsewhere");
    assert_has(&team.note("prompt"), "conflicts with the base branch in these files:\n\n> README");
    assert_eq!(team.home.ok(&format!("diff {} --stat", tasks[1])), "README  +1 -2\n");
    team.land("");
    assert_eq!(team.fate(&tasks[1]), "submitted");
    team.approve(&tasks[1..2]);
    team.land("");
    assert_eq!([team.git("show main:README"), team.git("branch --list")], ["both", "* main"]);
}

fn of_two_patches_that_break_each_other_the_second_goes_back(shop: Workshop) {
    let team = Team::new(shop);
    let tasks = [team.adding("fire"), team.adding("fuel"), team.adding("water")];
    let check = "--check 'if [ -e fire -a -e fuel ]; then echo it burns; exit 1; fi' --without-review";
    team.work("");
    team.land_with(check);
    assert_eq!([team.fates(&tasks), team.files_on("main")], ["done ready done", "README fire water"]);

    team.set_script("fuel", r#"echo "$prompt" > ~/prompt; test -e fire; git rm -q fuel; commit tank"#);
    team.work("");
    assert_has(&team.note("prompt"), "> it burns");
    team.land_with(check);
    assert_eq!(team.files_on("main"), "README fire tank water");
}

fn a_failing_base_is_blamed_on_no_one_and_can_be_mended(shop: Workshop) {
    let team = Team::new(shop);
    team.commit_file("bad", "");
    let innocent = team.adding("innocent");
    team.work("");
    assert_has(&team.land("--without-review"), "main fails by itself, so no patch is to blame");
    assert_eq!([team.fate(&innocent), team.files_on("main")], ["submitted", "README bad"]);

    // The whole batch fails for another reason, so the mend has to be found by itself.
    let tasks = [innocent, team.adding("worse"), team.task("mend", "git rm -q bad; commit mend", "")];
    team.work("");
    team.land_with("--without-review --check 'test ! -e bad; test ! -e worse'");
    assert_eq!([team.fates(&tasks), team.files_on("main")], ["done ready done", "README innocent mend"]);
}

fn a_patch_that_fails_once_is_tested_again(shop: Workshop) {
    let team = Team::new(shop);
    let task = team.adding("sound");
    team.work("");
    team.land_with("--without-review --check 'test -e ~/has-run || { touch ~/has-run; exit 1; }'");
    assert_eq!(team.fate(&task), "done");
}

fn a_check_that_hangs_has_failed(shop: Workshop) {
    let team = Team::new(shop);
    let task = team.adding("endless");
    team.work("");
    team.land_with("--without-review --check-seconds 3 --check 'if [ -e endless ]; then sleep 600; fi'");
    assert_has(&team.last_delivery(&task)["sent_back"]["detail"].to_string(), "did not finish in 3 s");
}
