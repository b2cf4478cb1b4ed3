//! Reading a request's body within bounds of size, time and the whole server's memory.

use std::time::Duration;

use bytes::Bytes;
use chorus_shared::{
    catalog::require_within,
    domain::{Code, Result, limits::BULK_REQUEST_BYTES},
};
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::{Instant, timeout_at},
};

/// A body has this long, and more for each byte that arrives.
const FIRST_ALLOWANCE: Duration = Duration::from_secs(5);
const SLOWEST_BYTES_A_SECOND: usize = 128 * 1024;
/// A client that is cut off while it sends never sees its 413, so this much of a body is read and dropped.
const DRAINED_BYTES: usize = 8 * BULK_REQUEST_BYTES;
/// A body this small needs no share of the room, so large ones can't keep a heartbeat out.
const SMALL_BYTES: usize = 16 * 1024;

/// The bytes that large bodies may hold between them.
pub struct Room(Semaphore);

impl Default for Room {
    fn default() -> Self {
        Self(Semaphore::new(8 * BULK_REQUEST_BYTES))
    }
}

impl Room {
    /// Keeps just enough of an oversized body for the service to see that it is. Hold the share until it is answered.
    pub async fn read(&self, mut body: Incoming) -> Result<(Bytes, SemaphorePermit<'_>)> {
        if body.size_hint().lower() > DRAINED_BYTES as u64 {
            require_within(DRAINED_BYTES, BULK_REQUEST_BYTES)?;
        }
        let mut kept = self.0.try_acquire_many(0).ok().map(|share| (Vec::new(), share));
        let (mut seen, began) = (0, Instant::now());
        while seen < DRAINED_BYTES {
            let earned = Duration::from_millis((seen.min(BULK_REQUEST_BYTES) * 1000 / SLOWEST_BYTES_A_SECOND) as u64);
            let too_slow = |_| Code::RequestTimeout.because("the body came too slowly; send it again");
            let Some(frame) = timeout_at(began + FIRST_ALLOWANCE + earned, body.frame()).await.map_err(too_slow)?
            else {
                break;
            };
            let cut_off = |error| Code::ValidationMalformedJson.because(format!("the body was cut off: {error}"));
            let data = frame.map_err(cut_off)?.into_data().unwrap_or_default();
            seen += data.len();
            if let Some((bytes, share)) = kept.as_mut().filter(|(bytes, _)| bytes.len() <= BULK_REQUEST_BYTES) {
                bytes.extend_from_slice(&data);
                match self.0.try_acquire_many(if seen > SMALL_BYTES { data.len() as u32 } else { 0 }) {
                    Ok(more) => share.merge(more),
                    Err(_) => kept = None,
                }
            }
        }
        let (bytes, share) = kept.ok_or_else(|| Code::StoreBusy.because("too many large requests at once; retry"))?;
        Ok((bytes.into(), share))
    }
}
