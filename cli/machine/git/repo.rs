//! A repository of the user's own. Checkouts borrow its objects, and their work is saved into it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tokio_util::sync::CancellationToken;

use super::{AS_CHORUS, Git};

/// The repository's own settings that its checkouts need too.
const INHERITED_SETTINGS: &str = "^(user\\.|gpg\\.|commit\\.gpgsign|core\\.(autocrlf|eol|sshcommand)|lfs\\.|\
    filter\\.|merge\\.\
    |remote\\.origin\\.(promisor|partialclonefilter)|extensions\\.partialclone)";
const OLDEST_GIT: (u32, u32) = (2, 38);

pub struct Repo {
    /// Its top folder, or for a bare repository its only one.
    pub path: PathBuf,
    /// What a task's `base_repo` may call it.
    pub names: Vec<String>,
    /// The branch, or else the commit, that it was on when it was opened.
    pub default_base: String,
    /// With no password in it.
    pub origin_url: Option<String>,
    /// The git folder that all its worktrees share.
    pub(super) common_dir: PathBuf,
    pub(super) object_format: String,
    /// The settings for a checkout, each a name and a value.
    pub(super) settings: Vec<(String, String)>,
    /// The options that give git a committer, if the user has set none.
    pub(super) identity: &'static [&'static str],
    pub(super) signs_commits: bool,
}

impl Repo {
    /// `given` is a path, or `NAME=PATH`.
    pub async fn open(given: &str, stop: &CancellationToken) -> Result<Self> {
        let named = given.split_once('=').filter(|_| !Path::new(given).exists());
        let (name, path) = named.map_or((None, given), |(name, path)| (Some(name), path));
        ensure!(Path::new(path).is_dir(), "--repo {given} is not a folder");
        let mut repo = Self::at(Path::new(path), stop).await.with_context(|| format!("can't use --repo {given}"))?;
        let absolute = std::path::absolute(path)?;
        // A link to the repository may have a name of its own.
        repo.names
            .extend(absolute.file_name().filter(|_| absolute.is_symlink()).map(|name| name.display().to_string()));
        let absolute = absolute.display().to_string();
        repo.names.extend(name.map(str::to_owned).into_iter().chain([absolute.trim_end_matches('/').to_owned()]));
        repo.names.retain(|name| !name.is_empty());
        repo.names.sort();
        repo.names.dedup();
        Ok(repo)
    }

    pub async fn at(folder: &Path, stop: &CancellationToken) -> Result<Self> {
        let git = Git::new(folder, stop);
        require_recent(&git.run(["version"]).await?)?;
        let common_dir = git.run(["rev-parse", "--path-format=absolute", "--git-common-dir"]).await;
        let common_dir = common_dir.context("it is not a git repository")?;
        let top = git.run(["rev-parse", "--show-toplevel"]).await.unwrap_or_else(|_| common_dir.clone());
        let head = git.head().await?.context("it has no commit to start from")?;
        let origin = git.ask(["config", "--get", "remote.origin.url"]).await?;

        let identity = git.run(["var", "GIT_COMMITTER_IDENT"]).await.map_or(&AS_CHORUS[..], |_| &[]);
        let signing = git.ask(["config", "--type=bool", "commit.gpgsign"]).await?;

        let folder_name = top.rsplit('/').next().unwrap_or_default();
        let mut names = Vec::from([&top, folder_name, folder_name.trim_end_matches(".git")].map(str::to_owned));
        names.extend(origin.iter().flat_map(|url| names_in(url)));
        Ok(Self {
            origin_url: origin.map(|url| usable_elsewhere(&url, Path::new(&top))),
            names,
            default_base: git.current_branch().await?.unwrap_or(head),
            path: top.into(),
            common_dir: common_dir.into(),
            object_format: git.run(["rev-parse", "--show-object-format"]).await?,
            settings: settings_for_checkouts(&git, identity).await?,
            identity,
            signs_commits: signing.is_some_and(|value| value == "true"),
        })
    }

    pub fn git(&self, stop: &CancellationToken) -> Git {
        Git::new(&self.path, stop)
    }

    /// The name by which a clone on another machine knows it.
    pub fn origin_name(&self) -> Option<String> {
        self.origin_url.clone().filter(|url| self.is_named(url))
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.names.iter().any(|own| own == name)
    }

    /// It has a link to each workspace that is in use, for runners whose `--workdir` is another.
    pub fn workspace_links(&self) -> PathBuf {
        self.common_dir.join("chorus-workspaces")
    }

    pub fn is_shallow(&self) -> bool {
        self.common_dir.join("shallow").exists()
    }

    /// An agent has no terminal, so a key that asks for its passphrase would fail every commit.
    pub async fn require_signing_to_work(&self, stop: &CancellationToken) -> Result<()> {
        if self.signs_commits {
            let trial = self.identity.iter().chain(&["commit-tree", "-S", "-m", "A trial of signing", "HEAD^{tree}"]);
            let problem = || format!("{} signs its commits, and that fails with no terminal", self.path.display());
            self.git(stop).run(trial).await.with_context(problem)?;
        }
        Ok(())
    }
}

fn require_recent(version: &str) -> Result<()> {
    let mut numbers = version.split([' ', '.']).filter_map(|part| part.parse::<u32>().ok());
    let is_recent = numbers.next().zip(numbers.next()).is_none_or(|found| found >= OLDEST_GIT);
    ensure!(is_recent, "this is {version}, and Chorus needs {}.{} or later", OLDEST_GIT.0, OLDEST_GIT.1);
    Ok(())
}

async fn settings_for_checkouts(git: &Git, identity: &[&str]) -> Result<Vec<(String, String)>> {
    // Every scope is read, because an `includeIf` that matches the repository doesn't match its checkouts.
    let listing = git.ask(["config", "--null", "--get-regexp", INHERITED_SETTINGS]).await?.unwrap_or_default();
    let entries = listing.split_terminator('\0').map(|entry| entry.split_once('\n').unwrap_or((entry, "true")));
    let mut settings = Vec::from_iter(entries.map(|(name, value)| (name.to_owned(), value.to_owned())));
    // An agent's sandbox can't write to a store outside its checkout.
    settings.retain(|(name, _)| name != "lfs.storage");
    let identity = identity.iter().filter_map(|setting| setting.split_once('='));
    settings.splice(0..0, identity.map(|(name, value)| (name.to_owned(), value.to_owned())));
    Ok(settings)
}

/// A relative path means nothing from a checkout, and a token is not the agent's to have.
fn usable_elsewhere(url: &str, top: &Path) -> String {
    top.join(url).canonicalize().map_or_else(|_| without_password(url), |path| path.display().to_string())
}

fn without_password(url: &str) -> String {
    if let Ok(mut parsed) = reqwest::Url::parse(url)
        && parsed.scheme().starts_with("http")
        && parsed.set_password(None).and(parsed.set_username("")).is_ok()
    {
        return parsed.into();
    }
    url.to_owned()
}

/// The URL, the same without `.git`, and its `owner/name`.
fn names_in(origin: &str) -> [String; 3] {
    let url = without_password(origin);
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
    fn an_old_git_is_refused() {
        assert!(super::require_recent("git version 2.34.1").is_err());
        assert!(super::require_recent("git version 2.39.5 (Apple Git-154)").is_ok());
    }
}
