//! docs/reconcile.md: the `finalizer` of "Cleaning up".

use std::sync::Arc;

use applyd_decide::address::{Address, Collection};
use applyd_decide::live::Live;
use applyd_decide::owner_hold::{Hold, removing};
use applyd_decide::set_note::went_with_namespace;
use applyd_decide::write::Patch;
use serde_json::json;

use crate::fixture::*;

const NAME: &str = "example.com/cleanup";

fn with_finalizer(row: Row, name: &str) -> Row {
    row.with(|it| it.finalizer = name.to_owned())
}

fn owner_with(metadata: &str) -> (Address, Live) {
    let live = database(&format!("metadata: {{resourceVersion: '7', {metadata}}}"));
    let address = Collection::new(resource("Database"), "shop").address("db");
    (address, live.into())
}

/// The finalizers that a write leaves, once its preconditions are checked.
fn written(patch: Option<Patch>) -> String {
    let Some(patch) = patch else {
        return "nothing".to_owned();
    };

    let metadata = &patch.body["metadata"];
    assert_eq!(
        json!([metadata["uid"], metadata["resourceVersion"]]),
        json!(["db-uid", "7"])
    );
    metadata["finalizers"].to_string()
}

#[test]
fn it_is_needed_only_for_a_member_that_cannot_refer_to_the_owner() {
    let applying = |name| row("the call").apply(named(name)).owner();

    #[rustfmt::skip]
    let rows = [
        ("not beside the owner", applying("ConfigMap/a"), false),
        ("in another namespace", applying("ConfigMap/abroad/a"), true),
        ("at cluster scope", applying("ClusterRole/a"), true),
        ("not for a retained object", applying("ClusterRole/a").retain(), false),
        ("never under a cluster-scoped owner", applying("ClusterRole/a").owned_by(named("Fleet/all")), false),
    ];
    for (rule, row, expected) in rows {
        let row = with_finalizer(row.prune(""), NAME);
        let items: Vec<Arc<_>> = row.items().to_vec();

        let is_needed = Hold::of(&row.options(), &items).is_some();
        assert_eq!(is_needed, expected, "row {rule:?}");
    }
}

#[test]
fn it_is_written_beside_the_others_and_only_to_the_owner() {
    let options = finalize(|it| it.finalizer = NAME.to_owned()).expect("a valid call");
    let applying = row("the call").apply(named("ClusterRole/a")).owner();
    let applying = with_finalizer(applying.prune(""), NAME);
    let call = applying.options();
    let hold = Hold::of(&call, applying.items()).expect("a member needs it");

    #[rustfmt::skip]
    let rows = [
        ("the first", "uid: db-uid",
         r#"["example.com/cleanup"]"#, "nothing"),
        ("after others", "uid: db-uid, finalizers: [a.io/b]",
         r#"["a.io/b","example.com/cleanup"]"#, "nothing"),
        ("it is there, without the set's note", "uid: db-uid, finalizers: [a.io/b, example.com/cleanup, orphan]",
         r#"["a.io/b","example.com/cleanup","orphan"]"#, r#"["a.io/b","orphan"]"#),
        ("the owner is going", "uid: db-uid, deletionTimestamp: now, finalizers: [example.com/cleanup]",
         "Stale", "[]"),
        ("a later object of its name", "uid: other, finalizers: [example.com/cleanup]",
         "Stale", "nothing"),
    ];
    for (rule, metadata, added, removed) in rows {
        let (address, live) = owner_with(metadata);

        let adding = match hold.adding(&address, &live) {
            Ok(patch) => written(patch),
            Err(error) => format!("{:?}", error.kind()),
        };
        let removing = removing(&options, &options.notes_on(&live), &address, &live);
        let removing = written(removing.expect("no note is new"));
        assert_eq!([adding, removing], [added, removed], "row {rule:?}");
    }
}

#[test]
fn it_needs_a_domain_an_owner_and_prune() {
    let call = |rule| row(rule).apply(settings(""));

    for name in [
        "orphan",
        "example.com/",
        "/a",
        "a.io/b/c",
        "a.io/b c",
        "A.io/b",
    ] {
        with_finalizer(call(name).owner().prune(""), name).is_refused("DOMAIN/NAME");
        assert!(finalize(|it| it.finalizer = name.to_owned()).is_err());
    }
    with_finalizer(
        call("kopf's").owner().prune(""),
        "kopf.zalando.org/KopfFinalizerMarker",
    )
    .succeeds();

    with_finalizer(call("no prune").owner(), NAME).is_refused("finalizer needs an owner and prune");
    with_finalizer(call("no owner").prune("a"), NAME).is_refused("finalizer needs an owner");
}

#[test]
fn only_an_owner_deleted_after_its_namespace_went_with_it() {
    let deleted = |second: Option<u8>| {
        let time = second.map(|it| format!("2026-01-01T00:00:0{it}Z"));
        json!({"metadata": {"deletionTimestamp": time}})
    };

    let rows = [
        ("later", Some(6), Some(1), true),
        ("in the same second", Some(1), Some(1), false),
        ("earlier", Some(0), Some(1), false),
        ("the namespace stays", Some(1), None, false),
        ("the owner stays so far", None, Some(1), false),
    ];
    for (rule, owner, namespace, expected) in rows {
        let went = went_with_namespace(&deleted(owner), &deleted(namespace));
        assert_eq!(went, expected, "row {rule:?}");
    }
}
