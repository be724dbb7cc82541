//! docs/watch.md: "After a restart".

use crate::fixture::*;

#[test]
fn the_fields_that_we_own_are_the_manifests() {
    let given = |rule| row(rule).applied_by(US, settings("colour: blue, size: large"));

    given("with its values")
        .apply(settings("colour: blue, size: large"))
        .is_evident(true);

    given("whatever others have added")
        .updated_by("person", settings("shape: round"))
        .apply(settings("colour: blue, size: large"))
        .is_evident(true);

    given("a value differs")
        .apply(settings("colour: red, size: large"))
        .is_evident(false);

    given("a field is left out")
        .apply(settings("colour: blue"))
        .is_evident(false);

    given("we would come to share a field")
        .updated_by("person", settings("shape: round"))
        .apply(settings("colour: blue, size: large, shape: round"))
        .is_evident(false);

    given("nobody's fields are recorded")
        .without_managed_fields()
        .apply(settings("colour: blue, size: large"))
        .is_evident(false);
}

#[test]
fn what_applyd_adds_or_respells() {
    let member = |row: Row| row.apply(settings("colour: blue")).owner().prune("main");

    member(member(row("the owner and the set are the same")).then()).is_evident(true);

    member(row("it has yet to get them").applied_by(US, settings("colour: blue")))
        .is_evident(false);

    member(member(row("it is to lose them")).then())
        .retain()
        .is_evident(false);

    row("stringData is stored as data")
        .applied_by(US, login("data: {password: b25l}"))
        .apply(login("stringData: {password: one}"))
        .is_evident(true);

    let limit = |cpu| {
        web(&format!(
            "containers: [{{name: web, limits: {{cpu: '{cpu}'}}}}]"
        ))
    };
    row("a quantity is stored in the server's spelling")
        .applied_by(US, limit("2"))
        .apply(limit("2000m"))
        .is_evident(true);
}

#[test]
fn options_that_leave_a_value_alone() {
    let given = |rule| row(rule).applied_by(US, settings("colour: blue"));

    given("KEEP_LIVE")
        .apply(settings("colour: red"))
        .rule(".data.colour", KeepLive)
        .is_evident(true);

    given("create_only")
        .apply(settings("colour: red"))
        .create_only()
        .is_evident(true);

    let contested = |rule| {
        row(rule)
            .applied_by(US, settings("size: large"))
            .applied_by("other", settings("colour: red"))
            .apply(settings("colour: blue, size: large"))
    };
    contested("YIELD")
        .rule(".data.colour", Yield)
        .is_evident(true);
    contested("force does not").force().is_evident(false);
    contested("a conflict has to be reported").is_evident(false);
}

#[test]
fn a_migration_that_is_due() {
    row("the former manager still has a field")
        .updated_by("legacy", settings("shape: round"))
        .applied_by(US, settings("colour: blue"))
        .apply(settings("colour: blue"))
        .migrate_from("legacy")
        .is_evident(false);
}
