use super::{Progress, required};
use crate::{
    commands::prelude::*,
    features::{export, export::ExportPage},
    store::{
        FORMAT_VERSION, Key, Placement, Row,
        dump::{Header, Line},
    },
};

/// One step of an export. `chorus export` does them all.
///
/// `begin` gives the header, `rows` reads a page, and `finish` confirms that the pages are of one instant. On DynamoDB,
/// writes are paused from `begin` to `finish`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Export {
    /// What to do.
    pub step: ExportStep,
    /// What `begin` returned.
    pub session: Option<Label>,
    /// The `cursor` of the page before.
    pub after: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ExportStep {
    Begin,
    Rows,
    Finish,
}

impl Command for Export {
    const SPEC: Spec = Spec::new("admin.export", Post, "/admin/export", "--step begin").admin_only();
    type Outcome = Progress;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Progress> {
        let engine = tx.engine;
        if let ExportStep::Begin = self.step {
            let (session, readable_at) = export::begin(engine).await?;
            let rows = vec![to_json(&Header { chorus_export: FORMAT_VERSION })];
            return Ok(Progress { rows, ..Progress::waiting(engine, session, readable_at) });
        }
        let session = required(&self.session)?.to_owned();
        if let ExportStep::Finish = self.step {
            export::end(engine, &session).await?;
            return Ok(Progress { session, ..Progress::default() });
        }

        let after = self.after.as_deref().map(serde_json::from_str::<Key>).transpose();
        let after = after.map_err(|_| Error::invalid("after", "is not a cursor of an export"))?;
        Ok(match export::page(engine, &session, after.as_ref()).await? {
            ExportPage::NotBefore(time) => {
                Progress { cursor: self.after.clone(), more: true, ..Progress::waiting(engine, session, time) }
            }
            ExportPage::Rows((rows, next)) => Progress {
                session,
                wait_seconds: 0,
                rows: lines_of(rows, engine.now())?,
                more: next.is_some(),
                cursor: next.as_ref().map(to_json),
            },
        })
    }
}

fn lines_of(rows: Vec<(Row, Placement)>, now: Time) -> Result<Vec<String>> {
    let is_wanted = |(row, placement): &(Row, Placement)| {
        row.key != keys::instance() && placement.expires_at.is_none_or(|time| now < time)
    };
    let line = |(row, placement): (Row, Placement)| {
        let key = row.key.clone();
        let not_json = |error| Code::Internal.because(format!("the stored row {key:?} is not JSON: {error}"));
        Line::of(row, placement).map(|line| to_json(&line)).map_err(not_json)
    };
    rows.into_iter().filter(is_wanted).map(line).collect()
}
