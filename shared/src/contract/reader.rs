//! Reading for a caller, and filling in long texts. A reader has no way to write.

use std::{collections::HashMap, sync::Arc};

use crate::{
    access::directory,
    domain::{
        Delivery, DeliveryId, EndedRun, Error, LanderReport, LongTexts, Name, Result, Ring, Run, RunId, Task, TaskId,
        Text, limits, rules::Change,
    },
    engine::{Caller, Engine},
    store::{Job, Key, StoredText, keys, ranges},
};

pub struct Reader<'a> {
    pub engine: &'a Engine,
    pub caller: &'a Caller,
    /// Long texts that the command being answered is writing.
    pub(crate) texts: LongTexts,
    /// The finished job of the command being answered.
    pub job: Option<Job>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(engine: &'a Engine, caller: &'a Caller) -> Self {
        Self { engine, caller, texts: LongTexts::default(), job: None }
    }

    pub async fn ring(&self, name: &Name) -> Result<Arc<Ring>> {
        directory::ring(self.engine, self.caller, name).await
    }

    /// Past the cache, for showing its settings: a pause that another instance has just made is seen.
    pub async fn current_ring(&self, name: &Name) -> Result<Ring> {
        let cached = self.ring(name).await?;
        Ok(self.engine.store.get(keys::ring(name)).await?.unwrap_or_else(|| Ring::clone(&cached)))
    }

    /// The task as it is now: an expired lease shows as taken back, though nothing has stored that yet.
    pub fn current(&self, task: Task) -> Change {
        self.engine.open_task(task, self.caller.name.clone())
    }

    pub async fn task_or(&self, id: &TaskId, missing: impl FnOnce() -> Error + Send) -> Result<Change> {
        let task = self.engine.store.get::<Task>(keys::task(id)).await?;
        Ok(self.current(task.filter(|task| self.caller.can_enter(&task.ring)).ok_or_else(missing)?))
    }

    pub async fn task(&self, id: &TaskId) -> Result<Change> {
        self.task_or(id, || id.not_found()).await
    }

    /// Tasks of a ring that the caller has already been let into. Any that are missing or damaged are left out.
    pub async fn tasks(&self, keys: Vec<Key>) -> Result<Vec<Task>> {
        Ok(self.engine.store.get_readable(keys).await?.into_iter().map(|task| self.current(task).task).collect())
    }

    pub async fn run_or(&self, id: &RunId, missing: impl Fn() -> Error + Sync) -> Result<(Task, Run)> {
        let (task, attempt) = id.parts().ok_or_else(&missing)?;
        let change = self.task_or(&task, &missing).await?;
        let run = self.runs(&change, &[attempt]).await?.pop().ok_or_else(&missing)?;
        Ok((change.task, run))
    }

    /// The attempts that exist, live or ended, in the order asked for.
    pub async fn runs(&self, change: &Change, attempts: &[u32]) -> Result<Vec<Run>> {
        let stored = attempts.iter().filter(|attempt| change.run(**attempt).is_none());
        let ended: Vec<EndedRun> = self
            .engine
            .store
            .get_readable(stored.map(|attempt| keys::ended_run(&change.task.id, *attempt)).collect())
            .await?;
        let find = |attempt: &u32| {
            change.run(*attempt).or(ended.iter().map(|ended| &ended.run).find(|run| run.attempt == *attempt))
        };
        Ok(attempts.iter().filter_map(find).cloned().collect())
    }

    /// The reports that still stand, of the landers of a ring that the caller has already been let into.
    pub async fn landers(&self, ring: &Name) -> Result<Vec<LanderReport>> {
        let mut reports: Vec<LanderReport> = self.engine.store.query(&ranges::lander_reports(ring)).await?;
        reports.retain(|report| report.until > self.engine.now());
        Ok(reports)
    }

    /// A delivery, with its task and its run.
    pub async fn delivery(&self, id: &DeliveryId) -> Result<(Task, Run, Delivery)> {
        let (run_id, number) = id.parts().ok_or_else(|| id.not_found())?;
        let (task, run) = self.run_or(&run_id, || id.not_found()).await?;
        let delivery = run.delivery(number).cloned().ok_or_else(|| id.not_found())?;
        Ok((task, run, delivery))
    }

    pub fn unblocked(&self) -> Vec<TaskId> {
        self.job.as_ref().map(|job| job.unblocked.clone()).unwrap_or_default()
    }

    /// Builds a view. If it turns out to need long texts, they are read in one batch and it is built again.
    pub async fn render<View>(&self, build: impl Fn(&mut Texts<'_>) -> View + Sync) -> Result<View> {
        let mut known: HashMap<_, _> =
            self.texts.0.iter().map(|(digest, text)| (digest.as_str(), text.as_str())).collect();
        let missing = {
            let mut texts = Texts::new(&known);
            let view = build(&mut texts);
            if texts.missing.is_empty() {
                return Ok(view);
            }
            texts.missing
        };
        let stored: Vec<StoredText> = self.engine.store.get_readable(missing).await?;
        known.extend(stored.iter().map(|stored| (stored.digest.as_str(), stored.text.as_str())));
        Ok(build(&mut Texts::new(&known)))
    }
}

/// Hands out texts while a budget lasts, which keeps every reply inside Lambda's payload limit.
pub struct Texts<'a> {
    known: &'a HashMap<&'a str, &'a str>,
    missing: Vec<Key>,
    pub budget: usize,
    pub left_out: usize,
}

impl<'a> Texts<'a> {
    fn new(known: &'a HashMap<&'a str, &'a str>) -> Self {
        Self { known, missing: Vec::new(), budget: limits::PAGE_TEXT_BYTES, left_out: 0 }
    }

    pub fn show(&mut self, task: &TaskId, text: &Text) -> String {
        let (digest, bytes) = match text {
            Text::Inline(text) => return text.clone(),
            Text::Stored { digest, bytes } => (digest, *bytes),
        };
        let Some(budget) = self.budget.checked_sub(bytes) else {
            self.left_out += 1;
            return format!("[{bytes} bytes left out; read this record by itself to get them]");
        };
        self.budget = budget;
        self.known.get(digest.as_str()).map(|text| (*text).to_owned()).unwrap_or_else(|| {
            self.missing.push(keys::text(task, digest));
            String::new()
        })
    }

    pub fn show_some(&mut self, task: &TaskId, text: &Option<Text>) -> Option<String> {
        text.as_ref().map(|text| self.show(task, text))
    }
}
