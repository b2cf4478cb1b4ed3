//! One try at a transaction. It remembers what was read, and its commit asserts all of it again.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet, HashMap},
    time::Duration,
};

use async_trait::async_trait;
use serde::de::DeserializeOwned;
use tokio::time::Instant;

use super::{Caller, Engine, Reservation, TxError, TxResult, tally::Tally};
use crate::{
    domain::{JobId, LongTexts, Name, Result, Signal, limits, to_json},
    store::{Action, Commit, Expect, Key, Placement, Receipt, Record, Row, Transaction, Write, keys},
};

pub struct Tx<'a> {
    pub engine: &'a Engine,
    pub caller: Caller,
    /// When the request's first try began.
    pub started: Instant,
    /// How many races the request has lost so far.
    pub losses: u32,
    /// The ring that the caller was let into.
    pub ring: Option<Name>,
    /// The job that this commit starts, or that its reply depends on.
    pub job: Option<JobId>,
    /// The long texts being written, so that the reply needn't wait to read them back.
    pub texts: LongTexts,
    /// What has to be committed before this request may be refused, by the row that it is about.
    before_refusing: BTreeMap<Key, Box<dyn UnitOfWork<Output = bool> + Send>>,
    pub(crate) reservation: Option<Reservation<'a>>,
    pub(crate) commit_time: Duration,
    pub(crate) tally: Tally,
    pub(crate) emitted: Vec<Signal>,
    pub(crate) ignores_pause: bool,
    /// It deletes text at an admin's wish, so the store's own copies have to go too.
    pub(crate) wipes: bool,
    pub(crate) receipt_key: Option<&'a Key>,
    reads: HashMap<Key, Option<Row>>,
    writes: BTreeMap<Key, (Expect, Action)>,
}

impl<'a> Tx<'a> {
    pub(crate) fn new(
        engine: &'a Engine,
        caller: Caller,
        receipt_key: Option<&'a Key>,
        started: Instant,
        losses: u32,
    ) -> Self {
        Self {
            engine,
            caller,
            started,
            losses,
            ring: None,
            job: None,
            texts: LongTexts::default(),
            before_refusing: BTreeMap::new(),
            reservation: None,
            commit_time: Duration::ZERO,
            tally: Tally::default(),
            emitted: Vec::new(),
            ignores_pause: false,
            wipes: false,
            receipt_key,
            reads: HashMap::new(),
            writes: BTreeMap::new(),
        }
    }

    /// Reads, in one batch, those rows that have not been read yet. The request's receipt is read with them, and if it
    /// exists this fails, so that a repeated request stops here.
    pub async fn load(&mut self, keys: impl IntoIterator<Item = Key>) -> TxResult<()> {
        let wanted: Vec<_> =
            keys.into_iter().chain(self.receipt_key.cloned()).filter(|key| !self.reads.contains_key(key)).collect();
        if !wanted.is_empty() {
            let mut rows = self.engine.store.rows(wanted.clone()).await?;
            for key in wanted {
                self.reads.entry(key).or_insert_with_key(|key| rows.remove(key));
            }
        }
        if self.receipt()?.is_some() { Err(TxError::LostRace) } else { Ok(()) }
    }

    /// The record as this transaction would leave it: what it has staged, or else what is stored.
    pub async fn get<R: DeserializeOwned>(&mut self, key: Key) -> TxResult<Option<R>> {
        Ok(self.row(key).await?.as_deref().map(Row::decode).transpose()?)
    }

    /// As `get`, but a damaged row is logged and counts as missing.
    pub async fn get_if_readable<R: DeserializeOwned>(&mut self, key: Key) -> TxResult<Option<R>> {
        Ok(self.row(key).await?.as_deref().and_then(Row::decode_or_skip))
    }

    async fn row(&mut self, key: Key) -> TxResult<Option<Cow<'_, Row>>> {
        match self.writes.get(&key) {
            Some((_, Action::Put { version, data, .. })) => {
                return Ok(Some(Cow::Owned(Row { key, version: *version, data: data.clone() })));
            }
            Some((_, Action::Delete)) => return Ok(None),
            Some((_, Action::Check)) | None => {}
        }
        if !self.reads.contains_key(&key) {
            self.load([key.clone()]).await?;
        }
        Ok(self.loaded(&key).map(Cow::Borrowed))
    }

    /// The row as it was stored when this transaction read it.
    pub(crate) fn loaded(&self, key: &Key) -> Option<&Row> {
        self.reads.get(key)?.as_ref()
    }

    /// Drops the key from the read set, so the commit no longer depends on that row.
    pub fn forget(&mut self, key: &Key) {
        self.reads.remove(key);
        self.before_refusing.remove(key);
    }

    /// If the request is about to be refused, `work` is committed first, and the request is then decided again.
    pub(crate) fn commit_before_refusing(&mut self, key: Key, work: impl UnitOfWork<Output = bool> + Send + 'static) {
        self.before_refusing.insert(key, Box::new(work));
    }

    /// The receipt of an earlier run of this request, if a read has come upon one.
    pub fn receipt(&self) -> Result<Option<Receipt>> {
        let receipt = self.receipt_key.and_then(|key| self.loaded(key)).map(Row::decode::<Receipt>).transpose()?;
        Ok(receipt.filter(|receipt| receipt.until > self.engine.now()))
    }

    /// Fails if a duplicate of this request has won since the receipt was last looked for. With `is_last`, it also
    /// waits for a duplicate whose commit is only partly visible so far.
    pub async fn look_for_receipt(&mut self, is_last: bool) -> TxResult<()> {
        let Some(key) = self.receipt_key else { return Ok(()) };
        self.reads.remove(key);
        if is_last {
            let row = self.engine.store.settled(std::slice::from_ref(key)).await?.pop();
            self.reads.insert(key.clone(), row);
        }
        self.load([]).await
    }

    /// Writes the record on condition that its row is as it was read, or absent if it wasn't read.
    pub fn put(&mut self, record: &impl Record) {
        let key = record.key();
        self.stage(self.as_read(&key), key, to_json(record), record.placement(self.engine.now()));
    }

    /// Writes a record that is immutable, or guarded by another row of this commit.
    pub fn put_unchecked(&mut self, record: &impl Record) {
        let key = record.key();
        let is_known = self.reads.contains_key(&key) || self.writes.contains_key(&key);
        let expect = if is_known { self.as_read(&key) } else { Expect::Anything };
        self.stage(expect, key, to_json(record), record.placement(self.engine.now()));
    }

    pub fn put_receipt(&mut self, receipt: &Receipt) {
        if let Some(key) = self.receipt_key {
            self.put_receipt_at(key.clone(), receipt);
        }
    }

    pub(crate) fn put_receipt_at(&mut self, key: Key, receipt: &Receipt) {
        let placement = Placement { expires_at: Some(receipt.until), ..Placement::default() };
        self.stage(self.as_read(&key), key, to_json(receipt), placement);
    }

    pub fn delete(&mut self, key: Key) {
        self.writes.insert(key.clone(), (self.as_read(&key), Action::Delete));
    }

    /// Deletes a row that another row of this commit guards.
    pub fn delete_unchecked(&mut self, key: Key) {
        self.writes.insert(key, (Expect::Anything, Action::Delete));
    }

    pub(crate) fn put_raw_unchecked(&mut self, key: Key, data: String, placement: Placement) {
        self.stage(Expect::Anything, key, data, placement);
    }

    fn stage(&mut self, expect: Expect, key: Key, data: String, placement: Placement) {
        let version = self.engine.settings.entropy.version();
        self.writes.insert(key, (expect, Action::Put { version, data, placement }));
    }

    /// What the commit must find at this key. A second write to a row keeps the first one's condition.
    fn as_read(&self, key: &Key) -> Expect {
        match (self.loaded(key), self.writes.get(key)) {
            (Some(row), _) => Expect::Version(row.version),
            (None, Some((expect, _))) if !self.reads.contains_key(key) => *expect,
            (None, _) => Expect::Absent,
        }
    }

    /// Takes out what has been staged. `restore` puts it back.
    pub fn take_writes(&mut self) -> Vec<Write> {
        std::mem::take(&mut self.writes)
            .into_iter()
            .map(|(key, (expect, action))| Write { key, expect, action })
            .collect()
    }

    pub fn restore(&mut self, writes: Vec<Write>) {
        self.writes.extend(writes.into_iter().map(|write| (write.key, (write.expect, write.action))));
    }

    /// Commits what has been staged so far, in as many transactions as it takes and with no check of
    /// the reads. It is for rows that mean nothing until a later commit points at them.
    pub async fn commit_ahead(&mut self) -> TxResult<()> {
        let mut writes = self.take_writes();
        // A job's row goes first, so that the reaper can find the rest if they come to nothing.
        writes.sort_by_key(|write| keys::kind_of(&write.key) != keys::RowKind::Job);
        let mut writes = writes.into_iter().peekable();
        while writes.peek().is_some() {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            while let Some(write) = writes
                .next_if(|next| batch.len() < limits::COMMIT_ACTIONS && bytes + next.bytes() <= limits::COMMIT_BYTES)
            {
                bytes += write.bytes();
                batch.push(write);
            }
            self.send(batch).await?;
        }
        Ok(())
    }

    pub async fn commit(&mut self) -> TxResult<()> {
        let _turns = self.number_signals().await?;
        if self.writes.is_empty() {
            return Ok(());
        }
        for key in self.reads.keys() {
            if !self.writes.contains_key(key) {
                self.writes.insert(key.clone(), (self.as_read(key), Action::Check));
            }
        }
        let writes = self.take_writes();
        let began = Instant::now();
        let sent = self.send(writes).await;
        self.commit_time = began.elapsed();
        if sent.is_ok() {
            self.tally.log();
        }
        if let (Err(TxError::LostRace), Some(reservation)) = (&sent, self.reservation.take()) {
            reservation.note_lost_race();
        }
        sent
    }

    async fn send(&self, writes: Vec<Write>) -> TxResult<()> {
        let touches_directory = writes.iter().any(|write| keys::is_in_directory(&write.key));
        let work: Vec<_> = writes.iter().filter_map(|write| write.placement()?.work.clone()).collect();
        let outbox: Vec<_> =
            writes.iter().map(|write| &write.key).filter(|key| keys::is_in_outbox(key)).cloned().collect();
        let _under_way = self.engine.commits.read().await;
        if !self.ignores_pause {
            self.engine.require_unpaused().await?;
        }
        let outcome = self.engine.store.table().commit(Transaction::new(writes)?).await;
        if touches_directory {
            self.engine.cache.clear();
        }
        match outcome? {
            Commit::Committed => {
                if self.wipes {
                    self.engine.store.table().wipe_soon();
                }
                self.engine.wakeups.announce(work);
                self.engine.wakeups.announce_outbox(outbox);
                Ok(())
            }
            Commit::Conflict => {
                tracing::info!(conflicts = 1, "lost a race");
                Err(TxError::LostRace)
            }
        }
    }

    /// Whether a refusal may be sent. That takes three things: the rows that were read were all there at one instant,
    /// any lease that was found expired has been stored as such, and no duplicate of the request has won meanwhile.
    pub(crate) async fn refusal_stands(&mut self) -> Result<bool> {
        if self.receipt()?.is_some() {
            return Ok(true);
        }
        if !self.before_refusing.is_empty() {
            for work in self.before_refusing.values() {
                Box::pin(self.engine.transact(&**work)).await?;
            }
            return Ok(false);
        }
        let keys = Vec::from_iter(BTreeSet::from_iter(self.reads.keys().chain(self.receipt_key).cloned()));
        // Versions never repeat, so rows that are unchanged at each of these instants were unchanged between them.
        for keys in keys.chunks(limits::ROWS_PER_SNAPSHOT) {
            let Some(rows) = self.engine.store.table().snapshot(keys).await? else { return Ok(false) };
            for key in keys {
                let now = rows.iter().find(|row| row.key == *key);
                if now.map(|row| row.version) == self.loaded(key).map(|row| row.version) {
                    continue;
                }
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Loads through the `Tx`, decides, and commits it. It may be run many times, but commits at most once.
#[async_trait]
pub trait UnitOfWork: Sync {
    type Output: Send;

    async fn run(&self, tx: &mut Tx<'_>) -> TxResult<Self::Output>;
}
