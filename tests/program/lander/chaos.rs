//! Seeded stories in which two landers race, are killed at any step, meet a person's pushes and have theirs refused.
//!
//! The seed decides the faults. How the two landers interleave is up to the machine.

use std::{collections::BTreeSet, env, process::Stdio};

use fastrand::Rng;
use serde_json::Value;

use super::team::{CHECK, Team};
use crate::workshop::Workshop;

const ROUNDS: usize = 7;
/// How each of the lander's steps shows in the arguments of git. The first is any call, and the last is in the check.
const STEPS: [&str; 9] = [
    "",
    "ls-remote|for-each-ref",
    "merge-tree",
    "commit-tree",
    "checkout",
    MOVE,
    MOVE,
    "--delete|:refs/heads/chorus",
    "rev-parse HEAD",
];
const MOVE: &str = "--ff-only|push .*main|fetch .*main";

/// It takes the place of git for the landers. `strike STEP N NAME` succeeds at the Nth call that matches STEP.
const GIT: &str = r#"
PATH=${PATH#*:}
arguments="$*"
strike() { echo "$arguments" | grep -Eq -e "$1" && echo >> "$COUNTS.$3" && [ $(wc -l < "$COUNTS.$3") = "$2" ]; }
if strike "$PUSH_STEP" 1 push; then (unset REFUSE; person >/dev/null 2>&1); fi
if strike "$KILL_STEP" "$KILL_AT" kill; then
    if [ "$KILL_WHEN" = after ]; then git "$@"; fi
    kill -9 "$LANDER"; exit 1
fi
exec git "$@""#;

/// Git refuses this push if the branch has moved meanwhile, or is checked out.
const PERSON: &str = r#"
set -e
unset GIT_DIR GIT_WORK_TREE
git clone -q --branch main "$HOME/$HOLDER" "$COUNTS.clone"
cd "$COUNTS.clone"
touch "by-hand-$$"; git add .; git commit -qm "by hand"
git rev-parse HEAD >> ~/made-by-hand
git push -q origin main
git rev-parse HEAD >> ~/pushed-by-hand"#;

struct Story {
    team: Team,
    rng: Rng,
    /// The repository whose `main` is landed on.
    holder: &'static str,
    options: &'static str,
    is_checked_out: bool,
}

#[test]
fn whatever_happens_the_base_is_green_and_has_just_the_approved_work() {
    let number = |name| env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    for seed in number("SEED").map_or(0..number("SEEDS").unwrap_or(6), |seed| seed..seed + 1) {
        println!("SEED={seed}");
        Story::new(seed).play();
    }
}

impl Story {
    /// Every six seeds cover both stores, with the base checked out, not checked out, and on origin.
    fn new(seed: u64) -> Self {
        let team = Team::new(if seed.is_multiple_of(2) { Workshop::new() } else { Workshop::on_dynamodb() });
        team.install("person", PERSON);
        team.install("faulty-git", GIT);
        team.install("pre-receive", r#"test -z "$REFUSE" || ! grep -q refs/heads/main"#);
        team.shell("mkdir faulty; mv bin/faulty-git faulty/git; git -C shop rev-parse main > made-by-hand; touch pushed-by-hand");
        let (holder, options) = if seed.is_multiple_of(3) { ("origin.git", "--push") } else { ("shop", "") };
        if holder == "origin.git" {
            team.add_origin();
            team.shell(
                "cd origin.git; git config core.logAllRefUpdates true; mkdir -p hooks; mv ../bin/pre-receive hooks",
            );
        }
        Self { team, rng: Rng::with_seed(seed), holder, options, is_checked_out: seed % 3 != 1 }
    }

    fn play(&mut self) {
        let team = &self.team;
        let sound = Vec::from_iter((1..=7).map(|number| team.adding(&format!("sound-{number}"))));
        let rivals = ["left", "right"].map(|title| team.task(title, "commit README", ""));
        let (bad, unread, cancelled) = (team.adding("bad"), team.adding("unread"), team.adding("cancelled"));
        team.work(self.options);
        if !self.is_checked_out {
            team.git("switch -q --detach");
        }
        team.approve([&cancelled]);
        team.home.ok(&format!("tasks cancel {cancelled}"));

        let mut to_approve = Vec::from_iter(sound.iter().chain(&rivals).chain([&bad]));
        self.rng.shuffle(&mut to_approve);
        for round in 0..ROUNDS {
            let count = self.rng.usize(1..=2).min(to_approve.len());
            self.team.approve(to_approve.drain(..count));
            self.race(round);
            self.assert_base_is_green();
        }
        let team = &self.team;
        team.approve(to_approve);
        let said = team.land(self.options);
        self.assert_base_is_green();

        assert_eq!(team.fates(&sound), ["done"; 7].join(" "), "{said}");
        assert!(["done ready", "ready done"].contains(&&*team.fates(&rivals)), "{said}");
        assert_eq!(team.fates([&bad, &unread, &cancelled]), "ready submitted cancelled");
        self.assert_history(sound.iter().chain(&rivals).chain([&bad, &unread, &cancelled]));
    }

    fn race(&mut self, round: usize) {
        let landers = [0, 1].map(|number| {
            let (team, rng) = (&self.team, &mut self.rng);
            let kill_step = if rng.u8(..4) == 0 { "no step" } else { *rng.choice(&STEPS).unwrap() };
            let faults = [
                ("KILL_STEP", kill_step.to_owned()),
                ("KILL_AT", rng.u32(1..=if kill_step.is_empty() { 60 } else { 2 }).to_string()),
                ("KILL_WHEN", if rng.bool() { "before" } else { "after" }.into()),
                ("PUSH_STEP", if rng.bool() { rng.choice(&STEPS[1..]).unwrap() } else { "no step" }.into()),
                ("REFUSE", if rng.u8(..4) == 0 { "yes" } else { "" }.into()),
            ];
            println!("round {round}, lander {number}: {faults:?}");
            let script = format!(
                "export LANDER=$$ PATH=~/faulty:$PATH COUNTS=~/counts-{round}-{number} HOLDER={}
                exec chorus land --repo shop --until-idle --check '{CHECK}' {}",
                self.holder, self.options
            );
            let mut lander = team.shell_command(&script);
            lander.envs(faults).env("CHORUS_API_KEY", &team.lander_key).stderr(Stdio::piped()).spawn().unwrap()
        });
        for lander in landers {
            let output = lander.wait_with_output().unwrap();
            println!("{}{}", String::from_utf8_lossy(&output.stderr), output.status);
            assert!(output.status.code().is_none_or(|code| code == 0));
        }
    }

    fn in_holder(&self, arguments: &str) -> String {
        self.team.shell(&format!("git -C {} {arguments}", self.holder))
    }

    /// Each commit that the base has ever been at passed the check, or is the person's. Each contains the one before.
    fn assert_base_is_green(&self) {
        let allowed = BTreeSet::from_iter([self.team.lines_of("passed"), self.team.lines_of("made-by-hand")].concat());
        let moves = self.in_holder("reflog --format=%H main");
        let history = self.in_holder("rev-list --first-parent main");
        for commit in moves.lines() {
            assert!(allowed.contains(commit) && history.contains(commit), "main was at {commit}");
        }
    }

    fn assert_history<'a>(&self, tasks: impl Iterator<Item = &'a Value>) {
        let history = self.in_holder("rev-list main");
        let merges = self.in_holder("log --merges --format='%H %P' main");
        let branches = self.in_holder("for-each-ref --format='%(objectname)' refs/heads/chorus");
        for task in tasks {
            let (delivery, is_done) = (self.team.last_delivery(task), self.team.fate(task) == "done");
            let head = delivery["head"].as_str().unwrap();
            let merged_by =
                merges.lines().filter(|line| line.ends_with(head)).filter_map(|line| line.split(' ').next());
            assert_eq!(Vec::from_iter(merged_by), Vec::from_iter(delivery["landed_commit"].as_str()), "{delivery}");
            assert_eq!([history.contains(head), branches.contains(head)], [is_done, !is_done], "{delivery}");
        }
        assert!(self.team.lines_of("pushed-by-hand").iter().all(|commit| history.contains(commit)));
        assert_eq!(self.team.git("status --short"), "");
    }
}
