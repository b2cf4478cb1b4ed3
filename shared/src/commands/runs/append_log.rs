use futures_util::future::join;

use crate::{commands::prelude::*, store::Record};

/// Add to the log of a run that you hold, or held. Chorus keys in the text are masked.
///
/// A log keeps its first 2 MiB and its last 4 MiB, for 30 days.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AppendLog {
    pub run_id: RunId,
    /// What the worker printed, with its own line breaks.
    pub text: Prose,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct LogAppended {
    pub run_id: RunId,
    /// How many bytes have been added to the log so far.
    pub bytes: u64,
}

shown_as_stored!(LogAppended);

impl Command for AppendLog {
    const SPEC: Spec = Spec::new("runs.logs.append", Post, "/runs/{run_id}/logs", r#"$RUN "Running the tests""#)
        .open_to_its_own_run_key();
    type Outcome = LogAppended;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<LogAppended> {
        // A run's holder never changes, so the commit need not depend on the task's row, and can't race a heartbeat.
        let (id, caller) = (&self.run_id, tx.caller.clone());
        let reader = Reader::new(tx.engine, &caller);
        let (found, head) = join(reader.run_or(id, || id.not_found()), tx.get::<LogHead>(keys::log_head(id))).await;
        let (task, run) = found?;
        run.require_holder(&caller)?;
        // Otherwise `….01` would be another name for the run, with a log of its own.
        if *id != RunId::of(&task.id, run.attempt) {
            return Err(id.not_found().into());
        }
        tx.ring = Some(task.ring);

        let mut head = head?.unwrap_or_else(|| LogHead::new(id.clone()));
        if let Some(chunk) = head.append(&self.text.0, tx.engine.now()) {
            tx.put_unchecked(&chunk);
        }
        make_room(tx, &mut head).await?;
        tx.put(&head);
        Ok(LogAppended { run_id: id.clone(), bytes: head.bytes })
    }
}

async fn make_room(tx: &mut Tx<'_>, head: &mut LogHead) -> Result<()> {
    // Usually one or two chunks have to go, and they can be large.
    const CHUNKS_PER_READ: usize = 5;
    for _ in 0..limits::LOG_CHUNKS_PUSHED_OUT / CHUNKS_PER_READ {
        if !head.is_overfull() {
            break;
        }
        let oldest = ranges::log_chunks(&head.run, head.end_from).first(CHUNKS_PER_READ);
        for chunk in tx.engine.store.query::<LogChunk>(&oldest).await? {
            if head.is_overfull() {
                head.push_out(&chunk);
                tx.delete_unchecked(chunk.key());
            }
        }
    }
    Ok(())
}
