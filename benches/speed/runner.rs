//! `chorus work`, with shell scripts as its agents.

use std::{
    fs,
    io::{BufRead, BufReader},
    os::unix::fs::PermissionsExt,
    process::{Child, Stdio},
    time::{Duration, Instant},
};

use chorus_shared::{
    domain::Time,
    engine::{Clock, SystemClock},
};
use serde_json::Value;

use crate::support::{Home, peak_megabytes};

const TASKS: usize = 15;
const FLOODING_AGENTS: usize = 8;
const FLOOD_BYTES: usize = 300_000_000;
const PRINT_THE_TIME: &str = "date +%s%3N";

pub async fn run() {
    for files in [10, 2000, 20_000] {
        time_starts(files);
    }
    time_following();
    let text = "x".repeat(200);
    let event = format!(r#"{{"type": "assistant", "message": {{"content": [{{"type": "text", "text": "{text}"}}]}}}}"#);
    flood("plain text", "-- claude", &format!("yes {text}"));
    flood("events", "--agent claude", &format!("yes '{event}'"));
    flood("one endless line", "--agent claude", "cat /dev/zero");
}

/// A home in which `claude` is the script.
pub fn home_with_agent(script: &str) -> Home {
    let mut home = Home::new();
    let program = home.path().join("claude");
    fs::write(&program, format!("#!/bin/sh\n{script}\n")).unwrap();
    fs::set_permissions(program, fs::Permissions::from_mode(0o755)).unwrap();
    home.variables.push(("PATH", format!("{}:{}", home.path().display(), std::env::var("PATH").unwrap())));
    home
}

pub fn start_runner(home: &Home, options: &str) -> Child {
    home.command(&format!("work --until-idle {options}")).stderr(Stdio::null()).spawn().unwrap()
}

fn between(earlier: i64, later: i64) -> Duration {
    Duration::from_millis((later - earlier).unsigned_abs())
}

fn millis(time: &Value) -> i64 {
    time.as_str().unwrap().parse::<Time>().unwrap().millis()
}

/// It is named `shop`.
pub fn make_repository(home: &Home, files: usize) {
    for number in 0..files {
        let folder = home.path().join(format!("shop/{}", number / 20));
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(format!("{number}.txt")), format!("line of file {number}\n").repeat(250)).unwrap();
    }
    let commit = "git init -q; git config gc.auto 0; git config user.name n; git config user.email n@localhost; git \
        add .; git commit -qm all; git gc -q";
    assert!(
        std::process::Command::new("sh")
            .args(["-ec", commit])
            .current_dir(home.path().join("shop"))
            .status()
            .unwrap()
            .success()
    );
}

fn time_starts(files: usize) {
    let home = home_with_agent(&format!("{PRINT_THE_TIME}; touch new; git add new; git commit -qm new"));
    let _server = home.serve("");
    make_repository(&home, files);
    let tasks = Vec::from_iter((0..TASKS).map(|_| home.json("tasks create t --base-repo shop")["id"].take()));
    assert!(start_runner(&home, "--repo shop -- claude").wait().unwrap().success());

    let (mut starts, mut endings) = (Vec::new(), Vec::new());
    for task in tasks {
        let run = &home.json(&format!("runs list {task}"))["runs"][0];
        let agent_started = run["summary"].as_str().unwrap().parse().unwrap();
        starts.push(between(millis(&run["started_at"]), agent_started));
        endings.push(between(agent_started, millis(&run["ended_at"])));
    }
    crate::report_median(&format!("Claim to the agent's start, {files} files"), starts);
    crate::report_median(&format!("The agent's start to its one commit handed in, {files} files"), endings);
}

fn time_following() {
    let home = home_with_agent(&format!("for line in $(seq 40); do sleep 0.37; {PRINT_THE_TIME}; done"));
    let _server = home.serve("");
    let task = home.json("tasks create t")["id"].take();
    let mut follower =
        home.command(&format!("logs {task} --follow")).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut runner = start_runner(&home, "-- claude");
    let printed_at =
        BufReader::new(follower.stdout.take().unwrap()).lines().filter_map(|line| line.unwrap().parse().ok());
    let mut delays = Vec::from_iter(printed_at.map(|at| between(at, SystemClock.now().millis())));
    assert!(runner.wait().unwrap().success() && follower.wait().unwrap().success());
    let [median, longest] = [50, 100].map(|percent| crate::percentile(&mut delays, percent));
    crate::report("A line printed, to `chorus logs --follow` showing it", format!("{median} ms; at most {longest} ms"));
}

fn flood(what: &str, options: &str, printer: &str) {
    let home = home_with_agent(&format!("{printer} | head -c {FLOOD_BYTES}"));
    let _server = home.serve("");
    (0..FLOODING_AGENTS).for_each(|_| drop(home.ok("tasks create t")));
    let began = Instant::now();
    let mut runner =
        home.command(&format!("work --jobs {FLOODING_AGENTS} {options}")).stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(runner.stderr.take().unwrap()).lines();
    let completions = said.by_ref().filter(|line| line.as_ref().unwrap().contains(": completed"));
    assert_eq!(completions.take(FLOODING_AGENTS).count(), FLOODING_AGENTS);
    let figure = format!("{} MB, {:.1} s", peak_megabytes(&runner), began.elapsed().as_secs_f64());
    crate::report(&format!("{FLOODING_AGENTS} agents each print 300 MB of {what}: the runner"), figure);
    runner.kill().unwrap();
    runner.wait().unwrap();
}
