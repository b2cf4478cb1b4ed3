//! Choosing the server for `chorus up`.

use std::{fs, path::PathBuf, time::Duration};

use anyhow::{Context, Error, Result, anyhow};
use tokio::time::sleep;

use crate::{
    client::{
        local_server,
        profile::{self, Profile},
    },
    machine::display::Display,
    server::setup::KEY_FILE,
};

const LOOK_EVERY: Duration = Duration::from_secs(2);

/// With no server configured, it starts the embedded one, and saves a profile that starts it for later commands too.
pub fn configured_or_embedded(display: &Display) -> Result<Profile> {
    let folder = profile::default_data_folder()?;
    let admin_key = || fs::read_to_string(folder.join(KEY_FILE));
    let is_in_environment =
        ["CHORUS_URL", "CHORUS_API_KEY", "CHORUS_RUN_ID"].into_iter().any(|name| profile::variable(name).is_some());
    let is_embedded = |saved: Profile| match &saved.data {
        Some(data) => !data.exists(),
        // `chorus serve` saved it.
        None => admin_key().is_ok_and(|key| key.trim() == saved.api_key),
    };
    if is_in_environment || !Profile::saved()?.is_none_or(is_embedded) {
        return Profile::current();
    }
    if local_server::running(&folder).is_none() {
        display.say(&format!("Starting a server in the background, with its data in {}.", folder.display()));
    }
    let url = local_server::start_unless_running(&folder)?;
    let key =
        admin_key().with_context(|| format!("{} has no {KEY_FILE}; run `chorus login {url}`", folder.display()))?;
    let profile = Profile { data: Some(folder), ..Profile::new(&url, &key) };
    profile.save()?;
    Ok(profile)
}

/// Starts the server of `folder` again if it dies. It returns only if that can't be done at the same address.
pub async fn keep_running(folder: Option<PathBuf>, url: String) -> Error {
    let Some(folder) = folder else { return std::future::pending().await };
    loop {
        sleep(LOOK_EVERY).await;
        if !folder.exists() {
            return anyhow!("{} has been removed", folder.display());
        }
        match local_server::start_unless_running(&folder) {
            Ok(present) if present == url => {}
            Ok(present) => return anyhow!("the server has moved to {present}; run `chorus up` again to carry on"),
            Err(error) => return error,
        }
    }
}
