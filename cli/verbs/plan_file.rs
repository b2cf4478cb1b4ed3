//! Reading a plan from a file.

use anyhow::{Context, Result, anyhow};
use chorus_shared::{
    catalog::{Shape, parse_plan},
    domain::limits,
};
use serde_json::{Map, Value};

use crate::files;

pub fn read(path: &str, shape: &Shape) -> Result<Map<String, Value>> {
    let plan = parse_plan(&files::read_text(path, limits::BULK_REQUEST_BYTES)?, shape);
    // It is the file that is wrong, and no server has refused anything.
    plan.map_err(|error| anyhow!(error.message)).with_context(|| format!("can't use {path}"))
}
