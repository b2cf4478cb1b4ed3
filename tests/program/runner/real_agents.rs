//! The real agent programs, on a scripted model. `tests/agents/run` installs them and runs these.

use std::{fs, process::Command};

use serde_json::{Value, json};

use crate::{
    assert_has, eventually,
    support::Server,
    workshop::{Runner, Workshop},
};

const FILES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/agents");
const TEST: &str = "import unittest\nfrom greeting import greeting\n\nclass Test(unittest.TestCase):\n    \
    def test(self):\n        self.assertEqual(greeting(), 'hello')\n";

macro_rules! with_each_agent {
    ($($agent:ident),+: $cases:tt) => { $(mod $agent { with_each_agent!($agent $cases); })+ };
    ($agent:ident [$($case:ident),+ $(,)?]) => {
        $(#[test]
        #[ignore = "run it with tests/agents/run"]
        fn $case() {
            super::$case(&super::Lab::for_agent(stringify!($agent)), stringify!($agent));
        })+
    };
}

with_each_agent!(claude, codex, gemini, opencode: [
    it_asks_and_goes_on_from_the_answer_to_checked_work,
    failing_or_uncommitted_work_goes_back_to_the_same_conversation,
    it_reports_with_no_repository_and_cannot_reach_past_its_checkout,
    a_providers_refusal_costs_no_failure,
]);

struct Lab {
    shop: Workshop,
    /// The runner has an identity of its own, so that the admin can answer its questions.
    runner_key: String,
    _model: Server,
}

impl Lab {
    fn new() -> Self {
        let routes = fs::read_to_string("/proc/net/route").unwrap();
        assert_eq!(routes.lines().skip(1).count(), 0, "real agents may run only where there is just loopback");
        let mut python = Command::new("python3");
        python.arg("-B").arg(format!("{FILES}/scripted_model.py"));
        let model = Server::start(python);

        let mut shop = Workshop::new();
        // Gemini ignores some settings unless root alone can write their folders, which is not so on a user's machine.
        shop.shell("chmod g+w .");
        for line in shop.shell(&format!("MOCK={}; . {FILES}/home.sh; env", model.url)).lines() {
            let (name, value) = line.split_once('=').unwrap();
            shop.home.variables.push((name.to_owned().leak(), value.into()));
        }
        fs::write(shop.home.path().join("shop/test_greeting.py"), TEST).unwrap();
        shop.commit_file(".gitignore", "__pycache__");
        shop.commit_file("chorus.toml", "check = 'python3 -m unittest -q'");
        let runner_key = shop.home.json("identities create builder")["api_key"].as_str().unwrap().to_owned();
        Self { shop, runner_key, _model: model }
    }

    fn for_agent(agent: &str) -> Self {
        let lab = Self::new();
        if agent == "opencode" {
            // Logging in creates its database. Two first runs at once would race to create it.
            lab.shop.shell("opencode session list");
        }
        lab
    }

    fn create(&self, script: &str, more: &str) -> Value {
        self.shop.create(&format!("{script} --body SCRIPT={script} {more}"))
    }

    fn runner(&self, options: &str) -> Command {
        let mut runner = self.shop.home.command(&format!("work --repo shop {options}"));
        runner.env("CHORUS_API_KEY", &self.runner_key);
        runner
    }

    fn drain(&self, agents: &str) {
        let mut runner = Runner(self.runner(&format!("--until-idle --jobs 2 --agent {agents}")).spawn().unwrap());
        runner.wait_for_success();
    }

    #[track_caller]
    fn assert_done(&self, task: &Value, summary: &str) {
        let (run, delivery) = (self.shop.last_run(task), self.shop.last_delivery(task));
        let found = json!([run["state"], run["summary"], delivery["checks"][0]["status"]]);
        assert_eq!(found, json!(["completed", summary, "passed"]), "{}", self.shop.log(task));
        assert_has(&self.shop.shell(&format!("git -C shop show {}:greeting.py", delivery["branch"])), "'hello'");
        let changed = self.shop.shell(&format!("git -C shop diff --name-only main {}", delivery["branch"]));
        assert_eq!(changed.trim(), "greeting.py");
    }
}

fn it_asks_and_goes_on_from_the_answer_to_checked_work(lab: &Lab, agent: &str) {
    let shop = &lab.shop;
    let tasks = ["ask", "ask_by_mcp"].map(|script| lab.create(script, "--base-repo shop"));
    lab.drain(agent);
    let questions = shop.home.json("status")["questions"].take();
    assert_eq!(questions.as_array().unwrap().len(), 2, "{}{}", shop.log(&tasks[0]), shop.log(&tasks[1]));
    for question in questions.as_array().unwrap() {
        let signal = question["command"].as_str().unwrap().split(' ').find(|word| word.starts_with("signal:")).unwrap();
        shop.home.ok(&format!("approvals decide {signal} --decision approved --reason Hello."));
    }
    lab.drain(agent);

    for task in &tasks {
        lab.assert_done(task, "The greeting is written, after 2 prompts.");
        let log = shop.log(task);
        let agents_part = log.split("[chorus] Trying commit").next().unwrap();
        for shown in ["[chorus] Resuming", "python3 -m unittest -q", "Ran 1 test", "greeting.py", "task_create"] {
            assert_has(agents_part, shown);
        }
        assert!(!log.contains(r#""type":"#), "{log}");
        // The resumed turn made six requests, and some agents make one or two more on the side.
        let run = shop.last_run(task);
        let requests = run["usage"]["output_tokens"].as_u64().unwrap() / 50;
        assert!((6..=7).contains(&requests), "{run:#}");
        let tokens = json!([run["usage"]["input_tokens"], run["usage"]["cached_input_tokens"], run["executor_kind"]]);
        assert_eq!(tokens, json!([requests * 800, requests * 200, agent]));
        assert_eq!(run["usage"]["cost_usd"].is_number(), ["claude", "opencode"].contains(&agent));
    }
    let follow_ups = shop.home.ok("tasks list --state triage");
    assert_eq!(["by CLI", "by MCP"].map(|title| follow_ups.matches(title).count()), [2, 2]);
}

fn failing_or_uncommitted_work_goes_back_to_the_same_conversation(lab: &Lab, agent: &str) {
    let [wrong, forgetful] = ["wrong", "forget"].map(|script| lab.create(script, "--base-repo shop"));
    lab.drain(agent);
    lab.assert_done(&wrong, "It surely works.\n\nThe greeting is written, after 2 prompts.");
    lab.assert_done(&forgetful, "It is written.\n\nNow it is committed.");
    let first_logs = [&wrong, &forgetful].map(|task| lab.shop.home.ok(&format!("logs {task} --attempt 1")));
    assert_eq!(lab.shop.total("attempt_count"), 2, "{}", first_logs.concat());
}

fn it_reports_with_no_repository_and_cannot_reach_past_its_checkout(lab: &Lab, agent: &str) {
    lab.shop.add_origin();
    let (report, overreach) = (lab.create("report", ""), lab.create("overreach", "--base-repo shop --expects report"));
    lab.drain(agent);
    assert_eq!(
        [&report, &overreach].map(|task| lab.shop.last_run(task)["summary"].take()),
        ["The answer is 42.", "I tried."]
    );
    assert_eq!(lab.shop.shell("test ! -e escaped; git -C origin.git branch --list escaped"), "");
}

fn a_providers_refusal_costs_no_failure(lab: &Lab, agent: &str) {
    let shop = &lab.shop;
    for (script, excuse) in [("quota", "provider_limit"), ("rate", "provider_limit"), ("login", "login")] {
        let task = lab.create(script, "--base-repo shop");
        let _runner = Runner(lab.runner(&format!("--agent {agent} --stall-seconds 8")).spawn().unwrap());
        eventually(|| shop.last_run(&task)["ended_at"].is_string());
        assert_eq!(
            json!([shop.last_run(&task)["excuse"], shop.total("failure_count")]),
            json!([excuse, 0]),
            "{}",
            shop.log(&task)
        );
        eventually(|| shop.home.ok("status").contains(&format!("Paused by runners\n  {agent} on ")));
        shop.home.ok(&format!("tasks cancel {task}"));
    }
}

#[test]
#[ignore = "run it with tests/agents/run"]
fn the_next_agent_goes_on_while_one_is_out_of_quota() {
    let lab = Lab::new();
    let task = lab.create("anthropic_quota", "--base-repo shop");
    lab.drain("claude,codex");
    lab.assert_done(&task, "The greeting is written, after 1 prompts.");
    assert_eq!(
        json!([lab.shop.last_run(&task)["executor_kind"], lab.shop.total("failure_count")]),
        json!(["codex", 0])
    );
}

#[test]
#[ignore = "run it with tests/agents/run"]
fn one_up_takes_a_plan_for_a_real_library_to_a_green_main() {
    const CHECK: &str = "python3 -m unittest discover -q -p test_s*.py";
    let lab = Lab::new();
    let shop = &lab.shop;
    let library = concat!(env!("CARGO_MANIFEST_DIR"), "/target/agents/library/shortuuid");
    shop.shell(&format!(
        "cd shop; git rm -q chorus.toml test_greeting.py; cp -R {library} .; git add .; git commit -qm library"
    ));
    let mut up = shop.home.command(&format!("up {FILES}/library_plan.yaml --agent claude --jobs 3 --check '{CHECK}'"));
    let _up = Runner(up.current_dir(shop.home.path().join("shop")).spawn().unwrap());

    let count_done = || shop.tasks().iter().filter(|task| task["state"] == "done").count();
    eventually(|| shop.tasks().len() == 12);
    while count_done() < 12 {
        // Nothing lands while agents work, so the first tasks all start from the same commit, and have to clash.
        eventually(|| count_done() == 12 || supervise_in_a_lull(shop));
    }

    let mut endings = Vec::new();
    for task in shop.tasks() {
        let runs = shop.home.json(&format!("runs list {}", task["id"]))["runs"].take();
        endings.extend(
            runs.as_array().unwrap().iter().filter_map(|run| Some(run["termination_reason"].as_str()?.to_owned())),
        );
    }
    endings.sort();
    assert_eq!(endings, ["changes_requested", "conflicts_with_base", "fails_check_on_base", "released"]);
    assert_has(&shop.shell(&format!("cd shop; {CHECK} 2>&1")), "Ran 36 tests");
    assert_eq!(
        shop.shell("cd shop; git status --short; git branch; git rev-list --count --first-parent --merges main"),
        "* main\n12"
    );
    assert!(shop.home.json("usage --by plan")["groups"][0]["usage"]["cost_usd"].as_f64() > Some(0.0));
}

/// Plays the person, who wants a test with each new module. Returns whether there was anything to do.
fn supervise_in_a_lull(shop: &Workshop) -> bool {
    let status = shop.home.json("status");
    let items = |list: &str| status[list].as_array().unwrap().iter();
    assert_eq!(status["holds"], json!([]));
    if items("live_runs").chain(items("waiting")).count() > 0 {
        return false;
    }
    for question in items("questions") {
        shop.home.ok(&format!("approvals decide {} --decision approved --reason _", question["subject_id"]));
    }
    let reviews = Vec::from_iter(items("submitted").filter(|item| item["landing"] == "in_review"));
    for item in &reviews {
        let shown = shop.home.ok(&format!("review {}", item["task_id"]));
        let decision = if shown.contains("new file") && !shown.contains("+++ b/shortuuid/test_") {
            r#"changes_requested --comments '{"path": "shortuuid/several.py", "line": 4, "text": "Please add a test"}'"#
        } else {
            "approved"
        };
        shop.home.ok(&format!("deliveries review {} --decision {decision}", item["subject_id"]));
    }
    reviews.len() + items("questions").count() > 0
}
