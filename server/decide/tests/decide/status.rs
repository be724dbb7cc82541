//! docs/reconcile.md: "Status".

use serde_json::Value;

use crate::fixture::*;

const DATE: &str = r#".status.conditions[type="Ready"].lastTransitionTime"#;
const THEN: &str = "2025-06-01T00:00:00Z";

fn ready(fields: &str) -> Value {
    database(&format!(
        "status: {{conditions: [{{type: Ready, {fields}}}]}}"
    ))
}

/// We have reported that the Database is ready, at `THEN`.
fn given(rule: &str) -> Row {
    row(rule)
        .updated_by("person", database("spec: {size: 1}"))
        .apply(ready(&format!(
            "status: 'True', lastTransitionTime: {THEN}"
        )))
        .subresource("status")
        .then()
}

#[test]
fn conditions_are_dated() {
    row("a new condition gets the present time")
        .updated_by("person", database("spec: {size: 1}"))
        .apply(ready("status: 'True'"))
        .subresource("status")
        .leaves(DATE, NOW);

    given("the live time stays while the status is the same, so a resync writes nothing")
        .apply(ready("status: 'True'"))
        .subresource("status")
        .body_has(DATE, THEN)
        .changes_nothing();

    given("a new reason is no transition")
        .apply(ready("status: 'True', reason: Resized"))
        .subresource("status")
        .leaves(DATE, THEN);

    given("a new status is one")
        .apply(ready("status: 'False'"))
        .subresource("status")
        .leaves(DATE, NOW);

    given("the caller's own time is sent as it is")
        .apply(ready(
            "status: 'True', lastTransitionTime: 2025-07-01T00:00:00Z",
        ))
        .subresource("status")
        .leaves(DATE, "2025-07-01T00:00:00Z");

    row("a kind whose conditions have no such field gets none")
        .applied_by(US, web("replicas: 1"))
        .apply(object(
            "Deployment/web",
            "status: {conditions: [{type: Ready, status: 'True'}]}",
        ))
        .subresource("status")
        .body_lacks(DATE);
}
