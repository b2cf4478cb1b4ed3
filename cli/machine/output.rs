//! Holding on to a program's output in bounded memory, however much of it there is.

use std::collections::VecDeque;

use chorus_shared::domain::{KeyMask, left_out_of_log};

/// The last bytes of some output.
pub struct Tail {
    bytes: VecDeque<u8>,
    most: usize,
    left_out: u64,
}

impl Tail {
    /// Even if every byte has to be replaced by a three-byte mark, it fits in a summary.
    pub fn for_summary() -> Self {
        Self::of(16 * 1024)
    }

    pub fn of(most: usize) -> Self {
        Self { bytes: VecDeque::new(), most, left_out: 0 }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let (skipped, kept) = bytes.split_at(bytes.len().saturating_sub(self.most));
        self.left_out += skipped.len() as u64;
        self.shorten_to(self.most - kept.len());
        if self.bytes.len() + kept.len() > self.bytes.capacity() {
            // Growing by doubling would end at up to twice the room that is needed.
            self.bytes.reserve_exact(self.most - self.bytes.len());
        }
        self.bytes.extend(kept);
    }

    pub fn shorten_to(&mut self, length: usize) {
        let excess = self.bytes.len().saturating_sub(length);
        self.bytes.drain(..excess);
        self.left_out += excess as u64;
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    /// Removes up to `most` of the oldest bytes. Also returns how many were lost between them and the last taken.
    pub fn take(&mut self, most: usize) -> (u64, Vec<u8>) {
        let taken = self.bytes.drain(..most.min(self.bytes.len())).collect();
        (std::mem::take(&mut self.left_out), taken)
    }

    /// It says so if it is only the end.
    pub fn marked_text(&self) -> String {
        if self.left_out == 0 {
            self.text()
        } else {
            left_out_of_log(self.left_out).trim_start().to_owned() + &self.text()
        }
    }

    /// With Chorus keys masked.
    pub fn text(&self) -> String {
        let (older, newer) = self.bytes.as_slices();
        KeyMask::default().apply(String::from_utf8_lossy(&[older, newer].concat()).trim())
    }
}

/// Cuts output into lines. Only the start of a very long line is kept.
#[derive(Default)]
pub struct Lines {
    unfinished: Vec<u8>,
}

impl Lines {
    pub const LONGEST: usize = 1024 * 1024;

    pub fn push(&mut self, bytes: &[u8], mut on_line: impl FnMut(&str)) {
        let mut start = 0;
        for newline in memchr::memchr_iter(b'\n', bytes) {
            self.keep(&bytes[start..newline]);
            self.finish(&mut on_line);
            start = newline + 1;
        }
        self.keep(&bytes[start..]);
    }

    /// Gives out the line so far, for output that ends with no line break.
    pub fn finish(&mut self, mut on_line: impl FnMut(&str)) {
        if !self.unfinished.trim_ascii().is_empty() {
            on_line(&encoding_rs::UTF_8.decode_without_bom_handling(self.unfinished.trim_ascii_end()).0);
        }
        self.unfinished.clear();
    }

    fn keep(&mut self, bytes: &[u8]) {
        let room = Self::LONGEST - self.unfinished.len();
        self.unfinished.extend_from_slice(&bytes[..bytes.len().min(room)]);
    }
}

/// The start of `text`, marked if there was more.
pub fn cut_to(text: &str, most_bytes: usize) -> String {
    const MARK: &str = "…";
    if text.len() <= most_bytes {
        return text.to_owned();
    }
    [&text[..text.floor_char_boundary(most_bytes - MARK.len())], MARK].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tail_keeps_the_end_and_counts_the_rest() {
        let mut tail = Tail::of(4);
        for piece in ["abc", "defghi", "j"] {
            tail.push(piece.as_bytes());
        }
        assert_eq!([tail.take(3), tail.take(3)], [(6, b"ghi".to_vec()), (0, b"j".to_vec())]);
    }

    #[test]
    fn lines_are_whole_wherever_the_output_is_cut_and_never_too_long() {
        let (mut lines, mut lengths) = (Lines::default(), Vec::new());
        let output = format!("é1\r\n\n{}\nlast", "x".repeat(2 * Lines::LONGEST));
        for piece in [&output.as_bytes()[..1], &output.as_bytes()[1..]] {
            lines.push(piece, |line| lengths.push(line.len()));
        }
        lines.finish(|line| lengths.push(line.len()));
        assert_eq!(lengths, [3, Lines::LONGEST, 4]);
    }
}
