use std::collections::BTreeSet;

use crate::commands::prelude::*;

/// Turn GitHub's webhook on or off. Turning it on makes a secret, unless you give one, and shows it this once.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ConfigureGithub {
    /// The secret that GitHub signs with. Default: the present one, or else a new one.
    pub secret: Option<Label>,
    /// Count reviews only by these logins. Default, or if empty: by the repository's owners, members and collaborators.
    #[schemars(length(max = limits::MEMBERSHIPS))]
    pub reviewers: Option<BTreeSet<Label>>,
    /// Logins whose reviews count as well. They are added to those given before.
    #[schemars(length(max = limits::MEMBERSHIPS))]
    pub trust: Option<BTreeSet<Label>>,
    /// Logins to take off that list.
    #[schemars(length(max = limits::MEMBERSHIPS))]
    pub distrust: Option<BTreeSet<Label>>,
    /// False turns it off and forgets the secret.
    pub enabled: Option<bool>,
}

#[derive(Serialize, Deserialize)]
pub struct Configured {
    reviewers: Option<BTreeSet<String>>,
    #[serde(default)]
    trusted: BTreeSet<String>,
    #[serde(skip)]
    new_secret: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "GithubIntegration")]
pub struct ConfiguredView {
    pub enabled: bool,
    pub reviewers: BTreeSet<String>,
    pub trusted: BTreeSet<String>,
    /// Only if this call made it. Null in a replay.
    pub secret: Option<String>,
}

impl Outcome for Configured {
    type View = ConfiguredView;

    async fn show(self, _: &Reader<'_>) -> Result<ConfiguredView> {
        Ok(ConfiguredView {
            enabled: self.reviewers.is_some(),
            reviewers: self.reviewers.unwrap_or_default(),
            trusted: self.trusted,
            secret: self.new_secret,
        })
    }
}

impl Command for ConfigureGithub {
    const SPEC: Spec = Spec::new("integrations.github.configure", Post, "/integrations/github/settings", "")
        .admin_only()
        .destructive();
    type Outcome = Configured;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Configured> {
        let present = tx.get::<GithubSettings>(keys::github_settings()).await?;
        if self.enabled == Some(false) {
            tx.delete(keys::github_settings());
            return Ok(Configured { reviewers: None, trusted: BTreeSet::new(), new_secret: None });
        }
        let new_secret = (self.secret.is_none() && present.is_none()).then(crate::random_token);
        let mut settings = present.unwrap_or_default();
        settings.secret = self.secret.clone().map(|given| given.0).or(new_secret.clone()).unwrap_or(settings.secret);
        if let Some(reviewers) = &self.reviewers {
            settings.set_reviewers(reviewers);
        }
        settings.change_trust(self.trust.iter().flatten(), self.distrust.iter().flatten())?;
        tx.put(&settings);
        Ok(Configured { reviewers: Some(settings.reviewers), trusted: settings.trusted, new_secret })
    }
}
