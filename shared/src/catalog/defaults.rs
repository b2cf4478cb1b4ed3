//! Fields that the CLI and MCP fill in for a caller who has only one ring, or only one role.

use serde_json::{Map, Value};

use super::{Entry, Field};
use crate::domain::{Error, Result};

impl Entry {
    /// `ring` or `role`, if leaving the field out can mean the caller's only one.
    pub fn own_default(&self, field: &Field) -> Option<&'static str> {
        match field.name.as_str() {
            "ring" if !self.spec.name.starts_with("signals.") => Some("ring"),
            "name" if self.spec.path.starts_with("/rings/{name}") && !self.writes() => Some("ring"),
            "from_role" => Some("role"),
            _ => None,
        }
    }

    /// Asks `whoami` only if something is missing.
    pub async fn fill_own_defaults<E: From<Error>>(
        &self,
        input: &mut Map<String, Value>,
        whoami: impl Future<Output = Result<Value, E>>,
    ) -> Result<(), E> {
        let is_given = |name: &str| input.get(name).is_some_and(|value| !value.is_null() && value != "");
        let is_narrowed = |what| what == "ring" && (is_given("task_id") || is_given("run_id"));
        let defaults = self.shape().fields().iter().filter_map(|field| Some((&field.name, self.own_default(field)?)));
        let missing: Vec<_> = defaults.filter(|(name, what)| !is_given(name) && !is_narrowed(*what)).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let identity = whoami.await?;
        for (name, what) in missing {
            let choices = &identity[format!("{what}s")];
            let [only] = choices.as_array().map_or(&[][..], Vec::as_slice) else {
                // The CLI and MCP call the ring of `rings.status` and its like `ring`.
                let field = if what == "ring" { what } else { name };
                return Err(Error::invalid(field, format!("is required, since your {what}s are {choices}")).into());
            };
            input.insert(name.clone(), only.clone());
        }
        Ok(())
    }
}
