//! Reading the whole table as it was at one instant.
//!
//! The embedded store holds a frozen copy while writes go on. DynamoDB can't, so there the writers are paused.

use crate::{
    domain::{Code, Result, Time, ensure_at_most},
    engine::Engine,
    store::{Key, ScanPage},
};

/// A frozen table keeps the store's log from being cleared, so one that is not being read is let go.
const IDLE_SECONDS: u32 = 60;
const EXPORTS_AT_ONCE: usize = 4;

pub enum ExportPage {
    /// Other instances may still be writing until then.
    NotBefore(Time),
    Rows(ScanPage),
}

/// Returns the session, and when its rows can first be read.
pub async fn begin(engine: &Engine) -> Result<(String, Time)> {
    let Some(table) = engine.store.table().freeze()? else {
        let pause = engine.begin_pause(false).await?;
        return Ok((pause.session, pause.in_force_at));
    };
    drop_idle(engine);
    let (session, mut tables) = (crate::random_token(), engine.frozen_tables.lock());
    ensure_at_most(tables.len() + 1, EXPORTS_AT_ONCE, "exports at once")?;
    tables.insert(session.clone(), (table, engine.now()));
    Ok((session, engine.now()))
}

pub async fn page(engine: &Engine, session: &str, after: Option<&Key>) -> Result<ExportPage> {
    if let Some((table, last_read)) = engine.frozen_tables.lock().get_mut(session) {
        *last_read = engine.now();
        return Ok(ExportPage::Rows(table.scan(after)?));
    }
    let pause = engine.keep_pause(session).await?;
    if pause.is_import {
        return Err(Code::TransferInterrupted.because("this session is an import's"));
    }
    if engine.now() < pause.in_force_at {
        return Ok(ExportPage::NotBefore(pause.in_force_at));
    }
    Ok(ExportPage::Rows(engine.store.table().scan(after).await?))
}

/// Succeeds only if the table has held still all along.
pub async fn end(engine: &Engine, session: &str) -> Result<()> {
    let was_frozen = engine.frozen_tables.lock().remove(session).is_some();
    if !was_frozen {
        engine.end_pause(session).await?;
    }
    Ok(())
}

pub fn drop_idle(engine: &Engine) {
    engine.frozen_tables.lock().retain(|_, (_, last_read)| engine.now() < last_read.plus_seconds(IDLE_SECONDS));
}
