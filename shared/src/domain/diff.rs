//! A patch's changes, as a reviewer reads them with no clone.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Label, Location, LongTexts, Result, Text, ensure_at_most, limits, to_json};

/// A task's own change, without that of the tasks that it builds on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Diff {
    /// The first line of each commit's message, oldest first.
    #[serde(default)]
    #[schemars(length(max = limits::COMMITS_PER_DELIVERY))]
    pub subjects: Vec<CommitSubject>,
    #[schemars(length(max = limits::DIFF_FILES))]
    pub files: Vec<ChangedFile>,
    /// How many more files changed than are listed.
    #[serde(default)]
    pub unlisted_files: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CommitSubject {
    pub commit: Label,
    pub subject: Option<Label>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ChangedFile {
    pub path: Location,
    /// How many lines it gained. Null for a binary file.
    pub added: Option<u32>,
    /// How many lines it lost. Null for a binary file.
    pub removed: Option<u32>,
    /// Its part of the output of `git diff`. Null if that was cut, for its size.
    #[schemars(length(max = limits::DIFF_BYTES))]
    pub patch: Option<String>,
}

/// A [`Diff`] as JSON, in parts that each fit a row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredDiff {
    /// The delivery's head when the diff was given. It says nothing about any other head.
    pub head: Option<Label>,
    pub parts: Vec<Text>,
}

impl StoredDiff {
    pub(super) fn keep(diff: &Diff, head: Option<&Label>, texts: &mut LongTexts) -> Result<Self> {
        let json = to_json(diff);
        ensure_at_most(json.len(), limits::DIFF_BYTES, "bytes of JSON a diff (leave out the largest files' `patch`)")?;
        let (mut rest, mut parts) = (json.as_str(), Vec::new());
        while !rest.is_empty() {
            let (part, after) = rest.split_at(rest.floor_char_boundary(limits::PROSE_BYTES));
            parts.push(texts.keep(part));
            rest = after;
        }
        Ok(Self { head: head.cloned(), parts })
    }
}

/// A reviewer's remark on one place in a diff.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LineComment {
    /// The file, from the top of the repository.
    pub path: Location,
    /// Its line in the delivered file. Leave it out for the file as a whole.
    #[schemars(range(min = 1))]
    pub line: Option<u32>,
    #[schemars(length(max = limits::LINE_COMMENTS_BYTES))]
    pub text: String,
}

impl LineComment {
    /// Such as `src/main.rs:12`.
    pub fn place(&self) -> String {
        self.line.map_or_else(|| self.path.to_string(), |line| format!("{}:{line}", self.path))
    }
}
