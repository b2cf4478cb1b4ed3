use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::{
    legacy_ids::{ID_RULE, task_id},
    legacy_signals::{self, LegacySignal},
};
use crate::{
    commands::prelude::*,
    features::{job_steps, jobs, tasks},
    store::{ChunkWork, LegacyImports, Link},
};

/// Take in tasks and signals from an older Chorus, keeping their ids. What is already here is left as it is.
///
/// Entries of `blocked_by` and `blocks` become edges. One that isn't safe is quarantined, and an unfinished task
/// that lost a blocker that way is held.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ImportLegacy {
    /// The ring that the tasks go into.
    pub ring: Name,
    /// Up to 10,000, with 50,000 array entries between them.
    #[schemars(length(max = limits::LEGACY_ROWS))]
    pub tasks: Option<Vec<LegacyTask>>,
    /// Up to 10,000. This is the only way to make a `task` signal.
    #[schemars(length(max = limits::LEGACY_ROWS))]
    pub signals: Option<Vec<LegacySignal>>,
    /// Say what would be made and quarantined, but make nothing.
    pub dry_run: Option<bool>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct LegacyTask {
    pub id: Label,
    pub title: Title,
    #[serde(flatten)]
    pub fields: TaskFields,
    pub blocked_by: Option<Vec<Prose>>,
    pub blocks: Option<Vec<Prose>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ImportedLegacy {
    /// How many tasks are new.
    pub created: usize,
    pub edges: usize,
    pub signals_created: usize,
    pub quarantined: Vec<Quarantined>,
    pub dry_run: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Quarantined {
    /// The task whose array held the entry.
    pub task_id: TaskId,
    /// Its first 128 bytes.
    pub entry: String,
    pub reason: QuarantineReason,
}

impl Outcome for ImportedLegacy {
    type View = Self;

    /// A long report doesn't fit a receipt. Running the import again is just as safe without one.
    fn is_void(&self) -> bool {
        self.dry_run || json_bytes(self) > limits::ROW_BYTES / 2
    }

    async fn show(self, _: &Reader<'_>) -> Result<Self> {
        Ok(self)
    }
}

/// One entry of one task's array, and the edge that it stands for.
struct Entry<'a> {
    owner: TaskId,
    text: &'a str,
    edge: Option<Link>,
    is_in_blocked_by: bool,
}

impl Command for ImportLegacy {
    const SPEC: Spec =
        Spec::new("admin.import_legacy", Post, "/admin/import-legacy", "old-rows.json --ring dev --dry-run")
            .admin_only()
            .bulk();
    type Outcome = ImportedLegacy;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<ImportedLegacy> {
        let ring = tasks::enter_ring(tx, &self.ring).await?;
        // Imports take turns through this row, or two could each find an id free.
        if let Some(LegacyImports { job }) = tx.get(keys::legacy_imports()).await? {
            job_steps::finish(tx.engine, &job, tx.started).await?;
        }
        let (mut drafts, entries) = self.draft_tasks(tx, &ring).await?;
        let named = entries.iter().flat_map(|entry| &entry.edge).flat_map(|edge| [&edge.dependent, &edge.blocker]);
        let stored: Vec<Task> = tx
            .engine
            .store
            .find_many(BTreeSet::from_iter(named.chain(drafts.keys())).into_iter().map(keys::task).collect())
            .await?;
        let stored: HashMap<_, _> = stored.into_iter().map(|task| (task.id.clone(), task)).collect();
        if let Some(other) = stored.values().find(|task| task.ring != ring.name && drafts.contains_key(&task.id)) {
            return Err(Error::invalid(
                "tasks",
                format!("has {}, which is already in ring `{}`", other.id, other.ring),
            )
            .into());
        }

        let (quarantined, links) = connect(&mut drafts, &entries, &stored, &ring.name)?;
        let mut drafts: Vec<_> = drafts.into_values().filter(|draft| !stored.contains_key(&draft.task.id)).collect();
        let signals = legacy_signals::new_ones(tx, self.signals.as_deref().unwrap_or_default()).await?;
        let imported = ImportedLegacy {
            created: drafts.len(),
            edges: drafts.iter().map(|draft| draft.task.dependencies.len()).sum(),
            signals_created: signals.len(),
            quarantined,
            dry_run: self.dry_run == Some(true),
        };
        if !imported.dry_run && imported.created + imported.signals_created > 0 {
            drafts.iter_mut().for_each(|draft| tasks::save_texts(tx, draft));
            let chunks = ChunkWork::for_plan(in_writing_order(drafts)?, &links)
                .into_iter()
                .chain(ChunkWork::for_signals(signals));
            let job = jobs::commit_chunks_ahead(tx, &ring.name, chunks.collect()).await?;
            tx.put(&LegacyImports { job: job.id.clone() });
            jobs::accept(tx, &job);
        }
        Ok(imported)
    }
}

impl ImportLegacy {
    /// Every `blocked_by` entry comes before any of `blocks`, which mostly repeat them.
    async fn draft_tasks(&self, tx: &Tx<'_>, ring: &Ring) -> Result<(BTreeMap<TaskId, Change>, Vec<Entry<'_>>)> {
        let (mut drafts, mut entries) = (BTreeMap::new(), Vec::new());
        for (position, old) in self.tasks.iter().flatten().enumerate() {
            let id = task_id(&old.id.0).filter(|id| !drafts.contains_key(id));
            let id = id.ok_or_else(|| Error::invalid(&format!("tasks[{position}].id"), ID_RULE))?;
            let draft = tasks::draft(tx, ring, &old.title, &TaskFields { state: None, ..old.fields.clone() }).await;
            let mut draft = draft.map_err(|error| error.within(&id))?;
            draft.adopt(id.clone(), old.fields.state.unwrap_or(TaskState::Ready));
            for (texts, is_in_blocked_by) in [(&old.blocked_by, true), (&old.blocks, false)] {
                let link = |other| match is_in_blocked_by {
                    true => Link { dependent: id.clone(), blocker: other },
                    false => Link { dependent: other, blocker: id.clone() },
                };
                entries.extend(texts.iter().flatten().map(|Prose(text)| Entry {
                    owner: id.clone(),
                    text,
                    edge: task_id(text).map(link),
                    is_in_blocked_by,
                }));
            }
            drafts.insert(id, draft);
        }
        ensure_at_most(entries.len(), limits::LEGACY_ENTRIES, "array entries an import")?;
        entries.sort_by_key(|entry| !entry.is_in_blocked_by);
        Ok((drafts, entries))
    }
}

/// Gives the drafts their edges and holds. Returns the quarantine, and the links to tasks that are here already.
fn connect(
    drafts: &mut BTreeMap<TaskId, Change>,
    entries: &[Entry<'_>],
    stored: &HashMap<TaskId, Task>,
    ring: &Name,
) -> Result<(Vec<Quarantined>, Vec<Link>)> {
    let mut graph = SafeGraph::default();
    for id in BTreeSet::from_iter(drafts.keys().chain(stored.keys())) {
        graph.add_task(
            id,
            stored.get(id).map_or(0, |task| task.dependents.iter().filter(|other| !drafts.contains_key(other)).count()),
        );
    }
    let (mut quarantined, mut links, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for entry in entries
        .iter()
        .filter(|entry| entry.edge.as_ref().is_none_or(|edge| seen.insert((&edge.dependent, &edge.blocker))))
    {
        let admitted = entry.edge.as_ref().ok_or(QuarantineReason::Ambiguous).and_then(|edge| {
            let is_foreign = |id| stored.get(id).is_some_and(|task: &Task| task.ring != *ring);
            // A task that is here already keeps the edges that it has.
            let is_contradicted = stored.get(&edge.dependent).is_some_and(|task| {
                let is_same_import = drafts.contains_key(&edge.dependent)
                    && (stored.contains_key(&edge.blocker) || !drafts.contains_key(&edge.blocker));
                !is_same_import && task.blockers().all(|blocker| *blocker != edge.blocker)
            });
            if is_foreign(&edge.blocker) || is_foreign(&edge.dependent) || is_contradicted {
                return Err(QuarantineReason::Ambiguous);
            }
            graph.add_edge(&edge.dependent, &edge.blocker).map(|()| edge)
        });
        match admitted {
            Ok(edge) if stored.contains_key(&edge.dependent) => {}
            Ok(edge) => {
                let Some(mut dependent) = drafts.remove(&edge.dependent) else { continue };
                let blocker = drafts.get_mut(&edge.blocker).filter(|_| !stored.contains_key(&edge.blocker));
                links.extend(blocker.is_none().then(|| edge.clone()));
                dependent.add_dependency(
                    &Edge { on: Target::Task(edge.blocker.clone()), must_succeed: false },
                    blocker.map(|draft| &mut draft.task),
                )?;
                drafts.insert(edge.dependent.clone(), dependent);
            }
            Err(reason) => {
                let loser =
                    entry.edge.as_ref().map(|edge| &edge.dependent).or(entry.is_in_blocked_by.then_some(&entry.owner));
                if let Some(draft) = loser.and_then(|id| drafts.get_mut(id)) {
                    draft.quarantine();
                }
                quarantined.push(Quarantined {
                    task_id: entry.owner.clone(),
                    entry: excerpt(entry.text).into(),
                    reason,
                });
            }
        }
    }
    drafts.values_mut().for_each(Change::settle_adoption);
    Ok((quarantined, links))
}

fn in_writing_order(drafts: Vec<Change>) -> Result<Vec<Task>> {
    let positions: HashMap<_, _> = drafts.iter().map(|draft| &draft.task.id).zip(0..).collect();
    let blockers: Vec<Vec<usize>> = drafts
        .iter()
        .map(|draft| draft.task.blockers().filter_map(|id| positions.get(id).copied()).collect())
        .collect();
    let order = dependents_first(&blockers).map_err(|_| Code::Internal.because("a cycle got past the quarantine"))?;
    Ok(order.into_iter().map(|position| drafts[position].task.clone()).collect())
}
