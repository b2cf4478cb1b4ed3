//! What an agent has said, run and changed.

use maud::{Html, html};

use super::{
    visit::{Page, Visit, link},
    widgets::{plain_output, task_link},
};
use crate::{
    commands::runs::{
        get::GetRun,
        list_log::{ListLog, LogChunkView},
    },
    domain::{Result, RunId, excerpt},
    views::TaskView,
};

const LIVE_CHUNKS: usize = 30;
const LIVE_BYTES: usize = 64 * 1024;

pub fn log_link(task: &TaskView, attempt: u32) -> String {
    link(&[("task", task.id.as_str()), ("view", "log"), ("attempt", &attempt.to_string())])
}

/// The last line of a running task's log, or else its worker's last note.
pub async fn doing_now(visit: &Visit<'_>, task: &TaskView) -> Option<String> {
    let run_id = task.run_id.clone().filter(|_| task.claim_expires.is_some())?;
    let log = visit.call(ListLog { run_id: run_id.clone(), after: None, last: Some(1) }).await.ok()?;
    let text = match log.chunks.last() {
        Some(chunk) => plain_output(&chunk.text),
        None => visit.call(GetRun { run_id }).await.ok()?.notes.into_iter().next()?.text,
    };
    text.lines().map(str::trim).rfind(|line| !line.is_empty()).map(|line| excerpt(line).to_owned())
}

/// Each chunk is an element of its own, so that new ones leave a selection alone.
fn chunks(chunks: &[LogChunkView]) -> Html {
    html! {
        @for (position, chunk) in chunks.iter().enumerate() {
            @let twins = chunks[..position].iter().filter(|earlier| earlier.at == chunk.at).count();
            span id={ "chunk-" (chunk.at.millis()) "-" (twins) } { (plain_output(&chunk.text)) }
        }
    }
}

/// The end of the log of a run that is being worked on.
pub async fn live(visit: &Visit<'_>, task: &TaskView) -> Result<Html> {
    let Some(run_id) = task.run_id.clone().filter(|_| task.claim_expires.is_some()) else { return Ok(html! {}) };
    let log = visit.call(ListLog { run_id, after: None, last: Some(LIVE_CHUNKS) }).await?.chunks;
    let mut bytes = 0;
    let too_old = log.iter().rposition(|chunk| {
        bytes += chunk.text.len();
        bytes > LIVE_BYTES
    });
    Ok(html! {
        section #transcript {
            h2 {
                "Transcript"
                @if let Some(usage) = &task.usage { span.count { (usage.in_words()) } }
                a.end href=(log_link(task, task.attempt_count)) { "From the start" }
            }
            div.output.follows #live-log tabindex="0" role="log" aria-live="off" aria-label="Transcript" {
                pre { @if log.is_empty() { "Its worker has sent no log yet." } (chunks(&log[too_old.unwrap_or(0)..])) }
            }
        }
    })
}

pub async fn page(visit: &Visit<'_>, task: &TaskView) -> Result<Page> {
    let attempt = visit.asked("attempt").parse().unwrap_or(task.attempt_count);
    let run_id = RunId::of(&task.id, attempt);
    let is_live = task.run_id.as_ref() == Some(&run_id) && task.claim_expires.is_some();
    let log = visit.call(ListLog { run_id, after: visit.asked_label("after"), last: None }).await?;
    let content = html! {
        div.wide {
            h1 { a href=(task_link(&task.id)) { (task.title) } }
            p.quiet { "The transcript of attempt " (attempt) }
            pre.output.whole #log { @if log.chunks.is_empty() { "There is no log, or it is over 30 days old." } (chunks(&log.chunks)) }
            @if log.has_more { a.more href=(visit.link(&[("after", &log.cursor.0)])) { "Next page" } }
        }
    };
    Ok(Page::new(&task.title, content).followed_closely(is_live && !log.has_more))
}
