//! docs/custom-readiness.md. What an expression comes to is tested with the
//! validation crate, so here a row says it.

use applyd_api::v1::ErrorKind::TooLarge;
use applyd_api::v1::ReadyState::{self, Failed, InProgress, Ready, Terminating};
use applyd_api::v1::{Readiness, ReadinessRule};
use applyd_decide::readiness::Answer::{self, NotYet, Unclear, Yes};
use applyd_decide::readiness::{Answers, Criteria};
use serde_json::Value;

use crate::fixture::*;

const STALLED: &str = "status: {conditions: [{type: Stalled, status: 'True', reason: Lost}]}";
const NOT_READY: &str = "status: {conditions: [{type: Ready, status: 'False', reason: Busy}]}";
const OUTDATED: &str = "metadata: {generation: 2}, status: {observedGeneration: 1}";
const DELETED: &str = "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}";

/// The rule, the fields of a Database, the answers of `ready_when` and
/// `failed_when` where it has them, the verdict, and words of its reason.
type Judged = (
    &'static str,
    &'static str,
    [Option<Answer>; 2],
    ReadyState,
    &'static str,
);

#[rustfmt::skip]
const ROWS: &[Judged] = &[
    ("an object that is being deleted is terminating, whatever they say",
     DELETED, [Some(Yes), Some(Yes)], Terminating, "being deleted"),
    ("a status about an earlier spec does not make it ready",
     OUTDATED, [Some(Yes), None], InProgress, "latest spec"),
    ("nor failed",
     OUTDATED, [None, Some(Yes)], InProgress, "latest spec"),

    ("it has failed if failed_when holds",
     "", [None, Some(Yes)], Failed, "failed_when holds: self.lost"),
    ("even if ready_when does too",
     "", [Some(Yes), Some(Yes)], Failed, "failed_when holds"),
    ("it is ready if ready_when holds, whatever its conditions say",
     NOT_READY, [Some(Yes), Some(NotYet)], Ready, ""),
    ("even that it has stalled",
     STALLED, [Some(Yes), None], Ready, ""),

    ("without failed_when, the built-in rules say whether it has failed",
     STALLED, [Some(NotYet), None], Failed, "Lost"),
    ("with it, they do not",
     STALLED, [None, Some(NotYet)], InProgress, "Lost"),
    ("without ready_when, they say whether it is ready",
     "", [None, Some(NotYet)], Ready, ""),
    ("and why not",
     NOT_READY, [None, Some(NotYet)], InProgress, "Busy"),
    ("with it, they do not",
     "", [Some(NotYet), None], InProgress, "ready_when does not hold yet: self.done"),

    ("a ready_when that is neither true nor false says so",
     "", [Some(Unclear), None], InProgress, "ready_when is neither true nor false"),
    ("so does such a failed_when",
     "", [None, Some(Unclear)], InProgress, "failed_when is neither true nor false"),
];

fn judged(call: &Row, live: &Value, answers: Answers) -> Readiness {
    let built_in = verdict(live, None);
    call.item().criteria.judge(live, built_in, answers, now())
}

fn rule(call: Row, kind: &str, ready_when: &str, failed_when: &str) -> Row {
    call.with(|it| {
        it.readiness_rules.push(ReadinessRule {
            kind: kind.to_owned(),
            ready_when: ready_when.to_owned(),
            failed_when: failed_when.to_owned(),
        });
    })
}

#[test]
fn how_an_object_is_judged() {
    for &(rule, fields, [ready, failed], state, words) in ROWS {
        let call = row(rule)
            .apply(database(""))
            .ready_when(ready.map_or("", |_| "self.done"))
            .failed_when(failed.map_or("", |_| "self.lost"));
        let answers = Answers {
            ready: ready.unwrap_or_default(),
            failed: failed.unwrap_or_default(),
        };

        let verdict = judged(&call, &database(fields), answers);
        call.expect("the state", verdict.state(), state)
            .expect_words(&verdict.reason, words);
    }
}

#[test]
fn true_leaves_an_object_out() {
    let call = row("it is ready whatever becomes of it")
        .apply(database(""))
        .ready_when(" true ");

    for fields in [STALLED, NOT_READY, OUTDATED, DELETED] {
        let verdict = judged(&call, &database(fields), Answers::default());
        call.expect(fields, verdict.state(), Ready);
    }
    call.expect("needs CEL", call.item().criteria.has_expressions(), false);

    let call = row("unless it has a failed_when")
        .apply(database(""))
        .ready_when("true")
        .failed_when("self.lost");
    let answers = Answers {
        ready: Yes,
        failed: Yes,
    };
    call.expect("needs CEL", call.item().criteria.has_expressions(), true)
        .expect(
            "the state",
            judged(&call, &database(""), answers).state(),
            Failed,
        );
}

#[test]
fn a_pod_that_runs_once_is_ready_only_when_it_has_ended() {
    let running = "status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}";
    let rows = [
        (false, running, Ready),
        (true, running, InProgress),
        (true, "status: {phase: Succeeded}", Ready),
        (true, "status: {phase: Failed}", Failed),
    ];

    for (run_once, fields, state) in rows {
        let call = row(format!("run_once is {run_once}, and it has {fields}"))
            .apply(named("Pod/seed"))
            .option(|it| it.run_once = run_once);

        let verdict = judged(&call, &object("Pod/seed", fields), Answers::default());
        call.expect("the state", verdict.state(), state);
    }
}

#[test]
fn what_an_expression_sees() {
    let subject = |object: &Value, kind| Criteria::subject(&resource(kind).kind, object);

    let managed = database("metadata: {managedFields: [{manager: a}]}, status: {phase: Up}");
    assert_eq!(
        subject(&managed, "Database"),
        database("status: {phase: Up}"),
        "all but the managedFields"
    );

    let saved = "kubectl.kubernetes.io/last-applied-configuration";
    let secret = annotated(login("data: {password: c2VjcmV0}"), saved, "c2VjcmV0");
    let seen = subject(&secret, "Secret");
    assert_eq!(seen["data"], yaml("{password: ''}"), "a Secret's keys");
    assert!(!seen.to_string().contains("c2VjcmV0"), "a value in {seen}");

    let settings = settings("colour: blue");
    assert_eq!(subject(&settings, "ConfigMap"), settings, "other data");
}

#[test]
fn a_rule_is_for_the_objects_of_its_kind() {
    #[rustfmt::skip]
    let rows = [
        ("Database.example.com", true),
        ("Database", true),
        ("database", true),
        ("Database.example.org", false),
        ("Database.example", false),
        ("Widget", false),
    ];

    for (kind, fits) in rows {
        rule(row(kind), kind, "self.done", "self.lost")
            .apply(database(""))
            .is_judged_by(fits.then_some("self.done"), fits.then_some("self.lost"));
    }

    let given = |name| rule(row(name), "Database", "self.done", "self.lost").apply(database(""));

    given("not for one with a ready_when of its own")
        .ready_when("true")
        .is_judged_by(Some("true"), None);

    given("nor for one with a failed_when of its own")
        .failed_when("self.gone")
        .is_judged_by(None, Some("self.gone"));

    let call = given("one with the group comes before one without");
    rule(call, "Database.example.com", "self.up", "").is_judged_by(Some("self.up"), None);
}

#[test]
fn each_expression_is_checked_once_and_blamed_on_its_first_place() {
    let call = rule(
        row("also that of a kind that the call lacks"),
        "Job",
        "self.b",
        "",
    )
    .apply(named("Widget/one"))
    .failed_when("self.a")
    .apply(named("Widget/two"))
    .ready_when("self.a");

    call.expect(
        "the refusals",
        call.refusals_of_expressions("it is flawed"),
        [
            "manifests[0]:1: Widget shop/one: failed_when: it is flawed",
            r#"the readiness rule for "Job": it is flawed"#,
        ],
    );
}

#[test]
fn the_limits() {
    for kind in ["", "example.com/Database"] {
        rule(row(format!("{kind:?} is no kind")), kind, "true", "")
            .apply(database(""))
            .is_refused("must be KIND or KIND.GROUP");
    }

    rule(
        rule(row("a kind has one rule"), "Job", "true", ""),
        "job",
        "false",
        "",
    )
    .is_refused("it is given twice");

    let with_rules = |name, count| {
        let kinds = (0..count).map(|number| format!("Kind{number}"));
        kinds.fold(row(name), |call, kind| rule(call, &kind, "true", ""))
    };
    with_rules("a call may have 100 rules", 100).succeeds();
    with_rules("and no more", 101).is_refused("at most 100 readiness rules");

    let with_texts = |name, count, different| {
        (0..count).fold(row(name), |call, number: usize| {
            let text = format!("{:04096}", number % different);
            call.apply(named(&format!("Widget/w{number}")))
                .ready_when(&text)
        })
    };
    with_texts("its different expressions may have 64 KiB", 20, 16).succeeds();
    with_texts("and no more", 17, 17)
        .has_error(TooLarge, "Widget shop/w16")
        .changes_nothing();
}
