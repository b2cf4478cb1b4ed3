//! Refusing a request for its size, before any memory goes on parsing it.

use crate::domain::{Code, Result, limits::REQUEST_VALUES};

pub fn require_within(bytes: usize, limit: usize) -> Result<()> {
    if bytes <= limit {
        return Ok(());
    }
    Err(Code::PayloadTooLarge
        .because(format!("the request is larger than its limit of {limit} bytes"))
        .with("limit", limit))
}

pub fn require_parsable(json: &[u8], limit: usize) -> Result<()> {
    require_within(json.len(), limit)?;
    if json.len() <= REQUEST_VALUES || nested_values(json) <= REQUEST_VALUES {
        return Ok(());
    }
    Err(Code::PayloadTooLarge
        .because(format!("the request has more than its limit of {REQUEST_VALUES} JSON values"))
        .with("limit", REQUEST_VALUES))
}

/// Each follows a comma or an opening bracket that is outside a string.
fn nested_values(json: &[u8]) -> usize {
    let (mut bytes, mut is_in_string, mut count) = (json.iter(), false, 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => is_in_string = !is_in_string,
            b'\\' => {
                bytes.next();
            }
            b',' | b'[' | b'{' if !is_in_string => count += 1,
            _ => {}
        }
    }
    count
}
