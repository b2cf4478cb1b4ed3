//! A command's name, route and rights.

use crate::domain::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Get,
    Post,
    Patch,
    Delete,
}

impl Method {
    pub fn as_str(self) -> &'static str {
        match self {
            Method::Get => "GET",
            Method::Post => "POST",
            Method::Patch => "PATCH",
            Method::Delete => "DELETE",
        }
    }

    pub fn has_body(self) -> bool {
        matches!(self, Method::Post | Method::Patch)
    }
}

/// What a run's key, which the runner gives to an agent, may do with a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunKeyAccess {
    Refused,
    /// It may call it on anything in the run's ring.
    InItsRing,
    /// It may call it only on its own run, and that run's task, deliveries and checkouts.
    ForItsRun,
}

#[derive(Clone, Copy, Debug)]
pub struct Spec {
    pub name: &'static str,
    pub method: Method,
    /// A segment in braces is the input field of that name.
    pub path: &'static str,
    /// The arguments of a typical CLI call.
    pub example: &'static str,
    pub admin_only: bool,
    pub run_key: RunKeyAccess,
    pub needs_transition_id: bool,
    /// It can discard or overwrite something that no other command brings back.
    pub is_destructive: bool,
    /// It makes Chorus call another system.
    pub reaches_outside: bool,
    pub request_bytes: usize,
    pub(crate) runs_during_import: bool,
    /// Set on a shorthand such as `signals.emit.alert`, which calls `signals.emit` with this field set to `alert`.
    /// A shorthand has no route of its own.
    pub(crate) preset_field: Option<&'static str>,
}

impl Spec {
    pub const fn new(name: &'static str, method: Method, path: &'static str, example: &'static str) -> Self {
        Self {
            name,
            method,
            path,
            example,
            admin_only: false,
            run_key: RunKeyAccess::Refused,
            needs_transition_id: false,
            is_destructive: false,
            reaches_outside: false,
            request_bytes: limits::REQUEST_BYTES,
            runs_during_import: false,
            preset_field: None,
        }
    }

    pub const fn admin_only(self) -> Self {
        Self { admin_only: true, ..self }
    }

    pub const fn open_to_run_keys(self) -> Self {
        Self { run_key: RunKeyAccess::InItsRing, ..self }
    }

    pub const fn open_to_its_own_run_key(self) -> Self {
        Self { run_key: RunKeyAccess::ForItsRun, ..self }
    }

    pub const fn needs_transition_id(self) -> Self {
        Self { needs_transition_id: true, ..self }
    }

    pub const fn destructive(self) -> Self {
        Self { is_destructive: true, ..self }
    }

    pub const fn reaching_outside(self) -> Self {
        Self { reaches_outside: true, ..self }
    }

    pub const fn bulk(self) -> Self {
        Self { request_bytes: limits::BULK_REQUEST_BYTES, ..self }
    }

    pub const fn during_import(self) -> Self {
        Self { runs_during_import: true, ..self }
    }

    /// The command that this one stands for, and the field and value that it gives it.
    pub fn preset(&self) -> Option<(&'static str, &'static str, &'static str)> {
        let (base, value) = self.name.rsplit_once('.')?;
        Some((base, self.preset_field?, value))
    }

    pub fn path_fields(&self) -> impl Iterator<Item = &'static str> {
        self.path.split('/').filter_map(Self::field_in)
    }

    pub fn field_in(segment: &str) -> Option<&str> {
        segment.strip_prefix('{')?.strip_suffix('}')
    }
}
