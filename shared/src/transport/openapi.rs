//! The OpenAPI 3.1 description of the REST routes, built from the catalog.

use schemars::{SchemaGenerator, generate::SchemaSettings};
use serde_json::{Map, Value, json};

use super::{
    reply::{ErrorView, Meta},
    rest::IDEMPOTENCY_KEY,
    route::{HEALTH, STREAM},
    sse::{LAST_EVENT_ID, poll_command},
};
use crate::catalog::{CATALOG, Entry, TRANSITION_ID};

pub fn openapi() -> Value {
    let settings =
        SchemaSettings::draft2020_12().for_serialize().with(|it| it.definitions_path = "/components/schemas".into());
    let generator = &mut settings.into_generator();
    let mut paths = json!({});
    for entry in CATALOG.iter().filter(|entry| entry.spec.preset().is_none()) {
        paths[entry.spec.path][entry.spec.method.as_str().to_lowercase()] = operation(entry, generator);
    }
    paths[STREAM]["get"] = stream_operation(generator);
    let health = success(json!({"type": "object"}), generator);
    paths[HEALTH]["get"] = json!({
        "operationId": "health",
        "summary": "Say whether the service is up.",
        "security": [],
        "responses": {"200": health},
    });
    let failure = json!({
        "type": "object", "required": ["error"], "properties": {"error": generator.subschema_for::<ErrorView>()}
    });
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Chorus",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "Coordination for fleets of AI agents.",
        },
        "security": [{"key": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
            "responses": {
                "Failure": {"description": "A refusal, or a fault that is worth a retry.", "content": content(failure)}
            },
            "schemas": generator.take_definitions(true),
        },
    })
}

fn stream_operation(generator: &mut SchemaGenerator) -> Value {
    let mut stream = operation(poll_command(), generator);
    let about = "Follow signals as server-sent events, named for their types.";
    (stream["operationId"], stream["summary"], stream["description"]) =
        ("signals_stream".into(), about.into(), "".into());
    stream["responses"]["200"]["content"] = json!({"text/event-stream": {"schema": {"type": "string"}}});
    if let Some(parameters) = stream["parameters"].as_array_mut() {
        parameters.retain(|parameter| parameter["name"] != "wait_seconds");
        parameters.push(json!({"name": LAST_EVENT_ID, "in": "header", "schema": {"type": "string"}}));
    }
    stream
}

fn content(schema: Value) -> Value {
    json!({"application/json": {"schema": schema}})
}

fn success(data: Value, generator: &mut SchemaGenerator) -> Value {
    let properties = json!({"data": data, "meta": generator.subschema_for::<Meta>()});
    json!({
        "description": "Success.",
        "content": content(json!({"type": "object", "required": ["data", "meta"], "properties": properties})),
    })
}

/// An optional input can simply be left out. Generators make several types of one that may also be null.
fn without_null(mut schema: Value) -> Value {
    if let Some(kind) = schema["type"].as_array().and_then(|kinds| kinds.iter().find(|kind| *kind != "null")) {
        schema["type"] = kind.clone();
    }
    if let Some(words) = schema.get_mut("enum").and_then(Value::as_array_mut) {
        words.retain(|word| !word.is_null());
    }
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
    properties.into_iter().flat_map(Map::values_mut).for_each(|inner| *inner = without_null(inner.take()));
    if let Some(inner) = schema.get_mut("items") {
        *inner = without_null(inner.take());
    }
    schema
}

fn operation(entry: &Entry, generator: &mut SchemaGenerator) -> Value {
    let (spec, schema) = (&entry.spec, entry.input_schema());
    let (mut parameters, mut properties, mut required) = (Vec::new(), Map::new(), Vec::new());
    for field in entry.shape().fields() {
        let (name, schema) = (&field.name, without_null(schema["properties"][&field.name].clone()));
        if name == TRANSITION_ID {
            let about = "Another way to give `transition_id`.";
            parameters.push(
                json!({"name": IDEMPOTENCY_KEY, "in": "header", "description": about, "schema": {"type": "string"}}),
            );
        }
        let is_in_path = spec.path_fields().any(|in_path| in_path == name);
        if is_in_path || !spec.method.has_body() {
            let place = if is_in_path { "path" } else { "query" };
            parameters.push(json!({"name": name, "in": place, "required": field.required, "schema": schema}));
        } else {
            required.extend(field.required.then_some(name));
            properties.insert(name.clone(), schema);
        }
    }

    let about = entry.about();
    let (summary, description) = about.split_once("\n\n").unwrap_or((&about, ""));
    let mut operation = json!({
        "operationId": spec.name.replace('.', "_"),
        "tags": [spec.name.split('.').next()],
        "summary": summary,
        "description": description,
        "parameters": parameters,
        "responses": {
            "200": success((entry.output_schema)(generator).to_value(), generator),
            "default": {"$ref": "#/components/responses/Failure"},
        },
    });
    if spec.method.has_body() {
        let body =
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
        operation["requestBody"] = json!({"required": !required.is_empty(), "content": content(body)});
    }
    operation
}
