//! Logging in to the board. A session stands for a key, so it has that key's rights and ends when the key is revoked.

use async_trait::async_trait;

use super::{Attempt, Caller, Engine, Step, Tx};
use crate::{
    domain::{Code, Error, Result, digest, limits},
    store::{Session, keys},
};

fn expired() -> Error {
    Code::AuthRequired.because("that login has expired or been used; log in again")
}

impl Tx<'_> {
    /// Returns its secret.
    pub fn open_session(&mut self, is_link: bool) -> Result<String> {
        let key = self.caller.key_id().filter(|_| self.caller.run.is_none());
        let key = key.ok_or_else(|| Code::Forbidden.because("a run's key can't log in to the board"))?.clone();
        let (secret, seconds) =
            (crate::random_token(), if is_link { limits::LOGIN_LINK_SECONDS } else { limits::SESSION_SECONDS });
        self.put(&Session { digest: digest(&secret), key, is_link, until: self.engine.now().plus_seconds(seconds) });
        Ok(secret)
    }
}

enum Move<'a> {
    LogIn,
    RedeemLink(&'a str),
    LogOut(&'a str),
}

#[async_trait]
impl Attempt for Move<'_> {
    type Done = String;

    async fn attempt(&self, tx: &mut Tx<'_>) -> Step<String> {
        let secret = match self {
            Move::LogIn => tx.open_session(false)?,
            Move::RedeemLink(code) => {
                let link = tx.get::<Session>(keys::session(&digest(code))).await?;
                let link = link.filter(|link| link.is_link && tx.engine.now() < link.until).ok_or_else(expired)?;
                tx.delete(keys::session(&link.digest));
                tx.caller = tx.engine.holder_of(link.key).await?;
                tx.open_session(false)?
            }
            Move::LogOut(secret) => {
                tx.erase(keys::session(&digest(secret)));
                String::new()
            }
        };
        tx.commit().await?;
        Ok(secret)
    }
}

impl Engine {
    /// Returns the session's secret.
    pub async fn log_in(&self, api_key: &str) -> Result<String> {
        self.transact_as(&self.authenticate(api_key).await?, None, &Move::LogIn).await
    }

    /// Trades a link's code for a session's secret, once.
    pub async fn redeem_link(&self, code: &str) -> Result<String> {
        self.transact(&Move::RedeemLink(code)).await
    }

    pub async fn log_out(&self, secret: &str) -> Result<()> {
        self.transact(&Move::LogOut(secret)).await.map(drop)
    }

    pub async fn caller_in_session(&self, secret: &str) -> Result<Caller> {
        let session = self.store.find::<Session>(keys::session(&digest(secret))).await?;
        self.holder_of(
            session.filter(|session| !session.is_link && self.now() < session.until).ok_or_else(expired)?.key,
        )
        .await
    }
}
