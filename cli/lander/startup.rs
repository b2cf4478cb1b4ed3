//! Finding what is wrong with the lander's set-up before it touches anything, and saying what it will do.

use std::{cell::Cell, collections::BTreeSet};

use anyhow::{Context, Result, ensure};
use chorus_shared::{
    commands::identities::whoami::WhoAmI,
    domain::{LanderActivity, Location},
};

use super::{Lander, Options, Policy, base::Base, reporting::Reporter, testing::Tester};
use crate::{
    client::Client,
    machine::{
        git::{LONGEST_SILENCE, Origin, Repo},
        project::{self, Project, ProjectFlags},
        shift::Shift,
    },
};

pub async fn start(options: Options, client: &Client, shift: &Shift) -> Result<Lander> {
    let repo = Repo::open(&options.repo, &shift.stopping).await?;
    let path = repo.path.display();
    ensure!(repo.origin_url.is_some() || !options.push, "--push needs a remote named origin, and {path} has none");
    repo.require_signing_to_work(&shift.stopping).await?;
    let check = require_check(&repo, &options.project, &options.policy, shift).await?;

    let ring = client.ring_or_own(options.ring.as_deref()).await?;
    let activity = LanderActivity {
        repos: repo.names.iter().cloned().map(Location).collect(),
        without_review: options.policy.without_review,
        ..LanderActivity::default()
    };
    let reporter = Reporter::new(shift.display.patient(client), ring.clone(), activity, shift.display.clone());
    // This also shows that the ring exists, and that the key can use it.
    client.call(reporter.report()).await?;

    let which = if options.policy.without_review { "work, reviewed or not," } else { "approved work" };
    let place = if options.push { format!("the origin of {path}") } else { path.to_string() };
    let condition = check.map_or("with no check".into(), |check| format!("once it passes `{check}`"));
    shift.display.say(&format!("Landing {which} in {place} {condition}."));
    Ok(Lander {
        identity: client.call(WhoAmI {}).await?.name,
        client: shift.display.patient(client),
        ring,
        repo,
        shift: shift.clone(),
        reporter,
        tester: Tester::under(options.workdir.clone())?,
        merges: Default::default(),
        not_landed: Default::default(),
        rest: Default::default(),
        is_waiting_on_origin: Default::default(),
        options,
    })
}

/// Returns the check of the branch that the repository is on. There may be none only with `--no-check`.
pub async fn require_check(
    repo: &Repo,
    flags: &ProjectFlags,
    policy: &Policy,
    shift: &Shift,
) -> Result<Option<String>> {
    if policy.no_check {
        return Ok(None);
    }
    let project = Project::read(&repo.git(&shift.stopping), "HEAD", flags).await;
    let project = project.with_context(|| format!("can't use {}", repo.path.display()))?;
    project.check.with_context(without_check).map(Some)
}

/// Refuses base branches that don't exist, which would otherwise come out only after agents had been paid for.
pub async fn require_branches(repo: &Repo, names: &BTreeSet<String>, pushes: bool, shift: &Shift) -> Result<()> {
    let (git, path) = (repo.git(&shift.stopping), repo.path.display());
    let is_detached = git.current_branch().await?.is_none();
    let origin = Origin { repo, git, longest_silence: LONGEST_SILENCE, is_waiting: &Cell::default() };
    for base in names.iter().map(|name| Base::named(name, repo, pushes)) {
        ensure!(
            !is_detached || base.branch != repo.default_base,
            "{path} is on no branch; switch to the one that the work is for"
        );
        if !base.is_on_origin {
            ensure!(
                origin.git.refs().await?.contains_key(&base.full_name()),
                "{path} has no branch named {:?}",
                base.branch
            );
        // An origin that is away is waited for later.
        } else if let Ok(refs) = origin.refs(false).await {
            ensure!(
                refs.contains_key(&base.full_name()),
                "origin has no branch named {:?}; push it first",
                base.branch
            );
        }
    }
    Ok(())
}

pub(super) fn without_check() -> String {
    format!(
        "there is no check to test the work with. Give --check COMMAND, or commit a {} with `check = \"COMMAND\"`. \
         To land untested work, give --no-check",
        project::FILE_NAME
    )
}
