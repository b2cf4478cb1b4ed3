//! What a command is, and the type-erased entry that transports call.

use std::{collections::HashMap, sync::LazyLock};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use schemars::{JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json, value::RawValue};

use super::{Shape, conform::conform, reader::Reader, run_scope, write};
use crate::{
    domain::{Code, Error, Result, limits},
    engine::{Caller, Engine, Step, Tx},
};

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

#[derive(Clone, Copy, Debug)]
pub struct Spec {
    pub name: &'static str,
    pub method: Method,
    /// A segment in braces is the input field of that name.
    pub path: &'static str,
    /// The arguments of a typical CLI call.
    pub example: &'static str,
    pub admin_only: bool,
    pub needs_transition_id: bool,
    /// It can discard or overwrite something that no other command brings back.
    pub is_destructive: bool,
    /// It makes Chorus call another system.
    pub reaches_outside: bool,
    pub request_bytes: usize,
    runs_during_import: bool,
    /// It is the command that its name starts with, with this field set to its name's last word. It has no route of its own.
    preset_field: Option<&'static str>,
}

impl Spec {
    pub const fn new(name: &'static str, method: Method, path: &'static str, example: &'static str) -> Self {
        Self {
            name,
            method,
            path,
            example,
            admin_only: false,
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

/// A command that only reads. The type is its input, and its doc comment is its help.
pub trait Query: DeserializeOwned + JsonSchema + Send + 'static {
    const SPEC: Spec;
    type View: Serialize + JsonSchema;

    fn read(self, reader: &Reader<'_>) -> impl Future<Output = Result<Self::View>> + Send;
}

/// A command that writes. `decide` stages its changes and may be run again after a lost race.
pub trait Command: DeserializeOwned + Serialize + JsonSchema + Send + Sync + 'static {
    const SPEC: Spec;
    type Outcome: Outcome;

    /// A refusal that comes before any check of the input.
    fn screen(_input: &Map<String, Value>) -> Result<()> {
        Ok(())
    }

    fn decide(&self, tx: &mut Tx<'_>) -> impl Future<Output = Step<Self::Outcome>> + Send;
}

/// What a command did, in the compact form that its receipt keeps.
pub trait Outcome: Serialize + DeserializeOwned + Send + 'static {
    type View: Serialize + JsonSchema;

    /// Whether nothing was done, so that the `transition_id` is still free.
    fn is_void(&self) -> bool {
        false
    }

    fn show(self, reader: &Reader<'_>) -> impl Future<Output = Result<Self::View>> + Send;
}

pub type Reply<'a> = BoxFuture<'a, Result<Box<RawValue>>>;

#[derive(Clone, Copy)]
enum Handler {
    Read(for<'a> fn(Value, &'a Reader<'a>) -> Reply<'a>),
    Write(fn(Value) -> Result<Box<dyn write::Operation>>),
}

pub struct Entry {
    pub spec: Spec,
    handler: Handler,
    screen: fn(&Map<String, Value>) -> Result<()>,
    input_schema: fn(&mut SchemaGenerator) -> Schema,
    pub output_schema: fn(&mut SchemaGenerator) -> Schema,
}

pub(super) fn parse<Input: DeserializeOwned>(input: Value) -> Result<Input> {
    serde_json::from_value(input).map_err(|error| Code::ValidationError.because(error.to_string()))
}

pub(super) fn raw(value: &impl Serialize) -> Box<RawValue> {
    serde_json::value::to_raw_value(value).expect("every map in Chorus has text keys")
}

impl Entry {
    pub(super) const fn read<Q: Query>() -> Self {
        Self {
            spec: Q::SPEC,
            handler: Handler::Read(|input, reader| {
                Box::pin(async move { Ok(raw(&parse::<Q>(input)?.read(reader).await?)) })
            }),
            screen: |_| Ok(()),
            input_schema: Q::json_schema,
            output_schema: SchemaGenerator::subschema_for::<Q::View>,
        }
    }

    pub(super) const fn write<C: Command>() -> Self {
        Self {
            spec: C::SPEC,
            handler: Handler::Write(|input| Ok(Box::new(parse::<C>(input)?))),
            screen: C::screen,
            input_schema: C::json_schema,
            output_schema: SchemaGenerator::subschema_for::<<C::Outcome as Outcome>::View>,
        }
    }

    pub(super) const fn with_signal_type(self, name: &'static str, example: &'static str) -> Self {
        Self { spec: Spec { name, example, preset_field: Some("signal_type"), ..self.spec }, ..self }
    }

    pub fn writes(&self) -> bool {
        matches!(self.handler, Handler::Write(_))
    }

    /// The JSON Schema of the whole input, with no references.
    pub fn input_schema(&self) -> Value {
        let mut generator =
            SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true).into_generator();
        let mut schema = (self.input_schema)(&mut generator).to_value();
        let mut required = schema["required"].as_array().cloned().unwrap_or_default();
        if self.writes() {
            schema["properties"][write::TRANSITION_ID] = json!({
                "description": "Your name for this change. Sending it again returns the first result and does nothing more.",
                "type": "string", "minLength": 1, "maxLength": limits::TRANSITION_ID_CHARS,
            });
            required.extend(self.spec.needs_transition_id.then(|| write::TRANSITION_ID.into()));
        }
        if let Some((_, field, value)) = self.spec.preset() {
            required.retain(|name| name != field);
            schema["properties"].as_object_mut().map(|properties| properties.shift_remove(field));
            schema["description"] = format!("Send a signal of type `{value}`.").into();
        }
        schema["required"] = required.into();
        schema
    }

    /// The doc comment of the command's type: a line, and perhaps more paragraphs.
    pub fn about(&self) -> String {
        let schema = self.input_schema();
        let paragraphs = schema["description"].as_str().unwrap_or_default().split("\n\n");
        Vec::from_iter(paragraphs.map(|paragraph| paragraph.replace('\n', " "))).join("\n\n")
    }

    /// Built on first use, so a function pays only for its own command.
    pub fn shape(&self) -> &'static Shape {
        static SHAPES: LazyLock<Mutex<HashMap<&str, &Shape>>> = LazyLock::new(Mutex::default);
        SHAPES.lock().entry(self.spec.name).or_insert_with(|| Box::leak(Box::new(Shape::of(&self.input_schema()))))
    }

    /// The refusals that come before any other, a preset's included.
    pub fn screen(&self, input: &Map<String, Value>) -> Result<()> {
        (self.screen)(input)?;
        self.spec
            .preset()
            .map_or(Ok(()), |(_, field, value)| (self.screen)(&Map::from_iter([(field.into(), value.into())])))
    }

    /// The one way in, whatever the transport: access, then input, then the handler.
    pub async fn call(&self, engine: &Engine, caller: &Caller, mut input: Map<String, Value>) -> Result<Box<RawValue>> {
        self.screen(&input)?;
        if let Some((base, field, value)) = self.spec.preset()
            && let Some(base) = super::find(base)
        {
            let given = input.insert(field.into(), value.into());
            if given.is_some_and(|given| !given.is_null() && given != value) {
                return Err(Error::invalid(field, format!("must be `{value}` or left out, for `{}`", self.spec.name)));
            }
            return Box::pin(base.call(engine, caller, input)).await;
        }
        if !self.spec.runs_during_import {
            engine.require_whole().await?;
        }
        if self.spec.admin_only {
            caller.require_admin(&format!("call `{}`", self.spec.name))?;
        }
        caller.run.iter().try_for_each(|run| run_scope::check_command(run, self.spec.name))?;
        let input = conform(self.shape(), input)?;
        caller.run.iter().try_for_each(|run| run_scope::check_target(run, self.spec.name, &input))?;
        match self.handler {
            Handler::Read(read) => read(input, &Reader::new(engine, caller)).await,
            Handler::Write(prepare) => write::run(engine, caller, self.spec.name, input, prepare).await,
        }
    }
}
