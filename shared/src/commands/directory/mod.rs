//! Identities, keys, rings and roles.

pub mod create_identity;
pub mod create_key;
pub mod create_login;
pub mod create_ring;
pub mod create_role;
pub mod list_identities;
pub mod list_keys;
pub mod list_rings;
pub mod list_roles;
pub mod revoke_key;
pub mod ring_activity;
pub mod update_identity;
pub mod update_ring;
pub mod whoami;
