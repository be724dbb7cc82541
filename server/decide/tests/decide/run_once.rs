//! docs/ordering-and-jobs.md: "run_once", and docs/stored-formats.md: "What has run".
//!
//! Clusters hold the record's name and the hashes. Were one to change, a Job
//! would run again, so they were worked out without the crate.

use serde_json::{Value, json};

use crate::fixture::*;

const JOB: &str = "Job/migrate";
const RECORD: &str = "ConfigMap/applyd-run-dd2f705b59daf5bacb690d5b";
/// The contents of `job("v1", "")` and `job("v2", "")`.
const V1: &str = "e16966232c79c6acd6c80800";
const V2: &str = "effe6295f6916d1d16778ffb";

const SUCCEEDED: &str = ".data.succeeded";
const SUSPEND: &str = ".spec.suspend";
const TTL: &str = ".spec.ttlSecondsAfterFinished";

fn job(version: &str, more: &str) -> Value {
    let template = format!("template: {{spec: {{containers: [{{image: {version}}}]}}}}");
    object(JOB, &format!("spec: {{{template}, {more}}}"))
}

fn call(row: Row, version: &str) -> Row {
    row.apply(job(version, "ttlSecondsAfterFinished: 60"))
        .run_once()
}

fn cluster(rule: &str) -> Row {
    row(rule).immutable("spec.template")
}

fn started(rule: &str) -> Row {
    call(cluster(rule), "v1").then()
}

/// v1 has succeeded, a call has seen that, and the TTL has removed the Job.
fn gone(rule: &str) -> Row {
    call(started(rule).completed(JOB), "v1").then().deleted(JOB)
}

fn with_status(row: Row, status: &str) -> Row {
    row.status_updated_by("controller", object(JOB, &format!("status: {{{status}}}")))
}

fn failed(row: Row) -> Row {
    with_status(row, "conditions: [{type: Failed, status: 'True'}]")
}

#[test]
fn a_content_that_has_not_succeeded_is_run() {
    call(
        cluster("it is created, and then started without its TTL"),
        "v1",
    )
    .takes_steps(&["create", "apply"])
    .sends(&["apply if absent", "apply if uid"])
    .leaves(RUN_MARK, &format!("'{V1}'"))
    .leaves_no(SUSPEND)
    .leaves_no(TTL)
    .leaves_only(&[JOB]);

    let created =
        || call(cluster("it is suspended until then"), "v1").killed_after("apply if absent");
    created().leaves(SUSPEND, "true").leaves_no(TTL);
    call(created(), "v1")
        .takes_steps(&["apply"])
        .leaves_no(SUSPEND);

    cluster("one that the manifest suspends stays so")
        .apply(job("v1", "suspend: true"))
        .run_once()
        .leaves(SUSPEND, "true");

    call(started("while it runs, nothing is written"), "v1").changes_nothing();

    call(
        failed(started("one that has failed stays, to say why")),
        "v1",
    )
    .changes_nothing()
    .leaves_no(TTL);

    call(
        failed(started("it is tried again once it is deleted")).deleted(JOB),
        "v1",
    )
    .takes_steps(&["create", "apply"]);

    call(started("absence is never success").deleted(JOB), "v1").takes_steps(&["create", "apply"]);
}

#[test]
fn a_content_that_has_succeeded_is_not_run_again() {
    let seen = |rule| call(started(rule).completed(JOB), "v1");

    seen("its success is noted, and only then does it get its TTL")
        .takes_steps(&["record", "apply"])
        .leaves(TTL, "60");

    call(seen("the call after that writes nothing").then(), "v1").changes_nothing();

    seen("the write of the TTL cannot bring it back").sends(&["apply if absent", "apply if uid"]);

    call(gone("not after its TTL"), "v1")
        .takes_steps(&["done"])
        .sends(&[]);

    call(gone("not under another manager"), "v1")
        .by("renamed")
        .takes_steps(&["done"]);

    let second = call(gone("not on the way back from a later one"), "v2").then();
    call(call(second.completed(JOB), "v2").then(), "v1")
        .takes_steps(&["done"])
        .changes_nothing();

    let deleted = format!("metadata: {{deletionTimestamp: {NOW}}}");
    seen("not if someone has begun to delete it")
        .with_unowned(object(JOB, &deleted))
        .takes_steps(&["record", "done"]);

    let late = annotated(job("v1", "suspend: true"), "applyd.io/run-hash", V1);
    call(
        gone("a create that lands late is deleted, and never started"),
        "v1",
    )
    .applied_by(US, late)
    .takes_steps(&["discard", "done"])
    .leaves_only(&[RECORD]);
}

#[test]
fn what_counts_as_another_content() {
    #[rustfmt::skip]
    let rows = [
        ("another template", job("v2", ""), true),
        ("any other field of the spec", job("v1", "backoffLimit: 1"), true),
        ("not the TTL", job("v1", "ttlSecondsAfterFinished: 0"), false),
        ("not suspend", job("v1", "suspend: true"), false),
        ("not a null", job("v1", "backoffLimit: null"), false),
        ("not the metadata", annotated(job("v1", ""), "note", "new"), false),
    ];

    for (rule, manifest, runs) in rows {
        let steps: &[&str] = if runs {
            &["create", "apply"]
        } else {
            &["done"]
        };
        gone(rule).apply(manifest).run_once().takes_steps(steps);
    }
}

#[test]
fn an_earlier_run_that_is_in_the_way() {
    let replaced = ["replace", "create", "apply"];

    call(failed(started("one that has failed is replaced")), "v2")
        .takes_steps(&replaced)
        .leaves(RUN_MARK, &format!("'{V2}'"));

    call(
        started("one that has succeeded is noted first").completed(JOB),
        "v2",
    )
    .about(RECORD)
    .takes_steps(&["record", "replace", "create", "apply"])
    .leaves(SUCCEEDED, &format!("'{V1}'"));

    let stuck = call(
        with_status(
            started("one that cannot start goes with its pods"),
            "active: 1, ready: 0",
        ),
        "v2",
    );
    stuck.takes_steps(&replaced).sends(&[
        "dry run",
        "delete in the foreground if uid and version",
        "apply if absent",
        "apply if uid",
    ]);

    call(
        with_status(
            started("one that runs is waited for"),
            "active: 1, ready: 1",
        ),
        "v2",
    )
    .takes_steps(&["wait: an earlier run of it has not finished"])
    .changes_nothing();

    let deleted = format!("metadata: {{deletionTimestamp: {NOW}}}");
    call(started("so is one that is being deleted"), "v2")
        .with_unowned(object(JOB, &deleted))
        .takes_steps(&["wait: an earlier run of it is being deleted"])
        .changes_nothing();

    failed(started("none is deleted for a Job that would be refused"))
        .forbidding("spec.paused", "not on Fridays")
        .apply(job("v2", "paused: true"))
        .run_once()
        .fails(Invalid, "not on Fridays")
        .changes_nothing();

    let theirs =
        call(cluster("nor one that is another owner's"), "v1").owned_by(named("Database/other"));
    call(failed(theirs.then()), "v2")
        .owner()
        .fails(NotOwned, "controlled by Database other")
        .changes_nothing();
}

#[test]
fn a_job_from_before_run_once() {
    let given = |rule| cluster(rule).applied_by(US, job("v1", "")).completed(JOB);

    let marked = call(given("with the same spec, it counts as the run"), "v1");
    marked
        .takes_steps(&["apply"])
        .leaves(".metadata.uid", "uid-1");
    call(marked.then(), "v1").takes_steps(&["record", "apply"]);

    call(given("with another, it is replaced"), "v2")
        .takes_steps(&["apply", "replace", "create", "apply"]);
}

#[test]
fn a_pod() {
    let pod = |version| {
        object(
            "Pod/seed",
            &format!("spec: {{containers: [{{name: main, image: {version}}}]}}"),
        )
    };
    let call = |row: Row, version| row.apply(pod(version)).run_once();
    let in_phase = |row: Row, phase| {
        let status = format!("status: {{phase: {phase}}}");
        row.status_updated_by("kubelet", object("Pod/seed", &status))
    };
    let started = |rule| call(row(rule), "v1").then();

    let seen = call(in_phase(started("runs once too"), "Succeeded"), "v1").then();
    call(seen.deleted("Pod/seed"), "v1")
        .takes_steps(&["done"])
        .leaves_only(&["ConfigMap/applyd-run-e3e7db68b86ae8a8ecf787ab"]);

    call(
        in_phase(started("is waited for while it runs"), "Running"),
        "v2",
    )
    .takes_steps(&["wait: an earlier run of it has not finished"]);

    let initialising = "Pending, initContainerStatuses: [{state: {running: {}}}]";
    call(
        in_phase(started("also in an init container"), initialising),
        "v2",
    )
    .takes_steps(&["wait: an earlier run of it has not finished"]);

    let earlier = row("from before run_once is replaced, although its image could change");
    call(
        in_phase(earlier.applied_by(US, pod("v1")), "Succeeded"),
        "v2",
    )
    .takes_steps(&["replace", "create", "apply"]);
}

#[test]
fn a_dry_run_writes_nothing() {
    #[rustfmt::skip]
    let rows = [
        (cluster("of a first run"), "v1", "apply"),
        (started("of one whose success is not noted yet").completed(JOB), "v1", "apply"),
        (gone("of one that has gone"), "v1", "done"),
        (failed(started("of another content")), "v2", "replace"),
    ];

    for (given, version, step) in rows {
        call(given, version)
            .dry_run()
            .takes_steps(&[step])
            .changes_nothing();
    }

    call(cluster("it shows the Job as it would be started"), "v1")
        .dry_run()
        .body_lacks(SUSPEND)
        .body_lacks(TTL);
}

#[test]
fn the_record() {
    let second = call(gone("has its label, and a line for each success"), "v2").then();
    call(second.completed(JOB), "v2")
        .about(RECORD)
        .leaves(".metadata.labels", "{applyd.io/run-record: v1}")
        .leaves(
            ".data",
            &format!(r#"{{object: Job shop/migrate, succeeded: "{V1}\n{V2}"}}"#),
        )
        .has_managers(SUCCEEDED, &["operator Apply"]);

    let stored = |lines: &[String]| {
        let mut record = named(RECORD);
        record["data"] = json!({"succeeded": lines.join("\n")});
        record
    };
    call(cluster("is read as an earlier release wrote it"), "v1")
        .applied_by(US, stored(&[V2.to_owned(), V1.to_owned()]))
        .takes_steps(&["done"]);

    let mut lines = Vec::from_iter((0..1000).map(|number| format!("{number:024}")));
    let full = started("forgets the oldest past 1,000").applied_by(US, stored(&lines));
    let after = call(full.completed(JOB), "v1").then();
    lines.push(V1.to_owned());
    after.expect(
        "the lines",
        &after.found(RECORD)["data"]["succeeded"],
        &json!(lines[1..].join("\n")),
    );

    call(
        started("loses nothing that another call notes meanwhile").completed(JOB),
        "v1",
    )
    .meanwhile(move |it| it.applied_by(US, stored(&[V2.to_owned()])))
    .about(RECORD)
    .leaves(SUCCEEDED, &format!(r#""{V2}\n{V1}""#));
}

#[test]
fn the_record_shares_the_fate_of_its_job() {
    let member = |row: Row| call(row, "v1").owner().prune("main");
    let noted = |rule| member(member(cluster(rule)).then().completed(JOB));

    noted("it has the owner and the set")
        .about(RECORD)
        .leaves_some(OUR_REFERENCE)
        .leaves(SET_LABEL, MAIN_SET);

    member(
        noted("it is not pruned while the call has the Job")
            .then()
            .deleted(JOB),
    )
    .takes_steps(&["done"])
    .changes_nothing();

    noted("it is once the call lacks it")
        .then()
        .apply(login(""))
        .owner()
        .prune("main")
        .prunes(&[JOB, RECORD]);

    member(gone("it gains an owner and a set that are new to the call"))
        .about(RECORD)
        .takes_steps(&["record", "done"])
        .leaves(SET_LABEL, MAIN_SET);

    call(
        noted("another owner cannot go by it").then().deleted(JOB),
        "v1",
    )
    .owned_by(named("Database/other"))
    .fails(NotOwned, "controlled by Database db");

    call(
        noted("it follows its set to a new name")
            .then()
            .deleted(JOB),
        "v1",
    )
    .owner()
    .prune("renamed")
    .previous("", "main")
    .takes_steps(&["record", "done"])
    .prunes(&[]);

    let retained = |rule| member(noted(rule).then()).retain();
    retained("it is retained with the Job")
        .about(RECORD)
        .leaves_no(REFERENCES)
        .leaves_no(SET_LABEL);

    call(retained("and adopted with it").then(), "v1")
        .adopt_it()
        .owned_by(named("Database/other"))
        .about(RECORD)
        .leaves_some(r#".metadata.ownerReferences[uid="other-uid"]"#);
}
