//! Links a debug build on Linux at a fixed address.
//!
//! The runner starts a second `chorus` for each git command. Relocating an unoptimised one is about a third of all the
//! work that the runner's tests do. A release build keeps its random address.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_set_to = |name, value| env::var(name).is_ok_and(|found| found == value);
    let is_glibc = is_set_to("CARGO_CFG_TARGET_OS", "linux") && is_set_to("CARGO_CFG_TARGET_ENV", "gnu");
    if is_glibc && is_set_to("PROFILE", "debug") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
