//! Streams that the real agents don't send on demand. A script plays the agent here.

use serde_json::json;

use crate::{
    assert_has, eventually,
    workshop::{Runner, Workshop},
};

on_each_store! {
    a_cut_malformed_or_unknown_stream_gives_a_readable_log_and_the_right_ending,
    a_limit_pauses_the_agent_until_the_providers_reset,
    a_lost_conversation_is_started_anew,
    one_error_from_the_provider_does_not_stop_an_agent_that_recovers,
}

/// Defines `say TEXT`, which prints a message as Claude Code would.
const PRELUDE: &str = r#"title=$(sed -n '1s/^# //p')
say() { echo '{"type": "assistant", "message": {"id": "'$1'", "model": "m",' \
    '"content": [{"type": "text", "text": "'$1'"}], "usage": {"input_tokens": 7}}}'; }
echo '{"type": "system", "subtype": "init", "session_id": "s1"}'
"#;

fn start(shop: &Workshop, options: &str, script: &str) -> Runner {
    shop.install("claude", &format!("{PRELUDE}{script}"));
    Runner(shop.home.command(&format!("work --repo shop --agent claude {options}")).spawn().unwrap())
}

fn a_cut_malformed_or_unknown_stream_gives_a_readable_log_and_the_right_ending(shop: Workshop) {
    let script = r#"case $title in
        cut) say begun; printf '{"type": "result", "resu'; kill -9 $$ ;;
        malformed) printf '[1,\n\377\0\n{"type": 5}\n'; head -c 3000000 /dev/zero | tr '\0' '{'; echo; say answer ;;
        unknown) echo '{"type": "turn.v9", "message": {"text": "words of the future"}}' ;;
        disguised) say begun
            echo '{"type": "result", "subtype": "success", "is_error": true, "result": "Prompt is too long"}' ;;
        quoting) say 'quota'; echo '{"type": "user", "message": {"content": "429 rate limit"}}'; exit 1 ;;
        esac"#;
    let cases = [
        ("cut", "crashed"),
        ("malformed", "completed"),
        ("disguised", "crashed"),
        ("unknown", "completed"),
        ("quoting", "crashed"),
    ];
    let tasks = cases.map(|(title, _)| shop.create(&format!("{title} --max-failures 1")));
    start(&shop, "--until-idle", script).wait_for_success();
    assert_eq!(tasks.each_ref().map(|task| shop.last_run(task)["state"].take()), cases.map(|(_, ending)| ending));
    assert_has(&shop.log(&tasks[0]), "begun\n! an event that is cut short");
    assert_has(&shop.log(&tasks[3]), "? turn.v9 words of the future");
    assert!(shop.log(&tasks[1]).len() < 2000);
    assert_eq!(
        json!([shop.last_run(&tasks[1])["summary"], shop.last_run(&tasks[0])["usage"]["input_tokens"]]),
        json!(["answer", 7])
    );
    assert_has(&shop.home.ok("usage --by agent --since 1h"), "claude  4     28");
}

fn a_limit_pauses_the_agent_until_the_providers_reset(shop: Workshop) {
    let script = r#"echo '{"type": "rate_limit_event",' \
        '"rate_limit_info": {"status": "rejected", "resetsAt": '$(($(date +%s) + 9000))'}}'
        echo '{"type": "result", "is_error": true, "api_error_status": 429, "result": "You have hit your limit"}'
            exit 1"#;
    let task = shop.create("t");
    let mut runner = start(&shop, "", script);
    eventually(|| shop.home.ok("status").contains("for 2h more") && shop.last_run(&task)["excuse"] == "provider_limit");
    shop.shell(&format!("kill -INT {}", runner.0.id()));
    runner.wait_for_success();
    assert_eq!(json!([shop.home.json("status")["runner_pauses"], shop.total("failure_count")]), json!([[], 0]));
}

fn a_lost_conversation_is_started_anew(shop: Workshop) {
    let script = r#"case $* in *'--resume s1'*) echo No conversation found >&2; exit 1 ;; esac; say answer"#;
    let task = shop.create("t --done-when approved");
    start(&shop, "--until-idle", script).wait_for_success();
    shop.review(&task, "changes_requested");
    start(&shop, "--until-idle", script).wait_for_success();
    assert_has(&shop.log(&task), "Resuming claude.\n! No conversation found\n[chorus] The conversation can't go on");
    assert!(shop.last_run(&task)["submitted_at"].is_string());
}

fn one_error_from_the_provider_does_not_stop_an_agent_that_recovers(shop: Workshop) {
    let script = r#"echo '{"type": "system", "subtype": "api_retry", "error_status": 429, "error": "rate_limit"}'
        sleep 2; say answer"#;
    let task = shop.create("t");
    start(&shop, "--until-idle", script).wait_for_success();
    let run = shop.last_run(&task);
    assert_eq!(json!([run["summary"], run["attempt_number"]]), json!(["answer", 1]));
}
