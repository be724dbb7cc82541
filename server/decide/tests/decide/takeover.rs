//! docs/reconcile.md: "Moving and renaming", and what else makes one object ours.

use applyd_decide::prune::{Prune, Standing};
use serde_json::Value;

use crate::fixture::*;

const SETTINGS: &str = "ConfigMap/settings";
const LOGIN: &str = "Secret/login";
const KINDS: &str = r#".metadata.annotations["applyset.kubernetes.io/contains-group-kinds"]"#;

fn blue() -> Value {
    settings("colour: blue")
}

#[test]
fn adopt_on_one_object() {
    let given = |rule| {
        row(rule)
            .applied_by("other", blue())
            .applied_by("other", login(""))
            .apply(blue())
            .adopt_it()
    };

    given("takes it").owner().leaves_some(OUR_REFERENCE);

    given("and no other")
        .apply(login(""))
        .owner()
        .fails(NotOwned, "set adopt");

    given("not from another controller")
        .applied_by("other", controlled_by("rival"))
        .owner()
        .fails(NotOwned, "controlled by");

    given("its fields conflict as usual")
        .applied_by("other", settings("colour: red"))
        .owner()
        .fails(Conflict, ".data.colour");

    given("it needs an owner or prune")
        .is_refused("ConfigMap shop/settings: adopt needs an owner or prune");
}

#[test]
fn the_default_account_of_a_namespace() {
    let account = |name: &str| object(&format!("ServiceAccount/extra/{name}"), "secrets: [mine]");
    let made = |row: Row, name: &str| {
        row.updated_by("controller", named(&format!("ServiceAccount/extra/{name}")))
    };
    let with_namespace = |rule| row(rule).apply(named("Namespace/extra"));

    made(
        with_namespace("is ours if the Namespace is in our set"),
        "default",
    )
    .apply(account("default"))
    .prune("main")
    .leaves(".secrets", "[mine]")
    .leaves_some(SET_LABEL);

    let fleet = || named("Fleet/all");
    made(
        with_namespace("or our owner controls it")
            .owned_by(fleet())
            .then(),
        "default",
    )
    .apply(account("default"))
    .owned_by(fleet())
    .leaves(".secrets", "[mine]");

    made(
        with_namespace("not in that of another set")
            .prune("other")
            .then(),
        "default",
    )
    .apply(account("default"))
    .prune("main")
    .fails(NotOwned, "set adopt");

    made(
        with_namespace("not in one that is in no set").then(),
        "default",
    )
    .apply(account("default"))
    .prune("main")
    .fails(NotOwned, "set adopt");

    made(with_namespace("no other account is"), "builder")
        .apply(account("builder"))
        .prune("main")
        .fails(NotOwned, "set adopt");

    let theirs = row("nor is one that is in another set").apply(account("default"));
    theirs
        .prune("other")
        .then()
        .apply(named("Namespace/extra"))
        .apply(account("default"))
        .prune("main")
        .fails(NotOwned, "another set");

    with_namespace("its fields conflict as usual")
        .updated_by(
            "person",
            object("ServiceAccount/extra/default", "secrets: [theirs]"),
        )
        .apply(account("default"))
        .prune("main")
        .fails(Conflict, ".secrets");
}

#[test]
fn moving_an_object_to_another_set() {
    let member = |rule| row(rule).apply(blue()).prune("old").then().apply(blue());

    member("no set takes it, and the error gives the safe way")
        .adopt_it()
        .force()
        .prune("new")
        .fails(NotOwned, "first apply it with retain where it is")
        .fails(NotOwned, "prune there would delete it");

    row("so does that for another controller")
        .applied_by(US, controlled_by("rival"))
        .apply(blue())
        .owner()
        .fails(NotOwned, "first apply it with retain where it is");

    let released = member("on that way it stays the same object")
        .retain()
        .prune("old");
    let uid = released.found(SETTINGS)["metadata"]["uid"].to_string();
    let moved = released.then().apply(blue()).prune("new").then();
    moved
        .apply(login(""))
        .prune("old")
        .about(SETTINGS)
        .prunes(&[])
        .leaves(".metadata.uid", &uid);
}

/// `manager` has applied the ConfigMap and the Secret in the owner's set `name`.
fn formerly(rule: &str, manager: &str, name: &str) -> Row {
    let first = row(rule)
        .apply(settings("colour: blue, size: big"))
        .apply(login(""));
    first.by(manager).owner().prune(name).then()
}

#[test]
fn a_previous_set_is_taken_over() {
    let renames = [
        ("another set name", US, "old", ""),
        ("the set without a name", US, "", ""),
        ("another manager", "legacy", "main", "legacy"),
        ("both", "legacy", "old", "legacy"),
    ];

    for (rule, manager, name, field_manager) in renames {
        let call = |row: Row| {
            let row = row.apply(settings("colour: green")).owner().prune("main");
            row.previous(field_manager, name)
        };
        let renamed = call(formerly(rule, manager, name));
        let uid = renamed.found(SETTINGS)["metadata"]["uid"].to_string();

        renamed
            .leaves(".metadata.uid", &uid)
            .leaves(SET_LABEL, MAIN_SET)
            .leaves(".data", "{colour: green}")
            .has_managers(".data.colour", &["operator Apply"])
            .prunes(&[LOGIN]);
        call(renamed.then()).succeeds().changes_nothing();
    }

    formerly("also a member whose content is left alone", "legacy", "old")
        .apply(settings("colour: green"))
        .create_only()
        .owner()
        .prune("main")
        .previous("legacy", "old")
        .leaves(SET_LABEL, MAIN_SET)
        .leaves(".data.colour", "blue");

    formerly("a retained one leaves it", "legacy", "old")
        .apply(blue())
        .retain()
        .owner()
        .prune("main")
        .previous("legacy", "old")
        .leaves_no(SET_LABEL)
        .leaves_no(OUR_REFERENCE);

    formerly("a dry run prunes only what the call lacks", US, "old")
        .apply(blue())
        .owner()
        .prune("main")
        .previous("", "old")
        .dry_run()
        .prunes(&[LOGIN])
        .changes_nothing();
}

#[test]
fn what_a_previous_set_does_not_bring() {
    let call = |row: Row| row.apply(blue()).prune("main").previous("", "old");

    call(formerly("a set that is not named", US, "older"))
        .owner()
        .fails(NotOwned, "another set");

    call(formerly("one of that name under another owner", US, "old"))
        .owned_by(named("Database/other"))
        .fails(NotOwned, "controlled by Database db");

    call(row("one that never was changes nothing"))
        .owner()
        .leaves_only(&[PARENT, SETTINGS]);

    let claim = "PersistentVolumeClaim/data";
    let with_data = |rule| call(row(rule).apply(named(claim)).owner().prune("old").then()).owner();

    with_data("the right to lose data").spares(claim, "allow_data_loss");
    with_data("unless the call has it")
        .allow_data_loss()
        .prunes(&[claim]);

    let first = row("a member that stays can still be found from its parent");
    first
        .apply(named(claim))
        .apply(blue())
        .owner()
        .prune("main")
        .then()
        .apply(blue())
        .owner()
        .prune("new")
        .previous("", "main")
        .about(PARENT)
        .leaves(KINDS, "PersistentVolumeClaim");
}

#[test]
fn a_member_that_waits_stays_in_its_previous_set() {
    let call = formerly("so that it can still be found", US, "old")
        .apply(blue())
        .owner()
        .prune("main")
        .previous("", "old");
    let options = call.options();
    let previous = options
        .prune
        .iter()
        .flat_map(|it| it.of_previous_sets())
        .next();
    let prune = Prune::new(&options, &previous.unwrap(), call.items(), []).unwrap();

    let address = call.item().address.as_ref().unwrap();
    let standing = prune.standing(address, &call.found(SETTINGS).into());
    call.expect("it is skipped", prune.has_applied(address), false)
        .expect("its standing", standing, Standing::Stays);
}

#[test]
fn a_previous_set_that_is_refused() {
    let given = |rule| row(rule).apply(blue()).prune("main");

    for manager in ["", US] {
        given("the call's own, which it would prune")
            .previous(manager, "main")
            .is_refused("needs another manager or set_name");
    }

    given("a pattern of managers")
        .previous("helm*", "main")
        .is_refused("whole name");

    let with =
        |call, count| (0..count).fold(call, |call: Row, it| call.previous("", &format!("v{it}")));
    with(given("eight are accepted"), 8).succeeds();
    with(given("and no more"), 9).is_refused("at most 8 previous sets");
}
