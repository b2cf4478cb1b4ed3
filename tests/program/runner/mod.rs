//! `chorus work`. Each case runs on the embedded store and on DynamoDB.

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
