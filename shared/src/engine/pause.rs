//! Stopping every writer, on every instance, while data moves in or out.
//!
//! The pause is on the instance's row, which writers read through the cache. So it is in force once that
//! cache has expired everywhere and the commits that were under way have landed.

use std::sync::Arc;

use async_trait::async_trait;

use super::{Engine, Tx, TxResult, UnitOfWork};
use crate::{
    domain::{Code, Error, Period, Result, Time},
    store::{Instance, Pause, keys},
};

/// A pause lapses unless it is used, so an exporter that dies doesn't leave the service stopped.
const LASTS_SECONDS: u32 = 60;
const RENEWED_AFTER_SECONDS: u32 = 15;
/// Other instances' clocks may run this far ahead.
const SKEW_SECONDS: u32 = 10;

/// A pause that starts this soon after another counts as part of it, since the reaper may not have stored the
/// longer leases that the first one gave.
const JOINED_WITHIN_SECONDS: u32 = 10 * 60;

fn busy(pause: &Pause) -> Error {
    let Some(until) = pause.until else {
        return Code::StoreBusy.because("an import is under way; if it was cut off, run `chorus import` again");
    };
    Code::StoreBusy
        .because("writes are paused while data is exported or imported; retry under the same `transition_id`")
        .with("paused_until", until)
}

impl Instance {
    fn note_paused_until(&mut self, until: Time, now: Time) {
        let earlier = self.last_pause.filter(|last| now < last.until.plus_seconds(JOINED_WITHIN_SECONDS));
        self.last_pause = Some(Period { from: earlier.map_or(now, |earlier| earlier.from), until });
    }
}

impl Engine {
    pub(crate) async fn usable_instance(&self) -> Result<Arc<Instance>> {
        let missing = || Code::StoreUnusable.because("the store is not set up; run `chorus admin bootstrap`");
        self.instance().await?.ok_or_else(missing)
    }

    async fn instance(&self) -> Result<Option<Arc<Instance>>> {
        let Some(instance) = self.cached::<Instance>(keys::instance()).await? else { return Ok(None) };
        instance.require_known_format()?;
        *self.last_pause.lock() = instance.last_pause;
        Ok(Some(instance))
    }

    async fn pause_in_force(&self) -> Result<Option<Pause>> {
        let Some(instance) = self.instance().await? else { return Ok(None) };
        Ok(instance.pause.clone().filter(|pause| pause.until.is_none_or(|until| self.now() < until)))
    }

    pub async fn is_paused(&self) -> Result<bool> {
        Ok(self.pause_in_force().await?.is_some())
    }

    pub(crate) async fn require_unpaused(&self) -> Result<()> {
        self.pause_in_force().await?.map_or(Ok(()), |pause| Err(busy(&pause)))
    }

    /// Refuses an instance that holds part of an import.
    pub async fn require_whole(&self) -> Result<()> {
        self.pause_in_force().await?.filter(|pause| pause.until.is_none()).map_or(Ok(()), |pause| Err(busy(&pause)))
    }

    /// An import takes over from one that was cut off. Anything else waits for the pause before it.
    pub async fn begin_pause(&self, is_import: bool) -> Result<Pause> {
        let pause = self.transact(&Begin { is_import }).await?;
        // Waits for the commits that are under way.
        drop(self.commits.write().await);
        Ok(pause)
    }

    /// Checks that the pause has held all along, and renews it.
    pub async fn keep_pause(&self, session: &str) -> Result<Pause> {
        self.transact(&Keep { session, ends: false }).await
    }

    /// Checks that the pause has held all along, and lifts it.
    pub async fn end_pause(&self, session: &str) -> Result<Pause> {
        self.transact(&Keep { session, ends: true }).await
    }
}

impl Tx<'_> {
    /// The instance's row, for the holder of its pause. This transaction may then write in spite of it.
    pub(crate) async fn hold_pause(&mut self, session: &str) -> TxResult<(Instance, Pause)> {
        let mut instance = self.get::<Instance>(keys::instance()).await?.unwrap_or_default();
        let soon = self.engine.now().plus_seconds(SKEW_SECONDS);
        let pause = instance
            .pause
            .take()
            .filter(|pause| pause.session == session && pause.until.is_none_or(|until| soon < until));
        let pause = pause.ok_or_else(|| {
            Code::TransferInterrupted.because("this transfer has ended, lapsed or been taken over; start again")
        })?;
        self.ignores_pause = true;
        Ok((instance, pause))
    }
}

struct Begin {
    is_import: bool,
}

#[async_trait]
impl UnitOfWork for Begin {
    type Output = Pause;

    async fn run(&self, tx: &mut Tx<'_>) -> TxResult<Pause> {
        let (mut instance, now) = (tx.get::<Instance>(keys::instance()).await?.unwrap_or_default(), tx.engine.now());
        let mut pause = Pause {
            session: crate::random_token(),
            is_import: self.is_import,
            in_force_at: now.plus_millis(tx.engine.store.table().timing().pause_delay.as_millis() as i64),
            until: Some(now.plus_seconds(LASTS_SECONDS)),
            kept_rows: Vec::new(),
            importer: None,
        };
        match instance.pause.take().filter(|earlier| earlier.until.is_none_or(|until| now < until)) {
            Some(earlier) if self.is_import && earlier.is_import => {
                pause = Pause { session: pause.session, importer: None, ..earlier }
            }
            Some(earlier) => return Err(busy(&earlier).into()),
            None => {}
        }
        if !self.is_import {
            instance.note_paused_until(now.plus_seconds(LASTS_SECONDS), now);
        }
        tx.ignores_pause = true;
        tx.put(&Instance { pause: Some(pause.clone()), ..instance });
        tx.commit().await?;
        Ok(pause)
    }
}

struct Keep<'a> {
    session: &'a str,
    ends: bool,
}

#[async_trait]
impl UnitOfWork for Keep<'_> {
    type Output = Pause;

    async fn run(&self, tx: &mut Tx<'_>) -> TxResult<Pause> {
        let ((mut instance, mut pause), now) = (tx.hold_pause(self.session).await?, tx.engine.now());
        match pause.until {
            None if self.ends => return Err(busy(&pause).into()),
            Some(_) if self.ends => {
                instance.note_paused_until(now, now);
                tx.put(&instance);
            }
            Some(until) if until.plus_seconds(RENEWED_AFTER_SECONDS) < now.plus_seconds(LASTS_SECONDS) => {
                pause.until = Some(now.plus_seconds(LASTS_SECONDS));
                instance.note_paused_until(now.plus_seconds(LASTS_SECONDS), now);
                tx.put(&Instance { pause: Some(pause.clone()), ..instance });
            }
            Some(_) | None => {}
        }
        tx.commit().await?;
        Ok(pause)
    }
}
