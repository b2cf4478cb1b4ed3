//! Load, decide, commit: what every command and background task runs on.

mod clock;
mod directory;
mod edges;
mod entropy;
mod identities;
mod jobs;
mod next_task;
mod retry;
mod tasks;
mod tx;
mod wakeups;

use std::sync::Arc;

pub use clock::{Clock, ManualClock, SystemClock};
pub use directory::Caller;
pub use entropy::Entropy;
pub use identities::{IssuedKey, Secret};
pub use next_task::{Found, Search};
pub use retry::{Attempt, Halt, Step};
pub use tx::Tx;

use crate::{
    domain::{Code, Result, Time, limits},
    store::{FORMAT_VERSION, Instance, Store, Table, keys},
};

pub struct Settings {
    pub default_lease_seconds: u32,
    pub clock: Arc<dyn Clock>,
    pub entropy: Entropy,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            default_lease_seconds: limits::DEFAULT_LEASE_SECONDS,
            clock: Arc::new(SystemClock),
            entropy: Entropy::new(),
        }
    }
}

impl Settings {
    pub fn from_environment() -> Result<Self, String> {
        const NAME: &str = "TASK_CLAIM_TTL_MINUTES";
        let Some(minutes) = std::env::var(NAME).ok().filter(|minutes| !minutes.is_empty()) else {
            return Ok(Self::default());
        };
        let seconds = minutes.trim().parse::<f64>().map_or(0.0, |minutes| (minutes * 60.0).round());
        if !(1.0..=f64::from(limits::LEASE_SECONDS)).contains(&seconds) {
            return Err(format!(
                "{NAME} is `{minutes}`; it must be a number of minutes, from one second's worth to 1440"
            ));
        }
        Ok(Self { default_lease_seconds: seconds as u32, ..Self::default() })
    }
}

/// One running instance of Chorus. Any number may share a table; all that they keep in memory is advice.
pub struct Engine {
    pub store: Store,
    pub settings: Settings,
    directory: directory::Cache,
    wakeups: wakeups::Wakeups,
    claiming: next_task::Claiming,
}

impl Engine {
    pub fn new(table: Arc<dyn Table>, settings: Settings) -> Self {
        Self {
            store: Store::new(table),
            settings,
            directory: directory::Cache::default(),
            wakeups: wakeups::Wakeups::default(),
            claiming: next_task::Claiming::default(),
        }
    }

    pub fn now(&self) -> Time {
        self.settings.clock.now()
    }

    /// A new id suffix. Those of one instance sort in the order in which they were made.
    pub fn unique(&self) -> String {
        self.settings.entropy.ulid(self.now())
    }

    /// Whether the store has had its first set-up. Refuses one that a newer Chorus wrote.
    pub async fn is_set_up(&self) -> Result<bool> {
        #[derive(serde::Deserialize)]
        struct AnyFormat {
            format_version: u32,
        }
        match self.store.get::<AnyFormat>(keys::instance()).await? {
            Some(AnyFormat { format_version }) if format_version > FORMAT_VERSION => Err(Code::StoreUnusable.because(format!(
                "the store has format {format_version}, and this program knows up to {FORMAT_VERSION}; upgrade Chorus"
            ))),
            instance => Ok(instance.is_some()),
        }
    }
}

impl Default for Instance {
    fn default() -> Self {
        Self { format_version: FORMAT_VERSION, working_admins: 0 }
    }
}
