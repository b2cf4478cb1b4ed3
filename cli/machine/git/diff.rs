//! What a task's commits change, cut to the size that the server keeps.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
};

use anyhow::{Context, Result};
use chorus_shared::domain::{ChangedFile, CommitSubject, Diff, KeyMask, Label, Location, json_bytes, limits};

use super::{AS_CHORUS, Git, entries};
use crate::machine::output::cut_to;

const DIFF: [&str; 6] = ["diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv", "--no-color"];
const FILE_HEADER: &[u8] = b"diff --git ";
const SUBJECT_BYTES: usize = 120;
/// With the subjects, this leaves room for patches however long the paths are.
const FILE_LIST_BYTES: usize = limits::DIFF_BYTES / 4;

impl Git {
    /// What `commits`, of which the last is the tip, change beyond whatever they have of `upstream`.
    pub async fn diff_of(&self, commits: &[String], upstream: &[&str]) -> Result<Diff> {
        let tip = commits.last().context("there is no commit")?;
        let start = self.joined(self.merge_bases(tip, upstream).await?).await?;
        let counts = self.bytes(DIFF.into_iter().chain(["--numstat", "-z", &start, tip])).await?;
        let mut diff = Diff { subjects: self.subjects_of(commits).await?, ..file_list(&counts) };

        // It goes through a file, because it may be far larger than what is kept of it.
        let file = tempfile::NamedTempFile::new()?;
        let output = format!("--output={}", file.path().display());
        self.run(["-c", "core.quotePath=false"].into_iter().chain(DIFF).chain(["-p", &output, &start, tip])).await?;
        tokio::task::spawn_blocking(move || {
            add_patches(&mut diff, BufReader::new(File::open(file.path())?))?;
            Ok(diff)
        })
        .await?
    }

    /// One commit that has them all. Where they conflict it has the markers, so a diff shows how that was resolved.
    async fn joined(&self, mut commits: Vec<String>) -> Result<String> {
        let mut joined = commits.pop().context("the work has no commit in common with its base")?;
        for commit in commits {
            let (tree, _) = self.merge_trees(&joined, &commit).await?;
            let join = ["commit-tree", "--no-gpg-sign", "-m", "Joined", &tree, "-p", &joined, "-p", &commit];
            joined = self.run(AS_CHORUS.into_iter().chain(join)).await?;
        }
        Ok(joined)
    }

    async fn subjects_of(&self, commits: &[String]) -> Result<Vec<CommitSubject>> {
        let list = ["rev-list", "--no-walk=unsorted", "--no-commit-header", "--format=%H %s"];
        let listing = self.run(list.into_iter().chain(commits.iter().map(String::as_str))).await?;
        let subject_of = |line: &str| {
            let (commit, subject) = line.split_once(' ').unwrap_or((line, ""));
            let subject = cut_to(&KeyMask::default().apply(subject.trim()), SUBJECT_BYTES);
            CommitSubject { commit: Label(commit.into()), subject: (!subject.is_empty()).then_some(Label(subject)) }
        };
        Ok(listing.lines().map(subject_of).collect())
    }
}

/// Reads what `--numstat -z` printed.
fn file_list(counts: &[u8]) -> Diff {
    let (mut diff, mut list_bytes) = (Diff::default(), 0);
    let mut parts = entries(counts).map(String::from_utf8_lossy);
    while let Some(entry) = parts.next() {
        let [added, removed, path] = Vec::from_iter(entry.splitn(3, '\t'))[..] else { break };
        // A file that was renamed has no path here. Its old and its new one follow.
        let path = if path.is_empty() { parts.nth(1).unwrap_or_default().into_owned() } else { path.to_owned() };
        // The server refuses a path that is only spaces.
        let path = if path.trim().is_empty() { format!("./{path}") } else { path };
        let path = Location(cut_to(&path, limits::LOCATION_CHARS));
        let file = ChangedFile { path, added: added.parse().ok(), removed: removed.parse().ok(), patch: None };
        list_bytes += json_bytes(&file);
        if diff.files.len() < limits::DIFF_FILES && list_bytes <= FILE_LIST_BYTES {
            diff.files.push(file);
        } else {
            diff.unlisted_files += 1;
        }
    }
    diff
}

/// Gives each listed file its patch. While they don't all fit, the largest goes, which is most often a generated file.
fn add_patches(diff: &mut Diff, patches: impl BufRead) -> io::Result<()> {
    let room = limits::DIFF_BYTES - json_bytes(diff);
    let (mut patches, mut sizes) = (Patches { reader: patches, line: Vec::new() }, Vec::new());
    patches.read_line()?;
    for position in 0..diff.files.len() {
        let patch = patches.next_file()?.map(|bytes| KeyMask::default().apply(&String::from_utf8_lossy(&bytes)));
        sizes.push(patch.as_ref().map_or(0, json_bytes));
        diff.files[position].patch = patch;
        while sizes.iter().sum::<usize>() > room
            && let Some(largest) = (0..sizes.len()).max_by_key(|position| sizes[*position])
        {
            sizes[largest] = 0;
            diff.files[largest].patch = None;
        }
    }
    Ok(())
}

struct Patches<Reader> {
    reader: Reader,
    /// The line that is next to be used. It is empty at the end.
    line: Vec<u8>,
}

impl<Reader: BufRead> Patches<Reader> {
    /// Keeps no more of a line than would make its patch too large.
    fn read_line(&mut self) -> io::Result<()> {
        self.line.clear();
        self.reader.by_ref().take(limits::DIFF_BYTES as u64).read_until(b'\n', &mut self.line)?;
        if !self.line.ends_with(b"\n") {
            self.reader.skip_until(b'\n')?;
        }
        Ok(())
    }

    /// None if it is too large. A file that changes its type has two parts, under the same header.
    fn next_file(&mut self) -> io::Result<Option<Vec<u8>>> {
        let (header, mut patch) = (self.line.clone(), Vec::new());
        while !self.line.is_empty() && (self.line == header || !self.line.starts_with(FILE_HEADER)) {
            if patch.len() < limits::DIFF_BYTES {
                patch.extend(&self.line);
            }
            self.read_line()?;
        }
        Ok((1..limits::DIFF_BYTES).contains(&patch.len()).then_some(patch))
    }
}
