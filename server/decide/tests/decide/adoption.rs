//! docs/reconcile.md: how an existing object gains its owner's reference.

use crate::fixture::*;

const WRITE: &str = "apply if uid and version";
const HOLD: &str = "{apiVersion: v1, kind: ConfigMap, name: settings, uid: uid-1}";

/// The call gives an owner to an object that we have applied without one.
fn adopting(rule: impl Into<String>) -> Row {
    again(row(rule).applied_by(US, settings("colour: blue")))
}

fn again(row: Row) -> Row {
    row.apply(settings("colour: blue")).owner()
}

fn ours_alone() -> String {
    format!("[{}]", reference_to("db"))
}

#[test]
fn the_state_of_an_owner() {
    let owner = finalize(|_| {}).unwrap().owner;

    #[rustfmt::skip]
    let rows = [
        ("uid: db-uid", Alive),
        ("uid: db-uid, finalizers: [orphan]", Alive),
        ("uid: db-uid, deletionTimestamp: then, finalizers: [a.io/b]", Terminating),
        ("uid: db-uid, deletionTimestamp: then, finalizers: [foregroundDeletion]", Terminating),
        ("uid: db-uid, deletionTimestamp: then, finalizers: [a.io/b, orphan]", Orphaning),
        ("uid: other", Replaced),
        ("uid: other, deletionTimestamp: then", Replaced),
    ];

    for (metadata, state) in rows {
        let live = database(&format!("metadata: {{{metadata}}}"));
        assert_eq!(owner.state_of(&live), state, "row {metadata:?}");
    }
}

#[test]
fn an_owner_that_is_gone_or_going_gets_nothing() {
    let rows = [
        (Terminating, "is being deleted"),
        (Orphaning, "is being deleted"),
        (Gone, "is gone"),
        (Replaced, "has another uid"),
    ];

    for (state, words) in rows {
        adopting(format!("not an object, if it is {state:?}"))
            .owner_is(&[state])
            .fails(Stale, words)
            .fails(Stale, "shop/db")
            .is_retryable(false)
            .changes_nothing();

        adopting(format!("nor one under create_only, if it is {state:?}"))
            .create_only()
            .owner_is(&[state])
            .fails(Stale, words)
            .changes_nothing();
    }
}

#[test]
fn an_owner_that_cannot_be_read() {
    adopting("without the right to, it is taken at its word, with a warning")
        .owner_is(&[Forbidden])
        .sends(&["read owner", WRITE])
        .leaves(REFERENCES, &ours_alone())
        .warns("grant get on that kind");

    adopting("one that a test has made up needs no warning")
        .owner_is(&[MadeUp])
        .sends(&["read owner", WRITE])
        .leaves(REFERENCES, &ours_alone())
        .has_no_warnings();
}

#[test]
fn when_the_owner_is_not_read() {
    again(row("for a new object")).sends(&["apply if absent"]);

    again(adopting("for an object that has the reference").then()).sends(&[WRITE]);

    adopting("for a retained object").retain().sends(&[WRITE]);
}

#[test]
fn the_reference_goes_under_a_hold() {
    adopting("the hold goes once the owner has been read again")
        .sends(&["read owner", WRITE, "read owner", WRITE])
        .leaves(REFERENCES, &ours_alone());

    let held = |rule| adopting(rule).killed_after("apply");

    held("it is a reference from the object to itself")
        .leaves(REFERENCES, &format!("[{}, {HOLD}]", reference_to("db")));

    again(held("the next call removes one that is left, after a read"))
        .sends(&["read owner", WRITE])
        .leaves(REFERENCES, &ours_alone());

    again(held("also under create_only"))
        .create_only()
        .leaves(REFERENCES, &ours_alone());

    again(held("but not if the owner has gone"))
        .owner_is(&[Gone])
        .fails(Stale, "is gone")
        .changes_nothing();

    adopting("it stays if the owner goes between the two reads")
        .owner_is(&[Alive, Gone])
        .fails(Stale, "is gone")
        .afterwards()
        .leaves(r#".metadata.ownerReferences[uid="uid-1"]"#, HOLD);

    adopting("a dry run reads the owner, and shows no hold")
        .dry_run()
        .sends(&["read owner", "dry run"])
        .shows(REFERENCES, &ours_alone());
}

#[test]
fn the_parent_is_adopted_like_a_member() {
    let call = |row: Row| row.apply(named("Secret/login")).owner().prune("main");
    let orphaned = |rule| call(call(row(rule)).then().orphaned(PARENT)).about(PARENT);

    orphaned("it gains the reference of an owner that is alive").leaves(REFERENCES, &ours_alone());

    orphaned("if the owner has gone, the call writes nothing")
        .owner_is(&[Gone])
        .fails(Stale, "is gone")
        .sends(&[])
        .changes_nothing();

    orphaned("if it goes between the two reads, the parent keeps its hold")
        .owner_is(&[Alive, Gone])
        .fails(Stale, "is gone")
        .sends(&[])
        .afterwards()
        .leaves(
            r#".metadata.ownerReferences[uid="uid-1"].kind"#,
            "ConfigMap",
        );

    call(row(
        "a new parent needs no read, if its members go with the owner",
    ))
    .owner_is(&[Gone])
    .succeeds();

    let outliving = |rule| call(row(rule)).apply(named("ClusterRole/reader"));

    outliving("a member that would outlive a gone owner is not created")
        .owner_is(&[Gone])
        .fails(Stale, "is gone")
        .changes_nothing();

    outliving("a finalizer may still apply a new set")
        .owner_is(&[Terminating])
        .leaves(SET_LABEL, MAIN_SET);
}
