use crate::{commands::prelude::*, features::tasks, store::Record};

/// Say what a lander is doing, for `rings.status` to show. A report stands for a minute, or until the next.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ReportLanding {
    /// The ring whose work it lands.
    pub ring: Name,
    /// What tells this lander from your others, such as its host and process id.
    pub lander: Label,
    #[serde(flatten)]
    pub activity: LanderActivity,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ReportedLanding {
    pub lander: Label,
    /// When it will be taken to be gone.
    pub until: Time,
}

shown_as_stored!(ReportedLanding);

impl Command for ReportLanding {
    const SPEC: Spec = Spec::new("landing.report", Post, "/landers", "--ring dev --lander build-1 --repos acme/shop");
    type Outcome = ReportedLanding;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<ReportedLanding> {
        let seconds = match (self.activity.repos.is_empty(), self.activity.obstructions.is_empty()) {
            (false, _) => limits::LANDER_REPORT_SECONDS,
            (true, false) => limits::LAST_OBSTRUCTION_SECONDS,
            (true, true) => 0,
        };
        let report = LanderReport {
            ring: tasks::enter_ring(tx, &self.ring).await?.name.clone(),
            identity: tx.caller.name.clone(),
            lander: self.lander.clone(),
            activity: self.activity.clone(),
            until: tx.engine.now().plus_seconds(seconds),
        };
        ensure_at_most(json_bytes(&report), limits::ROW_BYTES - limits::ROW_KEY_BYTES, "bytes a lander's report")?;
        if seconds == 0 {
            tx.delete_unchecked(report.key());
        } else {
            tx.put_unchecked(&report);
        }
        Ok(ReportedLanding { lander: report.lander, until: report.until })
    }
}
