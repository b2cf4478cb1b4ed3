//! Files that derive from the catalog. Each test fails when its file has drifted;
//! `UPDATE=1 cargo test --test generated` rewrites them.

mod reference;
mod template;

use std::{env, fs, path::Path};

const MARK: &str = "Generated from the catalog";

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

/// Everything after the file's line with the mark must be `generated`.
fn assert_current(path: &str, generated: &str) {
    let present = read(path);
    let mark = present.find(MARK).unwrap();
    let expected = [&present[..=mark + present[mark..].find('\n').unwrap()], generated].concat();
    if env::var_os("UPDATE").is_some() {
        fs::write(Path::new(env!("CARGO_MANIFEST_DIR")).join(path), &expected).unwrap();
    }
    assert!(read(path) == expected, "{path} has drifted; run `UPDATE=1 cargo test --test generated`");
}
