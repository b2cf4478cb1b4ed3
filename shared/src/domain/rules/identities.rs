//! Which names an identity may have, in whose name it may send signals, and that some admin always has a key.

use crate::domain::{Address, Code, Error, Identity, Name, Result, SignalType};

impl Name {
    /// Refuses the names that Chorus itself gives out.
    pub fn require_free_for_identity(&self) -> Result<()> {
        if self.as_str().starts_with(Name::GITHUB_PREFIX) {
            let message = "names that start with `github@` stand for people on GitHub; choose another";
            return Err(Code::NameTaken.because(message));
        }
        if *self == Name::system() {
            return Err(Code::NameTaken.because("`system` is the server's own name; choose another"));
        }
        Ok(())
    }
}

impl Identity {
    /// A sender speaks only as itself, and only in a role that it fills.
    pub fn require_may_send_as(&self, from_identity: Option<&Name>, from_role: &Name) -> Result<()> {
        if from_identity.is_some_and(|name| *name != self.name) {
            return Err(Code::Forbidden.because(format!("`from_identity` must be you, `{}`", self.name)));
        }
        if !self.roles.contains(from_role) {
            let held = Vec::from_iter(self.roles.iter().map(Name::as_str)).join(", ");
            let message = format!("you don't fill the role `{from_role}`; your roles are: {held}");
            return Err(Code::SignalRoleNotHeld.because(message).with("roles", &self.roles));
        }
        Ok(())
    }

    pub fn require_may_send_to(&self, to: &Address, signal_type: SignalType) -> Result<()> {
        if signal_type == SignalType::ApprovalRequest && to.to_identity.as_ref() == Some(&self.name) {
            let problem = "is you, and no one decides their own request; name someone else, or a `to_role`";
            return Err(Error::invalid("to_identity", problem));
        }
        Ok(())
    }
}

/// How many admins have a working key once `changed` has become such an admin, or stopped being one.
pub fn working_admins_after(count: u32, changed: &Identity) -> Result<u32> {
    if changed.is_working_admin() {
        return Ok(count + 1);
    }
    if count <= 1 {
        return Err(Code::LastAdminKey.because("no admin would have a working key; make another one first"));
    }
    Ok(count - 1)
}
