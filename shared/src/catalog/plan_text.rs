//! A plan as people and models write it, in YAML or JSON.
//!
//! YAML would read `key: 1.10` as the number 1.1. So the file is read twice: once for its structure,
//! and again taking each scalar as it was typed wherever the command wants text.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Map, Value, json};

use super::Shape;
use crate::domain::{Code, Result, seconds_in};

fn options() -> serde_saphyr::Options {
    serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::AsString,
        // Every task of a plan may well merge the same defaults.
        budget: serde_saphyr::budget! { enforce_alias_anchor_ratio: false },
    }
}

pub fn parse_plan(text: &str, shape: &Shape) -> Result<Map<String, Value>> {
    let unreadable = |error: serde_saphyr::Error| {
        Code::ValidationError.because(error.render_with_formatter(&serde_saphyr::UserMessageFormatter))
    };
    let first: Value = serde_saphyr::from_str_with_options(text, options()).map_err(unreadable)?;
    let tasks = &shape.field("tasks").ok_or_else(|| Code::Internal.because("plans have tasks"))?.shape;
    let reading = Reading { shape: if first.is_array() { tasks } else { shape }, first: &first };
    let plan = serde_saphyr::with_deserializer_from_str_with_options(text, options(), |yaml| reading.deserialize(yaml));
    let mut plan = match plan.map_err(unreadable)? {
        Value::Object(plan) => plan,
        tasks @ Value::Array(_) => Map::from_iter([("tasks".into(), tasks)]),
        _ => return Err(Code::ValidationError.because("a plan is a mapping with a `name` and `tasks`")),
    };
    // Somewhere to keep anchors, as in a Compose file.
    plan.retain(|field, _| !field.starts_with("x-"));
    Ok(plan)
}

#[derive(Clone, Copy)]
struct Reading<'a> {
    shape: &'a Shape,
    /// What the first pass made of the same node.
    first: &'a Value,
}

fn is_task(shape: &Shape) -> bool {
    shape.field("key").is_some()
}

impl<'de> DeserializeSeed<'de> for Reading<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, yaml: D) -> Result<Value, D::Error> {
        let instead = |shape| Reading { shape, ..self };
        match (self.shape, self.first) {
            (Shape::List { .. }, Value::Array(_)) => yaml.deserialize_seq(self),
            (Shape::List { item, .. }, Value::Object(fields))
                if is_task(item) && fields.get("key").is_none_or(Value::is_object) =>
            {
                yaml.deserialize_map(self)
            }
            (Shape::List { item, .. }, _) => instead(item).deserialize(yaml),
            (Shape::TextOrRecord { record, .. }, Value::Object(_)) => instead(record).deserialize(yaml),
            (Shape::Record(_), Value::Object(_)) => yaml.deserialize_map(self),
            (
                Shape::Text { .. } | Shape::Prose | Shape::Name | Shape::Capability | Shape::TextOrRecord { .. },
                Value::Bool(_) | Value::Number(_) | Value::String(_),
            ) => String::deserialize(yaml).map(Value::from),
            _ => Value::deserialize(yaml),
        }
    }
}

impl<'de> Visitor<'de> for Reading<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list or a mapping")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let shape = if let Shape::List { item, .. } = self.shape { item } else { &Shape::Json };
        let mut items = Vec::new();
        while let Some(item) = entries.next_element_seed(Reading { shape, first: &self.first[items.len()] })? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some(name) = entries.next_key::<String>()? {
            let shape = match self.shape {
                Shape::List { item, .. } => item,
                record => record.field(&name).map_or(&Shape::Json, |field| &field.shape),
            };
            let value = entries.next_value_seed(Reading { shape, first: &self.first[&name] })?;
            let seconds = value.as_str().filter(|_| name.ends_with("_seconds")).and_then(seconds_in);
            fields.insert(name, seconds.map_or(value, Value::from));
        }
        Ok(if matches!(self.shape, Shape::List { .. }) {
            fields.into_iter().map(task_under_key).collect()
        } else {
            fields.into()
        })
    }
}

/// `tasks` may also map each key to its task, or to just a title.
fn task_under_key((key, task): (String, Value)) -> Value {
    let mut task = if task.is_object() { task } else { json!({"title": task}) };
    if task["key"].is_null() {
        task["key"] = key.into();
    }
    task
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    fn parse(text: &str) -> crate::domain::Result<Value> {
        super::parse_plan(text, crate::catalog::find("plans.apply").unwrap().shape()).map(Value::from)
    }

    #[test]
    fn scalars_stay_as_typed_where_text_is_wanted() {
        for typed in ["1", "1.10", "007", "0x1F", "1e3", "true", "no", "1_000", ".inf", "2030-01-31"] {
            let plan = parse(&format!(
                "name: {typed}\ntasks:\n- key: {typed}\n  title: {typed}\n  priority: 2\n  blocked_by: {typed}"
            ));
            let task = json!({"key": typed, "title": typed, "priority": 2, "blocked_by": typed});
            assert_eq!(plan.unwrap(), json!({"name": typed, "tasks": [task]}));
        }
    }

    #[test]
    fn each_way_of_writing_a_plan_gives_the_same_tasks() {
        let tasks = json!([{"key": "1", "title": "A 😀"}, {"key": "2", "title": "B", "blocked_by": ["1"]}]);
        for text in [
            "tasks:\r\n- key: 1\r\n  title: A 😀\r\n- {key: 2, title: B, blocked_by: [1]}\r\n",
            "- {key: 1, title: A 😀}\n- {key: 2, title: B, blocked_by: [1]}",
            "tasks:\n  1: A 😀\n  2:\n    title: B\n    blocked_by: [1]",
            "x-late: &late {blocked_by: [1]}\ntasks:\n- {key: 1, title: A 😀}\n- {<<: *late, key: 2, title: B}",
            "{\n\t\"tasks\": [\n\t\t{\"key\":1,\"title\":\"A \
                \\ud83d\\ude00\"},\n\t\t{\"key\":2,\"title\":\"B\",\"blocked_by\":[1]}]}",
        ] {
            assert_eq!(parse(text).unwrap(), json!({"tasks": tasks}), "{text}");
        }
    }

    #[test]
    fn a_repeated_field_or_a_second_document_is_refused() {
        assert!(parse("tasks:\n- key: a\n  title: A\n  title: B").unwrap_err().to_string().contains("title"));
        assert!(
            parse("tasks: [{key: a, title: A}]\n---\ntasks: [{key: b, title: B}]")
                .unwrap_err()
                .to_string()
                .contains("document")
        );
    }
}
