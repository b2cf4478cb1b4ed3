//! How `chorus work` supervises an agent and ends its runs.

use std::{fs, thread::sleep, time::Duration};

use serde_json::{Value, json};

use crate::{assert_has, eventually, workshop::Workshop};

#[test]
fn each_way_that_an_agent_ends_has_its_ending() {
    let shop = Workshop::new();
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

#[test]
fn the_agent_gets_a_fresh_prompt_and_a_key_of_its_own() {
    let mut shop = Workshop::new();
    let own_key = fs::read_to_string(shop.home.key_file()).unwrap().trim().to_owned();
    shop.home.variables.push(("CHORUS_API_KEY", own_key.clone()));
    let task = shop.create("t --body '`touch ~/injected` $(touch ~/injected)'");
    shop.agent(r#"env > ~/env; echo "$prompt" > ~/prompt; until grep -q 'mind the tabs' "$CHORUS_PROMPT_FILE"; do sleep 0.1; done"#);
    let mut runner = shop.start("--until-idle --lease-seconds 4 --stall-seconds 1");
    assert_has(&shop.note("prompt"), "# t\n\n`touch ~/injected` $(touch ~/injected)\n");
    assert!(shop.note("env").contains("CHORUS_API_KEY=cho_run.") && !shop.note("env").contains(&own_key));

    eventually(|| shop.last_run(&task)["state"] == "stalled");
    shop.home.ok(&format!("tasks comment {task} 'mind the tabs'"));
    assert!(runner.0.wait().unwrap().success() && !shop.home.path().join("injected").exists());
    assert_eq!(shop.last_run(&task)["state"], "completed");
}

#[test]
fn a_cancel_or_ctrl_c_stops_the_whole_process_group() {
    let shop = Workshop::new();
    shop.agent(r#"(trap '' TERM; sleep 600) & echo $! > ~/"$title"; wait"#);
    let (cancelled, interrupted) = (shop.create("cancelled"), shop.create("interrupted"));
    let mut runner = shop.start("--jobs 2 --lease-seconds 4");
    let grandchildren = [shop.note("cancelled"), shop.note("interrupted")];

    shop.home.ok(&format!("tasks cancel {cancelled}"));
    shop.wait_until_gone(&grandchildren[0]);
    shop.shell(&format!("kill -INT {}", runner.0.id()));
    assert!(runner.0.wait().unwrap().success());
    shop.wait_until_gone(&grandchildren[1]);
    let task = shop.home.json(&format!("tasks get {interrupted}"));
    assert_eq!(
        json!([task["state"], task["claim_lock"], task["failure_count"], task["attempt_count"]]),
        json!(["ready", null, 0, 1])
    );
}

#[test]
fn an_outage_is_ridden_out() {
    let mut shop = Workshop::new();
    shop.agent("echo > ~/started; until [ -e ~/down ]; do sleep 0.1; done; echo finished");
    let task = shop.create("t");
    let mut runner = shop.start("--until-idle --jobs 2");
    shop.note("started");
    let address = shop.server.take().unwrap().url.trim_start_matches("http://").to_owned();
    shop.shell("touch down");
    sleep(Duration::from_secs(3));
    shop.server = Some(shop.home.serve_on(&address, ""));
    assert!(runner.0.wait().unwrap().success());
    let run = shop.last_run(&task);
    assert_eq!(json!([run["state"], run["attempt_number"]]), json!(["completed", 1]));
}

#[test]
fn a_rate_limit_does_not_burn_the_plan() {
    for (exit, most_failures) in [(75, 0), (1, 5)] {
        let shop = Workshop::new();
        (0..10).for_each(|_| drop(shop.create("t")));
        shop.agent(&format!("[ -e ~/lifted ] || exit {exit}"));
        let _runner = shop.start("--jobs 3 --pause-seconds 1");
        let total = |field: &str| shop.tasks().iter().filter_map(|task: &Value| task[field].as_u64()).sum::<u64>();
        eventually(|| total("attempt_count") >= 5 && total("release_count") >= 2);
        assert!(total("failure_count") <= most_failures && total("attempt_count") < 10);

        shop.shell("touch lifted");
        eventually(|| shop.tasks().iter().all(|task| task["state"] == "done"));
    }
}
