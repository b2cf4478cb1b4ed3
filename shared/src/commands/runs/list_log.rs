use crate::commands::prelude::*;

/// Read a run's log, from its start or from where you left off.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ListLog {
    pub run_id: RunId,
    /// The `cursor` of the last reply.
    pub after: Option<Label>,
    /// Give only the last chunks, this many at most.
    #[schemars(range(min = 1, max = CHUNKS_PER_PAGE))]
    pub last: Option<usize>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct LogPage {
    /// Put together, they are the log. Where some of it was not kept, a chunk says how much.
    pub chunks: Vec<LogChunkView>,
    /// Pass it as `after` to get what follows, now or later.
    pub cursor: Label,
    /// Whether more has been written already.
    pub has_more: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "LogChunk")]
pub struct LogChunkView {
    pub text: String,
    pub at: Time,
}

const CHUNKS_PER_PAGE: usize = 50;

impl Query for ListLog {
    const SPEC: Spec = Spec::new("runs.logs.list", Get, "/runs/{run_id}/logs", "$RUN").open_to_its_own_run_key();
    type View = LogPage;

    async fn read(self, reader: &Reader<'_>) -> Result<LogPage> {
        let not_a_cursor = |_| Error::invalid("after", "is not a cursor from a log");
        let mut offset: u64 = self.after.map_or(Ok(0), |Label(cursor)| cursor.parse()).map_err(not_a_cursor)?;
        reader.run_or(&self.run_id, || self.run_id.not_found()).await?;
        let range = ranges::log_chunks(&self.run_id, offset).first(CHUNKS_PER_PAGE + 1);
        let mut unread = match self.last {
            None => reader.engine.store.query::<LogChunk>(&range).await?.into_iter(),
            Some(count) => {
                let mut chunks = reader.engine.store.query::<LogChunk>(&range.reversed_if(true).first(count)).await?;
                chunks.reverse();
                offset = chunks.first().map_or(offset, |first| first.offset);
                chunks.into_iter()
            }
        };

        let (mut chunks, mut bytes) = (Vec::new(), 0);
        for chunk in unread.by_ref().take(CHUNKS_PER_PAGE) {
            if chunk.offset > offset {
                chunks.push(LogChunkView { text: left_out_of_log(chunk.offset - offset), at: chunk.at });
            }
            offset = chunk.end();
            bytes += chunk.text.len();
            // A store may keep an expired row for days.
            if chunk.at.plus_seconds(limits::LOG_SECONDS) > reader.engine.now() {
                chunks.push(LogChunkView { text: chunk.text, at: chunk.at });
            }
            if bytes >= limits::PAGE_TEXT_BYTES {
                break;
            }
        }
        Ok(LogPage { chunks, cursor: Label(offset.to_string()), has_more: unread.next().is_some() })
    }
}
