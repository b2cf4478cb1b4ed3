use super::{Progress, required};
use crate::{
    commands::prelude::*,
    features::import,
    store::dump::{Header, Line},
};

/// One step of an import into an empty instance. `chorus import` checks the file and does them all.
///
/// `begin` takes the header, `clear` empties the instance, `rows` takes lines, and `finish` opens it for use.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Import {
    /// What to do.
    pub step: ImportStep,
    /// What `begin` returned.
    pub session: Option<Label>,
    /// Lines of the export: for `begin`, the first.
    pub rows: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ImportStep {
    Begin,
    Clear,
    Rows,
    Finish,
}

impl Command for Import {
    const SPEC: Spec = Spec::new("admin.import", Post, "/admin/import", "--step finish --session $SESSION")
        .admin_only()
        .bulk()
        .during_import()
        .destructive();
    type Outcome = Progress;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Progress> {
        let (engine, lines) = (tx.engine, self.rows.as_deref().unwrap_or_default());
        let session = || required(&self.session);
        let mut progress = Progress { session: session().unwrap_or_default().to_owned(), ..Progress::default() };
        match self.step {
            ImportStep::Begin => {
                Header::check(lines.first().map_or("", String::as_str))
                    .map_err(|problem| Error::invalid("rows", format!("starts wrongly: {problem}")))?;
                if engine.require_whole().await.is_ok() {
                    import::require_empty(engine).await?;
                }
                progress = Progress::of(engine, engine.begin_pause(true).await?);
            }
            ImportStep::Clear => {
                progress = Progress::of(engine, engine.keep_pause(session()?).await?);
                progress.more = progress.more || import::clear(engine, session()?).await?;
            }
            ImportStep::Rows => {
                let parse = |(position, line): (usize, &String)| {
                    Line::parse(line).map(Line::into_parts).map_err(|problem| {
                        Error::invalid(&format!("rows[{position}]"), format!("is damaged: {problem}"))
                    })
                };
                import::add_rows(engine, session()?, lines.iter().enumerate().map(parse).collect::<Result<_>>()?)
                    .await?;
            }
            ImportStep::Finish => import::finish(engine, session()?).await?,
        }
        Ok(progress)
    }
}
