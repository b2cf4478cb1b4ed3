use super::{Progress, required};
use crate::{
    commands::prelude::*,
    store::{
        FORMAT_VERSION, Key,
        dump::{Header, Line},
    },
};

/// One step of an export. `chorus export` does them all.
///
/// `begin` pauses writes and gives the header, `rows` reads a page, and `finish` confirms that the pause held and lifts it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Export {
    /// What to do.
    step: ExportStep,
    /// What `begin` returned.
    session: Option<Label>,
    /// The `cursor` of the page before.
    after: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ExportStep {
    Begin,
    Rows,
    Finish,
}

impl Command for Export {
    const SPEC: Spec = Spec::new("admin.export", Post, "/admin/export", "--step begin").admin_only();
    type Outcome = Progress;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<Progress> {
        let engine = tx.engine;
        let pause = match self.step {
            ExportStep::Begin => {
                let rows = vec![to_json(&Header { chorus_export: FORMAT_VERSION })];
                return Ok(Progress { rows, ..Progress::of(engine, engine.begin_pause(false).await?) });
            }
            ExportStep::Finish => {
                return Ok(Progress {
                    more: false,
                    ..Progress::of(engine, engine.end_pause(required(&self.session)?).await?)
                });
            }
            ExportStep::Rows => engine.keep_pause(required(&self.session)?).await?,
        };
        let progress = Progress::of(engine, pause);
        if progress.more {
            return Ok(Progress { cursor: self.after.clone(), ..progress });
        }

        let after = self.after.as_deref().map(serde_json::from_str::<Key>).transpose();
        let (rows, next) = engine
            .store
            .table()
            .scan(after.map_err(|_| Error::invalid("after", "is not a cursor of an export"))?.as_ref())
            .await?;
        let now = engine.now();
        let live = rows.into_iter().filter(|(row, placement)| {
            row.key != keys::instance() && placement.expires_at.is_none_or(|time| now < time)
        });
        let rows =
            live.map(|(row, placement)| Line::of(row, placement).map(|line| to_json(&line))).collect::<Result<_, _>>();
        let rows = rows.map_err(|error| Code::Internal.because(format!("a stored row is not JSON: {error}")))?;
        Ok(Progress { rows, more: next.is_some(), cursor: next.as_ref().map(to_json), ..progress })
    }
}
