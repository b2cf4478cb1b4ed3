//! All of a run's chance, and its record of what happened.

use std::{collections::BTreeMap, time::Duration};

use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Conflict,
    Throttle,
    CommitThenError,
    /// The caller's timeout comes first, and the transaction seconds later.
    ErrorThenCommit,
    SlowCall,
    /// A transaction stays half visible for the length of many calls.
    SlowToShow,
    ShortPage,
    IndexLag,
    Crash,
    LostReply,
    DoubledRequest,
    LostMessage,
    RepeatedMessage,
    ReceiverDown,
}

pub const HIGHEST_RATES: [(Fault, f64); 14] = [
    (Fault::Conflict, 0.3),
    (Fault::Throttle, 0.03),
    (Fault::CommitThenError, 0.15),
    (Fault::ErrorThenCommit, 0.15),
    (Fault::SlowCall, 0.03),
    (Fault::SlowToShow, 0.5),
    (Fault::ShortPage, 0.5),
    (Fault::IndexLag, 0.5),
    (Fault::Crash, 0.01),
    (Fault::LostReply, 0.15),
    (Fault::DoubledRequest, 0.3),
    (Fault::LostMessage, 0.3),
    (Fault::RepeatedMessage, 0.3),
    (Fault::ReceiverDown, 0.3),
];

pub struct Dice {
    rng: Mutex<fastrand::Rng>,
    /// Each seed leaves some faults out, since one kind can hide another.
    rates: BTreeMap<Fault, f64>,
    pub began: Instant,
    /// How long the faults last.
    storm: Duration,
    pub met: Mutex<BTreeMap<String, u64>>,
    pub history: Mutex<Vec<String>>,
}

impl Dice {
    pub fn new(seed: u64, began: Instant) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let rates =
            HIGHEST_RATES.map(|(fault, most)| (fault, if rng.u8(..4) == 0 { 0.0 } else { rng.f64() * most })).into();
        let storm = Duration::from_secs(if rng.u8(..10) == 0 { 25 } else { 8 });
        Self { rng: Mutex::new(rng), rates, began, storm, met: Mutex::default(), history: Mutex::default() }
    }

    pub fn is_stormy(&self) -> bool {
        (self.began..self.began + self.storm).contains(&Instant::now())
    }

    pub fn strikes(&self, fault: Fault) -> bool {
        let strikes = self.is_stormy() && self.rng.lock().f64() < self.rates[&fault];
        if strikes {
            self.meet(&format!("{fault:?}"));
        }
        strikes
    }

    pub fn below(&self, bound: u64) -> u64 {
        self.rng.lock().u64(..bound)
    }

    pub fn one_in(&self, count: u64) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Clone>(&self, among: &[T]) -> Option<T> {
        self.rng.lock().choice(among).cloned()
    }

    pub fn millis(&self, most: u64) -> Duration {
        Duration::from_millis(self.below(most + 1))
    }

    pub async fn pause(&self, most_millis: u64) {
        sleep(self.millis(most_millis)).await;
    }

    pub fn meet(&self, what: &str) {
        *self.met.lock().entry(what.to_owned()).or_default() += 1;
    }

    pub fn note(&self, line: impl std::fmt::Display) {
        self.history.lock().push(format!("{:>8} {line}", self.began.elapsed().as_millis()));
    }
}
