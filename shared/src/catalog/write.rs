//! Running a command that writes: exactly once for each `transition_id`.
//!
//! The receipt commits with the change. It holds the outcome, from which the reply is built in the
//! same way the first time and every time after.

use async_trait::async_trait;
use futures_util::future::{BoxFuture, join};
use serde_json::{Value, json, value::RawValue};

use crate::{
    access::directory,
    contract::{Command, Outcome, Reader, raw},
    domain::{Code, JobId, LongTexts, Result, digest, limits::RECEIPT_SECONDS, to_json},
    engine::{Caller, Engine, Tx, TxResult, UnitOfWork},
    features::job_steps,
    store::{Receipt, keys},
};

pub const TRANSITION_ID: &str = "transition_id";

pub type Reply<'a> = BoxFuture<'a, Result<Box<RawValue>>>;

/// A `Command` with its type erased, so that the code below is compiled once.
pub trait Operation: Send + Sync {
    fn input(&self) -> Value;
    fn decide<'a>(&'a self, tx: &'a mut Tx<'_>) -> BoxFuture<'a, TxResult<Box<dyn Decision>>>;
    fn recall(&self, outcome: &RawValue) -> serde_json::Result<Box<dyn Decision>>;
}

/// An `Outcome`, likewise.
pub trait Decision: Send {
    fn for_receipt(&self) -> Option<Box<RawValue>>;
    fn reply<'a>(self: Box<Self>, reader: &'a Reader<'a>) -> Reply<'a>;
}

impl<C: Command> Operation for C {
    fn input(&self) -> Value {
        json!(self)
    }

    fn decide<'a>(&'a self, tx: &'a mut Tx<'_>) -> BoxFuture<'a, TxResult<Box<dyn Decision>>> {
        Box::pin(async move { Ok(Box::new(Command::decide(self, tx).await?) as Box<dyn Decision>) })
    }

    fn recall(&self, outcome: &RawValue) -> serde_json::Result<Box<dyn Decision>> {
        Ok(Box::new(serde_json::from_str::<C::Outcome>(outcome.get())?))
    }
}

impl<O: Outcome> Decision for O {
    fn for_receipt(&self) -> Option<Box<RawValue>> {
        (!self.is_void()).then(|| raw(self))
    }

    fn reply<'a>(self: Box<Self>, reader: &'a Reader<'a>) -> Reply<'a> {
        Box::pin(async move { Ok(raw(&self.show(reader).await?)) })
    }
}

struct Request {
    operation: Box<dyn Operation>,
    /// Present when the caller gave a `transition_id`.
    fingerprint: Option<String>,
}

pub async fn run(
    engine: &Engine,
    caller: &Caller,
    name: &str,
    mut input: Value,
    prepare: fn(Value) -> Result<Box<dyn Operation>>,
) -> Result<Box<RawValue>> {
    let transition_id = input.as_object_mut().and_then(|fields| fields.swap_remove(TRANSITION_ID));
    let receipt = transition_id.as_ref().and_then(Value::as_str).map(|id| match &caller.run {
        // The workers of one identity choose their ids apart from each other.
        Some(run) => keys::receipt(&caller.name, &format!("{run}#{id}")),
        None => keys::receipt(&caller.name, id),
    });
    let operation = prepare(input)?;
    let fingerprint = receipt.is_some().then(|| {
        let mut input = operation.input();
        // Nulls are dropped so that a later version's new optional field doesn't change the digest.
        if let Some(fields) = input.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        input.sort_all_objects();
        digest(to_json(&(name, input)))
    });
    engine.transact_as(caller, receipt.as_ref(), &Request { operation, fingerprint }).await
}

#[async_trait]
impl UnitOfWork for Request {
    type Output = Box<RawValue>;

    async fn run(&self, tx: &mut Tx<'_>) -> TxResult<Box<RawValue>> {
        let decided = self.decide(tx).await;
        if let Some(receipt) = tx.receipt()? {
            return Ok(self.replay(tx, receipt).await?);
        }
        let decision = decided?;
        if let Some(request) = self.fingerprint.clone()
            && let Some(outcome) = decision.for_receipt()
        {
            let until = tx.engine.now().plus_seconds(RECEIPT_SECONDS);
            tx.put_receipt(&Receipt {
                request,
                until,
                ring: tx.ring.clone(),
                job: tx.job.clone(),
                outcome: Some(outcome),
            });
        }

        let (engine, caller, texts) = (tx.engine, tx.caller.clone(), std::mem::take(&mut tx.texts));
        if let Some(job) = tx.job.clone() {
            tx.commit().await?;
            return Ok(reply_after_job(tx, decision, texts, Some(&job)).await?);
        }
        // What a reply reads doesn't depend on this commit, so the two share a round trip.
        let reader = Reader { texts, ..Reader::new(engine, &caller) };
        let (committed, reply) = join(tx.commit(), decision.reply(&reader)).await;
        committed?;
        Ok(reply?)
    }
}

impl Request {
    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Box<dyn Decision>> {
        // A first try that reads nothing leaves it to its commit to find that the receipt is taken.
        if tx.losses > 0 {
            tx.load([]).await?;
        }
        self.operation.decide(tx).await
    }

    async fn replay(&self, tx: &Tx<'_>, receipt: Receipt) -> Result<Box<RawValue>> {
        if let Some(ring) = &receipt.ring {
            directory::ring(tx.engine, &tx.caller, ring).await?;
        }
        if self.fingerprint.as_ref() != Some(&receipt.request) {
            let message =
                "this `transition_id` was already used for a different request; use a new one for each change";
            return Err(Code::ExecutionIdempotencyConflict.because(message));
        }
        let deleted = || Code::ResultDeleted.because("this was done, and an admin has since deleted what it returned");
        let decision = self
            .operation
            .recall(receipt.outcome.as_deref().ok_or_else(deleted)?)
            .map_err(|error| Code::Internal.because(format!("unreadable receipt: {error}")))?;
        reply_after_job(tx, decision, LongTexts::default(), receipt.job.as_ref()).await
    }
}

async fn reply_after_job(
    tx: &Tx<'_>,
    decision: Box<dyn Decision>,
    texts: LongTexts,
    job: Option<&JobId>,
) -> Result<Box<RawValue>> {
    let job = match job {
        Some(id) => job_steps::finish(tx.engine, id, tx.started).await?,
        None => None,
    };
    decision.reply(&Reader { texts, job, ..Reader::new(tx.engine, &tx.caller) }).await
}
