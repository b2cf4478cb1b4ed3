//! A command with its type erased, which is how transports call it.

use std::{any::TypeId, collections::HashMap, sync::LazyLock};

use parking_lot::Mutex;
use schemars::{Schema, SchemaGenerator, generate::SchemaSettings};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json, value::RawValue};

use super::{
    Shape,
    conform::conform,
    run_keys,
    write::{self, Reply},
};
use crate::{
    contract::{Command, Outcome, Query, Reader, Spec, raw},
    domain::{Code, Error, Result, limits},
    engine::{Caller, Engine},
};

#[derive(Clone, Copy)]
enum Handler {
    Read(for<'a> fn(Value, &'a Reader<'a>) -> Reply<'a>),
    Write(fn(Value) -> Result<Box<dyn write::Operation>>),
}

pub struct Entry {
    pub spec: Spec,
    handler: Handler,
    refuse_early: fn(&Map<String, Value>) -> Result<()>,
    input_schema: fn(&mut SchemaGenerator) -> Schema,
    pub output_schema: fn(&mut SchemaGenerator) -> Schema,
    /// The type of its reply.
    pub view_type: TypeId,
}

pub(super) fn parse<Input: DeserializeOwned>(input: Value) -> Result<Input> {
    serde_json::from_value(input).map_err(|error| Code::ValidationError.because(error.to_string()))
}

impl Entry {
    pub(super) const fn read<Q: Query>() -> Self {
        Self {
            spec: Q::SPEC,
            handler: Handler::Read(|input, reader| {
                Box::pin(async move { Ok(raw(&parse::<Q>(input)?.read(reader).await?)) })
            }),
            refuse_early: |_| Ok(()),
            input_schema: Q::json_schema,
            output_schema: SchemaGenerator::subschema_for::<Q::View>,
            view_type: TypeId::of::<Q::View>(),
        }
    }

    pub(super) const fn write<C: Command>() -> Self {
        Self {
            spec: C::SPEC,
            handler: Handler::Write(|input| Ok(Box::new(parse::<C>(input)?))),
            refuse_early: C::refuse_early,
            input_schema: C::json_schema,
            output_schema: SchemaGenerator::subschema_for::<<C::Outcome as Outcome>::View>,
            view_type: TypeId::of::<<C::Outcome as Outcome>::View>(),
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
                "description": "Your name for this change. Sending it again returns the first result and does nothing \
                    more.",
                "type": "string", "minLength": 1, "maxLength": limits::TRANSITION_ID_CHARS,
            });
            required.extend(self.spec.needs_transition_id.then(|| write::TRANSITION_ID.into()));
        }
        if let Some((_, field, value)) = self.spec.preset() {
            required.retain(|name| name != field);
            if let Some(properties) = schema["properties"].as_object_mut() {
                properties.shift_remove(field);
            }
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
    pub fn refuse_early(&self, input: &Map<String, Value>) -> Result<()> {
        (self.refuse_early)(input)?;
        self.spec
            .preset()
            .map_or(Ok(()), |(_, field, value)| (self.refuse_early)(&Map::from_iter([(field.into(), value.into())])))
    }

    /// The input as the command's own type, after the same forgiving checks that a call makes.
    pub fn parse_input<Input: DeserializeOwned>(&self, input: Map<String, Value>) -> Result<Input> {
        parse(conform(self.shape(), input)?)
    }

    /// The one way in, whatever the transport: access, then input, then the handler.
    pub async fn call(&self, engine: &Engine, caller: &Caller, mut input: Map<String, Value>) -> Result<Box<RawValue>> {
        self.refuse_early(&input)?;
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
        if let Some(run) = &caller.run {
            run_keys::check_command(run, &self.spec)?;
        }
        let input = conform(self.shape(), input)?;
        if let Some(run) = &caller.run {
            run_keys::check_target(run, &self.spec, &input)?;
        }
        match self.handler {
            Handler::Read(read) => read(input, &Reader::new(engine, caller)).await,
            Handler::Write(prepare) => write::run(engine, caller, self.spec.name, input, prepare).await,
        }
    }
}
