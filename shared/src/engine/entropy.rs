//! Ids, row versions and jitter, all from one seed. Secrets don't come from here.

use parking_lot::Mutex;
use ulid::Ulid;

use crate::{domain::Time, store::Version};

/// Sorts before every id suffix made at `time` or later, and after every earlier one.
pub fn position_at(time: Time) -> String {
    Ulid::from_parts(time.millis().cast_unsigned(), 0).to_string()
}

/// The id suffix that follows `position`, or the first of all if that isn't one.
pub(super) fn position_after(position: &str) -> String {
    Ulid::from_string(position).unwrap_or(Ulid::nil()).increment().unwrap_or_else(|carried| carried).to_string()
}

pub struct Entropy(Mutex<State>);

struct State {
    rng: fastrand::Rng,
    last: Ulid,
}

impl Entropy {
    pub(super) fn new() -> Self {
        Self::seeded(u64::from_le_bytes(crate::random_bytes()))
    }

    pub fn seeded(seed: u64) -> Self {
        Self(Mutex::new(State { rng: fastrand::Rng::with_seed(seed), last: Ulid::nil() }))
    }

    pub(super) fn ulid(&self, now: Time) -> String {
        let state = &mut *self.0.lock();
        let fresh = Ulid::from_parts(now.millis().cast_unsigned(), state.rng.u128(..));
        let is_later = fresh.timestamp_ms() > state.last.timestamp_ms();
        state.last = if is_later { fresh } else { state.last.increment().unwrap_or_else(|carried| carried) };
        state.last.to_string()
    }

    /// Small enough to survive any JSON reader between here and the store.
    pub(super) fn version(&self) -> Version {
        self.0.lock().rng.i64(0..1 << 48)
    }

    /// In 0..1.
    pub fn fraction(&self) -> f64 {
        self.0.lock().rng.f64()
    }
}
