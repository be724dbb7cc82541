//! docs/restarting-on-change.md.

use serde_json::Value;

use crate::fixture::*;

const AGENT: &str = "DaemonSet/agent";
const SETTINGS: &str = "ConfigMap/settings";
const LOGIN: &str = "Secret/login";

/// The call has these sources, and a workload that restarts on all of them.
fn call(row: Row, sources: &[Value]) -> Row {
    let row = sources.iter().cloned().fold(row, Row::apply);
    let names = sources.iter().map(name_of);

    names.fold(row.apply(workload(AGENT)), |row, name| {
        row.restart_on(&name)
    })
}

fn mark(row: &Row) -> Value {
    let annotations = &row.found(AGENT)["spec"]["template"]["metadata"]["annotations"];
    annotations["applyd.io/restart-mark"].clone()
}

#[track_caller]
fn rolls(call: Row, expected: bool) {
    let (before, after) = (mark(&call), mark(&call.succeeds().afterwards()));

    call.expect("it had a mark", before.is_string(), true)
        .expect("the mark changes", before != after, expected);
}

fn config_map(name: &str, fields: &str) -> Value {
    object(&format!("ConfigMap/{name}"), fields)
}

fn password(text: &str) -> Value {
    login(&format!("stringData: {{password: {text}}}"))
}

#[test]
fn the_pods_roll_when_the_data_changes() {
    let blue = || settings("colour: blue");
    let flag = |name, value| config_map(name, &format!("data: {{debug: '{value}'}}"));
    let binary = |text| config_map("logo", &format!("binaryData: {{png: {text}}}"));

    #[rustfmt::skip]
    let rows = [
        ("a value", vec![blue()], vec![settings("colour: red")], true),
        ("a key", vec![blue()], vec![settings("color: blue")], true),
        ("binary data", vec![binary("AAAA")], vec![binary("BBBB")], true),
        ("a Secret", vec![blue(), password("one")], vec![blue(), password("two")], true),
        ("one source comes to say what another does",
         vec![flag("a", 1), flag("b", 0), flag("c", 1)], vec![flag("a", 1), flag("b", 0), flag("c", 0)], true),
        ("two swap their data",
         vec![flag("a", 1), flag("b", 0)], vec![flag("a", 0), flag("b", 1)], true),

        ("not if nothing changes", vec![blue(), password("one")], vec![blue(), password("one")], false),
        ("not for an annotation", vec![blue()], vec![annotated(blue(), "note", "new")], false),
        ("not for the order of the names", vec![blue(), password("one")], vec![password("one"), blue()], false),
        ("not for a name that is given twice", vec![blue()], vec![blue(), blue()], false),
        ("not for another spelling", vec![password("one")], vec![login("data: {password: b25l}")], false),
    ];

    for (rule, before, after, expected) in rows {
        rolls(call(call(row(rule), &before).then(), &after), expected);
    }
}

#[test]
fn it_is_the_data_as_stored() {
    let settled = |rule| call(row(rule), &[password("one")]).then();
    let keeping = |row: Row| {
        let row = row
            .apply(password("random"))
            .rule(".data.password", KeepLive);
        row.apply(workload(AGENT)).restart_on(LOGIN)
    };

    rolls(keeping(settled("a kept value rolls nothing")), false);

    let rotated =
        || settled("a rotation rolls once").updated_by("vault", login("data: {password: dHdv}"));
    rolls(keeping(rotated()), true);
    rolls(keeping(keeping(rotated()).then()), false);

    let added =
        settled("so does a key that someone adds").updated_by("person", login("data: {pin: MTIz}"));
    rolls(keeping(added), true);

    let again = settled("a Secret that is made again has another uid, so its mark tells nothing");
    rolls(call(again.deleted(LOGIN), &[password("one")]), true);

    let blue = [settings("colour: blue")];
    let again = call(row("a ConfigMap's uid does not count"), &blue).then();
    rolls(call(again.deleted(SETTINGS), &blue), false);
}

#[test]
fn what_it_takes() {
    row("the sources go first, and it needs them")
        .apply(named("Job/seed"))
        .apply(settings(""))
        .after("Job/seed")
        .apply(workload(AGENT))
        .restart_on(SETTINGS)
        .works_in(&["Job/seed", SETTINGS, AGENT])
        .needs(&[SETTINGS]);

    call(
        row("they are ConfigMaps or Secrets"),
        &[named("Service/web")],
    )
    .is_refused("takes ConfigMaps and Secrets, not Service shop/web");

    row("they are in the call")
        .applied_by(US, login(""))
        .apply(workload(AGENT))
        .restart_on(LOGIN)
        .is_refused("DaemonSet shop/agent: restart_on names")
        .is_refused("not in this call");

    let theirs = |row: Row| {
        let row = row.apply(login("")).create_only().retain().owner();
        row.apply(workload(AGENT)).restart_on(LOGIN)
    };
    let given = row("they need not be ours").updated_by("person", login("data: {password: b25l}"));
    let rotated = theirs(given)
        .then()
        .updated_by("person", login("data: {password: dHdv}"));
    rolls(theirs(rotated), true);
}

/// A change of these would roll every such workload, so they were worked out
/// without the crate.
#[test]
fn what_it_leaves_in_the_cluster() {
    call(row("the mark for a ConfigMap"), &[settings("colour: blue")])
        .leaves(RESTART_MARK, "'172f402f838dbdec87bf1cad'");

    call(row("for a Secret with the uid uid-1"), &[password("one")])
        .leaves(RESTART_MARK, "'063c9e45a4f543d7f1fd4db3'");

    call(
        row("for both"),
        &[password("one"), settings("colour: blue")],
    )
    .leaves(RESTART_MARK, "'1dba32e015f6dd89f345af6e'");

    let template = "template: {metadata: {annotations: {note: mine}}}";
    let cron_job = object(
        "CronJob/backup",
        &format!("spec: {{jobTemplate: {{spec: {{{template}}}}}}}"),
    );
    row("a CronJob has it in its Jobs' template, beside what is there")
        .apply(settings("colour: blue"))
        .apply(cron_job)
        .restart_on(SETTINGS)
        .leaves(
            ".spec.jobTemplate.spec.template.metadata.annotations",
            "{note: mine, applyd.io/restart-mark: '172f402f838dbdec87bf1cad'}",
        );

    call(row("it goes with the option"), &[settings("")])
        .then()
        .apply(workload(AGENT))
        .leaves_no(RESTART_MARK);
}
