//! docs/stored-formats.md: "The record of a recreate".
//!
//! Clusters hold its names and its form, so they were worked out without the
//! crate.

use applyd_decide::live::Live;
use applyd_decide::record::Record;
use applyd_merge::BASE64;
use base64::Engine;
use serde_json::{Value, json};

use crate::fixture::*;

const WEB: &str = "Deployment/web";
const WEB_RECORD: &str = "Secret/applyd-recreate-1632763b566f4392334d5dcc";
const SETTINGS_RECORD: &str = "ConfigMap/applyd-recreate-eb860b5902632243180506fd";

const RECREATING: &str = r#".metadata.annotations["applyd.io/recreating"]"#;
const APP: &str = ".spec.selector.matchLabels.app";
const REPLICAS: &str = ".spec.replicas";

const CREATE: &str = "apply if absent";
const DELETE: &str = "delete if uid and version";
const DELETE_RECORD: &str = "delete record if uid and version";
const WRITE: &str = "apply if uid and version";

fn selecting(app: &str) -> Value {
    web(&format!(
        "selector: {{matchLabels: {{app: {app}}}}}, replicas: 1"
    ))
}

/// The Deployment has a selector that cannot change, and 5 replicas.
fn given(rule: &str) -> Row {
    row(rule)
        .immutable("spec.selector")
        .applied_by(US, selecting("old"))
        .scaled_by("hpa", 5)
}

/// The call changes that selector, and keeps the replicas.
fn recreating(row: Row) -> Row {
    row.apply(selecting("new"))
        .rule(REPLICAS, KeepLive)
        .recreate()
}

/// The same, where the owner controls the Deployment.
fn recreating_member(rule: &str) -> Row {
    let member = format!("metadata: {{ownerReferences: [{}]}}", reference_to("db"));
    recreating(given(rule).updated_by("legacy", object(WEB, &member))).owner()
}

/// The old object is deleted, and the new one is not yet there.
fn in_the_gap(rule: &str) -> Row {
    recreating(given(rule)).killed_after("delete")
}

fn content_of(secret: &Value) -> Value {
    let text = secret["data"]["record"].as_str().expect("a record");
    let bytes = BASE64.decode(text).expect("base64");
    serde_json::from_slice(&bytes).expect("JSON")
}

#[test]
fn where_it_is() {
    in_the_gap("it is a Secret beside the object").leaves_only(&[WEB_RECORD]);

    let rows = [
        ("ConfigMap/settings", SETTINGS_RECORD),
        (
            "Secret/login",
            "Secret/applyd-recreate-1396ac76d74a2d204036310d",
        ),
        (
            "Secret/extra/login",
            "Secret/extra/applyd-recreate-1396ac76d74a2d204036310d",
        ),
        (
            "StorageClass/fast",
            "Secret/operators/applyd-recreate-febcae04611923e0fd681a56",
        ),
    ];
    for (name, record) in rows {
        row(format!("that of {name} is {record}"))
            .immutable("type")
            .applied_by(US, object(name, "type: old"))
            .apply(object(name, "type: new"))
            .recreate()
            .killed_after("delete")
            .leaves_only(&[record]);
    }

    let by_other = row("every manager has it in the same place")
        .immutable("spec.selector")
        .applied_by("other", selecting("old"))
        .by("other");
    recreating(by_other)
        .killed_after("delete")
        .leaves_only(&[WEB_RECORD]);
}

#[test]
fn what_it_holds() {
    let label = r#".metadata.labels["applyd.io/recreate-record"]"#;
    in_the_gap("it has a label and a manager of its own, and no owner")
        .about(WEB_RECORD)
        .leaves(label, "v1")
        .has_managers(".data.record", &["applyd-recreate Apply"])
        .leaves_no(REFERENCES);

    recreating_member("it shares the object's reference to the owner")
        .killed_after("delete")
        .about(WEB_RECORD)
        .leaves(REFERENCES, &format!("[{}]", reference_to("db")));

    let call = given("it has the whole object, and the yielded paths")
        .apply(selecting("new"))
        .rule(REPLICAS, Yield)
        .recreate();
    let old = call.found(WEB);
    let gap = call.killed_after("delete");
    gap.expect(
        "the record",
        content_of(&gap.found(WEB_RECORD)),
        json!({"manager": US, "uid": "uid-1", "object": old, "isWhole": true, "yielded": [REPLICAS]}),
    );
}

#[test]
fn a_record_of_this_release_is_read() {
    let record = r#"{"manager": "operator", "uid": "old-uid", "isWhole": true,
        "yielded": [".data.b"], "object": {
        "apiVersion": "v1", "kind": "ConfigMap",
        "metadata": {"name": "settings", "namespace": "shop", "uid": "old-uid"},
        "data": {"a": "old", "b": "old", "c": "old"}}}"#;
    let given = |rule, format: &str, text: &str| {
        let mut stored = named(SETTINGS_RECORD);
        stored["metadata"]["labels"] = json!({"applyd.io/recreate-record": format});
        stored["data"] = json!({"record": text});

        row(rule)
            .applied_by("applyd-recreate", stored)
            .apply(settings("a: new, b: new, c: new"))
            .rule(".data.a", KeepLive)
    };

    given("its kept and yielded values are used", "v1", record)
        .rule(".data.b", Yield)
        .leaves(".data", "{a: old, b: old, c: new}");

    given("a yielded one only while a rule says so", "v1", record)
        .leaves(".data", "{a: old, b: new, c: new}");

    given("one of another format is left alone", "v2", record)
        .leaves(".data.a", "new")
        .leaves_only(&[SETTINGS_RECORD, "ConfigMap/settings"]);

    given("so is one that is no JSON", "v1", "{").leaves(".data.a", "new");

    let gap = in_the_gap("one in a Secret is read as it was written");
    let stored = gap.found(WEB_RECORD);
    let read = Record::parse(stored.clone().into());
    gap.expect("the record", json!(read), content_of(&stored));
}

#[test]
fn a_later_call_finishes_the_recreate() {
    recreating(in_the_gap("from the gap, with the kept value"))
        .sends(&[CREATE, DELETE_RECORD, WRITE])
        .leaves(APP, "new")
        .leaves(REPLICAS, "5")
        .leaves_no(RECREATING)
        .leaves_only(&[WEB]);

    in_the_gap("a KEEP_LIVE rule is enough for that")
        .apply(selecting("new"))
        .rule(REPLICAS, KeepLive)
        .leaves(REPLICAS, "5");

    in_the_gap("so is recreate")
        .apply(selecting("new"))
        .recreate()
        .leaves_only(&[WEB]);

    in_the_gap("a call with neither does not look")
        .apply(selecting("new"))
        .sends(&["apply"])
        .leaves(REPLICAS, "1");

    recreating(in_the_gap(
        "a dry run shows the kept value, and writes nothing",
    ))
    .dry_run()
    .shows(REPLICAS, "5")
    .body_lacks(RECREATING)
    .changes_nothing();

    let killed = |rule, request| recreating(recreating(given(rule)).killed_after(request));

    killed(
        "from before the delete, it stores the record anew",
        "save record",
    )
    .scaled_by("hpa", 7)
    .leaves(REPLICAS, "7")
    .leaves_only(&[WEB]);

    killed("from after the create, it deletes only the record", CREATE)
        .scaled_by("hpa", 7)
        .sends(&[DELETE_RECORD, "apply if uid"])
        .leaves(REPLICAS, "7")
        .leaves_no(RECREATING);

    recreating(given("so does one under create_only"))
        .killed_after(CREATE)
        .apply(selecting("new"))
        .create_only()
        .leaves_no(RECREATING)
        .leaves_only(&[WEB]);
}

#[test]
fn an_object_that_appears_in_the_gap() {
    let marked = |uid| {
        object(
            WEB,
            &format!("metadata: {{annotations: {{applyd.io/recreating: '{uid}'}}}}"),
        )
    };

    recreating(row("a first creation is marked, in case it lands late"))
        .killed_after(CREATE)
        .leaves(RECREATING, "''");

    recreating(row("the mark goes if there is no record"))
        .sends(&[CREATE, WRITE])
        .leaves_no(RECREATING);

    row("without a kept value it needs none")
        .apply(selecting("new"))
        .recreate()
        .sends(&["apply"]);

    recreating(in_the_gap("a late create is put right from the record"))
        .applied_by(US, selecting("new"))
        .with_unowned(marked(""))
        .sends(&[DELETE, CREATE, DELETE_RECORD, WRITE])
        .leaves(REPLICAS, "5");

    recreating(in_the_gap("an object without the mark is left as it is"))
        .applied_by(US, selecting("new"))
        .sends(&[WRITE])
        .leaves(REPLICAS, "1");

    recreating(given(
        "the object in the record is not taken for a late one",
    ))
    .with_unowned(marked(""))
    .killed_after("save record")
    .apply(selecting("old"))
    .rule(REPLICAS, KeepLive)
    .leaves(".metadata.uid", "uid-1");
}

#[test]
fn a_custom_resource_that_appears_in_the_gap() {
    let widget = |spec| object("Widget/one", &format!("spec: {{{spec}}}"));
    let call = |row: Row| {
        row.apply(widget("serial: new, size: 1"))
            .rule(".spec.size", KeepLive)
    };
    let bypassed = |rule| {
        let old = row(rule)
            .immutable("spec.serial")
            .applied_by(US, widget("serial: old, size: 5"));
        let mark = "metadata: {annotations: {applyd.io/recreating: ''}}";

        call(call(old).recreate().killed_after("orphan"))
            .applied_by(US, widget("serial: new, size: 1"))
            .with_unowned(object("Widget/one", mark))
    };
    let orphan = "orphan if uid and version";

    bypassed("is deleted without its dependents")
        .recreate()
        .sends(&[orphan, CREATE, DELETE_RECORD, WRITE])
        .leaves(".spec.size", "5");

    bypassed("also by a call without recreate").sends(&[orphan, CREATE, DELETE_RECORD, WRITE]);

    bypassed("they go only with allow_data_loss")
        .recreate()
        .allow_data_loss()
        .sends(&[DELETE, CREATE, DELETE_RECORD, WRITE]);
}

#[test]
fn whose_record_it_is() {
    let next = |rule| recreating(recreating_member(rule).killed_after("delete"));
    let other = || named("Database/other");

    next("not another owner's")
        .owned_by(other())
        .fails(NotOwned, "controlled by Database db")
        .changes_nothing();

    next("whose dry run does not show its values")
        .owned_by(other())
        .dry_run()
        .fails(NotOwned, "controlled by Database db");

    let mark = "metadata: {annotations: {applyd.io/recreating: ''}}";
    next("and who does not delete a late create for it")
        .applied_by(US, selecting("new"))
        .with_unowned(object(WEB, mark))
        .owned_by(other())
        .fails(NotOwned, "controlled by Database db")
        .changes_nothing();

    let later = |row: Row| {
        row.owner()
            .with(|it| it.owner.as_mut().unwrap().uid = "later".into())
    };

    later(next("not that of a later owner of the same name"))
        .fails(NotOwned, "uid db-uid")
        .changes_nothing();

    later(next("until it is orphaned"))
        .orphaned(WEB_RECORD)
        .leaves(REPLICAS, "5")
        .leaves(r#".metadata.ownerReferences[uid="later"].name"#, "db")
        .leaves_no(OUR_REFERENCE)
        .leaves_only(&[WEB]);

    let retained = |rule| {
        let first = row(rule)
            .immutable("spec.selector")
            .apply(selecting("old"))
            .retain()
            .owner();
        let second = recreating(first.then().scaled_by("hpa", 5));
        recreating(second.retain().owner().killed_after("delete")).owned_by(other())
    };

    retained("that of a retained object is not another owner's either")
        .fails(NotOwned, "retained by")
        .changes_nothing();

    retained("but for adopt").adopt().leaves(REPLICAS, "5");
}

#[test]
fn the_record_of_another_manager() {
    let by_other = |row| recreating(row).by("other");
    let mark = "metadata: {annotations: {applyd.io/recreating: ''}}";

    by_other(in_the_gap("nothing is created in its gap"))
        .fails(Stale, r#"the manager "operator" is recreating it"#)
        .is_retryable(true)
        .changes_nothing();

    by_other(in_the_gap("a late create keeps its mark"))
        .applied_by("other", selecting("new"))
        .with_unowned(object(WEB, mark))
        .fails(Stale, "is recreating it")
        .changes_nothing();

    by_other(in_the_gap("a manager that takes over finishes it"))
        .migrate_from(US)
        .leaves(REPLICAS, "5")
        .leaves_only(&[WEB]);

    by_other(recreating(given("once the object is back, it is no obstacle")).killed_after(CREATE))
        .succeeds()
        .leaves(REPLICAS, "5");
}

#[test]
fn the_new_object_and_its_owner() {
    recreating_member("it names the record, and has no reference yet")
        .killed_after(CREATE)
        .leaves(RECREATING, "uid-1")
        .leaves_no(REFERENCES);

    recreating_member("it is then adopted like any other")
        .sends(&[
            "apply if uid and version",
            "save record if absent",
            DELETE,
            CREATE,
            DELETE_RECORD,
            "read owner",
            WRITE,
            "read owner",
            WRITE,
        ])
        .leaves(REFERENCES, &format!("[{}]", reference_to("db")));

    recreating_member("so its values outlive an owner that goes in the gap")
        .owner_is(&[Gone])
        .fails(Stale, "is gone")
        .afterwards()
        .leaves(REPLICAS, "5")
        .leaves_no(REFERENCES);

    row("with no values to lose, it has the reference at once")
        .immutable("spec.selector")
        .apply(selecting("old"))
        .owner()
        .then()
        .apply(selecting("new"))
        .recreate()
        .owner()
        .killed_after(CREATE)
        .leaves_some(OUR_REFERENCE);
}

#[test]
fn a_new_object_that_is_refused_for_good() {
    let paused = web("selector: {matchLabels: {app: new}}, paused: true");

    in_the_gap("the old one is put back, with its managers, under a new uid")
        .forbidding("spec.paused", "not on Fridays")
        .apply(paused)
        .recreate()
        .fails(Invalid, "not on Fridays")
        .afterwards()
        .leaves(
            ".spec",
            "{selector: {matchLabels: {app: old}}, replicas: 5}",
        )
        .leaves(".metadata.uid", "uid-4")
        .has_managers(REPLICAS, &["hpa Update"])
        .leaves_no(RECREATING)
        .leaves_only(&[WEB]);

    let job = |spec| object("Job/once", &format!("spec: {{{spec}}}"));
    row("a Job is put back without what the server added, which names its uid")
        .immutable("spec.image")
        .applied_by(US, job("image: old"))
        .with_unowned(job("selector: uid-1"))
        .apply(job("image: new"))
        .recreate()
        .killed_after("delete")
        .forbidding("spec.paused", "not on Fridays")
        .apply(job("image: new, paused: true"))
        .recreate()
        .fails(Invalid, "not on Fridays")
        .afterwards()
        .leaves(".spec", "{image: old}");
}

#[test]
fn an_object_that_is_too_large() {
    let mut ballast = named(WEB);
    ballast["metadata"]["annotations"] = json!({"ballast": "x".repeat(1_000_000)});

    let given = given("only its kept values are stored, and it is not put back");
    let gap = recreating(given.with_unowned(ballast)).killed_after("delete");
    gap.expect(
        "the record",
        content_of(&gap.found(WEB_RECORD)),
        json!({"manager": US, "uid": "uid-1", "object": web("replicas: 5"), "isWhole": false, "yielded": []}),
    );

    recreating(gap.afterwards()).leaves(REPLICAS, "5");

    recreating(gap.afterwards())
        .forbidding("spec.selector", "not on Fridays")
        .fails(Invalid, "not on Fridays")
        .sends(&[CREATE])
        .leaves_only(&[WEB_RECORD]);
}

#[test]
fn a_member_that_is_too_large() {
    let mut ballast = object(WEB, "metadata: {labels: {tier: front}}");
    ballast["metadata"]["annotations"] = json!({"ballast": "x".repeat(1_000_000)});

    let gap = recreating_member("its record keeps its labels and its owner")
        .with_unowned(ballast)
        .killed_after("delete");
    let references = format!("[{}]", reference_to("db"));
    let kept = format!(
        "metadata: {{labels: {{tier: front}}, ownerReferences: {references}}}, \
         spec: {{replicas: 5}}"
    );
    gap.expect(
        "the object",
        content_of(&gap.found(WEB_RECORD))["object"].take(),
        object(WEB, &kept),
    );

    gap.afterwards()
        .about(WEB_RECORD)
        .leaves(REFERENCES, &references);

    recreating(gap.afterwards())
        .owned_by(named("Database/other"))
        .fails(NotOwned, "controlled by Database db");

    recreating(gap.afterwards()).owner().leaves(REPLICAS, "5");
}

#[test]
fn a_retained_object_that_is_too_large() {
    let retained_by = r#".metadata.annotations["applyd.io/retained-by"]"#;
    let mut large = selecting("old");
    large["metadata"]["annotations"] =
        json!({"applyd.io/retained-by": "*", "ballast": "x".repeat(1_000_000)});

    let given = row("its record keeps who retains it")
        .immutable("spec.selector")
        .applied_by(US, large);
    let gap = recreating(given).retain().owner().killed_after("delete");

    recreating(gap.afterwards())
        .owned_by(named("Database/other"))
        .fails(NotOwned, "retained by several owners");

    recreating(gap.afterwards())
        .retain()
        .owner()
        .leaves(retained_by, "'*'");
}

#[test]
fn when_a_record_goes_after_a_delete_that_came_to_nothing() {
    let record = Record::parse(in_the_gap("").found(WEB_RECORD).into()).unwrap();

    #[rustfmt::skip]
    let rows = [
        ("if the old object is still there", "uid: uid-1", true, true),
        ("not if it has replaced another call's record", "uid: uid-1", false, false),
        ("not if the object is terminating", "uid: uid-1, deletionTimestamp: then", true, false),
        ("if someone else has taken the name", "uid: other", true, true),
        ("then also in place of another call's", "uid: other", false, true),
        ("not if a late create has", "uid: other, annotations: {applyd.io/recreating: ''}", true, false),
    ];

    for (rule, metadata, is_new, is_needless) in rows {
        let now = Live::from(object(WEB, &format!("metadata: {{{metadata}}}")));
        assert_eq!(
            record.is_needless(&now, is_new),
            is_needless,
            "row {rule:?}"
        );
    }
}

#[test]
fn a_full_quota() {
    let call = |rule| {
        given(rule)
            .without_quota_for("Secret")
            .apply(selecting("new"))
            .recreate()
    };

    call("holds up a recreate with a kept value")
        .rule(REPLICAS, KeepLive)
        .is_retryable(true)
        .changes_nothing();

    call("and one with a yielded value")
        .rule(REPLICAS, Yield)
        .is_retryable(true)
        .changes_nothing();

    call("but not one with nothing to keep")
        .force()
        .leaves(APP, "new")
        .leaves_only(&[WEB])
        .warns("raise the quota");
}

#[test]
fn a_record_that_cannot_be_written() {
    let refused = |rule, code| recreating(given(rule)).refusing("Secret", code);

    refused(
        "without the right to, the recreate goes on from memory",
        403,
    )
    .sends(&["apply if uid", "save record if absent", DELETE, CREATE])
    .leaves(REPLICAS, "5")
    .leaves_no(RECREATING)
    .warns("grant get, create, patch and delete on secrets in shop");

    refused(
        "so it does after any lasting refusal, which is not quoted",
        422,
    )
    .warns("answered 422")
    .never_warns("no to");

    refused("after a passing one, nothing is deleted", 503)
        .is_retryable(true)
        .changes_nothing();
}
