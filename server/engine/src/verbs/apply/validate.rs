//! Validating a custom resource by its schema.

use applyd_api::v1::ApplyError;
use applyd_decide::live::Live;
use applyd_merge::Schema;
use applyd_validation::{Invalid, Stop, validate_until};
use serde_json::Value;

use crate::verbs::cel;
use crate::verbs::context::Context;

/// The object again, and its faults. Dropping the future stops its CEL rules.
pub async fn validate(
    context: &Context,
    schema: &Schema,
    object: Value,
    old: Option<&Live>,
) -> Result<(Value, Vec<Invalid>), ApplyError> {
    let has_rules = schema.root().has_rules();
    let (schema, old) = (schema.clone(), old.cloned());
    let check = move |stop: &Stop| {
        let faults = validate_until(&schema, &object, old.as_deref(), stop);
        (object, faults)
    };

    if !has_rules {
        return Ok(check(&Stop::default()));
    }
    cel::run(context, check).await
}
