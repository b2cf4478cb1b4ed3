//! Load, decide, commit: the transaction that every command and background task runs in.
//!
//! It also holds what must happen inside a commit, such as numbering signals, and what one process keeps in memory.

mod addresses;
mod cache;
mod caller;
mod claims_in_progress;
mod clock;
mod entropy;
mod error;
mod leases;
mod pause;
mod retry;
mod settings;
mod signal_log;
mod tally;
mod traces;
mod tx;
mod wakeups;

use std::{collections::HashMap, sync::Arc};

pub use addresses::{AddressGuard, Unreachable};
pub use caller::Caller;
pub(crate) use claims_in_progress::Reservation;
pub use clock::{Clock, ManualClock, SystemClock};
pub use entropy::{Entropy, position_at};
pub use error::{TxError, TxResult};
use parking_lot::Mutex;
pub(crate) use retry::PATIENCE;
pub use settings::Settings;
pub use tx::{Tx, UnitOfWork};

use crate::{
    domain::{Period, Result, Time},
    store::{FrozenTable, Instance, Store, Table, keys},
};

/// A snapshot of the table that an export is reading, and when it last did.
type Export = (Box<dyn FrozenTable>, Time);

/// One running instance of Chorus. Any number may share a table; all that they keep in memory is advice.
pub struct Engine {
    pub store: Store,
    pub settings: Settings,
    pub(crate) cache: cache::Cache,
    pub(crate) wakeups: wakeups::Wakeups,
    pub(crate) claiming: claims_in_progress::ClaimsInProgress,
    log_turns: signal_log::LogTurns,
    /// Each commit shares it, so that a pause can wait for those under way.
    commits: tokio::sync::RwLock<()>,
    /// As the instance's row had it when this instance last read that.
    last_pause: Mutex<Option<Period>>,
    /// By the export's session.
    pub(crate) frozen_tables: Mutex<HashMap<String, Export>>,
}

impl Engine {
    pub fn new(table: Arc<dyn Table>, settings: Settings) -> Self {
        Self {
            store: Store::new(table),
            settings,
            cache: Default::default(),
            wakeups: wakeups::Wakeups::default(),
            claiming: Default::default(),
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
