//! API keys, and logins to the board.

pub mod create;
pub mod create_login;
pub mod list;
pub mod revoke;
