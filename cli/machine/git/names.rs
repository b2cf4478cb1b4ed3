//! The names under which a task's work is kept.

use chorus_shared::domain::TaskId;
use percent_encoding::percent_decode_str;

use super::Refs;

/// Git can't have both a branch `chorus` and branches under `chorus/`, so there is a second choice.
const PREFIXES: [&str; 2] = ["chorus", "chorus-work"];

pub struct TaskRefs {
    /// The task's id, as one part of a ref's name.
    part: String,
}

impl TaskRefs {
    pub fn of(task: &TaskId) -> Self {
        let escape = |byte: u8| {
            let is_plain = byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
            if is_plain { char::from(byte).into() } else { format!("%{byte:02X}") }
        };
        Self { part: task.suffix().bytes().map(escape).collect() }
    }

    /// `known` are the refs that the branch has to fit in with, here and on origin.
    pub fn branch(&self, attempt: u32, known: [&Refs; 2]) -> String {
        let is_taken = known.iter().any(|refs| refs.contains_key(&format!("refs/heads/{}", PREFIXES[0])));
        format!("{}/{}/{attempt}", PREFIXES[usize::from(is_taken)], self.part)
    }

    /// Where an attempt's files are kept as it left them, committed or not.
    pub fn unfinished(&self, attempt: u32) -> String {
        format!("{}{attempt}", self.unfinished_stem())
    }

    /// Where a head that a person has merged is kept, once its branch is gone.
    pub fn merged_by_hand(&self, head: &str) -> String {
        format!("refs/chorus/merged/{}/{head}", self.part)
    }

    fn unfinished_stem(&self) -> String {
        format!("refs/chorus/unfinished/{}/", self.part)
    }

    pub fn attempt_of_branch(&self, branch: &str) -> Option<u32> {
        PREFIXES.iter().find_map(|prefix| branch.strip_prefix(&format!("{prefix}/{}/", self.part))?.parse().ok())
    }

    pub fn attempt_of_unfinished(&self, name: &str) -> Option<u32> {
        name.strip_prefix(&self.unfinished_stem())?.parse().ok()
    }

    /// The tips of the task's branches among `refs`, each with its attempt.
    pub fn branches_in<'a>(&self, refs: &'a Refs) -> impl Iterator<Item = (u32, &'a String)> {
        refs.iter().filter_map(|(name, tip)| Some((self.attempt_of_branch(name.strip_prefix("refs/heads/")?)?, tip)))
    }

    /// The task that a branch was made for, by the branch's full name.
    pub fn task_of(full_name: &str) -> Option<TaskId> {
        let part = full_name.rsplit('/').nth(1).filter(|_| Self::is_any_tasks(full_name))?;
        Some(TaskId::new(percent_decode_str(part).decode_utf8().ok()?))
    }

    /// Whether a ref holds an agent's work, by its full or its short name.
    pub fn is_any_tasks(name: &str) -> bool {
        let [attempt, _, prefix, ..] = Vec::from_iter(name.rsplit('/'))[..] else { return false };
        name.starts_with("refs/chorus/") || (PREFIXES.contains(&prefix) && attempt.parse::<u32>().is_ok())
    }

    /// Whether two branches are of the same task.
    pub(super) fn are_of_one_task(one: &str, other: &str) -> bool {
        Self::is_any_tasks(one) && one.rsplit('/').nth(1) == other.rsplit('/').nth(1)
    }

    /// The options that make `git rev-list` leave tasks' branches out of `--remotes`.
    pub(super) fn exclusions() -> [String; 2] {
        PREFIXES.map(|prefix| format!("--exclude=*/{prefix}/*"))
    }
}

/// The short name of a branch, here or on origin, from its full one.
pub fn branch_in(full_name: &str) -> Option<&str> {
    ["refs/heads/", "refs/remotes/origin/"].iter().find_map(|place| full_name.strip_prefix(place))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_task_id_makes_a_plain_branch_name_that_leads_back_to_its_attempt() {
        let (names, none) = (TaskRefs::of(&TaskId::new("a..b:c.lock")), Refs::new());
        assert_eq!(names.branch(2, [&none, &none]), "chorus/a%2E%2Eb%3Ac%2Elock/2");
        let second_choice = names.branch(12, [&none, &Refs::from([("refs/heads/chorus".into(), String::new())])]);
        assert_eq!(second_choice, "chorus-work/a%2E%2Eb%3Ac%2Elock/12");
        assert_eq!(names.attempt_of_branch(&second_choice), Some(12));
        assert_eq!(TaskRefs::task_of(&format!("refs/heads/{second_choice}")), Some(TaskId::new("a..b:c.lock")));
        assert_eq!(names.attempt_of_branch("chorus/other/1"), None);
    }
}
