//! Finding out whether, and by which commit, some work has reached a branch.

use std::collections::HashSet;

use anyhow::{Context, Result};

use super::Git;

impl Git {
    /// The commits that merging `work` would add to `base`, oldest first.
    pub async fn commits_beyond(&self, work: &str, base: &str) -> Result<Vec<String>> {
        let listing = self.run(["rev-list", "--reverse", "--topo-order", work, "--not", base]).await?;
        Ok(listing.lines().map(str::to_owned).collect())
    }

    /// Whether the changes of `work` have reached `base`, as they are or squashed or rebased.
    pub async fn has_landed(&self, work: &str, base: &str) -> Result<bool> {
        Ok(self.contains(base, work).await? || self.squash_of(work, base).await?.is_some())
    }

    /// The commit of the base's own line that brought in `work`, which the base must contain.
    pub async fn merge_of(&self, work: &str, base: &str) -> Result<String> {
        let range = format!("{work}..{base}");
        let descendants = self.run(["rev-list", "--ancestry-path", &range]).await?;
        let descendants: HashSet<_> = descendants.lines().collect();
        let own_line = self.run(["rev-list", "--first-parent", "--reverse", "--parents", &range]).await?;
        let mut commits_with_parents = own_line.lines().map(|line| Vec::from_iter(line.split(' ')));
        Ok(match commits_with_parents.find(|commits| descendants.contains(commits[0])).as_deref() {
            Some([merge, first_parent, ..]) if *first_parent != work => (*merge).to_owned(),
            // The base was fast-forwarded over it.
            _ => work.to_owned(),
        })
    }

    /// The commit by which the base has the changes of `work`, squashed or rebased. They may since have been changed
    /// again, so it looks for a commit to which merging them would add nothing.
    pub async fn squash_of(&self, work: &str, base: &str) -> Result<Option<String>> {
        const PATHS: usize = 100;
        const CANDIDATES: usize = 50;
        let Some(fork) = self.merge_base(work, base).await?.filter(|fork| fork != base) else { return Ok(None) };
        let changed = self.run(["diff-tree", "-r", "-z", "--name-only", &fork, work]).await?;
        if changed.is_empty() {
            return Ok(None);
        }
        let range = format!("{fork}..{base}");
        let list = ["rev-list", "--first-parent", "--reverse", "--no-commit-header", "--format=%H %T", &range, "--"];
        let candidates = self.run(list.into_iter().chain(changed.split_terminator('\0').take(PATHS))).await?;
        for (commit, tree) in candidates.lines().filter_map(|line| line.split_once(' ')).take(CANDIDATES) {
            if self.ask(["merge-tree", "--write-tree", commit, work]).await?.is_some_and(|merged| merged == tree) {
                return Ok(Some(commit.to_owned()));
            }
        }
        Ok(None)
    }

    /// When a commit was made, in seconds since 1970, and the value of one trailer of its message.
    pub async fn time_and_trailer(&self, commit: &str, trailer: &str) -> Result<(i64, Option<String>)> {
        let format = format!("--format=%ct %(trailers:key={trailer},valueonly)");
        let facts = self.run(["rev-list", "--max-count=1", "--no-commit-header", &format, commit]).await?;
        let mut words = facts.split_whitespace();
        Ok((words.next().context("a commit has no time")?.parse()?, words.next().map(str::to_owned)))
    }
}
