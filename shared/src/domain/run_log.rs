//! What a run's worker printed, kept as chunks that are numbered by their offset in bytes.
//!
//! A log keeps its start and its end. Once both are full, each new chunk pushes out the oldest of the end.

use serde::{Deserialize, Serialize};

use super::{
    KeyMask, RunId, Time,
    limits::{LOG_CHUNK_LEAST_BYTES, LOG_END_BYTES, LOG_START_BYTES},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LogChunk {
    pub run: RunId,
    /// How many bytes were appended before it.
    pub offset: u64,
    pub text: String,
    pub at: Time,
}

impl LogChunk {
    pub fn end(&self) -> u64 {
        self.offset + self.text.len() as u64
    }

    /// A small chunk takes a whole unit of room, which also bounds the number of rows.
    fn room(&self) -> usize {
        self.text.len().max(LOG_CHUNK_LEAST_BYTES)
    }
}

/// The row that every append goes through, so that chunks have one order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LogHead {
    pub run: RunId,
    /// How many bytes have been appended, whether or not they are still kept.
    pub bytes: u64,
    /// The offset of the oldest chunk that belongs to the end.
    pub end_from: u64,
    start_room: usize,
    end_room: usize,
    mask: KeyMask,
}

impl LogHead {
    pub fn new(run: RunId) -> Self {
        Self { run, bytes: 0, end_from: 0, start_room: 0, end_room: 0, mask: KeyMask::default() }
    }

    /// Returns the chunk to store, unless nothing is left of `text` once keys are masked.
    pub fn append(&mut self, text: &str, at: Time) -> Option<LogChunk> {
        let chunk = LogChunk { run: self.run.clone(), offset: self.bytes, text: self.mask.apply(text), at };
        if chunk.text.is_empty() {
            return None;
        }
        self.bytes = chunk.end();
        if self.start_room < LOG_START_BYTES {
            self.start_room += chunk.room();
            self.end_from = chunk.end();
        } else {
            self.end_room += chunk.room();
        }
        Some(chunk)
    }

    pub fn is_overfull(&self) -> bool {
        self.end_room > LOG_END_BYTES
    }

    /// Notes that the oldest chunk of the end is being deleted.
    pub fn push_out(&mut self, oldest: &LogChunk) {
        self.end_room = self.end_room.saturating_sub(oldest.room());
        self.end_from = oldest.end();
    }
}

/// The line that stands in a log for output that was not kept.
pub fn left_out_of_log(bytes: u64) -> String {
    format!("\n[{bytes} bytes left out]\n")
}
