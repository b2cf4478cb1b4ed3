//! Load, decide, commit: what every command and background task runs on.

mod additions;
mod addresses;
mod callers;
mod clock;
mod cycles;
mod deletion;
mod directory;
mod edges;
mod entropy;
mod export;
mod gates;
mod github;
mod identities;
mod import;
mod jobs;
mod links;
mod next_task;
mod pause;
mod retry;
mod sessions;
mod settings;
mod signals;
mod tail;
mod tally;
mod tasks;
mod tidying;
mod tx;
mod upgrade;
mod wakeups;

use std::sync::Arc;

pub use addresses::{AddressGuard, Unreachable};
pub use callers::Caller;
pub use clock::{Clock, ManualClock, SystemClock};
pub use entropy::{Entropy, position_at};
pub use export::ExportPage;
pub use identities::{IssuedKey, Secret};
pub use next_task::{Found, Search};
pub use retry::{Attempt, Halt, Step};
pub use settings::Settings;
pub use signals::OpenSignal;
pub use tail::{LogCursor, SignalWatch};
pub use tx::Tx;

use crate::{
    domain::{Period, Result, Time},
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
    /// As the instance's row had it when this instance last read that.
    last_pause: parking_lot::Mutex<Option<Period>>,
    frozen_tables: export::FrozenTables,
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
            last_pause: Default::default(),
            frozen_tables: Default::default(),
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
