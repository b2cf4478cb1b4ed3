use crate::{commands::prelude::*, features::tasks, store::Record};

/// Say what a runner has paused and until when, for `rings.status` to show. Each report replaces the last.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ReportPauses {
    /// The ring that the runner takes work from.
    pub ring: Name,
    /// What tells this runner from your others, such as its host and process id.
    pub runner: Label,
    /// Leave it out when nothing is paused.
    #[schemars(length(max = limits::PAUSES_PER_RUNNER))]
    pub pauses: Option<Vec<RunnerPause>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ReportedPauses {
    pub runner: Label,
    pub pauses: Vec<RunnerPause>,
}

shown_as_stored!(ReportedPauses);

impl Command for ReportPauses {
    const SPEC: Spec = Spec::new("runners.report", Post, "/runners", "--ring dev --runner build-1");
    type Outcome = ReportedPauses;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<ReportedPauses> {
        let report = PausedRunner {
            ring: tasks::enter_ring(tx, &self.ring).await?.name.clone(),
            identity: tx.caller.name.clone(),
            runner: self.runner.clone(),
            pauses: self.pauses.clone().unwrap_or_default(),
        };
        if report.pauses.is_empty() {
            tx.delete_unchecked(report.key());
        } else {
            tx.put_unchecked(&report);
        }
        Ok(ReportedPauses { runner: report.runner, pauses: report.pauses })
    }
}
