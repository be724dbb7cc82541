//! docs/migrating.md.

use crate::fixture::*;

const COLOUR: &str = ".data.colour";

/// `manager` has created two keys. We apply a new value for one of them.
fn created_by(manager: &str, rule: &str) -> Row {
    row(rule)
        .updated_by(manager, settings("colour: red, old: key"))
        .apply(settings("colour: blue"))
}

#[test]
fn the_former_managers_fields_become_ours() {
    created_by(US, "without it, an operator conflicts with its former self")
        .fails(Conflict, "name it in migrate_from");

    created_by(
        "legacy",
        "the apply changes them, and removes those that it lacks",
    )
    .migrate_from("legacy")
    .sends(&["migrate", "apply"])
    .leaves(".data", "{colour: blue}")
    .has_managers(COLOUR, &["operator Apply"]);

    created_by(US, "the former manager may have our own name")
        .migrate_from(US)
        .leaves(".data", "{colour: blue}");

    created_by("kubectl-create", "a star names a prefix")
        .migrate_from("kubectl*")
        .leaves(".data", "{colour: blue}");

    created_by(
        "kubectl-create",
        "without a star the whole name has to match",
    )
    .migrate_from("kubectl")
    .fails(Conflict, "kubectl-create");

    created_by("legacy", "a star alone is refused")
        .migrate_from("*")
        .is_refused("names or prefixes");

    created_by(
        "legacy",
        "before-first-apply wrote an object without managedFields",
    )
    .without_managed_fields()
    .migrate_from("before-first-apply")
    .leaves(".data", "{colour: blue}");

    created_by(
        "legacy",
        "a preview shows what would go, and writes nothing",
    )
    .migrate_from("legacy")
    .dry_run()
    .shows(".data", "{colour: blue}")
    .changes_nothing();

    created_by("legacy", "a KEEP_LIVE rule prevents a removal")
        .rule(".data.old", KeepLive)
        .migrate_from("legacy")
        .leaves(".data", "{colour: blue, old: key}");
}

#[test]
fn the_option_can_stay() {
    let migrated = |rule| {
        created_by("kubectl-create", rule)
            .migrate_from("kubectl*")
            .then()
            .apply(settings("colour: blue"))
            .migrate_from("kubectl*")
    };

    migrated("it does nothing while no manager matches")
        .sends(&["apply"])
        .changes_nothing();

    migrated("it takes what a matching manager writes later")
        .updated_by("kubectl-edit", settings("colour: red, extra: key"))
        .leaves(".data", "{colour: blue}");
}

#[test]
fn saved_copies_are_removed() {
    for key in [
        "kubectl.kubernetes.io/last-applied-configuration",
        "kapp.k14s.io/original",
    ] {
        let copy = format!("metadata: {{annotations: {{{key}: '{{}}'}}}}");

        created_by("legacy", &format!("{key} goes, whoever owns it by now"))
            .updated_by("other", object("ConfigMap/settings", &copy))
            .migrate_from("legacy")
            .leaves_no(&format!(".metadata.annotations[{key:?}]"));
    }
}

#[test]
fn what_is_not_taken() {
    let given = |rule| {
        row(rule)
            .updated_by("legacy", database("spec: {size: 1, engine: old}"))
            .status_updated_by("legacy", database("status: {phase: Up}"))
            .migrate_from("legacy")
    };

    given("the status, by an apply to the object")
        .apply(database("spec: {size: 2}"))
        .leaves(".spec", "{size: 2}")
        .has_managers(".status.phase", &["legacy Update"]);

    given("the spec, by an apply to the status")
        .apply(database("status: {phase: Down}"))
        .subresource("status")
        .leaves(".status.phase", "Down")
        .has_managers(".spec.engine", &["legacy Update"]);

    given("the owner's own spec")
        .apply(database("metadata: {finalizers: [a.io/b]}"))
        .owner()
        .leaves(".spec", "{size: 1, engine: old}");

    given("the fields under a YIELD rule")
        .apply(database("spec: {size: 2, engine: new}"))
        .rule(".spec.engine", Yield)
        .leaves(".spec", "{size: 2, engine: old}");

    row("what kubectl scale has set")
        .updated_by("kubectl-create", web("replicas: 1, paused: true"))
        .scaled_by("kubectl", 5)
        .apply(web("paused: false"))
        .migrate_from("kubectl*")
        .leaves(".spec", "{replicas: 5, paused: false}");
}

#[test]
fn a_migration_that_fails() {
    created_by("legacy", "is undone")
        .immutable("data.colour")
        .migrate_from("legacy")
        .sends(&["migrate", "apply", "undo"])
        .fails(Immutable, "cannot change")
        .has_managers(COLOUR, &["legacy Update"]);

    created_by("legacy", "is not begun if the preview shows a conflict")
        .updated_by("person", settings("colour: green"))
        .migrate_from("legacy")
        .sends(&[])
        .fails(Conflict, "person");

    created_by(
        "legacy",
        "does not recreate for a field that only it would remove",
    )
    .immutable("data.old")
    .recreate()
    .migrate_from("legacy")
    .fails(Immutable, ".data.old is inherited from");
}

#[test]
fn it_never_makes_an_object_ours() {
    let given = |rule| created_by("legacy", rule).migrate_from("legacy");

    given("with an owner")
        .owner()
        .sends(&[])
        .fails(NotOwned, "set adopt");

    given("with prune")
        .prune("main")
        .fails(NotOwned, "set adopt");

    given("adopt does")
        .owner()
        .adopt()
        .leaves(".data", "{colour: blue}");
}

#[test]
fn our_own_entry_is_brought_up_to_date() {
    let old_version = || {
        object(
            "Widget/one",
            "apiVersion: example.com/v1beta1, spec: {size: 1}",
        )
    };
    let given = |rule| {
        row(rule)
            .applied_by(US, old_version())
            .apply(object("Widget/one", "spec: {size: 1}"))
    };

    given("naming our own manager moves its entry to the manifest's apiVersion")
        .migrate_from(US)
        .sends(&["migrate", "apply"])
        .leaves(".metadata.managedFields[0].apiVersion", "example.com/v1");

    given("naming another does not")
        .migrate_from("legacy")
        .sends(&["apply"]);

    row("keys that we applied as stringData become our data keys with no option")
        .applied_by(US, login("stringData: {user: one, old: one}"))
        .with_unowned(login("stringData: null, data: {user: b25l, old: b25l}"))
        .apply(login("stringData: {user: two}"))
        .leaves(".data", "{user: dHdv}");
}

#[test]
fn a_default_that_blocks_a_change() {
    let surge = || web("strategy: {rollingUpdate: {maxSurge: 25%}}");
    let given = |rule| {
        row(rule)
            .applied_by(US, web("strategy: {type: RollingUpdate}"))
            .forbidding(
                "spec.strategy.rollingUpdate",
                "may not be specified when type is Recreate",
            )
            .apply(web("strategy: {type: Recreate}"))
    };

    given("is removed with no option")
        .with_unowned(surge())
        .sends(&["apply", "migrate", "apply"])
        .leaves(".spec.strategy", "{type: Recreate}");

    given("is not removed if someone has set it")
        .updated_by("person", surge())
        .fails(Invalid, r#"left over from "person""#)
        .changes_nothing();
}
