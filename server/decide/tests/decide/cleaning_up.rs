//! docs/reconcile.md: "Cleaning up". Finalize decides as an empty Apply does.

use serde_json::Value;

use crate::fixture::*;

const ROLE: &str = "ClusterRole/reader";
const MEMBER: &str = "ConfigMap/settings";
const CLAIM: &str = "PersistentVolumeClaim/data";

fn applied(row: Row, names: &[&str]) -> Row {
    let row = names.iter().map(|it| named(it)).fold(row, Row::apply);
    row.owner().prune("main").then()
}

fn emptying(row: Row) -> Row {
    row.owner().prune("main").allow_empty()
}

/// One member refers to the owner, and one cannot.
fn given(rule: impl Into<String>) -> Row {
    emptying(applied(row(rule), &[ROLE, MEMBER]))
}

#[test]
fn the_steps() {
    let steps = [
        "Widget/one",
        "ValidatingWebhookConfiguration/guard",
        "Deployment/web",
        "Service/web",
        "ServiceAccount/web",
        "Namespace/extra",
    ];

    emptying(applied(
        row("custom resources go first, then the rest in reverse"),
        &steps,
    ))
    .allow_data_loss()
    .prunes(&steps);

    applied(
        row("while the set stays, they go with the workloads"),
        &steps[..2],
    )
    .apply(named("Secret/stays"))
    .owner()
    .prune("main")
    .prunes(&[steps[1], steps[0]]);
}

#[test]
fn when_the_members_go() {
    for state in [Alive, Terminating, Gone, Forbidden, MadeUp] {
        given(format!("if the owner is {state:?}"))
            .owner_is(&[state])
            .prunes(&[ROLE, MEMBER]);
    }

    given("the copy finds them once a foreground delete has taken the parent")
        .deleted(PARENT)
        .deleted(MEMBER)
        .owner_is(&[Terminating])
        .prunes(&[ROLE]);

    let first = emptying(applied(
        row("a parent made for that is no orphan"),
        &["PersistentVolume/disk"],
    ));
    emptying(first.deleted(PARENT).owner_is(&[Terminating]).then())
        .owner_is(&[Terminating])
        .allow_data_loss()
        .prunes(&["PersistentVolume/disk"]);
}

#[test]
fn when_the_set_is_left_as_it_is() {
    given("the owner is about to orphan its dependents")
        .owner_is(&[Orphaning])
        .leaves_the_set("without its dependents");

    for state in [Terminating, Gone, Forbidden] {
        given(format!("it has orphaned them, and is {state:?}"))
            .orphaned(PARENT)
            .owner_is(&[state])
            .leaves_the_set("orphaned");
    }

    given("another object has its name")
        .owner_is(&[Replaced])
        .leaves_the_set("another object has the owner's name");

    given("it cannot be read, and the parent refers to another uid")
        .with(|it| it.owner.as_mut().unwrap().uid = "earlier".into())
        .owner_is(&[Forbidden])
        .leaves_the_set("another owner");

    let spared = applied(
        row("it has orphaned them after a clean-up that kept the parent"),
        &["PersistentVolume/disk", MEMBER],
    );
    emptying(emptying(spared).owner_is(&[Forbidden]).then())
        .orphaned(PARENT)
        .owner_is(&[Terminating])
        .allow_data_loss()
        .leaves_the_set("orphaned");
}

#[test]
fn a_parent_that_refers_to_another_uid() {
    let given = |rule| given(rule).with(|it| it.owner.as_mut().unwrap().uid = "other".into());

    given("is left if the owner is gone, since it may be a successor's")
        .owner_is(&[Gone])
        .leaves_the_set("another owner");

    given("also if the owner was still terminating before the parent was read")
        .owner_is(&[Terminating, Gone])
        .leaves_the_set("another owner");

    given("and if the second read finds the successor")
        .owner_is(&[Terminating, Replaced])
        .leaves_the_set("another object has the owner's name");

    given("is a predecessor's while the owner still has the name")
        .owner_is(&[Terminating])
        .prunes(&[ROLE])
        .spares(MEMBER, "another object controls it");
}

#[test]
fn which_members_stay() {
    given("one that has lost its reference to an owner that is going")
        .orphaned(MEMBER)
        .owner_is(&[Terminating])
        .prunes(&[ROLE])
        .spares(MEMBER, "it is orphaned");

    given("but not while the owner is alive")
        .orphaned(MEMBER)
        .prunes(&[ROLE, MEMBER]);

    let retained = row("a retained object")
        .apply(named("Secret/login"))
        .retain();
    emptying(applied(retained, &[MEMBER]))
        .owner_is(&[Terminating])
        .prunes(&[MEMBER]);

    let kinds = r#".metadata.annotations["applyset.kubernetes.io/contains-group-kinds"]"#;
    let with_data = |rule| {
        let row = applied(row(rule), &[CLAIM, "PersistentVolume/disk"]);
        emptying(row).owner_is(&[Terminating]).about(PARENT)
    };

    with_data("those that bear data")
        .spares(CLAIM, "allow_data_loss")
        .leaves(kinds, "PersistentVolume,PersistentVolumeClaim");

    with_data("a parent without an owner is not kept for one that goes with the owner")
        .deleted(PARENT)
        .leaves_no(REFERENCES)
        .leaves(kinds, "PersistentVolume");
}

#[test]
fn which_sets_finalize_removes() {
    let cluster = given("a set");
    let (parent, copy) = (cluster.found(PARENT), cluster.found(COPY));
    let set_of = |config_map: &Value, manager: &str, owner: &str| {
        let options = finalize(|it| {
            it.field_manager = manager.to_owned();
            it.owner = Some(owner_reference(&named(owner)));
        });
        let prune = options.unwrap().set_of(config_map);
        prune.map(|it| it.set.id().to_owned())
    };

    let mut impostor = parent.clone();
    impostor["metadata"]["name"] = "impostor".into();

    #[rustfmt::skip]
    let rows = [
        ("one of its owner and manager", &parent, US, "Database/db", Some(MAIN_SET)),
        ("one of which only the copy is left", &copy, US, "Database/db", Some(MAIN_SET)),
        ("not another manager's", &parent, "other", "Database/db", None),
        ("not another owner's", &parent, US, "Database/other", None),
        ("not a ConfigMap that only has a parent's data", &impostor, US, "Database/db", None),
    ];
    for (rule, config_map, manager, owner, id) in rows {
        assert_eq!(
            set_of(config_map, manager, owner).as_deref(),
            id,
            "row {rule:?}"
        );
    }

    for consent in [false, true] {
        let options = finalize(|it| it.allow_data_loss = consent).unwrap();
        assert_eq!(options.set_of(&parent).unwrap().allow_data_loss, consent);
    }
}

#[test]
fn finalize_needs_an_owner_with_its_uid() {
    let without_owner = finalize(|it| it.owner = None);
    let without_uid = finalize(|it| it.owner.as_mut().unwrap().uid.clear());

    for (parsed, words) in [
        (without_owner, "owner is required"),
        (without_uid, "uid is required"),
    ] {
        let error = parsed.unwrap_err();
        assert_eq!(error.kind(), Invalid);
        assert!(error.message.contains(words), "{error:?}");
    }
}
