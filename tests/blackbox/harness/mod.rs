//! What a scenario gets: a ring of its own, an admin, two members, and a way to let time pass.

mod actor;
mod world;

pub use actor::{Actor, Claim};
pub use futures_util::future::{LocalBoxFuture, join, join_all};
pub use serde_json::{Value, json};
pub use world::{Local, Target, World};

#[path = "../../support/mod.rs"]
pub mod support;

#[derive(Clone, Copy, PartialEq)]
pub enum Needs {
    /// Only the API, so it runs against a deployment too.
    Anywhere,
    /// A clock that jumps, a look at the store, or more calls than an emulated gateway has time for.
    Local,
}

pub struct Case {
    pub name: &'static str,
    pub needs: Needs,
    pub run: for<'a> fn(&'a World) -> LocalBoxFuture<'a, ()>,
}

macro_rules! cases {
    ($($needs:ident: [$($case:ident),+ $(,)?]),+ $(,)?) => {
        pub const CASES: &[Case] = &[$($(Case {
            name: concat!(module_path!(), "::", stringify!($case)),
            needs: Needs::$needs,
            run: |world| Box::pin($case(world)),
        },)+)+];
    };
}

/// Asserts that every field of the pattern is in the value. Lists must match entry by entry.
macro_rules! assert_like {
    ($value:expr, $($pattern:tt)+) => {{
        let (value, pattern): (&Value, _) = (&$value, json!($($pattern)+));
        assert!(is_like(value, &pattern), "wanted {pattern:#}\nin {value:#}");
    }};
}

pub fn is_like(value: &Value, pattern: &Value) -> bool {
    match (value, pattern) {
        (Value::Object(value), Value::Object(pattern)) => {
            pattern.iter().all(|(field, pattern)| value.get(field).is_some_and(|value| is_like(value, pattern)))
        }
        (Value::Array(value), Value::Array(pattern)) => {
            value.len() == pattern.len() && value.iter().zip(pattern).all(|(value, pattern)| is_like(value, pattern))
        }
        _ => value == pattern,
    }
}

#[track_caller]
pub fn assert_mentions(value: &Value, words: &str) {
    assert!(value.to_string().contains(words), "wanted `{words}` in {value:#}");
}

pub fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

pub fn pluck<'a>(list: impl IntoIterator<Item = &'a Value>, field: &str) -> Value {
    list.into_iter().map(|item| item[field].clone()).collect()
}

pub fn entries(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

pub fn millis(time: &Value) -> i64 {
    time.as_str().unwrap().parse::<chorus_shared::domain::Time>().unwrap().millis()
}
