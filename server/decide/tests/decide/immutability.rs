//! docs/reconcile.md: "Immutable fields".

use serde_json::Value;

use crate::fixture::*;

const APP: &str = ".spec.selector.matchLabels.app";

fn selecting(app: &str, more: &str) -> Value {
    web(&format!(
        "selector: {{matchLabels: {{app: {app}}}}}, {more}"
    ))
}

/// We have applied a Deployment whose selector cannot change.
fn given(rule: &str) -> Row {
    row(rule)
        .immutable("spec.selector")
        .applied_by(US, selecting("old", "replicas: 1"))
}

#[test]
fn when_an_object_is_recreated() {
    given("not without recreate")
        .apply(selecting("new", ""))
        .fails(Immutable, ".spec.selector cannot change")
        .changes_nothing();

    given("force never deletes anything")
        .apply(selecting("new", ""))
        .force()
        .fails(Immutable, "enable recreate")
        .changes_nothing();

    given("with recreate, if every objection is to an immutable field")
        .apply(selecting("new", ""))
        .recreate()
        .sends(&[
            "apply",
            "save record if absent",
            "delete if uid and version",
            "apply if absent",
            "delete record if uid and version",
            "apply if uid and version",
        ])
        .leaves(APP, "new");

    given("not if there is any other objection")
        .forbidding("spec.paused", "not on Fridays")
        .apply(selecting("new", "paused: true"))
        .recreate()
        .fails(Invalid, "not on Fridays")
        .changes_nothing();

    given("not if the new object would be refused")
        .forbidding_on_create("spec.paused", "not at the start")
        .apply(selecting("new", "paused: true"))
        .recreate()
        .fails(Invalid, "the new one would be refused")
        .changes_nothing();

    row("never if it is the owner")
        .immutable("spec.engine")
        .applied_by(US, database("spec: {engine: old}"))
        .apply(database("spec: {engine: new}"))
        .recreate()
        .allow_data_loss()
        .owner()
        .fails(Immutable, "The owner is never recreated");
}

#[test]
fn an_object_that_bears_data() {
    let claim = |class| {
        object(
            "PersistentVolumeClaim/data",
            &format!("spec: {{storageClassName: {class}}}"),
        )
    };
    let given = |rule| {
        row(rule)
            .immutable("spec.storageClassName")
            .applied_by(US, claim("slow"))
            .apply(claim("fast"))
            .recreate()
    };

    given("is not recreated")
        .fails(Immutable, "needs allow_data_loss")
        .changes_nothing();

    given("is recreated with allow_data_loss")
        .allow_data_loss()
        .leaves(".spec.storageClassName", "fast");
}

#[test]
fn the_dependents_of_a_custom_resource() {
    let requests = |delete| {
        [
            "apply",
            "save record if absent",
            delete,
            "apply if absent",
            "delete record if uid and version",
            "apply if uid and version",
        ]
    };
    let custom = |rule| {
        row(rule)
            .immutable("spec.engine")
            .applied_by(US, database("spec: {engine: old}"))
            .apply(database("spec: {engine: new}"))
            .recreate()
    };

    custom("are orphaned").sends(&requests("orphan if uid and version"));

    custom("go with it under allow_data_loss")
        .allow_data_loss()
        .sends(&requests("delete if uid and version"));

    given("those of any kind are orphaned if the caller says so")
        .apply(selecting("new", ""))
        .recreate()
        .with(|it| it.manifests[0].recreate.as_mut().unwrap().orphan_dependents = true)
        .sends(&requests("orphan if uid and version"));
}

#[test]
fn what_the_new_object_has() {
    for policy in [KeepLive, Yield] {
        given(&format!("a value under {policy:?} is carried over"))
            .scaled_by("hpa", 5)
            .apply(selecting("new", "replicas: 1"))
            .rule(".spec.replicas", policy)
            .recreate()
            .leaves(APP, "new")
            .leaves(".spec.replicas", "5");
    }

    given("what else others have added is lost")
        .updated_by("person", web("paused: true"))
        .apply(selecting("new", ""))
        .recreate()
        .leaves_no(".spec.paused");

    given("a dry run shows that, and deletes nothing")
        .updated_by("person", web("paused: true"))
        .apply(selecting("new", ""))
        .recreate()
        .dry_run()
        .shows(".spec", "{selector: {matchLabels: {app: new}}}")
        .changes_nothing();
}
