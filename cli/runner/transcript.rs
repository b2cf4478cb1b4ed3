//! An attempt's log on its way to the server.
//!
//! Writing never waits. If output comes faster than it can be sent, the start and the end are kept, as on the server.

use std::{cell::RefCell, time::Duration};

use chorus_shared::{
    commands::runs::append_log::AppendLog,
    domain::{
        Prose, RunId, left_out_of_log,
        limits::{LOG_END_BYTES, LOG_START_BYTES, PROSE_BYTES},
    },
};
use encoding_rs::{Decoder, UTF_8};
use indicatif::ProgressBar;
use tokio::{sync::Mutex, time::sleep};

use crate::{
    client::Client,
    machine::{display::show_last_line, output::Tail, script::ScriptLog},
};

const SEND_EVERY: Duration = Duration::from_millis(500);
const UNSENT_START_BYTES: usize = 512 * 1024;
const UNSENT_END_BYTES: usize = 512 * 1024;
/// Once the server's log is full, each send only pushes out older text, so no more than this is worth paying for.
const BYTES_PER_SEND_WHEN_FULL: usize = 16 * 1024;

pub struct Transcript {
    client: Client,
    run_id: RunId,
    unsent: RefCell<Unsent>,
    /// Held while sending, so that pieces arrive in order. It remembers a character that is cut between two.
    decoder: Mutex<Decoder>,
    terminal_line: ProgressBar,
}

struct Unsent {
    start: Tail,
    end: Tail,
    written: usize,
    sent: usize,
    is_inside_line: bool,
}

impl Transcript {
    pub fn new(client: Client, run_id: RunId, terminal_line: ProgressBar) -> Self {
        let (start, end) = (Tail::of(UNSENT_START_BYTES), Tail::of(UNSENT_END_BYTES));
        let unsent = RefCell::new(Unsent { start, end, written: 0, sent: 0, is_inside_line: false });
        Self { client, run_id, unsent, decoder: Mutex::new(UTF_8.new_decoder_without_bom_handling()), terminal_line }
    }

    pub async fn keep_sending(&self) {
        loop {
            sleep(SEND_EVERY).await;
            self.unsent.borrow_mut().thin_out_if_full();
            self.send().await;
        }
    }

    /// Sends what has been written so far.
    pub async fn send(&self) {
        let mut decoder = self.decoder.lock().await;
        let mut due = self.unsent.borrow().len();
        while due > 0 {
            let bytes = self.unsent.borrow_mut().take();
            due = due.saturating_sub(bytes.len()).min(self.unsent.borrow().len());
            let mut text = String::with_capacity(PROSE_BYTES);
            let _ = decoder.decode_to_string(&bytes, &mut text, false);
            // The client waits out an outage. A refusal costs some of the log, which is no reason to stop the work.
            let _ = self.client.call(AppendLog { run_id: self.run_id.clone(), text: Prose(text) }).await;
        }
    }
}

impl Unsent {
    /// A byte that is not UTF-8 grows to three.
    const BYTES_PER_APPEND: usize = PROSE_BYTES / 3 - 100;

    fn len(&self) -> usize {
        self.start.len() + self.end.len()
    }

    fn take(&mut self) -> Vec<u8> {
        let oldest = if self.start.len() > 0 { &mut self.start } else { &mut self.end };
        let (left_out, bytes) = oldest.take(Self::BYTES_PER_APPEND);
        self.sent += bytes.len();
        if left_out == 0 { bytes } else { [left_out_of_log(left_out).into_bytes(), bytes].concat() }
    }

    fn thin_out_if_full(&mut self) {
        if self.sent > LOG_START_BYTES + LOG_END_BYTES {
            self.end.shorten_to(BYTES_PER_SEND_WHEN_FULL);
        }
    }
}

impl ScriptLog for Transcript {
    fn write(&self, bytes: &[u8]) {
        let Some(last) = bytes.last() else { return };
        let mut unsent = self.unsent.borrow_mut();
        let (start, end) = bytes.split_at(UNSENT_START_BYTES.saturating_sub(unsent.written).min(bytes.len()));
        unsent.start.push(start);
        unsent.end.push(end);
        unsent.written += bytes.len();
        unsent.is_inside_line = *last != b'\n';
        show_last_line(&self.terminal_line, bytes);
    }

    fn note(&self, text: &str) {
        let line_break = if self.unsent.borrow().is_inside_line { "\n" } else { "" };
        self.write(format!("{line_break}[chorus] {text}\n").as_bytes());
    }
}
