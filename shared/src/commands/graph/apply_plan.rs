use std::collections::{BTreeMap, HashMap};

use super::add::Blocker;
use crate::{
    commands::prelude::*,
    features::{additions, approvals, edges, job_steps, jobs, tasks},
    store::{ChunkWork, Link, PlanKeys},
};

/// Create many tasks and the edges between them, all or none.
///
/// Applying a plan of the same name again adds only its new keys.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ApplyPlan {
    /// The ring that the tasks belong to.
    pub ring: Name,
    /// What the plan is known by in its ring.
    pub name: Label,
    /// Up to 1,000 tasks with 5,000 edges, in any order.
    pub tasks: Vec<PlanTask>,
    /// Check the plan and say what it would make, but make nothing.
    pub dry_run: Option<bool>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PlanTask {
    /// What the plan's other tasks call this one.
    #[schemars(length(min = 1, max = limits::PLAN_KEY_BYTES))]
    pub key: String,
    /// One line that says what to do.
    pub title: Title,
    /// If given, the plan's own ring.
    pub ring: Option<Name>,
    #[serde(flatten)]
    pub fields: TaskFields,
    /// What it waits on: keys, task ids, or objects as `tasks.dependencies.add` takes them.
    pub blocked_by: Option<Vec<Blocker>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AppliedPlan {
    /// Each key's task. A dry run has none for the new keys.
    pub ids: BTreeMap<String, TaskId>,
    /// How many tasks are new.
    pub created: usize,
    /// Their keys, in the plan's order.
    pub new_keys: Vec<String>,
    /// How many edges they have.
    pub edges: usize,
    pub dry_run: bool,
}

impl Outcome for AppliedPlan {
    type View = Self;

    fn is_void(&self) -> bool {
        self.dry_run
    }

    async fn show(self, _: &Reader<'_>) -> Result<Self> {
        Ok(self)
    }
}

/// The plan's new tasks, with their keys.
type Drafts<'a> = Vec<(&'a PlanTask, Change)>;

impl PlanTask {
    fn blame(&self, error: Error) -> Error {
        error.within(format_args!("task `{}`", self.key)).with("key", &self.key)
    }

    fn blame_blockers(&self, error: Error) -> Error {
        self.blame(error.within("`blocked_by`").with("field", "blocked_by"))
    }
}

impl Command for ApplyPlan {
    const SPEC: Spec =
        Spec::new("plans.apply", Post, "/plans", "examples/plan.yaml --dry-run").bulk().open_to_run_keys();
    type Outcome = AppliedPlan;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<AppliedPlan> {
        let ring = tasks::enter_ring(tx, &self.ring).await?;
        self.check_size()?;
        let name = self.name.0.to_lowercase();
        let known = tx.get::<PlanKeys>(keys::plan(&ring.name, &name)).await?;
        let mut plan = known.unwrap_or(PlanKeys { ring: ring.name.clone(), name, tasks: BTreeMap::new(), job: None });
        if let Some(earlier) = &plan.job {
            // New tasks may wait on the last application's, so all of those have to exist.
            job_steps::finish(tx.engine, earlier, tx.started).await?;
        }

        let mut drafts = self.draft_new_tasks(tx, &ring, &mut plan).await?;
        let (order, links) = connect(&mut drafts, &plan)?;
        if let Some((_, first)) = drafts.first()
            && let Err((link, error)) = edges::check_links(tx, &first.task, &links).await?
        {
            let error = match plan.tasks.iter().find(|(_, (id, _))| *id == link.blocker) {
                Some((key, _)) if error.code == Code::TaskNotFound => Code::TaskNotFound.because(format!(
                    "the task that `{key}` made has been deleted or pruned; take `{key}` off this list"
                )),
                _ => error,
            };
            let culprit = drafts.iter().find(|(_, draft)| draft.task.id == link.dependent);
            return Err(culprit.map_or(error.clone(), |(task, _)| task.blame_blockers(error)).into());
        }

        let requests = drafts
            .iter()
            .flat_map(|(_, draft)| &draft.task.dependencies)
            .filter_map(|edge| edge.on.approval_id())
            .collect();
        approvals::link(tx, &mut Vec::from_iter(drafts.iter_mut().map(|(_, draft)| draft)), requests).await?;
        additions::count(tx, Addition::Tasks, drafts.len()).await?;
        let for_the_acceptance = tx.take_writes();

        let mut applied = AppliedPlan {
            ids: self.tasks.iter().map(|task| (task.key.clone(), plan.tasks[&task.key].0.clone())).collect(),
            created: drafts.len(),
            new_keys: drafts.iter().map(|(task, _)| task.key.clone()).collect(),
            edges: drafts.iter().map(|(_, draft)| draft.task.dependencies.len()).sum(),
            dry_run: self.dry_run == Some(true),
        };
        if applied.dry_run {
            for key in &applied.new_keys {
                applied.ids.remove(key);
            }
        } else if !drafts.is_empty() {
            drafts.iter_mut().for_each(|(_, draft)| tasks::save_texts(tx, draft));
            let tasks = order.into_iter().map(|position| drafts[position].1.task.clone()).collect();
            let job = jobs::commit_chunks_ahead(tx, &ring.name, ChunkWork::for_plan(tasks, &links)).await?;
            tx.restore(for_the_acceptance);
            tx.put(&PlanKeys { job: Some(job.id.clone()), ..plan });
            jobs::accept(tx, &job);
        }
        Ok(applied)
    }
}

impl ApplyPlan {
    fn check_size(&self) -> Result<()> {
        let edges: usize = self.tasks.iter().flat_map(|task| &task.blocked_by).map(Vec::len).sum();
        match self.tasks.len() {
            0 => Err(Error::invalid("tasks", "is empty")),
            count if count > limits::PLAN_TASKS => {
                Err(graph_limit(limits::PLAN_TASKS, format_args!("tasks a plan, and this has {count}")))
            }
            _ if edges > limits::PLAN_EDGES => {
                Err(graph_limit(limits::PLAN_EDGES, format_args!("edges a plan, and this has {edges}")))
            }
            _ => Ok(()),
        }
    }

    /// Also enters each new key in `plan`.
    async fn draft_new_tasks(&self, tx: &Tx<'_>, ring: &Ring, plan: &mut PlanKeys) -> Result<Drafts<'_>> {
        let mut drafts = Vec::new();
        let mut seen = std::collections::HashSet::new();
        for task in &self.tasks {
            let invalid = |field, problem: &str| Err(task.blame(Error::invalid(field, problem)));
            let title = digest(&task.title.0);
            if !seen.insert(&task.key) {
                return invalid("key", "is used twice");
            }
            if task.key.starts_with(TaskId::PREFIX) || json_bytes(&task.key) > limits::PLAN_KEY_BYTES + 2 {
                return invalid("key", "must be at most 100 bytes and not start with `task:`");
            }
            if task.ring.as_ref().is_some_and(|own| *own != ring.name) {
                return invalid("ring", "must be the plan's ring");
            }
            match plan.tasks.get(&task.key) {
                Some((_, known)) if *known == title => {}
                Some((id, _)) => {
                    let message =
                        format!("this plan has already made {id} under that key, with another `title`; use a new key");
                    return Err(task.blame(Code::PlanKeyConflict.because(message)));
                }
                None => {
                    let mut draft =
                        tasks::draft(tx, ring, &task.title, &task.fields).await.map_err(|error| task.blame(error))?;
                    draft.task.plan.get_or_insert_with(|| Label(plan.name.clone()));
                    plan.tasks.insert(task.key.clone(), (draft.task.id.clone(), title));
                    drafts.push((task, draft));
                }
            }
        }
        ensure_at_most(plan.tasks.len(), limits::PLAN_KEYS, "keys under one plan name")?;
        Ok(drafts)
    }
}

/// Gives the drafts their edges. Returns the order to write them in, and the links to tasks that exist already.
fn connect(drafts: &mut Drafts<'_>, plan: &PlanKeys) -> Result<(Vec<usize>, Vec<Link>)> {
    let positions: HashMap<_, _> =
        drafts.iter().enumerate().map(|(position, (_, draft))| (draft.task.id.clone(), position)).collect();
    let (mut blockers, mut links) = (vec![Vec::new(); drafts.len()], Vec::new());
    for position in 0..drafts.len() {
        let (task, dependent) = (drafts[position].0, drafts[position].1.task.id.clone());
        for mut edge in
            Blocker::edges(&task.blocked_by, limits::BLOCKERS).map_err(|error| task.blame_blockers(error))?
        {
            if let Target::Task(blocker) = &mut edge.on {
                *blocker = resolve(blocker, plan).map_err(|error| task.blame_blockers(error))?;
                match positions.get(blocker) {
                    Some(&new) => {
                        drafts[new].1.task.dependents.insert(dependent.clone());
                        blockers[position].push(new);
                    }
                    None => links.push(Link { dependent: dependent.clone(), blocker: blocker.clone() }),
                }
            }
            drafts[position].1.add_dependency(&edge, None).map_err(|error| task.blame_blockers(error))?;
        }
    }
    let keys_of = |cycle: Vec<usize>| cycle.into_iter().map(|position| &drafts[position].0.key).collect::<Vec<_>>();
    Ok((dependents_first(&blockers).map_err(|cycle| cycle_through(&keys_of(cycle)))?, links))
}

fn resolve(key_or_id: &TaskId, plan: &PlanKeys) -> Result<TaskId> {
    let given = key_or_id.as_str();
    match plan.tasks.get(given) {
        Some((id, _)) => Ok(id.clone()),
        None if given.starts_with(TaskId::PREFIX) => Ok(key_or_id.clone()),
        None => {
            let near = near_matches(given, plan.tasks.keys().map(String::as_str));
            let hint = suggestion(&near);
            Err(Code::TaskNotFound.because(format!("`{given}` is neither a key of this plan nor a task id{hint}")))
        }
    }
}
