//! Running git. What comes from a task reaches it only as a full ref name or a commit hash, never as an option.

use std::{
    ffi::OsStr,
    fs::File,
    path::{Path, PathBuf},
    process::Stdio,
};

use anyhow::{Context, Result, ensure};
use tokio::process::Command;

pub struct Repo {
    pub path: PathBuf,
    /// What a task's `base_repo` may call it.
    pub names: Vec<String>,
    pub has_origin: bool,
}

/// Returns what it printed.
pub async fn output_of(command: &mut Command) -> Result<String> {
    let program = command.as_std().get_program().display().to_string();
    // Its own group keeps Ctrl-C from cutting it off half-way.
    let output =
        command.process_group(0).stdin(Stdio::null()).output().await.with_context(|| format!("can't run {program}"))?;
    ensure!(
        output.status.success(),
        "{program}: {}",
        String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

pub async fn git<Argument: AsRef<OsStr>>(
    folder: &Path,
    arguments: impl IntoIterator<Item = Argument>,
) -> Result<String> {
    let mut command = Command::new("git");
    output_of(
        command
            .arg("-C")
            .arg(folder)
            .args(arguments)
            .env("GIT_TERMINAL_PROMPT", "0")
            .env_remove("GIT_DIR")
            .env_remove("GIT_WORK_TREE"),
    )
    .await
}

/// Git's own locks fail at once, so runners queue on this one to change a repository's worktrees or remote refs.
pub async fn take_turn(folder: &Path) -> Result<File> {
    let shared = git(folder, ["rev-parse", "--path-format=absolute", "--git-common-dir"]).await?;
    let file = File::create(Path::new(&shared).join("chorus-turn"))?;
    Ok(tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await??)
}

pub async fn contains(folder: &Path, tip: &str, commit: &str) -> bool {
    git(folder, ["merge-base", "--is-ancestor", commit, tip]).await.is_ok()
}

pub async fn is_dirty(folder: &Path) -> Result<bool> {
    Ok(!git(folder, ["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none"])
        .await?
        .is_empty())
}

/// The stem of a task's branches. Each attempt adds its number.
pub fn branch_stem(task_id: &str) -> String {
    let escape = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"_-".contains(&byte) {
            char::from(byte).into()
        } else {
            format!("%{byte:02X}")
        }
    };
    format!("chorus/{}/", String::from_iter(task_id.trim_start_matches("task:").bytes().map(escape)))
}

impl Repo {
    pub async fn open(given: &str, needs_origin: bool) -> Result<Self> {
        let (name, path) = given
            .split_once('=')
            .filter(|_| !Path::new(given).exists())
            .map_or((None, given), |(name, path)| (Some(name), path));
        let top = git(Path::new(path), ["rev-parse", "--show-toplevel"])
            .await
            .with_context(|| format!("--repo {given} is not a git working tree"))?;
        git(Path::new(&top), ["rev-parse", "--verify", "HEAD"])
            .await
            .with_context(|| format!("--repo {given} has no commit to start from"))?;
        let origin = git(Path::new(&top), ["config", "--get", "remote.origin.url"]).await.ok();
        ensure!(origin.is_some() || !needs_origin, "--push and --pr need a remote named origin, and {top} has none");

        let absolute = std::path::absolute(path)?.display().to_string();
        let folder = top.rsplit('/').next().map(str::to_owned);
        let mut names: Vec<_> = name
            .map(str::to_owned)
            .into_iter()
            .chain(folder)
            .chain(origin.iter().flat_map(|url| names_in(url)))
            .collect();
        names.extend([top.clone(), absolute.trim_end_matches('/').to_owned()]);
        names.sort();
        names.dedup();
        names.retain(|name| !name.is_empty());
        Ok(Self { path: top.into(), names, has_origin: origin.is_some() })
    }

    pub fn is_named(&self, name: &serde_json::Value) -> bool {
        self.names.iter().any(|own| name == own)
    }

    /// The commit that a full ref name or a hash stands for, if this repository has it.
    pub async fn commit(&self, name: &str) -> Option<String> {
        let is_hash = (7..=64).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        if !is_hash && name != "HEAD" {
            git(&self.path, ["check-ref-format", name.starts_with("refs/").then_some(name)?]).await.ok()?;
        }
        git(&self.path, ["rev-parse", "--verify", "--quiet", &format!("{name}^{{commit}}")]).await.ok()
    }

    /// The tip of the task's latest branch here.
    pub async fn latest_branch_of(&self, task_id: &str) -> Result<Option<String>> {
        let refs = format!("refs/heads/{}", branch_stem(task_id));
        let tip =
            git(&self.path, ["for-each-ref", "--count=1", "--sort=-version:refname", "--format=%(objectname)", &refs])
                .await?;
        Ok(Some(tip).filter(|tip| !tip.is_empty()))
    }
}

/// The URL without any password in it, the same without `.git`, and its `owner/name`.
fn names_in(origin: &str) -> [String; 3] {
    let mut url = origin.to_owned();
    if let Ok(mut parsed) = reqwest::Url::parse(origin)
        && parsed.scheme().starts_with("http")
        && parsed.set_password(None).and(parsed.set_username("")).is_ok()
    {
        url = parsed.into();
    }
    let bare = url.trim_end_matches('/').trim_end_matches(".git");
    let last_two: Vec<_> = bare.rsplit(['/', ':']).take(2).collect();
    [url.clone(), bare.to_owned(), Vec::from_iter(last_two.into_iter().rev()).join("/")]
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_origin_gives_its_names_and_never_its_token() {
        assert_eq!(
            super::names_in("https://x:token@example.com/acme/shop.git"),
            ["https://example.com/acme/shop.git", "https://example.com/acme/shop", "acme/shop"]
        );
        assert_eq!(super::names_in("git@example.com:acme/shop.git")[2], "acme/shop");
    }

    #[test]
    fn any_task_id_makes_a_plain_branch_name() {
        assert_eq!(super::branch_stem("task:a..b:c.lock"), "chorus/a%2E%2Eb%3Ac%2Elock/");
    }
}
