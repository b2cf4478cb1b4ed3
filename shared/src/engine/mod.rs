//! Load, decide, commit: what every command and background task runs on.

mod addresses;
mod callers;
mod clock;
mod directory;
mod edges;
mod entropy;
mod gates;
mod github;
mod identities;
mod import;
mod jobs;
mod next_task;
mod pause;
mod retry;
mod sessions;
mod settings;
mod signals;
mod tail;
mod tally;
mod tasks;
mod tx;
mod wakeups;

use std::sync::Arc;

pub use addresses::{AddressGuard, Unreachable};
pub use callers::Caller;
pub use clock::{Clock, ManualClock, SystemClock};
pub use entropy::{Entropy, position_at};
pub use github::GithubNews;
pub use identities::{IssuedKey, Secret};
pub use next_task::{Found, Search};
pub use retry::{Attempt, Halt, Step};
pub use settings::Settings;
pub use signals::OpenSignal;
pub use tail::{LogCursor, SignalWatch};
pub use tx::Tx;

use crate::{
    domain::{Result, Time},
    store::{Instance, Store, Table, keys},
};

/// One running instance of Chorus. Any number may share a table; all that they keep in memory is advice.
pub struct Engine {
    pub store: Store,
    pub settings: Settings,
    directory: directory::Cache,
    wakeups: wakeups::Wakeups,
    claiming: next_task::Claiming,
    log_turns: signals::LogTurns,
    /// Each commit shares it, so that a pause can wait for those under way.
    commits: tokio::sync::RwLock<()>,
}

impl Engine {
    pub fn new(table: Arc<dyn Table>, settings: Settings) -> Self {
        Self {
            store: Store::new(table),
            settings,
            directory: directory::Cache::default(),
            wakeups: wakeups::Wakeups::default(),
            claiming: next_task::Claiming::default(),
            log_turns: Default::default(),
            commits: Default::default(),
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
        let instance = self.cached::<Instance>(keys::instance()).await?;
        instance.map_or(Ok(false), |instance| instance.require_known_format().map(|()| true))
    }
}
