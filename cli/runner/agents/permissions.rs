//! The shell commands that an agent needs, for the agents that take a list of them.

pub const GRANTS: &str = "edit the checkout, run the check, use git without pushing, and call Chorus for the run";

const GIT_VERBS: &str = "add blame branch checkout cherry-pick commit diff fetch grep log ls-files merge mv pull \
    rebase \
    reset restore rev-parse revert rm show stash status switch";
/// Not `chorus` as a whole, because `chorus work` starts any program.
const CHORUS_VERBS: &str = "deliveries emit logs plans runs signals tasks whoami";

/// They change nothing, and some agents would refuse them.
const EVERYDAY: [&str; 5] = ["ls", "pwd", "git --no-pager diff", "git --no-pager log", "git --no-pager show"];

/// How each allowed command starts.
pub fn allowed_commands(check: Option<&str>) -> Vec<String> {
    let git = GIT_VERBS.split_whitespace().map(|verb| format!("git {verb}"));
    let chorus = CHORUS_VERBS.split_whitespace().map(|verb| format!("chorus {verb}"));
    git.chain(chorus).chain(EVERYDAY.map(str::to_owned)).chain(check.into_iter().flat_map(parts_of)).collect()
}

/// The agents judge each part of `a && b | c` by itself. A part that is cut inside quotes is left out.
fn parts_of(script: &str) -> Vec<String> {
    let script = script.replace("2>&1", "");
    let parts = script.split(['&', '|', ';', '\n']).chain([script.as_str()]).map(str::trim);
    let is_whole = |part: &&str| shlex::split(part).is_some_and(|words| !words.is_empty());
    let mut parts = Vec::from_iter(parts.filter(is_whole).map(str::to_owned));
    parts.dedup();
    parts
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_part_of_a_check_is_allowed() {
        let check = "cd web && npm test -- -g 'a|b'";
        assert_eq!(super::parts_of(check), ["cd web", check]);
        assert_eq!(super::parts_of("make test 2>&1"), ["make test"]);
    }
}
