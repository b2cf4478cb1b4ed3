//! An input's JSON Schema, boiled down to what checking input and building CLI flags need.

use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// Not blank.
    Text {
        max_chars: usize,
    },
    /// Long text, which may be empty.
    Prose,
    Name,
    Capability,
    Time,
    Choice(Vec<String>),
    Integer {
        min: i64,
        max: i64,
    },
    /// From 0 to 1.
    Fraction,
    Dollars,
    Boolean,
    /// An object of the caller's own.
    Json,
    List {
        item: Box<Shape>,
        max: usize,
    },
    Record(Vec<Field>),
    TextOrRecord {
        text: Box<Shape>,
        record: Box<Shape>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: String,
    pub about: String,
    pub required: bool,
    pub shape: Shape,
}

impl Shape {
    pub(super) fn of(schema: &Value) -> Self {
        let not_null = |choice: &&Value| **choice != "null" && choice["type"] != "null" && !choice.is_null();
        if let Some(branches) = schema["anyOf"].as_array() {
            let mut shapes = branches.iter().filter(not_null).map(Shape::of);
            let first = shapes.next().unwrap_or(Shape::Json);
            return match shapes.next() {
                Some(record) => Shape::TextOrRecord { text: Box::new(first), record: Box::new(record) },
                None => first,
            };
        }
        let kind = schema["type"].as_array().and_then(|kinds| kinds.iter().find(not_null)).unwrap_or(&schema["type"]);
        let count = |keyword: &str| schema[keyword].as_u64().map_or(usize::MAX, |count| count as usize);
        match (schema["x-chorus"].as_str().or(kind.as_str()), schema["enum"].as_array()) {
            (_, Some(words)) => Shape::Choice(words.iter().filter_map(Value::as_str).map(str::to_owned).collect()),
            (Some("name"), _) => Shape::Name,
            (Some("capability"), _) => Shape::Capability,
            (Some("dollars"), _) => Shape::Dollars,
            (Some("prose"), _) => Shape::Prose,
            (Some("string"), _) if schema["format"] == "date-time" => Shape::Time,
            (Some("string"), _) => Shape::Text { max_chars: count("maxLength") },
            (Some("number"), _) => Shape::Fraction,
            (Some("boolean"), _) => Shape::Boolean,
            (Some("integer"), _) => {
                let widest = match schema["format"].as_str() {
                    Some("int32") => i32::MAX.into(),
                    Some("uint32") => u32::MAX.into(),
                    _ => i64::MAX,
                };
                Shape::Integer {
                    min: schema["minimum"].as_i64().unwrap_or(-widest - 1),
                    max: schema["maximum"].as_i64().unwrap_or(widest),
                }
            }
            (Some("array"), _) => Shape::List { item: Box::new(Shape::of(&schema["items"])), max: count("maxItems") },
            (Some("object"), _) => Shape::Record(Field::all_of(schema)),
            _ => Shape::Json,
        }
    }

    pub fn fields(&self) -> &[Field] {
        match self {
            Shape::Record(fields) => fields,
            _ => &[],
        }
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields().iter().find(|field| field.name == name)
    }
}

impl Field {
    fn all_of(schema: &Value) -> Vec<Field> {
        let field = |(name, property): (&String, &Value)| Field {
            name: name.clone(),
            about: property["description"].as_str().unwrap_or_default().replace('\n', " "),
            required: schema["required"].as_array().is_some_and(|required| required.iter().any(|field| field == name)),
            shape: Shape::of(property),
        };
        schema["properties"].as_object().into_iter().flatten().map(field).collect()
    }
}
