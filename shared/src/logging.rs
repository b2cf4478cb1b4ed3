//! JSON log lines on standard error. `CHORUS_LOG` sets the level of Chorus's own.

use tracing::Level;
use tracing_subscriber::{filter::Targets, layer::SubscriberExt, util::SubscriberInitExt};

pub fn start(default: Level) -> Result<(), String> {
    let level = match std::env::var("CHORUS_LOG") {
        Ok(name) => {
            name.parse().map_err(|_| format!("CHORUS_LOG is `{name}`; it must be error, warn, info or debug"))?
        }
        Err(_) => default,
    };
    // Below `warn`, libraries log whole requests, keys included.
    let targets = Targets::new().with_default(Level::WARN).with_target("chorus", level);
    let lines =
        tracing_subscriber::fmt::layer().json().flatten_event(true).with_span_list(false).with_writer(std::io::stderr);
    tracing_subscriber::registry().with(targets).with(lines).try_init().map_err(|error| error.to_string())
}
