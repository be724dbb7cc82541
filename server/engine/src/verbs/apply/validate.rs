//! Validating a custom resource, without holding up a thread that does I/O.

use applyd_api::v1::{ApplyError, ErrorKind};
use applyd_decide::error::failure;
use applyd_decide::live::Live;
use applyd_merge::Schema;
use applyd_validation::{Invalid, Stop, validate_until};
use serde_json::Value;
use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::time::timeout_at;

use crate::verbs::context::Context;

/// The object again, and its faults. Dropping the future stops its CEL rules.
pub async fn validate(
    context: &Context,
    schema: &Schema,
    object: Value,
    old: Option<&Live>,
) -> Result<(Value, Vec<Invalid>), ApplyError> {
    let (stop, _stop_on_drop) = Stop::on_drop();
    let has_rules = schema.root().has_rules();
    let (schema, old) = (schema.clone(), old.cloned());
    let check = move || {
        let faults = validate_until(&schema, &object, old.as_deref(), &stop);
        (object, faults)
    };

    // A runtime with one thread is a simulation, which has to replay exactly.
    if !has_rules || Handle::current().runtime_flavor() == RuntimeFlavor::CurrentThread {
        return Ok(check());
    }

    let elsewhere = async {
        let _turn = context.evaluating.lock().await;
        tokio::task::spawn_blocking(check).await
    };
    match timeout_at(context.session.deadline(), elsewhere).await {
        Ok(checked) => checked.map_err(|_| failure(ErrorKind::Unavailable, "applyd is stopping")),
        Err(_) => {
            let message = "time ran out while its validation rules were checked";
            Err(failure(ErrorKind::Timeout, message))
        }
    }
}
