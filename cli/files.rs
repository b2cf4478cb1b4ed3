//! Reading the files that people give, and writing those that hold keys.

use std::{
    fs::{DirBuilder, File},
    io::{self, Read, Write},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::Path,
};

use anyhow::{Context, Result, ensure};

/// `-` is standard input.
pub fn open(path: &str) -> Result<Box<dyn Read + Send>> {
    Ok(if path == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).with_context(|| format!("can't open {path}"))?)
    })
}

pub fn read_text(path: &str, limit: usize) -> Result<String> {
    let mut bytes = Vec::new();
    open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes).with_context(|| format!("can't read {path}"))?;
    decode_text(path, &bytes, limit)
}

pub fn decode_text(path: &str, bytes: &[u8], limit: usize) -> Result<String> {
    ensure!(bytes.len() <= limit, "{path} is larger than the limit of {limit} bytes");
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    ensure!(!is_malformed && !text.contains('\0'), "{path} is not UTF-8 text; save it as UTF-8");
    Ok(text.into_owned())
}

pub fn create_private_folder(path: &Path) -> Result<()> {
    DirBuilder::new()
        .mode(0o700)
        .recursive(true)
        .create(path)
        .with_context(|| format!("can't create the folder {}", path.display()))
}

/// Only its owner can read the file. It is emptied if it exists.
pub fn create_private(path: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(true).mode(0o600).open(path)
}

/// Only its owner can read the file, and a crash leaves either all of it or what was there before.
pub fn write_private(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().context("a file needs a folder")?;
    create_private_folder(folder)?;
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        File::open(folder)?.sync_all()?;
        io::Result::Ok(())
    };
    write().with_context(|| format!("can't write {}", path.display()))
}
