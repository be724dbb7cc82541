//! docs/reconcile.md: "Prune".

use std::collections::HashSet;

use applyd_decide::address::Collection;
use applyd_decide::identity::Name;
use applyd_decide::prune::{Prune, identities_needed_by};
use serde_json::Value;

use crate::fixture::*;

/// A call with these objects, on the owner's set `main`.
fn call(row: Row, objects: &[Value]) -> Row {
    let row = objects.iter().cloned().fold(row, Row::apply);
    row.owner().prune("main")
}

/// One call has applied `Secret/stays` and `dropped`. The next lacks `dropped`.
fn dropping(rule: &str, dropped: &[Value]) -> Row {
    let first = call(row(rule), dropped).apply(named("Secret/stays"));
    call(first.then(), &[named("Secret/stays")])
}

fn old() -> Value {
    named("ConfigMap/settings")
}

#[test]
fn prune_deletes_what_the_same_set_applied_before() {
    dropping(
        "a member that the call lacks goes, if it is as it was listed",
        &[old()],
    )
    .sends(&["apply if uid and version", "delete if uid and version"])
    .prunes(&["ConfigMap/settings"]);

    let members = ["ConfigMap/a", "Deployment/b", "Service/c"].map(named);
    dropping("members go in the reverse order of their kinds", &members).prunes(&[
        "Deployment/b",
        "Service/c",
        "ConfigMap/a",
    ]);

    let next = |rule| {
        call(row(rule), &[old()])
            .then()
            .apply(named("ConfigMap/new"))
    };

    next("two calls on one set delete each other's objects")
        .owner()
        .prune("main")
        .prunes(&["ConfigMap/settings"]);

    next("another set name is another set")
        .owner()
        .prune("web")
        .prunes(&[]);

    next("another manager has another set")
        .by("other")
        .owner()
        .prune("main")
        .prunes(&[]);

    next("another owner has another set")
        .owned_by(named("Database/other"))
        .prune("main")
        .prunes(&[]);
}

#[test]
fn an_empty_call() {
    let given = |rule| call(call(row(rule), &[old()]).then(), &[]);

    given("is refused").is_refused("needs allow_empty");

    given("is still empty with the owner in it")
        .apply(database("spec: {size: 1}"))
        .is_refused("needs allow_empty");

    given("deletes everything with allow_empty")
        .allow_empty()
        .prunes(&["ConfigMap/settings"]);
}

#[test]
fn what_bears_data() {
    let stateful_set = |policy| {
        let spec =
            format!("spec: {{persistentVolumeClaimRetentionPolicy: {{whenDeleted: {policy}}}}}");
        object("StatefulSet/db", &spec)
    };
    let members = [
        (
            "PersistentVolumeClaim/data",
            named("PersistentVolumeClaim/data"),
        ),
        ("PersistentVolume/disk", named("PersistentVolume/disk")),
        ("Namespace/extra", named("Namespace/extra")),
        ("CustomResourceDefinition/widgets.example.com", widget_crd()),
        ("StatefulSet/db", stateful_set("Delete")),
    ];

    for (name, member) in members {
        let member = [member];

        dropping(&format!("{name} stays"), &member)
            .prunes(&[])
            .spares(name, "allow_data_loss");

        dropping(&format!("{name} goes with allow_data_loss"), &member)
            .allow_data_loss()
            .prunes(&[name]);
    }

    dropping(
        "a StatefulSet that keeps its claims goes",
        &[stateful_set("Retain")],
    )
    .prunes(&["StatefulSet/db"]);

    let spared = dropping(
        "a spared member is found again",
        &[named("PersistentVolume/disk")],
    );
    call(spared.then(), &[named("Secret/stays")])
        .allow_data_loss()
        .prunes(&["PersistentVolume/disk"]);
}

#[test]
fn what_a_remaining_object_needs() {
    dropping("its Namespace stays", &[named("Namespace/extra")])
        .allow_data_loss()
        .apply(named("ConfigMap/extra/settings"))
        .spares("Namespace/extra", "an object that stays needs it");

    dropping("its CRD stays", &[widget_crd()])
        .allow_data_loss()
        .apply(named("Widget/one"))
        .spares("CustomResourceDefinition/widgets.example.com", "needs it");

    let members = ["Namespace/shop", "ConfigMap/settings"].map(named);
    dropping("the Namespace of the owner stays", &members)
        .allow_data_loss()
        .prunes(&["ConfigMap/settings"])
        .spares("Namespace/shop", "needs it");
}

#[test]
fn under_when_ready_only_what_will_go_waits() {
    let kept = annotated(old(), "helm.sh/resource-policy", "keep");
    let rows = [
        ("a member that is due", old(), None),
        (
            "not one that is marked to be kept",
            kept,
            Some("resource-policy"),
        ),
        (
            "nor one that bears data",
            named("PersistentVolume/disk"),
            Some("allow_data_loss"),
        ),
        (
            "a Namespace, although a member that waits needs it",
            named("Namespace/extra"),
            None,
        ),
    ];

    for (rule, member, words) in rows {
        let call = dropping(rule, std::slice::from_ref(&member))
            .with(|it| it.prune.as_mut().unwrap().when_ready = true);
        let options = call.options();
        let set = options.prune.as_ref().unwrap();
        call.expect("when_ready", set.when_ready, true);

        let mut prune = Prune::new(&options, set, call.items(), []).unwrap();
        prune.keep(&Name::of(&named("Secret/extra/waiting")).unwrap());

        let name = Name::of(&member).unwrap();
        let address =
            Collection::new(resource(&name.kind.name), &name.namespace).address(&name.name);
        let objection = prune.lasting_objection(&address, &call.found(&name_of(&member)).into());
        call.expect("it is spared", objection.is_some(), words.is_some())
            .expect_words(&objection.unwrap_or_default(), words.unwrap_or_default());
    }
}

#[test]
fn what_no_late_delete_may_hit() {
    let widget = Collection::new(resource("Widget"), "extra").address("one");
    let needed = [
        named("Widget/extra/one"),
        named("Namespace/extra"),
        widget_crd(),
    ];

    assert_eq!(
        identities_needed_by(&[&widget]),
        HashSet::from(needed.map(|it| Name::of(&it).unwrap().identity())),
        "an object that the call names, its Namespace and its CRD"
    );
}

#[test]
fn what_is_no_longer_or_never_was_a_member() {
    let label = format!("metadata: {{labels: {{applyset.kubernetes.io/part-of: {MAIN_SET}}}}}");

    dropping(
        "an object stays whose label our manager did not apply",
        &[old()],
    )
    .applied_by("copier", object("ConfigMap/copy", &label))
    .updated_by(US, object("ConfigMap/created", &label))
    .prunes(&["ConfigMap/settings"]);

    dropping("an object stays that another object controls", &[old()])
        .updated_by("rival", controlled_by("rival"))
        .spares("ConfigMap/settings", "another object controls it");

    dropping(
        "so does one that another object takes after the list",
        &[old()],
    )
    .meanwhile(|it| it.updated_by("rival", controlled_by("rival")))
    .spares("ConfigMap/settings", "another object controls it");

    dropping("a new object under an old member's name stays", &[old()])
        .meanwhile(|it| {
            it.deleted("ConfigMap/settings")
                .updated_by("person", settings("new: one"))
        })
        .about("ConfigMap/settings")
        .prunes(&[])
        .leaves(".data.new", "one");

    let unlabelled = || {
        object(
            "ConfigMap/settings",
            "metadata: {labels: {applyset.kubernetes.io/part-of: other}}",
        )
    };
    dropping(
        "an object stays that leaves the set after the list",
        &[old()],
    )
    .meanwhile(move |it| it.updated_by("person", unlabelled()))
    .spares("ConfigMap/settings", "has just left the set");

    let terminating = format!("metadata: {{deletionTimestamp: {NOW}}}");
    dropping("a terminating member is not deleted again", &[old()])
        .with_unowned(object("ConfigMap/settings", &terminating))
        .prunes(&[]);

    let owner = label.replace("{labels", "{uid: db-uid, labels");
    dropping(
        "the owner stays, even with the label",
        &[named("Database/old")],
    )
    .applied_by(US, database(&owner))
    .prunes(&["Database/old"]);

    row("without an owner, a controller that our manifest named is no obstacle")
        .apply(controlled_by("rival"))
        .prune("main")
        .then()
        .prune("main")
        .allow_empty()
        .prunes(&["ConfigMap/settings"]);
}

#[test]
fn what_the_inventory_says_afterwards() {
    let kinds = r#".metadata.annotations["applyset.kubernetes.io/contains-group-kinds"]"#;

    dropping("a kind goes with its last member", &[old()])
        .about(PARENT)
        .leaves(kinds, "Secret");

    let terminating = format!("metadata: {{deletionTimestamp: {NOW}}}");
    dropping("that of a terminating member stays", &[old()])
        .with_unowned(object("ConfigMap/settings", &terminating))
        .about(PARENT)
        .leaves(kinds, "ConfigMap,Secret");

    dropping(
        "a member that is named only by a subresource stays, with its kind",
        &[named("Deployment/web")],
    )
    .apply(web("replicas: 2"))
    .subresource("scale")
    .about(PARENT)
    .prunes(&[])
    .leaves(kinds, "Deployment.apps,Secret");

    dropping(
        "a dry run leaves it, and the members, as they are",
        &[old()],
    )
    .dry_run()
    .prunes(&["ConfigMap/settings"])
    .changes_nothing();
}

/// Clusters hold these names, so they were worked out without the crate.
#[test]
fn what_a_set_leaves_in_the_cluster() {
    let annotation = |key| format!(r#".metadata.annotations["applyset.kubernetes.io/{key}"]"#);
    let members = ["Deployment/web", "ConfigMap/extra/settings"].map(named);

    call(
        row("each member has the label, applied by our manager"),
        &members,
    )
    .leaves(SET_LABEL, MAIN_SET)
    .has_managers(SET_LABEL, &["operator Apply"]);

    call(
        row("the parent is a ConfigMap that the owner owns"),
        &members,
    )
    .about(PARENT)
    .leaves(
        ".metadata.ownerReferences",
        &format!("[{}]", reference_to("db")),
    )
    .leaves(r#".metadata.labels["applyset.kubernetes.io/id"]"#, MAIN_SET)
    .leaves(&annotation("tooling"), "applyd/v1")
    .leaves(
        &annotation("contains-group-kinds"),
        "ConfigMap,Deployment.apps",
    )
    .leaves(&annotation("additional-namespaces"), "extra")
    .has_managers(&annotation("tooling"), &["applyd-applyset Apply"]);

    call(
        row("the parent is in the owner's namespace, not the call's"),
        &members,
    )
    .with(|it| it.namespace = "extra".into())
    .about(PARENT)
    .leaves(".metadata.namespace", "shop");

    row("under a cluster-scoped owner it is in the call's namespace")
        .apply(old())
        .owned_by(named("Fleet/all"))
        .prune("main")
        .with(|it| it.namespace = "extra".into())
        .about("ConfigMap/extra/applyd-set-69bdee1193c6c64e969f8f67")
        .leaves(".metadata.namespace", "extra");

    row("without an owner it is in the call's namespace")
        .apply(old())
        .prune("main")
        .with(|it| it.namespace = "extra".into())
        .about("ConfigMap/extra/applyd-set-37c3bb10341faf317f59ab98")
        .leaves_no(".metadata.ownerReferences");

    row("that namespace is then part of the set's identity")
        .apply(old())
        .prune("main")
        .then()
        .apply(old())
        .prune("main")
        .with(|it| it.namespace = "extra".into())
        .fails(NotOwned, "another set");

    dropping(
        "without the parent, prune does not know a dropped kind",
        &[old()],
    )
    .deleted(PARENT)
    .prunes(&[]);

    row("a set without an owner needs a name")
        .apply(old())
        .prune("")
        .is_refused("needs an owner or a set_name");
}
