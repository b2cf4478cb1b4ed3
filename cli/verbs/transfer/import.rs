use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use chorus_shared::{
    commands::transfer::import::{Import, ImportStep},
    domain::{
        Label,
        limits::{REQUEST_BYTES, ROW_BYTES},
    },
    store::dump::{Header, Line, Trailer},
};
use indicatif::ProgressBar;
use serde_json::json;

use super::{progress, wait_as_told};
use crate::{client::Client, files, terminal};

const LONGEST_LINE: usize = 2 * ROW_BYTES;

enum Part<'a> {
    Header(&'a str),
    Row(&'a str),
}

pub async fn run(path: &str, as_json: bool) -> Result<()> {
    let client = Client::from_profile()?;
    let file = rereadable(path)?;
    let size = Some(file.metadata()?.len());
    let checked = read(&file, progress("Checking", size)?, async |_| Ok(())).await;
    checked.with_context(|| format!("{path} was not imported, and nothing was changed"))?;

    let (mut session, mut batch, mut bytes) = (None, Vec::new(), 0);
    let step = async |step: ImportStep, session: &Option<Label>, rows: Vec<String>| {
        client.call(Import { step, session: session.clone(), rows: Some(rows) }).await
    };
    let send = async |part: Part<'_>| {
        match part {
            Part::Header(line) => {
                let mut state = step(ImportStep::Begin, &session, vec![line.into()]).await?;
                session = Some(Label(state.session.clone()));
                loop {
                    wait_as_told(&state).await;
                    state = step(ImportStep::Clear, &session, Vec::new()).await?;
                    if !state.more {
                        break;
                    }
                }
            }
            Part::Row(line) => {
                if bytes + line.len() > REQUEST_BYTES {
                    step(ImportStep::Rows, &session, std::mem::take(&mut batch)).await?;
                    bytes = 0;
                }
                bytes += line.len();
                batch.push(line.into());
            }
        }
        Ok(())
    };
    let sent = read(&file, progress("Importing", size)?, send).await;
    let unfinished = "the import stopped, and the instance serves nothing until `chorus import` is run again";
    let rows = if session.is_none() { sent? } else { sent.context(unfinished)? };
    step(ImportStep::Rows, &session, batch).await.context(unfinished)?;
    step(ImportStep::Finish, &session, Vec::new()).await.context(unfinished)?;
    terminal::print(&if as_json { terminal::json(&json!({"rows": rows})) } else { format!("Imported {rows} rows.") })
}

/// A pipe can be read only once, so it is copied to a file that has no name.
fn rereadable(path: &str) -> Result<File> {
    if path != "-" && std::fs::metadata(path).is_ok_and(|found| found.is_file()) {
        return File::open(path).with_context(|| format!("can't open {path}"));
    }
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut files::open(path)?, &mut copy).with_context(|| format!("can't read {path}"))?;
    Ok(copy)
}

/// Checks each line before `take` gets it, and the trailer at the end. Returns the number of rows.
async fn read(mut file: &File, bar: ProgressBar, mut take: impl AsyncFnMut(Part<'_>) -> Result<()>) -> Result<u64> {
    file.rewind()?;
    let mut reader = BufReader::new(bar.wrap_read(file));
    let (mut counted, mut has_header, mut has_trailer, mut line) = (Trailer::default(), false, false, String::new());
    for number in 1.. {
        line.clear();
        let at_line = |problem: &dyn std::fmt::Display| anyhow!("line {number}: {problem}");
        if reader.by_ref().take(LONGEST_LINE as u64).read_line(&mut line).map_err(|error| at_line(&error))? == 0 {
            ensure!(has_trailer, at_line(&"the file ends before its trailer, so it was cut off"));
            break;
        }
        match line.trim_start_matches('\u{feff}').trim() {
            "" => {}
            _ if has_trailer => bail!(at_line(&"there is more after the trailer")),
            header if !has_header => {
                Header::check(header).map_err(|problem| at_line(&problem))?;
                has_header = true;
                take(Part::Header(header)).await?;
            }
            text => match (Line::parse(text), serde_json::from_str::<Trailer>(text)) {
                (Ok(row), _) => {
                    counted.count(&row);
                    take(Part::Row(text)).await?;
                }
                (_, Ok(trailer)) if trailer == counted => has_trailer = true,
                (_, Ok(Trailer { rows, .. })) => {
                    bail!(at_line(&format_args!(
                        "rows are missing or repeated: the trailer is for {rows}, and {} came before it",
                        counted.rows
                    )))
                }
                (Err(problem), Err(_)) => bail!(at_line(&problem)),
            },
        }
    }
    Ok(counted.rows)
}
