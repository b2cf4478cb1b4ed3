//! Tool names, and schemas plain enough for every client: no references, unions or formats, and every array has items.

use std::str::FromStr;

use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Map, Value, json};

use crate::catalog::{self, CATALOG, Entry, Field, Shape};

/// A worker's and a planner's day: each command with the optional fields that are worth a model's context.
const EVERYDAY: &[(&str, &[&str])] = &[
    ("tasks.claim_next", &["ring", "wait_seconds", "repos"]),
    ("tasks.claim", &[]),
    ("tasks.heartbeat", &["note"]),
    ("tasks.release", &["reason", "retry_after_seconds", "blocked_by"]),
    ("tasks.ask", &["to_identity"]),
    ("deliveries.create", &["summary", "pr", "branch", "commits"]),
    ("runs.submit", &["summary"]),
    ("runs.terminate", &["summary"]),
    ("tasks.create", &["ring", "body", "priority", "base_repo", "done_when", "blocked_by"]),
    ("plans.apply", &["ring", "body", "base_repo", "done_when", "blocked_by"]),
    ("tasks.get", &[]),
    ("tasks.list", &["ring", "state", "after"]),
    ("tasks.context", &[]),
    ("tasks.comment", &[]),
    ("rings.status", &["name"]),
    ("signals.emit", &["to_identity", "to_role", "to_ring"]),
    ("inbox.list", &["wait_seconds"]),
];

/// For an agent that a runner started. The runner claims, heartbeats and hands in for it.
const FOR_A_RUN: &[(&str, &[&str])] = &[
    ("tasks.ask", &["to_identity"]),
    ("tasks.context", &[]),
    ("tasks.comment", &[]),
    ("tasks.release", &["reason", "retry_after_seconds", "blocked_by"]),
    ("tasks.create", &["body", "state", "priority", "base_repo", "done_when", "blocked_by"]),
    ("plans.apply", &["body", "base_repo", "done_when", "blocked_by"]),
    ("tasks.get", &[]),
    ("tasks.list", &["state", "after"]),
    ("runs.submit", &["summary"]),
    ("runs.terminate", &["summary", "termination_reason"]),
    ("signals.emit", &["to_identity", "to_role", "to_ring"]),
];

#[derive(Clone, Copy, Default, PartialEq)]
pub enum ToolSet {
    #[default]
    Everyday,
    Run,
    All,
}

impl FromStr for ToolSet {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "default" => Ok(Self::Everyday),
            "run" => Ok(Self::Run),
            "all" => Ok(Self::All),
            _ => Err("must be `default`, `run` or `all`"),
        }
    }
}

pub fn tool_name(entry: &Entry) -> String {
    let (group, verb) = entry.spec.name.split_once('.').unwrap_or_default();
    let singular =
        group.strip_suffix("ies").map_or_else(|| group.trim_end_matches('s').to_owned(), |stem| format!("{stem}y"));
    match entry.spec.name {
        "signals.claim" => "chorus_claim_task".into(),
        "signals.extend_claim" => "chorus_extend_claim".into(),
        "signals.cancel" => "chorus_cancel_task".into(),
        _ => format!("chorus_{singular}_{}", verb.replace('.', "_")),
    }
}

impl ToolSet {
    pub fn list(self) -> Vec<Tool> {
        let listed = match self {
            Self::All => return CATALOG.iter().map(|entry| tool(entry, None)).collect(),
            Self::Everyday => EVERYDAY,
            Self::Run => FOR_A_RUN,
        };
        listed.iter().filter_map(|(name, fields)| Some(tool(catalog::find(name)?, Some(fields)))).collect()
    }
}

fn tool(entry: &Entry, only: Option<&[&str]>) -> Tool {
    let is_required =
        |field: &Field| field.required && entry.own_default(field).is_none() && field.name != catalog::TRANSITION_ID;
    let about = super::results::in_tool_names(&entry.about().replace("\n\n", " "));
    let tool = Tool::new(tool_name(entry), about, object(entry.shape().fields(), &is_required, only));
    // A client takes a tool that doesn't say otherwise to be destructive, and to reach the open world.
    let hints = ToolAnnotations::new().open_world(entry.spec.reaches_outside);
    tool.annotate(if entry.writes() { hints.destructive(entry.spec.is_destructive) } else { hints.read_only(true) })
}

fn object(fields: &[Field], is_required: &dyn Fn(&Field) -> bool, only: Option<&[&str]>) -> Map<String, Value> {
    let is_listed = |field: &&Field| is_required(field) || only.is_none_or(|only| only.contains(&&*field.name));
    let property = |field: &Field| {
        let mut schema = schema(&field.shape, only);
        if !field.about.is_empty() {
            schema["description"] = super::results::in_tool_names(&field.about).into();
        }
        (field.name.clone(), schema)
    };
    let mut schema = Map::from_iter([
        ("type".into(), "object".into()),
        ("properties".into(), fields.iter().filter(is_listed).map(property).collect()),
    ]);
    let required: Vec<_> = fields.iter().filter(|field| is_required(field)).map(|field| &field.name).collect();
    schema.extend((!required.is_empty()).then(|| ("required".into(), json!(required))));
    schema
}

fn schema(shape: &Shape, only: Option<&[&str]>) -> Value {
    match shape {
        // Where an object may stand for an id, it can come as JSON text.
        Shape::Text { .. }
        | Shape::Prose
        | Shape::Name
        | Shape::Capability
        | Shape::Time
        | Shape::TextOrRecord { .. } => json!({"type": "string"}),
        Shape::Choice(words) => json!({"type": "string", "enum": words}),
        Shape::Integer { max, .. } if *max <= 1000 => json!({"type": "integer", "maximum": max}),
        Shape::Integer { .. } => json!({"type": "integer"}),
        Shape::Fraction | Shape::Dollars => json!({"type": "number"}),
        Shape::Boolean => json!({"type": "boolean"}),
        Shape::Json => json!({"type": "object"}),
        Shape::List { item, .. } => json!({"type": "array", "items": schema(item, only)}),
        // A record with nothing required, such as a pull request, is of no use without its optional fields.
        Shape::Record(fields) => {
            object(fields, &|field| field.required, only.filter(|_| fields.iter().any(|field| field.required))).into()
        }
    }
}
