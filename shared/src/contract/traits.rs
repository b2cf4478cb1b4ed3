//! What a command implements.

use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, value::RawValue};

use super::{Reader, Spec};
use crate::{
    domain::Result,
    engine::{Tx, TxResult},
};

/// A command that only reads. The type is its input, and its doc comment is its help.
pub trait Query: DeserializeOwned + JsonSchema + Send + 'static {
    const SPEC: Spec;
    type View: Serialize + JsonSchema + 'static;

    fn read(self, reader: &Reader<'_>) -> impl Future<Output = Result<Self::View>> + Send;
}

/// A command that writes. `decide` stages its changes and may be run again after a lost race.
pub trait Command: DeserializeOwned + Serialize + JsonSchema + Send + Sync + 'static {
    const SPEC: Spec;
    type Outcome: Outcome;

    /// A refusal that comes before any check of the input.
    fn refuse_early(_input: &Map<String, Value>) -> Result<()> {
        Ok(())
    }

    fn decide(&self, tx: &mut Tx<'_>) -> impl Future<Output = TxResult<Self::Outcome>> + Send;
}

/// What a command did, in the compact form that its receipt keeps.
pub trait Outcome: Serialize + DeserializeOwned + Send + 'static {
    type View: Serialize + JsonSchema + 'static;

    /// Whether nothing was done, so that the `transition_id` is still free.
    fn is_void(&self) -> bool {
        false
    }

    fn show(self, reader: &Reader<'_>) -> impl Future<Output = Result<Self::View>> + Send;
}

pub(crate) fn raw(value: &impl Serialize) -> Box<RawValue> {
    serde_json::value::to_raw_value(value).expect("every map in Chorus has text keys")
}

/// A command as a client in Rust calls it: its input, paired with the type of its reply.
///
/// `Kind` is [`Read`] or [`Write`]. It only keeps the two implementations apart, and callers never name it.
pub trait Call<Kind>: Serialize {
    const SPEC: Spec;
    type Reply: DeserializeOwned;
}

pub enum Read {}
pub enum Write {}

impl<Q: Query<View: DeserializeOwned> + Serialize> Call<Read> for Q {
    const SPEC: Spec = Q::SPEC;
    type Reply = Q::View;
}

impl<C: Command<Outcome: Outcome<View: DeserializeOwned>>> Call<Write> for C {
    const SPEC: Spec = C::SPEC;
    type Reply = <C::Outcome as Outcome>::View;
}

/// Makes each of these types an [`Outcome`] whose reply is the outcome itself.
macro_rules! shown_as_stored {
    ($($outcome:ty),+) => {$(
        impl $crate::contract::Outcome for $outcome {
            type View = Self;

            async fn show(self, _: &$crate::contract::Reader<'_>) -> $crate::domain::Result<Self> {
                Ok(self)
            }
        }
    )+};
}
pub(crate) use shown_as_stored;
