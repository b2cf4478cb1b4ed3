//! Reading the whole table as it was at one instant.
//!
//! The embedded store holds a frozen copy while writes go on. DynamoDB can't, so there the writers are paused.

use std::collections::HashMap;

use parking_lot::Mutex;

use super::Engine;
use crate::{
    domain::{Code, Result, Time, ensure_at_most},
    store::{FrozenTable, Key, ScanPage},
};

/// A frozen table keeps the store's log from being cleared, so one that is not being read is let go.
const IDLE_SECONDS: u32 = 60;
const EXPORTS_AT_ONCE: usize = 4;

/// By session, each with the time at which it was last read.
pub(super) type FrozenTables = Mutex<HashMap<String, (Box<dyn FrozenTable>, Time)>>;

pub enum ExportPage {
    /// Other instances may still be writing until then.
    NotBefore(Time),
    Rows(ScanPage),
}

impl Engine {
    /// Returns the session, and when its rows can first be read.
    pub async fn begin_export(&self) -> Result<(String, Time)> {
        let Some(table) = self.store.table().freeze()? else {
            let pause = self.begin_pause(false).await?;
            return Ok((pause.session, pause.in_force_at));
        };
        self.drop_idle_exports();
        let (session, mut tables) = (crate::random_token(), self.frozen_tables.lock());
        ensure_at_most(tables.len() + 1, EXPORTS_AT_ONCE, "exports at once")?;
        tables.insert(session.clone(), (table, self.now()));
        Ok((session, self.now()))
    }

    pub async fn export_page(&self, session: &str, after: Option<&Key>) -> Result<ExportPage> {
        if let Some((table, last_read)) = self.frozen_tables.lock().get_mut(session) {
            *last_read = self.now();
            return Ok(ExportPage::Rows(table.scan(after)?));
        }
        let pause = self.keep_pause(session).await?;
        if pause.is_import {
            return Err(Code::TransferInterrupted.because("this session is an import's"));
        }
        if self.now() < pause.in_force_at {
            return Ok(ExportPage::NotBefore(pause.in_force_at));
        }
        Ok(ExportPage::Rows(self.store.table().scan(after).await?))
    }

    /// Succeeds only if the table has held still all along.
    pub async fn end_export(&self, session: &str) -> Result<()> {
        let was_frozen = self.frozen_tables.lock().remove(session).is_some();
        if !was_frozen {
            self.end_pause(session).await?;
        }
        Ok(())
    }

    pub fn drop_idle_exports(&self) {
        self.frozen_tables.lock().retain(|_, (_, last_read)| self.now() < last_read.plus_seconds(IDLE_SECONDS));
    }
}
