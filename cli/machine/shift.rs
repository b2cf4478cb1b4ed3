//! One stretch of work by a runner, a lander or both, from their start until Ctrl-C.

use std::time::Duration;

use anyhow::{Result, ensure};
use futures_util::FutureExt;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::display::Display;
use crate::stop::stop_or_hang_up_signal;

/// How long to wait for each answer from the server while stopping. It is longer than a runner's wait for a task.
const TIME_FOR_LAST_CALLS: Duration = Duration::from_secs(8);

#[derive(Clone)]
pub struct Shift {
    pub display: Display,
    pub stopping: CancellationToken,
}

impl Shift {
    pub fn new() -> Result<Self> {
        Ok(Self { display: Display::new()?, stopping: CancellationToken::new() })
    }

    /// Runs `work`, which has to wind down once `stopping` is cancelled. The first Ctrl-C cancels that, and says
    /// `farewell`. The second drops the work.
    pub async fn until_interrupted<T>(&self, farewell: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
        let mut work = Box::pin(work);
        let mut signal = Box::pin(stop_or_hang_up_signal()?);
        loop {
            tokio::select! {
                outcome = &mut work => return outcome,
                () = &mut signal => {}
            }
            ensure!(!self.stopping.is_cancelled(), "stopped at once; the next start here picks up the work");
            self.stopping.cancel();
            signal = Box::pin(stop_or_hang_up_signal()?);
            self.display.say(&format!("{farewell} Ctrl-C again leaves at once."));
        }
    }

    /// None if the shift is stopping, and the call has had its time.
    pub async fn unless_stopped<T>(&self, call: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            answer = call => Some(answer),
            () = self.stopping.cancelled().then(|()| sleep(TIME_FOR_LAST_CALLS)) => None,
        }
    }
}
