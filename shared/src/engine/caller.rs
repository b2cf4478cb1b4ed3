//! Who a request or a transaction is for.

use std::{
    ops::Deref,
    sync::{Arc, LazyLock},
};

use crate::domain::{Identity, IdentityType, KeyId, Name, RunId, Time, rules::ProposalSource};

/// An identity whose key has been checked.
#[derive(Clone, Debug)]
pub struct Caller {
    identity: Arc<Identity>,
    key: Option<KeyId>,
    /// The one run that the key is for, if it is that kind of key.
    pub run: Option<RunId>,
    /// Set for a run's key whose new tasks are only proposals.
    pub proposes_from: Option<Arc<ProposalSource>>,
}

impl Caller {
    pub(crate) fn with_key(identity: Arc<Identity>, key: KeyId, run: Option<RunId>) -> Self {
        Self { identity, key: Some(key), run, proposes_from: None }
    }

    pub fn system() -> Self {
        static SYSTEM: LazyLock<Arc<Identity>> =
            LazyLock::new(|| Arc::new(Identity::new(Name::system(), IdentityType::Agent, true, Time::default())));
        Self { identity: SYSTEM.clone(), key: None, run: None, proposes_from: None }
    }

    /// The ring of the run that the key is for, if it is that kind of key and its holder is still a member.
    pub fn ring_of_run(&self) -> Option<&Name> {
        self.run.as_ref().and(self.rings.first())
    }

    pub fn key_id(&self) -> Option<&KeyId> {
        self.key.as_ref()
    }
}

impl Deref for Caller {
    type Target = Identity;

    fn deref(&self) -> &Identity {
        &self.identity
    }
}
