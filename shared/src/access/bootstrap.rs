//! The first set-up of a store.

use async_trait::async_trait;

use crate::{
    access::{Secret, identities},
    domain::{Code, Identity, IdentityType, Name, Result, Ring, Role},
    engine::{Engine, Tx, TxResult, UnitOfWork},
    store::{Instance, Upgrade, keys},
};

struct Bootstrap<'a> {
    secret: &'a Secret,
    or_add_key: bool,
}

#[async_trait]
impl UnitOfWork for Bootstrap<'_> {
    type Output = Identity;

    async fn run(&self, tx: &mut Tx<'_>) -> TxResult<Identity> {
        let (name, created_at) = (Name::first_admin(), tx.engine.now());
        let mut admin = if tx.get::<Instance>(keys::instance()).await?.is_none() {
            let (dev, operator) = (Name::first_ring(), Name::first_role());
            tx.put(&Upgrade::FINISHED);
            tx.put(&Ring::new(dev.clone(), created_at));
            tx.put(&Role { name: operator.clone(), created_at });
            tx.put(&Role { name: Name::default_role(), created_at });
            let admin = Identity::new(name, IdentityType::Human, true, created_at);
            Identity { rings: [dev].into(), roles: [operator].into(), ..admin }
        } else if self.or_add_key {
            Identity { is_admin: true, ..identities::read(tx, &name).await? }
        } else {
            let message = "this store is already set up; `--new-key` makes another key for `admin`";
            return Err(Code::AlreadyBootstrapped.because(message).into());
        };
        identities::issue_key(tx, &mut admin, self.secret.clone()).await?;
        tx.commit().await?;
        Ok(admin)
    }
}

/// Sets up an empty store, with `secret` as the first admin's key. With `or_add_key`, a store that
/// is already set up gains that key: the way back in for an operator who has lost theirs.
pub async fn set_up(engine: &Engine, secret: &Secret, or_add_key: bool) -> Result<Identity> {
    engine.is_set_up().await?;
    engine.transact(&Bootstrap { secret, or_add_key }).await
}
