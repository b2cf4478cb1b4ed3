//! Set-up or a check that has failed.

use crate::runner::fault::Setback;

pub struct ScriptFailure {
    /// Such as "the check `npm test` ended with exit code 1".
    pub what: String,
    pub output: String,
    /// The shell could not find a program.
    pub is_missing_program: bool,
}

impl ScriptFailure {
    pub fn on_the_base(&self) -> Setback {
        let last_line = self.output.lines().next_back().map(|line| format!(": {line}")).unwrap_or_default();
        Setback::BaseIsBroken(format!("on the base by itself, {}{last_line}", self.what))
    }
}
