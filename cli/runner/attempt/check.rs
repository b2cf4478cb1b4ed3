//! Running set-up and the check for an attempt.

use std::path::Path;

use super::{Attempt, Step, preparation::Code};
use crate::{
    machine::{
        git::Checkout,
        output::Tail,
        script::{ScriptFailure, ScriptLog, Scripts},
    },
    runner::{fault::Setback, workspace::Workspace},
};

impl Attempt<'_> {
    fn scripts(&self) -> Scripts<'_> {
        Scripts {
            run_id: self.claim.run.id.as_str(),
            log: &self.transcript,
            stop: &self.stop,
            passing_output: Default::default(),
        }
    }

    pub(super) async fn run_setup(&self, script: &str, folder: &Path) -> Step<Option<ScriptFailure>> {
        Ok(self.scripts().run("set-up", script, folder).await?.inspect(|failure| self.keep_output_of(failure)))
    }

    fn keep_output_of(&self, failure: &ScriptFailure) {
        let mut output = Tail::for_summary();
        output.push(failure.output.as_bytes());
        self.last_output.replace(output);
    }

    /// Runs set-up and then `check` in a fresh checkout, so that nothing but the commit can make it pass.
    pub(super) async fn try_commit(
        &self,
        code: &Code<'_>,
        folder: &Path,
        commit: &str,
        check: Option<&str>,
    ) -> Step<Option<ScriptFailure>> {
        let tree = Workspace::check_tree(folder);
        Checkout::remove(&tree).await?;
        self.transcript.note(&format!("Trying commit {commit} in a fresh checkout."));
        let checkout = Checkout::at(code.repo, &tree, &self.stop);
        self.check_out_base(&checkout, &code.start, &code.project).await?;
        let scripts = self.scripts();
        let failure = scripts.try_commit(&checkout, commit, code.project.setup.as_deref(), check).await?;
        let output = failure.as_ref().map_or_else(|| scripts.passing_output.take(), |failure| failure.output.clone());
        self.check_outputs.borrow_mut().insert(commit.to_owned(), output);
        Ok(failure.inspect(|failure| self.keep_output_of(failure)))
    }

    /// Tries the commit of the base that the work grew from.
    pub(super) async fn require_sound_base(&self, code: &Code<'_>, folder: &Path, tip: &str) -> Step<()> {
        let Some(fork) = code.repo.git(&self.stop).merge_base(tip, &code.start.base.commit).await? else {
            return Ok(());
        };
        self.transcript.note("Finding out whether the base fails too.");
        let failure = self.try_commit(code, folder, &fork, code.project.check.as_deref()).await?;
        failure.map_or(Ok(()), |failure| Err(Setback::on_the_base(&failure)))
    }
}
