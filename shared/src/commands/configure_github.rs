use std::collections::BTreeSet;

use super::prelude::*;

/// Turn GitHub's webhook on or off. Turning it on makes a secret, unless you give one, and shows it this once.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ConfigureGithub {
    /// The secret that GitHub signs with. Default: the present one, or else a new one.
    secret: Option<Label>,
    /// Count reviews only by these logins. Default, or if empty: by the repository's owners, members and collaborators.
    #[schemars(length(max = limits::MEMBERSHIPS))]
    reviewers: Option<BTreeSet<Label>>,
    /// False turns it off and forgets the secret.
    enabled: Option<bool>,
}

#[derive(Serialize, Deserialize)]
pub struct Configured {
    reviewers: Option<BTreeSet<String>>,
    #[serde(skip)]
    new_secret: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "GithubIntegration")]
pub struct ConfiguredView {
    enabled: bool,
    reviewers: BTreeSet<String>,
    /// Only if this call made it. Null in a replay.
    secret: Option<String>,
}

impl Outcome for Configured {
    type View = ConfiguredView;

    async fn show(self, _: &Reader<'_>) -> Result<ConfiguredView> {
        Ok(ConfiguredView {
            enabled: self.reviewers.is_some(),
            reviewers: self.reviewers.unwrap_or_default(),
            secret: self.new_secret,
        })
    }
}

impl Command for ConfigureGithub {
    const SPEC: Spec =
        Spec::new("integrations.github.configure", Post, "/integrations/github/settings", "").admin_only();
    type Outcome = Configured;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<Configured> {
        let present = tx.get::<GithubSettings>(keys::github_settings()).await?;
        if self.enabled == Some(false) {
            tx.delete(keys::github_settings());
            return Ok(Configured { reviewers: None, new_secret: None });
        }
        let new_secret = (self.secret.is_none() && present.is_none()).then(crate::random_token);
        let (secret, reviewers) = present.map(|present| (present.secret, present.reviewers)).unwrap_or_default();
        let settings = GithubSettings {
            secret: self.secret.clone().map(|given| given.0).or(new_secret.clone()).unwrap_or(secret),
            reviewers: self
                .reviewers
                .as_ref()
                .map_or(reviewers, |logins| logins.iter().map(|login| login.0.to_lowercase()).collect()),
        };
        tx.put(&settings);
        Ok(Configured { reviewers: Some(settings.reviewers), new_secret })
    }
}
