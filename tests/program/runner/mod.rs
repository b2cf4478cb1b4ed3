//! `chorus work`. Each case runs on the embedded store and on DynamoDB.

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

mod blame;
mod checks;
mod commits;
mod deployed;
mod pushing;
mod real_agents;
mod repositories;
mod streams;
mod supervising;
mod with_more_tools;
