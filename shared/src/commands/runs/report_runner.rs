use crate::{commands::prelude::*, features::tasks, store::Record};

/// Say what a runner takes, and what it has paused and until when, for `rings.status` to show. Each report replaces the last.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ReportRunner {
    /// The ring that the runner takes work from.
    pub ring: Name,
    /// What tells this runner from your others, such as its host and process id.
    pub runner: Label,
    /// Leave it out when nothing is paused.
    #[schemars(length(max = limits::PAUSES_PER_RUNNER))]
    pub pauses: Option<Vec<RunnerPause>>,
    /// It stands for three minutes. Leave it out when the runner stops.
    pub presence: Option<RunnerPresence>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ReportedRunner {
    pub runner: Label,
    pub pauses: Vec<RunnerPause>,
}

shown_as_stored!(ReportedRunner);

impl Command for ReportRunner {
    const SPEC: Spec = Spec::new("runners.report", Post, "/runners", "--ring dev --runner build-1");
    type Outcome = ReportedRunner;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<ReportedRunner> {
        let report = RunnerReport {
            ring: tasks::enter_ring(tx, &self.ring).await?.name.clone(),
            identity: tx.caller.name.clone(),
            runner: self.runner.clone(),
            pauses: self.pauses.clone().unwrap_or_default(),
            presence: self.presence.clone(),
            present_until: tx.engine.now().plus_seconds(limits::RUNNER_PRESENCE_SECONDS),
        };
        ensure_at_most(json_bytes(&report), limits::ROW_BYTES - limits::ROW_KEY_BYTES, "bytes a runner's report")?;
        if report.pauses.is_empty() && report.presence.is_none() {
            tx.delete_unchecked(report.key());
        } else {
            tx.put_unchecked(&report);
        }
        Ok(ReportedRunner { runner: report.runner, pauses: report.pauses })
    }
}
