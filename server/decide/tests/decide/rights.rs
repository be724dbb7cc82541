//! docs/rbac.md.

use std::collections::BTreeMap;

use applyd_api::v1::TakeOver;
use applyd_decide::address::Collection;
use applyd_decide::rights::{Needs, Uses};

use crate::fixture::*;

/// Such as `shop/configmaps: create get patch`, for each resource.
fn rights(row: &Row, uses: Uses) -> Vec<String> {
    let call = row.options();
    let needs = Needs {
        call: &call,
        items: row.items(),
        owner: call
            .owner
            .as_ref()
            .map(|it| Collection::new(resource(&it.name.kind.name), it.namespace())),
        reads: Vec::new(),
        leftover_kinds: Vec::new(),
        uses,
    };

    let mut verbs = BTreeMap::<_, Vec<_>>::new();
    for right in needs.rights().expect("known kinds") {
        let place = format!("{}/{}", right.namespace, right.resource);
        verbs.entry(place).or_default().push(right.verb);
    }
    let line = |(place, verbs): (_, Vec<_>)| format!("{place}: {}", verbs.join(" "));
    verbs.into_iter().map(line).collect()
}

fn applying(name: &str) -> Row {
    row(name).apply(named(name))
}

#[test]
fn each_option_adds_what_it_needs_and_no_more() {
    const PARENT: &str = "shop/configmaps: create delete get patch";
    const OWNER: &str = "shop/databases: get";
    const APPLIED: &str = "shop/secrets: create get patch";
    const MEMBER: &str = "shop/secrets: create delete get list patch";

    let secret = || applying("Secret/a");
    let take_over = TakeOver {
        managers: vec!["old".to_owned()],
        kinds: Vec::new(),
    };
    let finalizer = |row: Row| {
        row.owner()
            .prune("")
            .with(|it| it.finalizer = "a.io/b".into())
    };

    #[rustfmt::skip]
    let rows: [(_, _, &[&str]); 14] = [
        ("an apply", secret(), &[APPLIED]),
        ("an owner", secret().owner(), &[OWNER, APPLIED]),
        ("prune", secret().prune("a"), &[PARENT, MEMBER]),
        ("not of what is retained", secret().retain().prune("a"), &[PARENT, APPLIED]),
        ("or bears data", applying("PersistentVolumeClaim/a").prune("a"),
         &[PARENT, "shop/persistentvolumeclaims: create get list patch"]),
        ("it also lists in the parent's namespace", applying("Secret/abroad/a").prune("a"),
         &["abroad/secrets: create delete get list patch", PARENT, "shop/secrets: list"]),
        ("a wait", secret().with(|it| it.wait = "5s".parse().ok()), &["shop/secrets: create get patch watch"]),
        ("a recreate, with its record", applying("Service/a").recreate(),
         &["shop/secrets: create delete get patch", "shop/services: create delete get patch"]),
        ("run_once", row("it").apply(workload("Job/a")).run_once(),
         &["shop/configmaps: create get patch", "shop/jobs: create delete get patch"]),
        ("Events", secret().owner().with(|it| it.record_events = true),
         &[OWNER, "shop/events: create get patch", APPLIED]),
        ("a status", applying("Database/db").subresource("status"), &[OWNER, "shop/databases/status: patch"]),
        ("a finalizer that only Finalize writes", finalizer(secret()), &[PARENT, "shop/databases: get patch", MEMBER]),
        ("one that a member needs", finalizer(applying("StorageClass/a")),
         &["/storageclasss: create delete get list patch", PARENT, "shop/databases: get patch", "shop/namespaces: get"]),
        ("take_over prunes a retained object's kind too",
         secret().retain().apply(settings("")).owner().prune("").with(|it| it.take_over = Some(take_over)),
         &["shop/configmaps: create delete get list patch", OWNER, MEMBER]),
    ];
    for (rule, row, expected) in rows {
        assert_eq!(rights(&row, Uses::default()), expected, "row {rule:?}");
    }
}

#[test]
fn so_does_what_else_the_caller_does() {
    let secret = || applying("Secret/a").owner();
    let using = |change: fn(&mut Uses)| {
        let mut uses = Uses::default();
        change(&mut uses);
        uses
    };
    let (status, openshift) = (
        using(|it| it.status = true),
        using(|it| it.openshift = true),
    );

    #[rustfmt::skip]
    let rows: [(_, _, _, &[&str]); 7] = [
        ("a Watch", secret().retain().prune(""), using(|it| it.watch = true),
         &["shop/configmaps: create delete get list patch watch", "shop/databases: get list watch",
           "shop/secrets: create get list patch watch"]),
        ("Finalize", secret().prune(""), using(|it| it.finalize = true),
         &["shop/configmaps: create delete get list patch"]),
        ("the owner's status", secret(), status, &["shop/databases/status: patch"]),
        ("which a renamed manager migrates", secret().migrate_from("old"), status,
         &["shop/databases: get patch", "shop/databases/status: patch"]),
        ("OpenShift asks nothing of new objects", secret(), openshift, &[]),
        ("but of adopted ones", secret().adopt(), openshift, &["shop/secrets: create delete get patch"]),
        ("and of blocking ones", secret().with(|it| it.block_owner_deletion = true), openshift,
         &["shop/databases/finalizers: update", "shop/secrets: create delete get patch"]),
    ];
    for (rule, row, uses, expected) in rows {
        let (mut more, without) = (rights(&row, uses), rights(&row, Uses::default()));

        more.retain(|it| !without.contains(it));
        assert_eq!(more, expected, "row {rule:?}");
    }
}
