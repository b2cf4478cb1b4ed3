//! The `chorus` program as a user runs it: real processes, real files and the real clock.

/// Makes two tests of each function, which takes a [`Workshop`](crate::workshop::Workshop).
macro_rules! on_each_store {
    ($($(#[$attribute:meta])* $case:ident),+ $(,)?) => {
        mod sqlite {
            $(#[test]
            $(#[$attribute])*
            fn $case() {
                super::$case(crate::workshop::Workshop::new());
            })+
        }
        mod dynamodb {
            $(#[test]
            $(#[$attribute])*
            fn $case() {
                super::$case(crate::workshop::Workshop::on_dynamodb());
            })+
        }
    };
}

mod client;
mod demo;
mod durability;
mod lander;
mod manual;
mod mcp;
mod overload;
mod plans;
mod runner;
mod server;
mod signals;
#[path = "../support/mod.rs"]
mod support;
mod transfer;
mod up;
mod verbs;
mod webhooks;
mod workshop;

#[track_caller]
fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "wanted `{wanted}` in:\n{text}");
}

fn first_word(text: &str) -> &str {
    text.split_whitespace().next().unwrap()
}

fn happens(mut is_done: impl FnMut() -> bool) -> bool {
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(90);
    while !is_done() {
        if std::time::Instant::now() > deadline {
            return false;
        }
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    true
}

#[track_caller]
fn eventually(is_done: impl FnMut() -> bool) {
    assert!(happens(is_done), "it never happened");
}
