//! What a commit did, logged once it has happened. The stack's metrics are filters on these lines.

#[derive(Default, PartialEq)]
pub(crate) struct Tally {
    pub claims: u32,
    pub endings: u32,
    pub reclaims: u32,
}

impl Tally {
    pub(crate) fn log(&self) {
        if *self != Self::default() {
            tracing::info!(claims = self.claims, endings = self.endings, reclaims = self.reclaims, "committed");
        }
    }
}
