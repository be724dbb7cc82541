//! docs/api.md: "Options as annotations".

use serde_json::{Value, json};

use crate::fixture::*;

fn with(object: Value, option: &str, value: &str) -> Value {
    annotated(object, &format!("applyd.io/{option}"), value)
}

#[test]
fn an_annotation_does_what_its_field_does() {
    row("retain")
        .apply(with(settings("colour: blue"), "retain", "true"))
        .owner()
        .prune("main")
        .leaves_no(REFERENCES)
        .leaves_no(SET_LABEL);

    row("create-only")
        .applied_by(US, settings("colour: red"))
        .apply(with(settings("colour: blue"), "create-only", "true"))
        .sends(&[]);

    row("keep-live")
        .applied_by(US, settings("a: old, b: old"))
        .apply(with(settings("a: new, b: new"), "keep-live", ".data.a"))
        .leaves(".data", "{a: old, b: new}");

    row("after")
        .apply(with(named("ConfigMap/a"), "after", "Job/migrate"))
        .apply(named("Job/migrate"))
        .works_in(&["Job/migrate", "ConfigMap/a"]);

    row("restart-on")
        .apply(settings("colour: blue"))
        .apply(with(
            workload("DaemonSet/agent"),
            "restart-on",
            "ConfigMap/settings",
        ))
        .leaves_some(RESTART_MARK);

    row("run-once")
        .apply(with(workload("Job/migrate"), "run-once", "true"))
        .leaves_some(RUN_MARK);

    let call = row("grow-claims").apply(with(named("StatefulSet/db"), "grow-claims", "true"));
    call.expect("the option", call.item().options.grow_claims, true);

    let backup = with(database(""), "ready-when", " self.done ");
    let call = row("ready-when and failed-when").apply(with(backup, "failed-when", "self.lost"));
    call.is_judged_by(Some("self.done"), Some("self.lost"));
}

#[test]
fn whom_an_annotation_is_for() {
    let retained = || with(named("ConfigMap/kept"), "retain", "true");

    let list = json!({"apiVersion": "v1", "kind": "List", "items": [retained(), settings("")]});
    row("not for the other objects of its manifest")
        .apply(list)
        .about("ConfigMap/settings")
        .owner()
        .leaves_some(OUR_REFERENCE);

    row("it is applied with its object")
        .apply(retained())
        .leaves(r#".metadata.annotations["applyd.io/retain"]"#, "'true'");

    row("it means nothing on a subresource")
        .applied_by(US, database("spec: {size: 1}"))
        .apply(with(database("status: {phase: Up}"), "after", "Job/absent"))
        .subresource("status")
        .leaves(".status.phase", "Up");

    row("nor on the live object")
        .applied_by("person", with(settings(""), "create-only", "true"))
        .apply(settings("colour: blue"))
        .leaves(".data.colour", "blue");
}

#[test]
fn an_annotation_beside_a_field() {
    row("a list of names adds to the field's")
        .apply(named("Secret/a"))
        .apply(named("Secret/b"))
        .apply(with(web(""), "after", "Secret/b"))
        .after("Secret/a")
        .needs(&["Secret/a", "Secret/b"]);

    row("so does a list of paths")
        .applied_by(US, settings("a: old, b: old, c: old"))
        .apply(with(
            settings("a: new, b: new, c: new"),
            "keep-live",
            ".data.a",
        ))
        .rule(".data.b", KeepLive)
        .leaves(".data", "{a: old, b: old, c: new}");

    row("false does not turn off a field that is set")
        .apply(with(settings(""), "retain", "false"))
        .retain()
        .owner()
        .leaves_no(REFERENCES);

    row("an expression in the field wins")
        .apply(with(database(""), "ready-when", "self.theirs"))
        .ready_when("self.ours")
        .is_judged_by(Some("self.ours"), None);

    row("options that do not go together as fields do not as annotations")
        .apply(with(settings(""), "create-only", "true"))
        .recreate()
        .is_refused("recreate does not go with it");
}

#[test]
fn how_a_value_is_read() {
    for names in [
        "Secret/a,Secret/b",
        " Secret/a , Secret/b, ",
        "Secret/a\nSecret/b\n",
    ] {
        row(format!("{names:?} is two names"))
            .apply(named("Secret/a"))
            .apply(named("Secret/b"))
            .apply(with(web(""), "after", names))
            .needs(&["Secret/a", "Secret/b"]);
    }

    let paths = r#".data["a,b"], .data.c"#;
    row("a comma within a path does not end it")
        .applied_by(US, settings("'a,b': old, c: old, d: old"))
        .apply(with(
            settings("'a,b': new, c: new, d: new"),
            "keep-live",
            paths,
        ))
        .leaves(".data", "{'a,b': old, c: old, d: new}");

    row("false is as good as none")
        .apply(with(settings(""), "retain", "false"))
        .owner()
        .leaves_some(OUR_REFERENCE);

    let names = |count| vec!["Secret/a"; count].join(",");
    let given = |rule| row(rule).apply(named("Secret/a"));

    given("a list may have 100 names")
        .apply(with(web(""), "after", &names(100)))
        .succeeds();

    given("and no more")
        .apply(with(web(""), "after", &names(101)))
        .is_refused("at most 100 names");

    let paths = Vec::from_iter((0..101).map(|key| format!(".data.key{key}")));
    row("nor more paths")
        .apply(with(settings(""), "keep-live", &paths.join(",")))
        .is_refused("100 paths");
}

#[test]
fn a_bad_annotation_refuses_the_call_and_names_the_object() {
    #[rustfmt::skip]
    let rows = [
        ("an unknown one", "run-onse", "true", "it is unknown"),
        ("one that is cut short", "run", "true", "it is unknown"),
        ("one that would take an object", "adopt", "true", "never an annotation"),
        ("or fields", "force", "true", "never an annotation"),
        ("or would destroy one", "recreate", "true", "never an annotation"),
        ("a switch that is neither on nor off", "retain", "yes", r#""true" or "false""#),
        ("a path that is none", "keep-live", ".data[", "the rule for"),
    ];

    for (rule, option, value, words) in rows {
        row(rule)
            .apply(named("Secret/first"))
            .apply(with(settings(""), option, value))
            .is_refused(words)
            .is_refused(&format!("applyd.io/{option}"))
            .is_refused("ConfigMap shop/settings")
            .changes_nothing();
    }

    let unquoted = "metadata: {annotations: {applyd.io/retain: true}}";
    row("a value that is no string")
        .apply(object("ConfigMap/settings", unquoted))
        .is_refused("quote the value");
}

#[test]
fn what_is_no_option_and_no_fault() {
    let keys = [
        "applyd.io/attempt",
        "applyd.io/put-back",
        "applyd.io/recreating",
        "applyd.io/restart-mark",
        "applyd.io/retained-by",
        "applyd.io/run-hash",
        "example.applyd.io/retain",
    ];

    for key in keys {
        row(format!("{key} on an exported object"))
            .apply(annotated(settings(""), key, "true"))
            .owner()
            .leaves_some(OUR_REFERENCE);
    }
}

#[test]
fn an_option_for_an_object_that_it_does_not_fit() {
    #[rustfmt::skip]
    let rows = [
        ("run-once", "true", "run_once is for a Job or a Pod"),
        ("grow-claims", "true", "grow_claims is for a StatefulSet"),
        ("restart-on", "Secret/login", "restart_on is for an object with a pod template"),
    ];

    for (option, value, words) in rows {
        row(format!("{option} on a ConfigMap"))
            .apply(login(""))
            .apply(with(settings(""), option, value))
            .is_refused(words)
            .is_refused("ConfigMap shop/settings");

        row(format!("{option} with create_only"))
            .apply(login(""))
            .apply(with(workload("Job/migrate"), option, value))
            .create_only()
            .is_refused("neither a subresource nor create_only");
    }
}
