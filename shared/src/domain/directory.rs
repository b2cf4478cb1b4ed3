//! Who exists, and what they may see.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Capability, Code, DoneWhen, KeyId, Name, Result, Time, digest};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum IdentityType {
    Human,
    #[default]
    Agent,
}

/// A person or an agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Identity {
    pub name: Name,
    pub r#type: IdentityType,
    pub is_admin: bool,
    pub rings: BTreeSet<Name>,
    pub roles: BTreeSet<Name>,
    pub capabilities: BTreeSet<Capability>,
    /// Keys that have not been revoked.
    pub live_keys: usize,
    pub created_at: Time,
}

impl Identity {
    pub fn new(name: Name, r#type: IdentityType, is_admin: bool, created_at: Time) -> Self {
        let (rings, roles, capabilities) = Default::default();
        Self { name, r#type, is_admin, rings, roles, capabilities, live_keys: 0, created_at }
    }

    pub fn can_enter(&self, ring: &Name) -> bool {
        self.is_admin || self.rings.contains(ring)
    }

    pub fn require_admin(&self, action: &str) -> Result<()> {
        if self.is_admin {
            return Ok(());
        }
        Err(Code::Forbidden.because(format!("only an admin may {action}, and `{}` is not one", self.name)))
    }

    /// An identity is retired by revoking its keys.
    pub fn is_working(&self) -> bool {
        self.live_keys > 0
    }

    pub fn is_working_admin(&self) -> bool {
        self.is_admin && self.is_working()
    }
}

/// A team's work area. Its members read and work on its tasks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Ring {
    pub name: Name,
    /// A paused ring gives out no new claims.
    pub paused: bool,
    /// The gate that new tasks get unless they name one.
    pub done_when: DoneWhen,
    pub created_at: Time,
}

impl Ring {
    pub fn new(name: Name, created_at: Time) -> Self {
        Self { name, paused: false, done_when: DoneWhen::default(), created_at }
    }
}

/// A post that identities fill.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Role {
    pub name: Name,
    pub created_at: Time,
}

/// What is kept of an API key. The id is a digest of the secret, which is never stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ApiKey {
    pub id: KeyId,
    pub identity: Name,
    pub created_at: Time,
    pub revoked_at: Option<Time>,
}

impl KeyId {
    pub fn of_secret(secret: &str) -> Self {
        Self::new(digest(secret))
    }
}
