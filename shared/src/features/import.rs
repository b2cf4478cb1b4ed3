//! Filling an empty instance from an export. From its first change to its last, the instance serves nothing else.

use async_trait::async_trait;

use crate::{
    domain::{ApiKey, Code, Identity, Name, Result, limits},
    engine::{Engine, Tx, TxResult, UnitOfWork},
    store::{Instance, Key, Placement, Record, Row, keys, ranges},
};

/// One action of each commit asserts the instance's row.
const ROWS_PER_COMMIT: usize = limits::COMMIT_ACTIONS - 1;

fn first_admin() -> Key {
    keys::identity(&Name::first_admin())
}

/// Empty means as the first set-up left it. Returns the rows that an import keeps: the admin and its keys.
pub async fn require_empty(engine: &Engine) -> Result<Vec<Key>> {
    let [ring, operator] = [Name::first_ring(), Name::first_role()];
    let made_by_set_up = [
        keys::instance(),
        keys::upgrade(),
        keys::ring(&ring),
        keys::role(&operator),
        keys::role(&Name::default_role()),
    ];
    let (mut kept, mut after) = (Vec::new(), None);
    loop {
        let (rows, next) = engine.store.table().scan(after.as_ref()).await?;
        for (Row { key, .. }, placement) in rows {
            if key == first_admin() || key.partition == ranges::api_keys().partition {
                kept.push(key);
            } else if !made_by_set_up.contains(&key) && placement.expires_at.is_none() {
                let message = "an import needs a new instance, and this one has tasks, signals, webhooks, identities, \
                    rings or roles of its own";
                return Err(Code::InstanceNotEmpty.because(message));
            }
        }
        after = next;
        if after.is_none() {
            return Ok(kept);
        }
    }
}

/// Removes some of what is there, be it from the set-up or from an import that was cut off. Returns whether more is
/// left.
pub async fn clear(engine: &Engine, session: &str) -> Result<bool> {
    let mut pause = engine.keep_pause(session).await?;
    if pause.until.is_some() {
        // Checked again now that no one else can write.
        pause.kept_rows = require_empty(engine).await?;
        engine.transact(&Lock { session, kept_rows: &pause.kept_rows }).await?;
    }
    let (rows, next) = engine.store.table().scan(None).await?;
    let is_spared = |key: &Key| *key == keys::instance() || pause.kept_rows.contains(key);
    let doomed: Vec<_> = rows.into_iter().map(|(row, _)| (row.key, None)).filter(|(key, _)| !is_spared(key)).collect();
    for rows in doomed.chunks(ROWS_PER_COMMIT) {
        engine.transact(&Copy { session, rows }).await?;
    }
    Ok(next.is_some())
}

pub async fn add_rows(engine: &Engine, session: &str, rows: Vec<(Key, String, Placement)>) -> Result<()> {
    let rows: Vec<_> = rows.into_iter().map(|(key, data, placement)| (key, Some((data, placement)))).collect();
    for rows in rows.chunks(ROWS_PER_COMMIT) {
        engine.transact(&Copy { session, rows }).await?;
    }
    Ok(())
}

pub async fn finish(engine: &Engine, session: &str) -> Result<()> {
    engine.transact(&Finish { session }).await
}

struct Lock<'a> {
    session: &'a str,
    kept_rows: &'a [Key],
}

#[async_trait]
impl UnitOfWork for Lock<'_> {
    type Output = ();

    async fn run(&self, tx: &mut Tx<'_>) -> TxResult<()> {
        let (instance, mut pause) = tx.hold_pause(self.session).await?;
        pause.until = None;
        pause.kept_rows = self.kept_rows.to_vec();
        tx.put(&Instance { pause: Some(pause), ..instance });
        tx.commit().await
    }
}

/// Puts rows, or with None deletes them.
struct Copy<'a> {
    session: &'a str,
    rows: &'a [(Key, Option<(String, Placement)>)],
}

#[async_trait]
impl UnitOfWork for Copy<'_> {
    type Output = ();

    async fn run(&self, tx: &mut Tx<'_>) -> TxResult<()> {
        let (instance, mut pause) = tx.hold_pause(self.session).await?;
        if pause.until.is_some() {
            return Err(Code::TransferInterrupted.because("the `clear` step comes before any rows").into());
        }
        for (key, content) in
            self.rows.iter().filter(|(key, _)| *key != keys::instance() && !pause.kept_rows.contains(key))
        {
            match content.clone() {
                Some((data, placement)) => tx.put_raw_unchecked(key.clone(), data, placement),
                None => tx.delete_unchecked(key.clone()),
            }
        }
        // Held back until the end, so that the importer stays who it is meanwhile.
        if let Some((key, Some((data, _)))) = self.rows.iter().find(|(key, _)| *key == first_admin()) {
            pause.importer = Some(Row { key: key.clone(), version: 0, data: data.clone() }.decode()?);
            tx.put(&Instance { pause: Some(pause), ..instance });
        }
        tx.commit().await
    }
}

struct Finish<'a> {
    session: &'a str,
}

#[async_trait]
impl UnitOfWork for Finish<'_> {
    type Output = ();

    async fn run(&self, tx: &mut Tx<'_>) -> TxResult<()> {
        let (instance, pause) = tx.hold_pause(self.session).await?;
        let mut admin = pause
            .importer
            .ok_or_else(|| Code::TransferInterrupted.because("the export's `admin` identity has not been sent"))?;
        let store = &tx.engine.store;
        let all_keys: Vec<ApiKey> = store.query(&ranges::api_keys()).await?;
        admin.live_keys = all_keys.iter().filter(|key| key.identity == admin.name && key.revoked_at.is_none()).count();
        let others = store
            .query::<Identity>(&ranges::identities())
            .await?
            .into_iter()
            .filter(|other| other.key() != admin.key());
        let working_admins = others.chain([admin.clone()]).filter(Identity::is_working_admin).count() as u32;
        tx.put_unchecked(&admin);
        tx.put(&Instance { working_admins, ..instance });
        tx.commit().await
    }
}
