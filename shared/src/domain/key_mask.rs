//! Hiding Chorus keys in text that arrives in pieces, wherever the pieces were cut.

use serde::{Deserialize, Serialize};

/// Every Chorus key starts with this.
pub const KEY_PREFIX: &str = "cho_";
/// No key has fewer characters after its prefix.
const SECRET_CHARS: usize = 43;
const MASKED: &str = "[masked]";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct KeyMask {
    /// As much of the prefix as the last piece ended with. All of it, if that piece ended inside a key.
    carried: String,
    /// Whether the last piece's key has its `MASKED` already.
    is_masking: bool,
}

impl KeyMask {
    /// Returns the next piece, with each key's secret replaced.
    pub fn apply(&mut self, piece: &str) -> String {
        if piece.is_empty() {
            return String::new();
        }
        let joined = [&self.carried, piece].concat();
        let mut shown = String::with_capacity(joined.len());
        let mut rest = joined.as_str();
        let mut ends_inside_key = false;
        while let Some((before, after)) = rest.split_once(KEY_PREFIX) {
            let is_first = shown.is_empty() && before.is_empty();
            let continues_key = is_first && self.carried == KEY_PREFIX;
            let is_inside_word = before.ends_with(|last: char| last.is_ascii_alphabetic());
            let secret_chars = after.find(|next| !is_in_key(next)).unwrap_or(after.len());
            let may_go_on = secret_chars == after.len() && !is_inside_word;
            shown.extend([before, KEY_PREFIX]);
            rest = after;
            if secret_chars > 0 && (secret_chars >= SECRET_CHARS || continues_key || may_go_on) {
                shown += if continues_key && self.is_masking { "" } else { MASKED };
                rest = &after[secret_chars..];
                ends_inside_key = rest.is_empty();
            }
        }
        shown += rest;

        let shown = shown.split_off(self.carried.len());
        let mut beginnings = (1..=KEY_PREFIX.len()).rev().map(|length| &KEY_PREFIX[..length]);
        let carried = beginnings.find(|beginning| ends_inside_key || joined.ends_with(beginning));
        self.carried = carried.unwrap_or_default().to_owned();
        self.is_masking = ends_inside_key;
        shown
    }
}

fn is_in_key(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_-.".contains(character)
}

#[cfg(test)]
mod tests {
    use super::KeyMask;

    #[test]
    fn a_key_is_masked_wherever_it_is_cut_in_three() {
        let text = format!("KEY=cho_run.{} and echo_this\n", "Ab-_9".repeat(9));
        for first in 0..text.find("echo").unwrap() {
            for second in first..text.find("echo").unwrap() {
                let mut mask = KeyMask::default();
                let pieces = [&text[..first], &text[first..second], &text[second..]];
                assert_eq!(pieces.map(|piece| mask.apply(piece)).concat(), "KEY=cho_[masked] and echo_this\n");
            }
        }
    }

    #[test]
    fn words_that_only_look_like_a_key_are_left_alone() {
        for text in ["cho_short is a name\n", "def echo_all", "cho_ cho_"] {
            assert_eq!(KeyMask::default().apply(text), text);
        }
    }
}
