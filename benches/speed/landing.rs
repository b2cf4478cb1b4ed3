//! `chorus land`, `chorus diff` and `chorus review`, on patches that a shell script has made under the runner.

use std::{
    fs,
    time::{Duration, Instant},
};

use crate::{
    runner::{home_with_agent, make_repository, start_runner},
    support::Home,
};

const PATCHES: usize = 30;
/// It does next to nothing, so the time is the lander's own.
const CHECK: &str = "echo >> ~/checks; test ! -e bad";

pub async fn run() {
    for (files, bad_patch) in [(10, None), (2000, None), (20_000, None), (2000, Some(0)), (2000, Some(17))] {
        land(files, bad_patch);
    }
    for lines in [10, 5000, 50_000] {
        read_diff(lines);
    }
}

fn land(files: usize, bad_patch: Option<usize>) {
    let home = home_with_agent("file=$(sed -n '1s/^# //p'); touch $file; git add $file; git commit -qm $file");
    let _server = home.serve("");
    make_repository(&home, files);
    for number in 0..PATCHES {
        let file = if Some(number) == bad_patch { "bad".into() } else { format!("file-{number}") };
        home.ok(&format!("tasks create {file} --base-repo shop --done-when merged"));
    }
    assert!(start_runner(&home, "--repo shop --jobs 2 -- claude").wait().unwrap().success());

    let key = home.json("identities create lander")["api_key"].take();
    let mut lander = home.command(&format!("land --repo shop --until-idle --without-review --check '{CHECK}'"));
    let began = Instant::now();
    assert!(lander.env("CHORUS_API_KEY", key.as_str().unwrap()).output().unwrap().status.success());
    let each = began.elapsed().as_millis() / PATCHES as u128;

    let done = home.json("tasks list --state done --limit 100")["tasks"].as_array().unwrap().len();
    assert_eq!(done, PATCHES - usize::from(bad_patch.is_some()));
    let checks = fs::read(home.path().join("checks")).unwrap().len();
    let bad = bad_patch.map(|number| format!(", number {} bad", number + 1)).unwrap_or_default();
    crate::report(
        &format!("Landing {PATCHES} patches, {files} files{bad}"),
        format!("{checks} checks; {each} ms a patch"),
    );
}

fn read_diff(lines: usize) {
    let home = home_with_agent(&format!("seq {lines} > numbers; git add numbers; git commit -qm numbers"));
    let _server = home.serve("");
    make_repository(&home, 10);
    let task = home.json("tasks create t --base-repo shop --done-when merged")["id"].take();
    assert!(start_runner(&home, "--repo shop -- claude").wait().unwrap().success());
    for verb in ["diff", "review"] {
        let times = (0..20).map(|_| time(&home, &format!("{verb} {task}"))).collect();
        crate::report_median(&format!("chorus {verb}, {lines} lines"), times);
    }
}

fn time(home: &Home, line: &str) -> Duration {
    let began = Instant::now();
    home.ok(line);
    began.elapsed()
}
