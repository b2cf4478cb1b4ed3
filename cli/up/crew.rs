//! The identities that `chorus up` works under. All the workers share one, so none can approve another's work.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use chorus_shared::{
    commands::{
        identities::{create::CreateIdentity, update::IdentityFields, whoami::WhoAmI},
        keys::create::CreateKey,
    },
    domain::{Code, Name, digest, limits},
};

use super::Owner;
use crate::{
    client::{Client, Refusal},
    files,
};

pub struct Crew {
    pub worker: Client,
    pub lander: Client,
}

impl Crew {
    pub async fn hire(owner: &Owner, ring: &Name) -> Result<Self> {
        Ok(Self { worker: member(owner, ring, "worker").await?, lander: member(owner, ring, "lander").await? })
    }
}

/// Its key is kept, because an identity can have only so many.
async fn member(owner: &Owner, ring: &Name, job: &str) -> Result<Client> {
    let stem = String::from_iter(ring.as_str().chars().take(limits::NAME_CHARS - job.len() - 1));
    let name: Name = format!("{stem}-{job}").parse().map_err(anyhow::Error::msg)?;
    let file = owner.key_folder.join(format!("{name}.{}.key", digest(&owner.api_key)));
    if let Some(client) = with_kept_key(owner, &file).await? {
        return Ok(client);
    }
    let key = new_key(&owner.client, &name, ring).await?;
    files::write_private(&file, &key)?;
    Client::new(owner.client.url(), &key)
}

async fn with_kept_key(owner: &Owner, file: &Path) -> Result<Option<Client>> {
    let Ok(key) = fs::read_to_string(file) else { return Ok(None) };
    let client = Client::new(owner.client.url(), key.trim())?;
    match client.call(WhoAmI {}).await {
        Err(error) if Refusal::with_code(&error, Code::AuthInvalidKey).is_some() => Ok(None),
        known => known.map(|_| Some(client)),
    }
}

async fn new_key(admin: &Client, name: &Name, ring: &Name) -> Result<String> {
    ensure!(
        admin.call(WhoAmI {}).await?.is_admin,
        "`chorus up` makes identities for its workers and its lander, which takes an admin's key. With keys that an \
         admin has made, run `chorus work` and `chorus land` instead"
    );
    let fields = IdentityFields { rings: Some([ring.clone()].into()), ..IdentityFields::default() };
    let key = match admin.call(CreateIdentity { name: name.clone(), fields }).await {
        Err(error) if Refusal::with_code(&error, Code::NameTaken).is_some() => {
            admin.call(CreateKey { identity: Some(name.clone()) }).await?.api_key
        }
        created => created?.api_key,
    };
    Ok(key.context("the server's first answer was lost; try again")?.expose().to_owned())
}
