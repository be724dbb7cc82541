//! docs/reconcile.md: an object that another owner retains.

use crate::fixture::*;

const RETAINED_BY: &str = r#".metadata.annotations["applyd.io/retained-by"]"#;

/// The owner `db` has retained the object, and the next call applies it again.
fn retained(rule: &str) -> Row {
    let first = row(rule).apply(settings("colour: blue")).retain().owner();
    first.then().apply(settings("colour: green"))
}

fn by_other(rule: &str) -> Row {
    retained(rule).owned_by(named("Database/other"))
}

/// Clusters hold these values.
#[test]
fn the_annotation() {
    let given = |rule| row(rule).apply(settings("colour: blue")).retain();

    given("names the owner, without its version and uid")
        .owner()
        .leaves(RETAINED_BY, "example.com/Database/shop/db");

    given("has no namespace for a cluster-scoped owner")
        .owned_by(named("Fleet/all"))
        .leaves(RETAINED_BY, "example.com/Fleet//all");

    given("is not set without an owner")
        .prune("main")
        .leaves_no(RETAINED_BY);

    given("is not set on someone else's object under create_only")
        .updated_by("person", settings("colour: red"))
        .create_only()
        .owner()
        .leaves_no(RETAINED_BY);

    given("is set on ours under create_only")
        .applied_by(US, settings("colour: red"))
        .create_only()
        .owner()
        .leaves(RETAINED_BY, "example.com/Database/shop/db")
        .leaves(".data.colour", "red");

    let theirs = "metadata: {annotations: {applyd.io/retained-by: theirs}}";
    given("is left to another manager that has set it")
        .applied_by(US, settings("colour: blue"))
        .applied_by("other", object("ConfigMap/settings", theirs))
        .owner()
        .leaves(RETAINED_BY, "theirs")
        .has_managers(RETAINED_BY, &["other Apply"]);
}

#[test]
fn the_owner_that_retains_it() {
    retained("may make it a member, and the annotation goes")
        .owner()
        .leaves_some(OUR_REFERENCE)
        .leaves_no(RETAINED_BY);

    retained("so may a later owner of that name")
        .owner()
        .with(|it| it.owner.as_mut().unwrap().uid = "later".into())
        .leaves(r#".metadata.ownerReferences[uid="later"].name"#, "db");
}

#[test]
fn a_call_that_retains_it_without_an_owner() {
    let calls = [
        retained("keeps the annotation").retain(),
        retained("also with prune").retain().prune("main"),
    ];

    for call in calls {
        call.leaves(".data.colour", "green")
            .leaves(RETAINED_BY, "example.com/Database/shop/db")
            .afterwards()
            .apply(settings("colour: red"))
            .owned_by(named("Database/other"))
            .fails(NotOwned, "retained by");
    }
}

#[test]
fn another_owner_under_the_same_manager() {
    by_other("may not take it")
        .fails(NotOwned, "retained by example.com/Database/shop/db")
        .changes_nothing();

    retained("nor may a set without an owner")
        .prune("main")
        .fails(NotOwned, "retained by");

    by_other("takes it with adopt")
        .adopt()
        .leaves(REFERENCES, &format!("[{}]", reference_to("other")))
        .leaves_no(RETAINED_BY);

    by_other("may retain it too")
        .retain()
        .leaves(".data.colour", "green")
        .leaves(RETAINED_BY, "'*'");

    let shared = |rule| {
        let both = by_other(rule).retain().then();
        both.apply(settings("colour: green")).owner()
    };

    shared("the two then do not write it in turns")
        .retain()
        .succeeds()
        .changes_nothing();

    shared("and neither may take it").fails(NotOwned, "retained by several owners");
}
