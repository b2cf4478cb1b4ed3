//! Only a task's own failure counts against it.

use std::{thread::sleep, time::Duration};

use serde_json::json;

use crate::{assert_has, eventually, workshop::Workshop};

on_each_store! {
    an_agent_that_asks_to_wait_does_not_burn_the_plan,
    an_agent_that_fails_on_every_task_does_not_burn_the_plan,
    an_absent_origin_pauses_its_repository_and_nothing_else,
    an_origin_that_refuses_every_push_costs_no_failure_and_no_second_run,
    a_push_refused_for_its_content_is_the_tasks_failure,
    a_sleep_past_the_lease_costs_no_failure,
    a_killed_runners_work_is_saved_by_the_next_and_costs_no_failure,
    an_answer_given_during_a_long_outage_is_kept,
}

fn wait_until_all_are_done(shop: &Workshop) {
    eventually(|| shop.tasks().iter().all(|task| task["state"] == "done"));
}

fn assert_plan_survives(shop: &Workshop, exit_code: u8, most_failures: u64) {
    (0..10).for_each(|_| drop(shop.create("t")));
    shop.agent(&format!("[ -e ~/lifted ] || exit {exit_code}"));
    let _runner = shop.start("--jobs 3 --pause-seconds 1");
    eventually(|| shop.total("attempt_count") >= 5 && shop.total("release_count") >= 2);
    assert!(shop.total("failure_count") <= most_failures);
    shop.shell("touch lifted");
    wait_until_all_are_done(shop);
}

fn an_agent_that_asks_to_wait_does_not_burn_the_plan(shop: Workshop) {
    assert_plan_survives(&shop, 75, 0);
}

fn an_agent_that_fails_on_every_task_does_not_burn_the_plan(shop: Workshop) {
    assert_plan_survives(&shop, 1, 5);
}

fn an_absent_origin_pauses_its_repository_and_nothing_else(shop: Workshop) {
    shop.add_origin();
    shop.shell("mv origin.git away.git");
    (0..6).for_each(|_| drop(shop.create("t --base-repo shop --max-failures 1")));
    let without_repo = shop.create("t");
    shop.agent("[ ! -d .git ] || commit work");
    let _runner = shop.start("--push --jobs 2 --pause-seconds 2");
    eventually(|| shop.home.ok("status").contains("origin failed"));
    eventually(|| shop.last_run(&without_repo)["state"] == "completed");
    shop.shell("mv away.git origin.git");
    wait_until_all_are_done(&shop);
    assert_eq!(shop.total("failure_count"), 0);
}

fn an_origin_that_refuses_every_push_costs_no_failure_and_no_second_run(shop: Workshop) {
    shop.add_origin();
    shop.install("refuse", "echo read-only for now >&2; exit 1");
    shop.shell("cp bin/refuse origin.git/hooks/pre-receive");
    let tasks = [(); 3].map(|()| shop.create("t --base-repo shop --max-failures 1"));
    shop.agent("echo ran >> ~/runs; commit work; echo the answer");
    let _runner = shop.start("--push --pause-seconds 1");
    eventually(|| shop.home.ok("status").contains("read-only for now") && shop.total("release_count") >= 2);
    shop.shell("rm origin.git/hooks/pre-receive");
    wait_until_all_are_done(&shop);
    assert_eq!(json!([shop.shell("wc -l < runs"), shop.last_run(&tasks[0])["summary"]]), json!(["3", "the answer"]));
}

fn a_push_refused_for_its_content_is_the_tasks_failure(shop: Workshop) {
    shop.add_origin();
    shop.install(
        "scan",
        "read -r old new name; if git cat-file -e $new:secret; then echo it has a secret >&2; exit 1; fi",
    );
    shop.shell("cp bin/scan origin.git/hooks/pre-receive");
    let [refused, other] =
        ["secret", "other"].map(|title| shop.create(&format!("{title} --base-repo shop --max-failures 1")));
    shop.agent(r#"commit "$title""#);
    shop.drain("--push");
    assert_eq!([&refused, &other].map(|task| shop.last_run(task)["state"].take()), ["crashed", "completed"]);
    assert_has(&shop.last_run(&refused)["termination_reason"].to_string(), "it has a secret");
    assert_eq!(shop.shell("git -C origin.git branch | wc -l"), "2");
}

fn a_sleep_past_the_lease_costs_no_failure(shop: Workshop) {
    let task = shop.create("t --base-repo shop --max-failures 1");
    shop.agent("if [ -e draft ]; then commit work; else echo text > draft; echo > ~/started; sleep 600; fi");
    let runner = shop.start("--lease-seconds 4");
    shop.note("started");
    let sleepers = format!("{} {}", runner.0.id(), shop.server.as_ref().unwrap().process.id());
    shop.shell(&format!("kill -STOP {sleepers}; sleep 5; kill -CONT {sleepers}"));
    wait_until_all_are_done(&shop);
    let first = shop.home.json(&format!("runs list {task}"))["runs"][0].take();
    assert_eq!(json!([first["excuse"], shop.delivered_files(&task)]), json!(["sleep_or_outage", "README draft work"]));
}

fn a_killed_runners_work_is_saved_by_the_next_and_costs_no_failure(shop: Workshop) {
    let task = shop.create("t --base-repo shop --max-failures 1");
    shop.agent("if [ -e draft ]; then commit work; else echo text > draft; echo $$ > ~/started; sleep 600; fi");
    let runner = shop.start("");
    let agent = shop.note("started");
    drop(runner);
    shop.wait_until_gone(&agent);
    let _next_runner = shop.start("");
    wait_until_all_are_done(&shop);
    assert_eq!(shop.delivered_files(&task), "README draft work");
}

fn an_answer_given_during_a_long_outage_is_kept(mut shop: Workshop) {
    let task = shop.create("t --max-failures 1");
    shop.agent("echo ran >> ~/runs; until [ -e ~/down ]; do sleep 0.1; done; echo the answer");
    let _runner = shop.start("--lease-seconds 6");
    shop.note("runs");
    let address = shop.stop_server();
    shop.shell("touch down");
    sleep(Duration::from_secs(7));
    shop.start_server(&address);
    wait_until_all_are_done(&shop);
    let run = shop.last_run(&task);
    assert_eq!(json!([run["summary"], run["attempt_number"], shop.note("runs")]), json!(["the answer", 2, "ran"]));
}
