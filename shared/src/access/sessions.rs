//! Logging in to the board. A session stands for a key, so it has that key's rights and ends when the key is revoked.

use async_trait::async_trait;

use crate::{
    access::callers,
    domain::{Code, Error, Result, digest, limits},
    engine::{Caller, Engine, Tx, TxResult, UnitOfWork},
    store::{Session, keys},
};

fn expired() -> Error {
    Code::AuthRequired.because("that login has expired or been used; log in again")
}

/// Returns its secret.
pub fn open(tx: &mut Tx<'_>, is_link: bool) -> Result<String> {
    let key = tx.caller.key_id().filter(|_| tx.caller.run.is_none());
    let key = key.ok_or_else(|| Code::Forbidden.because("a run's key can't log in to the board"))?.clone();
    let (secret, seconds) =
        (crate::random_token(), if is_link { limits::LOGIN_LINK_SECONDS } else { limits::SESSION_SECONDS });
    tx.put(&Session { digest: digest(&secret), key, is_link, until: tx.engine.now().plus_seconds(seconds) });
    Ok(secret)
}

enum Move<'a> {
    LogIn,
    RedeemLink(&'a str),
    LogOut(&'a str),
}

#[async_trait]
impl UnitOfWork for Move<'_> {
    type Output = String;

    async fn run(&self, tx: &mut Tx<'_>) -> TxResult<String> {
        let secret = match self {
            Move::LogIn => open(tx, false)?,
            Move::RedeemLink(code) => {
                let link = tx.get::<Session>(keys::session(&digest(code))).await?;
                let link = link.filter(|link| link.is_link && tx.engine.now() < link.until).ok_or_else(expired)?;
                tx.delete(keys::session(&link.digest));
                tx.caller = callers::holder_of(tx.engine, link.key).await?;
                open(tx, false)?
            }
            Move::LogOut(secret) => {
                tx.delete_unchecked(keys::session(&digest(secret)));
                String::new()
            }
        };
        tx.commit().await?;
        Ok(secret)
    }
}

/// Returns the session's secret.
pub async fn log_in(engine: &Engine, api_key: &str) -> Result<String> {
    engine.transact_as(&callers::authenticate(engine, api_key).await?, None, &Move::LogIn).await
}

/// Trades a link's code for a session's secret, once.
pub async fn redeem_link(engine: &Engine, code: &str) -> Result<String> {
    engine.transact(&Move::RedeemLink(code)).await
}

pub async fn log_out(engine: &Engine, secret: &str) -> Result<()> {
    engine.transact(&Move::LogOut(secret)).await.map(drop)
}

pub async fn caller_of(engine: &Engine, secret: &str) -> Result<Caller> {
    let session = engine.store.find::<Session>(keys::session(&digest(secret))).await?;
    callers::holder_of(
        engine,
        session.filter(|session| !session.is_link && engine.now() < session.until).ok_or_else(expired)?.key,
    )
    .await
}
