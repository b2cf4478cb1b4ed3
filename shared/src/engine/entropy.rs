//! Ids, row versions and jitter, all from one seed. Secrets don't come from here.

use parking_lot::Mutex;
use ulid::Ulid;

use crate::{domain::Time, store::Version};

/// Sorts before every id suffix made at `time` or later, and after every earlier one.
pub fn position_at(time: Time) -> String {
    Ulid::from_parts(time.millis().cast_unsigned(), 0).to_string()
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

    /// An id suffix that sorts after `position`, even if a faster clock made that.
    pub(super) fn ulid_after(&self, position: &str, now: Time) -> String {
        let fresh = self.ulid(now);
        match Ulid::from_string(position) {
            // A step of one would land on the next suffix of the instance that made it.
            Ok(last) if *fresh <= *position => Ulid(last.0 + u128::from(self.0.lock().rng.u64(1..))).to_string(),
            _ => fresh,
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_clock_steps_past_a_position_without_taking_its_makers_next() {
        let (fast, slow) = (Entropy::seeded(1), Entropy::seeded(2));
        let [first, next] = [(); 2].map(|()| fast.ulid(Time::from_millis(2000)));
        let stepped = slow.ulid_after(&first, Time::from_millis(1000));
        assert!(first < stepped && stepped != next);
    }
}
