//! Random graph operations, checked against a model that is too simple to be wrong.

use std::collections::BTreeMap;

use crate::harness::*;

cases! { Local: [random_operations_agree_with_a_plain_model] }

const SEEDS: u64 = 8;
const STEPS: usize = 150;

struct Task {
    id: Value,
    stage: &'static str,
    run: Option<Claim>,
    /// Each blocker, with the edge's id and whether it must succeed.
    edges: BTreeMap<usize, (Value, bool)>,
}

struct Model(Vec<Task>);

impl Model {
    fn satisfies(&self, blocker: usize, must_succeed: bool) -> bool {
        self.0[blocker].stage == "done" || (self.0[blocker].stage == "cancelled" && !must_succeed)
    }

    fn state(&self, task: usize) -> &'static str {
        let is_blocked = self.0[task].edges.iter().any(|(blocker, (_, must))| !self.satisfies(*blocker, *must));
        if self.0[task].stage == "ready" && is_blocked { "blocked" } else { self.0[task].stage }
    }

    fn reaches(&self, from: usize, to: usize) -> bool {
        from == to || self.0[from].edges.keys().any(|next| self.reaches(*next, to))
    }

    fn dependents(&self, task: usize) -> impl Iterator<Item = &Task> {
        self.0.iter().filter(move |other| other.edges.contains_key(&task))
    }

    /// The codes that may refuse an edge. None means that it must be taken.
    fn objections_to_edge(&self, task: usize, blocker: usize, must_succeed: bool) -> Vec<&'static str> {
        codes(&[
            (task == blocker, "TASK_DEPENDENCY_SELF"),
            (self.0[task].edges.contains_key(&blocker), "TASK_DEPENDENCY_DUPLICATE"),
            (self.reaches(blocker, task), "TASK_DEPENDENCY_CYCLE"),
            (
                self.0[task].run.is_some() && !self.satisfies(blocker, must_succeed),
                "TASK_DEPENDENCY_ACTIVE_EXECUTION_CONFLICT",
            ),
        ])
    }

    async fn step(&mut self, actor: &Actor, rng: &mut fastrand::Rng) {
        let (task, other, must_succeed) = (rng.usize(..self.0.len()), rng.usize(..self.0.len()), rng.bool());
        let (id, is_open) = (json!({"task_id": self.0[task].id}), self.0[task].stage == "ready");
        let attempt = async |command: &str, input: Value, objections: Vec<&str>| match actor.call(command, input).await
        {
            Ok(reply) if objections.is_empty() => Some(reply),
            Err(error) if objections.iter().any(|code| error["code"] == *code) => None,
            outcome => panic!("{command}: the model has {objections:?}, and the server gave {outcome:#?}"),
        };
        match rng.u8(..10) {
            0..=2 => {
                let input = with(id, json!({"blocker_task_id": self.0[other].id, "must_succeed": must_succeed}));
                if let Some(added) =
                    attempt("tasks.dependencies.add", input, self.objections_to_edge(task, other, must_succeed)).await
                {
                    self.0[task].edges.insert(other, (added["dependency"]["id"].clone(), must_succeed));
                }
            }
            3 => {
                if let Some((_, (edge, _))) = self.0[task].edges.pop_first() {
                    actor.ok("tasks.dependencies.remove", with(id, json!({"dependency_id": edge}))).await;
                }
            }
            4..=6 if self.0[task].run.is_none() => {
                let objections = codes(&[(self.state(task) != "ready", "TASK_NOT_CLAIMABLE")]);
                self.0[task].run = attempt("tasks.claim", id, objections).await.map(Claim::from);
            }
            4..=6 => {
                actor.end(&self.0[task].run.take().unwrap(), "completed").await;
                self.0[task].stage = "done";
            }
            7 => {
                if attempt("tasks.cancel", id, codes(&[(!is_open, "TASK_INVALID_TRANSITION")])).await.is_some() {
                    (self.0[task].stage, self.0[task].run) = ("cancelled", None);
                }
            }
            _ => {
                let is_relied_on = self.dependents(task).any(|dependent| dependent.run.is_some());
                let objections = codes(&[
                    (is_open, "TASK_INVALID_TRANSITION"),
                    (is_relied_on, "TASK_DEPENDENCY_ACTIVE_EXECUTION_CONFLICT"),
                ]);
                if attempt("tasks.reopen", id, objections).await.is_some() {
                    self.0[task].stage = "ready";
                }
            }
        }
    }

    async fn assert_agrees(&self, actor: &Actor, when: &str) {
        let stored = actor.tasks(json!({"reverse": true, "limit": 100})).await;
        for (position, (task, stored)) in self.0.iter().zip(stored[..self.0.len()].iter().rev()).enumerate() {
            let mut blocked_by = entries(&stored["blocked_by"]).to_vec();
            blocked_by.sort_by_key(Value::to_string);
            let found = json!([stored["state"], stored["run_id"].is_string(), blocked_by, stored["blocks"]]);
            let blockers: Vec<_> = task.edges.keys().map(|blocker| &self.0[*blocker].id).collect();
            let dependents: Vec<_> = self.dependents(position).map(|dependent| &dependent.id).collect();
            assert_eq!(found, json!([self.state(position), task.run.is_some(), blockers, dependents]), "{when}");
        }
    }
}

fn codes(rules: &[(bool, &'static str)]) -> Vec<&'static str> {
    rules.iter().filter(|(applies, _)| *applies).map(|(_, code)| *code).collect()
}

async fn random_operations_agree_with_a_plain_model(World { ann, .. }: &World) {
    for seed in 0..SEEDS {
        let (mut rng, mut model) = (fastrand::Rng::with_seed(seed), Model(Vec::new()));
        for _ in 0..rng.usize(3..9) {
            model.0.push(Task { id: ann.create(json!({})).await, stage: "ready", run: None, edges: BTreeMap::new() });
        }
        for step in 0..STEPS {
            model.step(ann, &mut rng).await;
            model.assert_agrees(ann, &format!("seed {seed}, step {step}")).await;
        }
    }
}
