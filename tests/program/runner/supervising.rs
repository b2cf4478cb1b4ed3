//! How `chorus work` supervises an agent and ends its runs.

use std::{thread::sleep, time::Duration};

use serde_json::json;

use crate::{assert_has, eventually, workshop::Workshop};

on_each_store! {
    each_way_that_an_agent_ends_has_its_ending,
    the_agent_gets_a_fresh_prompt_and_a_key_of_its_own,
    a_cancel_or_ctrl_c_stops_everything_that_the_agent_started,
    an_outage_is_ridden_out,
    until_idle_exits_however_many_runs_await_review,
    a_log_can_be_followed_and_is_only_text,
}

fn each_way_that_an_agent_ends_has_its_ending(shop: Workshop) {
    shop.agent(
        r#"case $title in
        report) echo progress >&2; echo the answer ;;
        files) echo data > result.csv ;;
        idle) ;;
        crash) seq 100000; echo the last words >&2; exit 3 ;;
        own) chorus runs terminate $CHORUS_RUN_ID --state gave_up; exit 1 ;;
        asks) chorus tasks ask $CHORUS_TASK_ID --claim-lock $CHORUS_CLAIM_LOCK --to-role agent 'which one?' ;;
        slow) trap '' TERM; echo so far; sleep 600 ;;
        esac"#,
    );
    shop.home.ok("identities create answerer");
    let cases = [
        ("report", "completed"),
        ("report --base-repo shop --expects report", "completed"),
        ("files", "completed"),
        ("idle --base-repo shop", "protocol_violation"),
        ("report --expects pr", "protocol_violation"),
        ("crash --max-failures 1", "crashed"),
        ("own", "gave_up"),
        ("asks", "interrupted"),
        ("slow --max-runtime 2 --max-failures 1", "timed_out"),
    ];
    let tasks = cases.map(|(arguments, _)| shop.create(arguments));
    shop.drain("--jobs 3");
    assert_eq!(
        json!(tasks.each_ref().map(|task| shop.last_run(task)["state"].take())),
        json!(cases.map(|(_, ending)| ending))
    );
    assert_eq!(shop.last_run(&tasks[8])["summary"], "so far");
    assert_eq!(shop.last_delivery(&tasks[0])["summary"], "the answer");
    assert_eq!(shop.shell(&format!("cat {}/result.csv", shop.last_delivery(&tasks[2])["artifact_refs"][0])), "data");
    assert_has(&shop.home.ok(&format!("tasks context {}", tasks[5])), "the last words");
}

fn the_agent_gets_a_fresh_prompt_and_a_key_of_its_own(mut shop: Workshop) {
    let own_key = shop.home.json("keys create")["api_key"].as_str().unwrap().to_owned();
    shop.home.variables.push(("CHORUS_API_KEY", own_key.clone()));
    let task = shop.create("t --body '`touch ~/injected` $(touch ~/injected)'");
    shop.agent(
        r#"env > ~/env; echo "$prompt" > ~/prompt; until grep -q 'mind the tabs' "$CHORUS_PROMPT_FILE"
        do sleep 0.1; done"#,
    );
    let mut runner = shop.start("--until-idle --lease-seconds 4 --stall-seconds 1");
    assert_has(&shop.note("prompt"), "# t\n\n`touch ~/injected` $(touch ~/injected)\n");
    assert!(shop.note("env").contains("CHORUS_API_KEY=cho_run.") && !shop.note("env").contains(&own_key));

    eventually(|| shop.last_run(&task)["state"] == "stalled");
    shop.home.ok(&format!("tasks comment {task} 'mind the tabs'"));
    assert!(runner.0.wait().unwrap().success() && !shop.home.path().join("injected").exists());
    assert_eq!(shop.last_run(&task)["state"], "completed");
}

fn a_cancel_or_ctrl_c_stops_everything_that_the_agent_started(shop: Workshop) {
    // Only Linux can find a process that has left its group, and only Linux has `setsid`.
    shop.agent(
        r#"echo "$title so far"; $(command -v setsid) sh -c "trap '' TERM; sleep 600" & echo $! > ~/"$title"; wait"#,
    );
    let (cancelled, interrupted) = (shop.create("cancelled"), shop.create("interrupted"));
    let mut runner = shop.start("--jobs 2 --lease-seconds 4");
    let grandchildren = [shop.note("cancelled"), shop.note("interrupted")];

    shop.home.ok(&format!("tasks cancel {cancelled}"));
    shop.wait_until_gone(&grandchildren[0]);
    shop.shell(&format!("kill -INT {}", runner.0.id()));
    assert!(runner.0.wait().unwrap().success());
    shop.wait_until_gone(&grandchildren[1]);
    assert_has(&shop.log(&cancelled), "cancelled so far");
    let task = shop.home.json(&format!("tasks get {interrupted}"));
    assert_eq!(
        json!([task["state"], task["claim_lock"], task["failure_count"], task["attempt_count"]]),
        json!(["ready", null, 0, 1])
    );
}

fn an_outage_is_ridden_out(mut shop: Workshop) {
    shop.agent("echo > ~/started; until [ -e ~/down ]; do sleep 0.1; done; echo finished");
    let task = shop.create("t");
    let mut runner = shop.start("--until-idle --jobs 2");
    shop.note("started");
    let address = shop.stop_server();
    shop.shell("touch down");
    sleep(Duration::from_secs(3));
    shop.start_server(&address);
    assert!(runner.0.wait().unwrap().success());
    let run = shop.last_run(&task);
    assert_eq!(json!([run["state"], run["attempt_number"]]), json!(["completed", 1]));
}

fn until_idle_exits_however_many_runs_await_review(shop: Workshop) {
    let tasks = Vec::from_iter((0..101).map(|key| json!({"key": key, "title": "t", "done_when": "approved"})));
    for (name, part) in [("a", &tasks[..50]), ("b", &tasks[50..])] {
        shop.home.piped(&format!("plans apply - --name {name}"), json!(part).to_string().as_bytes());
    }
    shop.agent("echo done");
    assert_eq!(shop.drain("--jobs 4").matches("submitted").count(), 101);
}

fn a_log_can_be_followed_and_is_only_text(shop: Workshop) {
    let task = shop.create("t --max-failures 1");
    shop.agent(
        r#"printf '\033[31mred\033[0m \033]0;title\007%s\n' "$CHORUS_API_KEY"; until [ -e ~/seen ]
        do sleep 0.1; done; printf 'caf\351 last' >&2"#,
    );
    shop.shell(&format!("chorus logs {task} --follow > followed 2> footer &"));
    let mut runner = shop.start("--until-idle");
    eventually(|| shop.note("followed").contains("red"));
    shop.shell("touch seen");
    runner.wait_for_success();
    eventually(|| shop.note("footer").ends_with("Attempt 1 of 1: completed"));
    assert_eq!(shop.note("followed"), "[chorus] Starting agent.\nred cho_[masked]\ncaf\u{fffd} last");
    assert_has(&shop.home.fails(&format!("logs {task} --attempt 2")), "is number 1");
}
