//! The first start of an embedded store, and pointing the CLI at it.

use std::{fs, path::Path};

use anyhow::Result;
use chorus_shared::{
    access::{Secret, bootstrap, callers},
    engine::Engine,
};

use crate::{client::profile::Profile, files};

pub const KEY_FILE: &str = "admin.key";

/// Returns a line that says how to call the server.
pub async fn prepare(engine: &Engine, folder: &Path, url: &str) -> Result<String> {
    let key_file = folder.join(KEY_FILE);
    if !engine.is_set_up().await? {
        // The file first: after a crash between the two, the next start simply makes another key.
        let secret = Secret::generate();
        files::write_private(&key_file, &format!("{}\n", secret.expose()))?;
        bootstrap::set_up(engine, &secret, false).await?;
    }

    const READY: &str = "In another terminal, try: chorus tasks create --title \"first task\" --ring dev";
    let log_in = format!("To use it: chorus login {url} < {}", key_file.display());
    let is_known = async |key: &str| callers::authenticate(engine, key.trim()).await.is_ok();
    let is_for_here = |saved: &Profile| saved.url == url || saved.data.as_deref() == Some(folder);
    let key = match Profile::saved() {
        Ok(Some(saved)) if is_for_here(&saved) && is_known(&saved.api_key).await => return Ok(READY.into()),
        Ok(None) => fs::read_to_string(&key_file).unwrap_or_default(),
        Ok(Some(_)) | Err(_) => return Ok(format!("Your saved profile is not for this server. {log_in}")),
    };
    if !is_known(&key).await {
        return Ok(format!("To use it, run `chorus login {url}` with a key."));
    }
    Ok(Profile::new(url, &key)
        .save()
        .map_or_else(|error| format!("No profile was saved ({error:#}). {log_in}"), |()| READY.into()))
}
