//! docs/reconcile.md: the introduction and "Ownership".

use serde_json::Value;

use crate::fixture::*;

fn blue() -> Value {
    settings("colour: blue")
}

fn in_set(id: &str) -> Value {
    let labels = format!("metadata: {{labels: {{applyset.kubernetes.io/part-of: {id}}}}}");
    object("ConfigMap/settings", &labels)
}

#[test]
fn an_apply_is_the_whole_intent_of_its_manager() {
    row("a field that the manager leaves out is removed")
        .applied_by(US, settings("colour: blue, size: big"))
        .apply(blue())
        .sends(&["apply"])
        .leaves(".data", "{colour: blue}");

    row("a second manager name keeps a separate part")
        .applied_by(
            "cleanup",
            object("ConfigMap/settings", "metadata: {finalizers: [a.io/b]}"),
        )
        .apply(blue())
        .leaves(".metadata.finalizers", "[a.io/b]");
}

#[test]
fn the_owner_becomes_the_controller() {
    row("a new object refers to the owner, and loses to whoever is faster")
        .apply(blue())
        .owner()
        .sends(&["apply if absent"])
        .leaves(OUR_REFERENCE, &reference_to("db"));

    row("an object that someone creates first is not taken")
        .apply(blue())
        .owner()
        .meanwhile(|it| it.updated_by("person", blue()))
        .sends(&["apply if absent", "read again"])
        .fails(NotOwned, "set adopt");

    row("without owner or prune, any object can be applied to")
        .applied_by("other", controlled_by("rival"))
        .apply(blue())
        .sends(&["apply"])
        .body_lacks(REFERENCES);

    let blocking = reference_to("db").replace('}', ", blockOwnerDeletion: true}");
    let metadata = format!("metadata: {{ownerReferences: [{blocking}]}}");
    row("a former manager's reference is kept as it is spelt")
        .updated_by("legacy", object("ConfigMap/settings", &metadata))
        .apply(blue())
        .owner()
        .leaves(OUR_REFERENCE, &blocking);

    row("a manifest may not name another set")
        .apply(in_set("theirs"))
        .prune("main")
        .fails(Invalid, "names another set");

    row("adopt needs an owner or prune")
        .apply(blue())
        .adopt()
        .is_refused("adopt needs an owner or prune");
}

#[test]
fn an_object_with_another_controller() {
    let given = |rule| row(rule).applied_by("other", controlled_by("rival"));

    given("is not ours")
        .apply(blue())
        .owner()
        .sends(&[])
        .fails(NotOwned, "controlled by Database rival");

    given("is not ours even with adopt")
        .apply(blue())
        .owner()
        .adopt()
        .fails(NotOwned, "controlled by");

    given("is not ours under prune alone")
        .apply(blue())
        .prune("main")
        .adopt()
        .fails(NotOwned, "controlled by");

    given("is not ours although our manager applied it, as the first row decides")
        .applied_by(US, blue())
        .apply(blue())
        .owner()
        .fails(NotOwned, "controlled by");

    given("is applied if the manifest names that controller")
        .applied_by(US, blue())
        .apply(controlled_by("rival"))
        .prune("main")
        .leaves_some(SET_LABEL);

    row("is applied if the call has no owner and the object is in our set")
        .apply(blue())
        .prune("main")
        .then()
        .applied_by("other", controlled_by("rival"))
        .apply(settings("colour: green"))
        .prune("main")
        .leaves(".data.colour", "green");

    given("is not ours for being in our set, if the call has an owner")
        .applied_by(US, in_set(MAIN_SET))
        .apply(blue())
        .owner()
        .prune("main")
        .fails(NotOwned, "controlled by");
}

#[test]
fn an_object_with_the_label_of_another_set() {
    let given = |rule| row(rule).applied_by("other", in_set("theirs"));

    given("is not ours, even with adopt")
        .apply(blue())
        .prune("main")
        .adopt()
        .sends(&[])
        .fails(NotOwned, "another set");

    given("is not ours under an owner that does not control it")
        .apply(blue())
        .owner()
        .adopt()
        .fails(NotOwned, "another set");

    given("is applied if the call has no prune and our owner controls it")
        .applied_by("other-part", controlled_by("db"))
        .apply(blue())
        .owner()
        .leaves(".data.colour", "blue")
        .leaves(SET_LABEL, "theirs");

    given("is not ours under prune, although our owner controls it")
        .applied_by("other-part", controlled_by("db"))
        .apply(blue())
        .owner()
        .prune("main")
        .fails(NotOwned, "another set");
}

#[test]
fn an_object_with_our_marks_or_none() {
    row("our controller reference makes it ours, whoever wrote that")
        .updated_by("legacy", controlled_by("db"))
        .apply(blue())
        .owner()
        .sends(&["apply if uid and version"])
        .leaves(".data.colour", "blue");

    row("a write that an orphaning overtakes does not bring the reference back")
        .apply(blue())
        .owner()
        .then()
        .apply(settings("colour: green"))
        .owner()
        .meanwhile(|it| it.orphaned("ConfigMap/settings"))
        .owner_is(&[Gone])
        .sends(&["apply if uid and version", "read again", "read owner"])
        .fails(Stale, "is gone");

    row("our set's label makes it ours, whoever wrote that")
        .updated_by("restore", in_set(MAIN_SET))
        .apply(blue())
        .owner()
        .prune("main")
        .leaves_some(OUR_REFERENCE);

    row("an Apply entry of our manager makes it ours")
        .applied_by(US, blue())
        .apply(blue())
        .owner()
        .sends(&[
            "read owner",
            "apply if uid and version",
            "read owner",
            "apply if uid and version",
        ])
        .leaves_some(OUR_REFERENCE);

    row("an Update entry under our name does not")
        .updated_by(US, blue())
        .apply(blue())
        .owner()
        .fails(NotOwned, "set adopt");

    row("with none of those it is not ours")
        .applied_by("other", blue())
        .apply(blue())
        .prune("main")
        .sends(&[])
        .fails(NotOwned, "set adopt");

    row("adopt takes it")
        .applied_by("other", blue())
        .apply(blue())
        .owner()
        .adopt()
        .leaves_some(OUR_REFERENCE);

    row("adopt loses to an owner that marks it first")
        .applied_by("other", blue())
        .apply(blue())
        .owner()
        .adopt()
        .meanwhile(|it| it.applied_by("rival", controlled_by("rival")))
        .fails(NotOwned, "controlled by");
}

#[test]
fn retain() {
    row("a retained object gets no reference and no label")
        .apply(blue())
        .retain()
        .owner()
        .prune("main")
        .leaves_no(REFERENCES)
        .leaves_no(SET_LABEL);

    let member = |rule| row(rule).apply(blue()).owner().prune("main").then();

    member("it loses the reference and label that our manager applied")
        .apply(blue())
        .retain()
        .owner()
        .prune("main")
        .leaves_no(REFERENCES)
        .leaves_no(SET_LABEL)
        .prunes(&[]);

    member("it loses those also in a call without owner and prune")
        .apply(blue())
        .retain()
        .leaves_no(REFERENCES)
        .leaves_no(SET_LABEL);

    row("it loses the marks of the call's owner and set, whoever wrote them")
        .updated_by("legacy", controlled_by("db"))
        .updated_by("legacy", in_set(MAIN_SET))
        .apply(blue())
        .retain()
        .owner()
        .prune("main")
        .sends(&["apply if uid and version", "release"])
        .leaves_no(OUR_REFERENCE)
        .leaves_no(SET_LABEL);

    member("it loses a label that another manager shares with ours")
        .applied_by("copier", in_set(MAIN_SET))
        .apply(in_set(MAIN_SET))
        .retain()
        .leaves_no(SET_LABEL);

    row("it keeps the reference to an owner that the call does not name")
        .updated_by("legacy", controlled_by("db"))
        .apply(blue())
        .retain()
        .leaves_some(OUR_REFERENCE)
        .warns("still goes when Database db does");
}

#[test]
fn create_only() {
    row("it creates an absent object, and loses to whoever is faster")
        .apply(blue())
        .create_only()
        .meanwhile(|it| it.updated_by("person", settings("colour: red")))
        .sends(&["apply if absent", "read again"])
        .leaves(".data.colour", "red");

    row("it leaves an existing object's content alone")
        .applied_by(US, settings("colour: red"))
        .apply(blue())
        .create_only()
        .sends(&[])
        .leaves(".data.colour", "red");

    row("it still gives the object our marks")
        .applied_by(US, settings("colour: red"))
        .apply(blue())
        .create_only()
        .owner()
        .leaves(".data.colour", "red")
        .leaves_some(OUR_REFERENCE);
}

#[test]
fn a_retained_object_that_belongs_to_nobody() {
    let given = |rule| {
        row(rule)
            .updated_by("person", settings("colour: red"))
            .owner()
    };

    given("is accepted under create_only")
        .apply(blue())
        .retain()
        .create_only()
        .succeeds()
        .changes_nothing();

    given("is accepted if the manifest only names it")
        .apply(named("ConfigMap/settings"))
        .retain()
        .leaves(".data.colour", "red");

    given("is not ours if something would be written to it")
        .apply(blue())
        .retain()
        .fails(NotOwned, "set adopt");

    given("is not ours if a migration would empty it")
        .apply(named("ConfigMap/settings"))
        .retain()
        .migrate_from("person")
        .fails(NotOwned, "set adopt");
}

#[test]
fn an_object_that_cannot_refer_to_its_owner() {
    for name in ["ConfigMap/elsewhere/settings", "ClusterRole/reader"] {
        let given = |rule| row(format!("{name} {rule}")).apply(named(name)).owner();

        given("gets the call refused").is_refused("cannot refer to its owner");

        given("is accepted if it is retained")
            .retain()
            .leaves_no(REFERENCES)
            .warns("nothing deletes it");

        given("is accepted if prune tracks it")
            .prune("main")
            .leaves_no(REFERENCES)
            .leaves(SET_LABEL, MAIN_SET)
            .warns("only prune deletes it");

        given("is cleaned up by an empty call with allow_empty")
            .prune("main")
            .then()
            .owner()
            .prune("main")
            .allow_empty()
            .prunes(&[name]);

        row(format!("{name} can refer to a cluster-scoped owner"))
            .apply(named(name))
            .owned_by(named("Fleet/all"))
            .leaves(r#".metadata.ownerReferences[uid="all-uid"].kind"#, "Fleet");
    }
}

#[test]
fn what_gets_no_reference_label_or_check() {
    row("the owner itself")
        .updated_by("person", database("spec: {size: 1}"))
        .apply(blue())
        .apply(database("metadata: {finalizers: [a.io/b]}"))
        .owner()
        .prune("main")
        .leaves_no(REFERENCES)
        .leaves_no(SET_LABEL);

    row("a subresource")
        .updated_by("person", object("Database/other", "spec: {size: 1}"))
        .apply(blue())
        .apply(object("Database/other", "status: {phase: Up}"))
        .subresource("status")
        .owner()
        .prune("main")
        .body_lacks(REFERENCES)
        .body_lacks(SET_LABEL)
        .leaves(".status.phase", "Up");
}

#[test]
fn the_callers_own_preconditions() {
    let with = |metadata| object("ConfigMap/settings", &format!("metadata: {{{metadata}}}"));

    row("a uid does not create an object")
        .apply(with("uid: gone"))
        .fails(Stale, "is gone");

    row("a uid does not reach a successor")
        .applied_by(US, blue())
        .apply(with("uid: gone"))
        .fails(Stale, "another object");

    row("an old resourceVersion writes nothing")
        .applied_by(US, blue())
        .apply(with("resourceVersion: '7'"))
        .sends(&[])
        .fails(Stale, "has changed");
}

#[test]
fn block_owner_deletion() {
    let blocks = format!("{OUR_REFERENCE}.blockOwnerDeletion");
    let blocking = |row: Row| row.owner().with(|it| it.block_owner_deletion = true);
    let made = |rule| row(rule).apply(settings("colour: blue")).owner();

    made("is off unless the call asks").leaves_no(&blocks);
    blocking(made("is on a new object")).leaves(&blocks, "true");
    blocking(
        made("and on an old one")
            .then()
            .apply(settings("colour: blue")),
    )
    .leaves(&blocks, "true");
    blocking(
        made("also with create_only")
            .then()
            .apply(settings("colour: red")),
    )
    .create_only()
    .leaves(&blocks, "true")
    .leaves(".data.colour", "blue");
    blocking(made("a retained object still has no reference"))
        .retain()
        .leaves_no(REFERENCES);

    row("it needs an owner")
        .apply(settings(""))
        .with(|it| it.block_owner_deletion = true)
        .is_refused("block_owner_deletion needs an owner");
}
