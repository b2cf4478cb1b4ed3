use std::{
    fs::File,
    io::{self, BufWriter, IsTerminal, Seek, Write},
    pin::pin,
    thread,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use chorus_shared::{
    commands::transfer::{
        Progress,
        export::{Export, ExportStep},
    },
    domain::{Label, to_json},
    store::dump::{Line, Trailer},
};
use tokio::sync::oneshot;

use super::{progress, wait_as_told};
use crate::{client::Client, stop::stop_signal};

pub async fn run() -> Result<()> {
    ensure!(!io::stdout().is_terminal(), "an export goes to a file: chorus export > chorus.jsonl");
    let (client, mut stop) = (Client::from_profile()?, pin!(stop_signal()?));
    // The server is kept only for as long as the disk takes, however slowly standard output is read.
    let mut spool = tempfile::tempfile().context("can't make a temporary file; TMPDIR picks another folder")?;
    let rows = fetch(&client, &spool, &mut stop).await.context("the export is not complete")?;

    let (written, has_been_written) = oneshot::channel();
    // On a thread that the process needn't wait for, since a write to a full pipe can't be interrupted.
    thread::spawn(move || written.send(spool.rewind().and_then(|()| io::copy(&mut spool, &mut io::stdout()))));
    tokio::select! {
        copied = has_been_written => copied?.context("the export is not complete")?,
        () = stop => bail!("the export is not complete: stopped"),
    };
    eprintln!("Exported {rows} rows.");
    Ok(())
}

/// Returns how many rows there were.
async fn fetch(client: &Client, file: &File, stop: impl Future<Output = ()>) -> Result<u64> {
    let begun = client.call(Export { step: ExportStep::Begin, session: None, after: None }).await?;
    let session = Label(begun.session.clone());
    let mut output = BufWriter::new(file);
    let copied = tokio::select! {
        copied = copy(client, &session, begun, &mut output) => copied,
        () = stop => Err(anyhow!("stopped")),
    };
    // Whatever happened, the server is let go. Only pages that are of one instant earn the trailer.
    let finished = client.call(Export { step: ExportStep::Finish, session: Some(session), after: None }).await;
    let trailer = copied?;
    finished?;
    writeln!(output, "{}", to_json(&trailer))?;
    output.flush()?;
    Ok(trailer.rows)
}

async fn copy(client: &Client, session: &Label, begun: Progress, output: &mut impl Write) -> Result<Trailer> {
    writeln!(output, "{}", begun.rows.first().context("the server sent no header")?)?;
    let (bar, mut trailer, mut page) = (progress("Exporting", None)?, Trailer::default(), begun);
    loop {
        wait_as_told(&page).await;
        page =
            client.call(Export { step: ExportStep::Rows, session: Some(session.clone()), after: page.cursor }).await?;
        for line in &page.rows {
            trailer.count(&Line::parse(line).map_err(|problem| anyhow!("the server sent a damaged line: {problem}"))?);
            writeln!(output, "{line}").context("can't write to a temporary file; TMPDIR picks another folder")?;
            bar.inc(line.len() as u64);
        }
        if !page.more {
            return Ok(trailer);
        }
    }
}
