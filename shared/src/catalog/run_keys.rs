//! Holding a run's key to what each command's `SPEC` allows it.

use serde_json::Value;

use crate::{
    contract::{RunKeyAccess, Spec},
    domain::{CheckoutId, Code, DeliveryId, Result, RunId, TaskId},
};

pub fn check_command(run: &RunId, spec: &Spec) -> Result<()> {
    if spec.run_key != RunKeyAccess::Refused {
        return Ok(());
    }
    Err(Code::Forbidden.because(format!("this key is only for working on {run}, so it can't call `{}`", spec.name)))
}

/// Refuses an input that names another run, or another run's task, delivery or checkout.
pub fn check_target(run: &RunId, spec: &Spec, input: &Value) -> Result<()> {
    let task = run.parts().map(|(task, _)| task);
    let id = |field: &str| input[field].as_str();
    let is_own = id("run_id").is_none_or(|id| id == run.as_str())
        && id("task_id").is_none_or(|id| Some(TaskId::from_text(id)) == task)
        && id("delivery_id").is_none_or(|id| DeliveryId::from_text(id).parts().is_some_and(|(of, _)| of == *run))
        && id("checkout_id").is_none_or(|id| CheckoutId::from_text(id).parts().map(|(of, _)| of) == task);
    if is_own || spec.run_key == RunKeyAccess::InItsRing {
        return Ok(());
    }
    Err(Code::Forbidden.because(format!("this key acts only for {run}")))
}
