//! docs/watch.md: "What triggers".

use applyd_api::v1::TriggerCause::{Changed, Deleted, Drifted, Readiness, Resync};
use applyd_decide::watch::{Role, Selection};
use serde_json::Value;

use crate::fixture::*;

fn member(rule: &str, object: Value) -> Row {
    row(rule).apply(object).owner().prune("main")
}

fn status(fields: &str) -> Value {
    database(&format!("status: {{{fields}}}"))
}

#[test]
fn a_change_by_someone_else() {
    let given = |rule| member(rule, settings("colour: blue, size: large"));

    given("a value of ours is edited")
        .followed_by(|it| it.updated_by("person", settings("colour: red")))
        .triggers(Drifted)
        .at(&[".data.colour"], &["person"]);

    given("it is removed, which leaves no manager")
        .followed_by(|it| it.updated_by("person", settings("colour: null")))
        .triggers(Drifted)
        .at(&[".data.colour"], &[]);

    given("so is the last key of a map")
        .followed_by(|it| it.updated_by("person", object("ConfigMap/settings", "data: null")))
        .triggers(Drifted)
        .at(&[".data.colour", ".data.size"], &[]);

    let mut unlabelled = named("ConfigMap/settings");
    unlabelled["metadata"]["labels"] = Value::Null;
    given("the set's label is removed")
        .followed_by(|it| it.updated_by("person", unlabelled))
        .triggers(Drifted)
        .at(&[SET_LABEL], &[]);

    given("a field is added beside ours")
        .followed_by(|it| it.updated_by("person", settings("shape: round")))
        .triggers_nothing();

    given("a field of ours gains a second owner")
        .followed_by(|it| it.applied_by("other", settings("colour: blue")))
        .triggers_nothing();

    let selector = |app| web(&format!("selector: {{matchLabels: {{app: {app}}}}}"));
    member("an atomic value is named as a whole", selector("shop"))
        .followed_by(|it| it.updated_by("person", selector("blog")))
        .triggers(Drifted)
        .at(&[".spec.selector"], &["person"]);
}

#[test]
fn an_object_that_goes() {
    let given = |rule| member(rule, settings("colour: blue"));

    given("it is deleted")
        .followed_by(|it| it.deleted("ConfigMap/settings"))
        .triggers(Deleted);

    let terminating = format!("metadata: {{deletionTimestamp: '{NOW}'}}");
    given("a finalizer holds it")
        .followed_by(|it| it.with_unowned(object("ConfigMap/settings", &terminating)))
        .triggers(Deleted);

    given("another has taken its name")
        .followed_by(|it| {
            it.deleted("ConfigMap/settings")
                .applied_by(US, settings("colour: blue"))
        })
        .triggers(Deleted);
}

#[test]
fn a_status_write() {
    let widget = |status: &str| object("Widget/w", &format!("status: {{{status}}}"));
    let ready = |it| widget(&format!("conditions: [{{type: Ready, status: '{it}'}}]"));
    let given = |rule| {
        let row = member(rule, named("Widget/w")).adopt();
        row.status_updated_by("controller", ready("True"))
    };

    given("it changes the readiness")
        .followed_by(|it| it.status_updated_by("controller", ready("False")))
        .triggers(Readiness);

    given("it leaves that the same")
        .followed_by(|it| it.status_updated_by("controller", widget("address: 10.0.0.1")))
        .triggers_nothing();

    let asking = |rule| given(rule).option(|it| it.watch_fields = vec![".status.address".into()]);
    asking("the call has asked for the field")
        .followed_by(|it| it.status_updated_by("controller", widget("address: 10.0.0.1")))
        .triggers(Changed)
        .at(&[".status.address"], &["controller"]);

    asking("it has asked for another")
        .followed_by(|it| it.status_updated_by("controller", widget("port: 80")))
        .triggers_nothing();

    let annotated = annotated(named("Widget/w"), "applyd.io/watch-fields", ".status.port");
    member("an annotation asks too", annotated)
        .followed_by(|it| it.status_updated_by("controller", widget("port: 80")))
        .triggers(Changed);
}

#[test]
fn a_field_with_a_rule() {
    let kept =
        |rule| member(rule, settings("colour: blue, size: large")).rule(".data.colour", KeepLive);

    kept("a kept value may change")
        .followed_by(|it| it.updated_by("person", settings("colour: red")))
        .triggers_nothing();

    kept("it may not go")
        .followed_by(|it| it.updated_by("person", settings("colour: null")))
        .triggers(Drifted)
        .at(&[".data.colour"], &[]);

    let yielded = |rule| {
        member(rule, settings("colour: blue"))
            .rule(".data.colour", Yield)
            .adopt()
            .applied_by("other", settings("colour: red"))
    };

    yielded("a yielded value is its owner's to change")
        .followed_by(|it| it.applied_by("other", settings("colour: green")))
        .triggers_nothing();

    yielded("once that lets go, it is ours to set")
        .followed_by(|it| it.applied_by("other", settings("")))
        .triggers(Drifted);
}

#[test]
fn when_what_others_add_matters() {
    let addition = |it: Row| it.updated_by("person", settings("shape: round"));
    let given = |rule| member(rule, settings("colour: blue"));

    given("the call reports drift")
        .with(|it| it.report_drift = true)
        .followed_by(addition)
        .triggers(Drifted)
        .at(&[".data.shape"], &["person"]);

    given("it migrates")
        .migrate_from("person")
        .followed_by(addition)
        .triggers(Drifted);

    given("pods restart on the object")
        .apply(workload("DaemonSet/agent"))
        .restart_on("ConfigMap/settings")
        .about("ConfigMap/settings")
        .followed_by(addition)
        .triggers(Drifted);

    given("the object has failed, and the field in its way is let go")
        .adopt()
        .applied_by("other", settings("colour: red"))
        .followed_by(|it| it.applied_by("other", settings("")))
        .triggers(Drifted);
}

#[test]
fn an_object_that_is_no_member() {
    let given = |rule| row(rule).apply(settings("colour: blue"));
    let edit = |it: Row| it.updated_by("person", settings("shape: round"));
    let removal = |it: Row| it.deleted("ConfigMap/settings");

    given("any change of one that is read")
        .followed_by(edit)
        .in_role(Role::Read)
        .triggers(Changed)
        .at(&[".data.shape"], &["person"]);

    given("its deletion")
        .followed_by(removal)
        .in_role(Role::Read)
        .triggers(Changed);

    given("but not a change of its managers alone")
        .followed_by(|it| it.applied_by("other", settings("colour: blue")))
        .in_role(Role::Read)
        .triggers_nothing();

    given("another sidecar writes the parent")
        .followed_by(edit)
        .in_role(Role::Parent)
        .triggers(Resync);

    given("the parent is deleted")
        .followed_by(removal)
        .in_role(Role::Parent)
        .triggers(Deleted);

    given("the operator watches its owners itself")
        .followed_by(edit)
        .in_role(Role::Owner(None))
        .triggers_nothing();
}

#[test]
fn the_status_of_an_owner() {
    let given = |rule| {
        row(rule)
            .applied_by("user", database("spec: {size: 1}"))
            .apply(status("phase: Running"))
            .subresource("status")
    };

    given("what we applied to it is overwritten")
        .followed_by(|it| it.status_updated_by("person", status("phase: Lost")))
        .triggers(Drifted)
        .at(&[".status.phase"], &["person"]);

    given("its spec is not ours")
        .followed_by(|it| it.applied_by("user", database("spec: {size: 2}")))
        .triggers_nothing();

    given("nor is its deletion")
        .followed_by(|it| it.deleted("Database/db"))
        .triggers_nothing();
}

#[test]
fn an_apply_of_our_manager_from_another_process() {
    let given = |rule| row(rule).apply(settings("colour: blue, size: large"));

    given("it changes a value")
        .followed_by(|it| it.applied_by(US, settings("colour: red, size: large")))
        .is_ours(true);

    given("someone else changes it, and so takes it from us")
        .followed_by(|it| it.applied_by("other", settings("colour: red")))
        .is_ours(false);

    given("an update under our name is no apply")
        .followed_by(|it| it.updated_by(US, settings("colour: red")))
        .is_ours(false);

    given("a removal within the same second could be anybody's")
        .followed_by(|it| it.applied_by(US, settings("colour: blue")))
        .is_ours(false);
}

#[test]
fn which_watch_shows_an_object() {
    let expect = |row: Row, expected| {
        let found = Selection::of(&row.options(), row.item());
        row.expect("the selection", found, expected);
    };

    let given = |rule| member(rule, web("replicas: 2"));
    expect(given("a member"), Some(Selection::Members));
    expect(given("retained").retain(), Some(Selection::Unlabelled));

    let scale = given("a subresource").applied_by("other", web("paused: true"));
    expect(scale.subresource("scale").force().allow_empty(), None);

    let owner = member("the owner's status", status("phase: Running"));
    let owner = owner.applied_by("user", database("")).subresource("status");
    expect(
        owner.with(|it| it.prune = None),
        Some(Selection::Unlabelled),
    );
}

#[test]
fn watch_fields_that_are_refused() {
    let given =
        |rule, paths: Vec<String>| member(rule, settings("")).option(|it| it.watch_fields = paths);

    given("no path", vec!["status[".into()]).is_refused("watch_fields");
    given("too many", vec![".status".into(); 101]).is_refused("at most 100 paths");
}
