//! Which server to call, and with what key.

use std::{env, fs, io::ErrorKind, path::PathBuf};

use anyhow::{Context, Result, bail, ensure};
use chorus_shared::domain::to_json;
use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};

use super::local_server;
use crate::files;

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:3000";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub url: String,
    pub api_key: String,
    /// The data folder of a server on this machine, which is started whenever a command needs it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<PathBuf>,
}

pub fn default_data_folder() -> Result<PathBuf> {
    Ok(etcetera::choose_base_strategy()?.data_dir().join("chorus"))
}

pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

impl Profile {
    pub fn new(url: &str, api_key: &str) -> Self {
        Self { url: url.trim_end_matches('/').to_owned(), api_key: api_key.trim().to_owned(), data: None }
    }

    pub fn path() -> Result<PathBuf> {
        Ok(etcetera::choose_base_strategy()?.config_dir().join("chorus/profile.json"))
    }

    pub fn saved() -> Result<Option<Self>> {
        let path = Self::path()?;
        let unreadable = || format!("can't read {}; `chorus login URL` replaces it", path.display());
        match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => serde_json::from_slice(&read.with_context(unreadable)?).with_context(unreadable),
        }
    }

    pub fn save(&self) -> Result<()> {
        files::write_private(&Self::path()?, &to_json(self))
    }

    /// The environment, else the saved profile. A saved key only ever goes to the server that it was saved for.
    pub fn current() -> Result<Self> {
        let (url, key) = (variable("CHORUS_URL"), variable("CHORUS_API_KEY"));
        if let (Some(url), Some(key)) = (&url, &key) {
            return Ok(Self::new(url, key));
        }
        // Inside an attempt, the saved profile would lend the runner's own rights to an agent or a check.
        ensure!(
            variable("CHORUS_RUN_ID").is_none(),
            "CHORUS_RUN_ID is set, so the saved profile is not used; set CHORUS_URL and CHORUS_API_KEY"
        );
        match (Self::saved()?, url, key) {
            (None, _, Some(key)) => Ok(Self::new(&format!("http://{DEFAULT_ADDRESS}"), &key)),
            (Some(saved), _, Some(api_key)) => Ok(Self { api_key, ..saved.with_its_server_running()? }),
            (Some(saved), url, None) if url.as_ref().is_none_or(|url| url.trim_end_matches('/') == saved.url) => {
                saved.with_its_server_running()
            }
            (_, Some(url), None) => bail!("no key is saved for {url}; set CHORUS_API_KEY, or run `chorus login {url}`"),
            (_, None, None) => {
                bail!("no server is set up; start one with `chorus up` or `chorus serve`, or run `chorus login URL`")
            }
        }
    }

    fn with_its_server_running(mut self) -> Result<Self> {
        let Some(folder) = &self.data else { return Ok(self) };
        // Starting a server would make a new, empty store there, which the saved key doesn't open.
        ensure!(
            folder.exists(),
            "{} is gone; `chorus up` makes a new store, or run `chorus login URL`",
            folder.display()
        );
        let url = local_server::start_unless_running(folder)?;
        if url != self.url {
            self.url = url;
            self.save()?;
        }
        Ok(self)
    }
}
