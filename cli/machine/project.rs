//! How a repository wants to be worked on: its `chorus.toml`, and the flags that override it.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::git::Git;
use crate::files;

pub const FILE_NAME: &str = "chorus.toml";
const FILE_BYTES: usize = 64 * 1024;

#[derive(Clone, clap::Args)]
pub struct ProjectFlags {
    /// A shell command to run in each new checkout, such as `npm ci`. Default: `setup` in chorus.toml
    #[arg(long, value_name = "COMMAND")]
    setup: Option<String>,
    /// An untracked file or folder, such as `.env`, to copy into each checkout. Default: `copy` in chorus.toml
    #[arg(long, value_name = "PATH")]
    copy: Vec<String>,
    /// A shell command that all work must pass, such as `npm test`. Default: `check` in chorus.toml
    #[arg(long, value_name = "COMMAND")]
    check: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct ProjectFile {
    setup: Option<String>,
    copy: Option<Paths>,
    check: Option<String>,
    instructions: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`copy` takes a path, or a list of paths, in quotes")]
enum Paths {
    One(String),
    Several(Vec<String>),
}

#[derive(Default)]
pub struct Project {
    pub setup: Option<String>,
    /// Relative to the repository's top folder, and inside it.
    pub copy: Vec<PathBuf>,
    pub check: Option<String>,
    pub instructions: Option<String>,
}

impl ProjectFlags {
    /// Turns off the check that `chorus.toml` names.
    pub fn drop_check(&mut self) {
        self.check = Some(String::new());
    }

    pub fn are_given(&self) -> bool {
        self.setup.is_some() || self.check.is_some() || !self.copy.is_empty()
    }
}

impl Project {
    /// Reads the file from `commit`, which must be one that no agent has written.
    pub async fn read(repo: &Git, commit: &str, flags: &ProjectFlags) -> Result<Self> {
        let file = match repo.file_at(commit, FILE_NAME).await? {
            None => ProjectFile::default(),
            Some(bytes) => {
                // A script's lines end in a line feed alone, whichever editor saved them.
                let text = files::decode_text(FILE_NAME, &bytes, FILE_BYTES)?.replace("\r\n", "\n");
                toml::from_str(&text).with_context(|| format!("{FILE_NAME} is not valid"))?
            }
        };
        let copy = match file.copy {
            _ if !flags.copy.is_empty() => flags.copy.clone(),
            Some(Paths::One(path)) => vec![path],
            Some(Paths::Several(paths)) => paths,
            None => Vec::new(),
        };
        let copy = copy.iter().filter(|path| !path.is_empty()).map(|path| path_to_copy(repo.folder(), path));
        let unless_blank = |text: Option<String>| Some(text?.trim().to_owned()).filter(|text| !text.is_empty());
        Ok(Self {
            setup: unless_blank(flags.setup.clone().or(file.setup)),
            copy: copy.collect::<Result<_>>()?,
            check: unless_blank(flags.check.clone().or(file.check)),
            instructions: unless_blank(file.instructions),
        })
    }
}

fn path_to_copy(top: &Path, given: &str) -> Result<PathBuf> {
    let path = Path::new(given);
    let parts = path.strip_prefix(top).unwrap_or(path).components();
    let path = PathBuf::from_iter(parts.filter(|part| *part != Component::CurDir));
    let is_plain = |part| matches!(part, Component::Normal(name) if name != ".git");
    let is_inside = path.file_name().is_some() && path.components().all(is_plain);
    ensure!(is_inside, "can't copy `{given}`: give a path inside the repository, relative to its top folder");
    ensure!(top.join(&path).exists(), "can't copy `{given}`: {} has no such file", top.display());
    Ok(path)
}
