use std::io::{self, BufWriter, IsTerminal, Write};

use anyhow::{Context, Result, anyhow, ensure};
use chorus_shared::{
    domain::to_json,
    store::dump::{Line, Trailer},
};
use serde_json::{Value, json};

use super::{progress, wait_as_told};
use crate::{client::Client, stop::stop_signal};

const COMMAND: &str = "admin.export";

pub async fn run() -> Result<()> {
    ensure!(!io::stdout().is_terminal(), "an export goes to a file: chorus export > chorus.jsonl");
    let (client, stop) = (Client::from_profile()?, stop_signal()?);
    let begun = client.call_by_name(COMMAND, json!({"step": "begin"})).await?;
    let mut output = BufWriter::new(io::stdout());
    let copied = tokio::select! {
        copied = copy(&client, &begun, &mut output) => copied,
        () = stop => Err(anyhow!("stopped")),
    };
    // Whatever happened, writes are let through again. Only a pause that held earns the trailer.
    let finished = client.call_by_name(COMMAND, json!({"step": "finish", "session": begun["session"]})).await;
    let trailer = copied.and_then(|trailer| finished.map(|_| trailer)).context("the export is not complete")?;
    writeln!(output, "{}", to_json(&trailer)).and_then(|()| output.flush()).context("the export is not complete")?;
    eprintln!("Exported {} rows.", trailer.rows);
    Ok(())
}

async fn copy(client: &Client, begun: &Value, output: &mut impl Write) -> Result<Trailer> {
    let (bar, mut trailer, mut page) = (progress("Exporting", None)?, Trailer::default(), begun.clone());
    writeln!(output, "{}", begun["rows"][0].as_str().context("the server sent no header")?)?;
    loop {
        wait_as_told(&page).await;
        page = client
            .call_by_name(COMMAND, json!({"step": "rows", "session": begun["session"], "after": page["cursor"]}))
            .await?;
        for line in page["rows"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            trailer.count(&Line::parse(line).map_err(|problem| anyhow!("the server sent a damaged line: {problem}"))?);
            writeln!(output, "{line}")?;
            bar.inc(line.len() as u64);
        }
        if page["more"] == false {
            return Ok(trailer);
        }
    }
}
