//! `ready_when` and `failed_when`: an expression over an object with no schema.
#![cfg(test)]

use applyd_merge::Source;
use applyd_validation::Truth::{Is, Missing, Unknown};
use applyd_validation::{Stop, Truth, predicate_flaw, test_predicate};
use serde_json::{Value, json};

fn backup() -> Value {
    json!({
        "apiVersion": "example.com/v1",
        "kind": "Backup",
        "metadata": {
            "name": "nightly",
            "namespace": "shop",
            "generation": 2,
            "labels": {"example.com/tier": "gold"},
        },
        "spec": {"copies": 3, "size": "2Gi", "paused": false},
        "status": {
            "phase": "Done",
            "copies": 3,
            "progress": 0.5,
            "error": null,
            "targets": [],
            "endpoint": "https://example.com/nightly",
            "finished": "2026-01-01T00:00:00Z",
            "conditions": [
                {"type": "Scheduled", "status": "True"},
                {"type": "Ready", "status": "True", "observedGeneration": 2},
            ],
        },
    })
}

/// The expression must also be one that a call accepts.
#[track_caller]
fn check(rows: &[(&str, Truth)]) {
    for &(text, expected) in rows {
        let source = Source::new(text);

        assert_eq!(predicate_flaw(&source), None, "{text}");
        let truth = test_predicate(&source, &backup(), &Stop::default());
        assert_eq!(truth, expected, "{text}");
    }
}

#[test]
fn it_is_true_or_false_of_the_whole_object() {
    #[rustfmt::skip]
    check(&[
        ("true", Is(true)),
        ("false", Is(false)),
        ("self.status.phase == 'Done'", Is(true)),
        ("self.status.phase in ['Error', 'Lost']", Is(false)),
        ("self.spec.paused", Is(false)),
        ("self.status.error == null", Is(true)),
        ("self.status.copies >= self.spec.copies", Is(true)),
        ("self.status.progress < 1", Is(true)),
        ("self.kind == 'Backup' && self.metadata.generation == 2", Is(true)),
        ("self.metadata.labels['example.com/tier'] == 'gold'", Is(true)),
        ("self.metadata.namespace == 'shop'", Is(true)),
        ("self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')", Is(true)),
        ("self.status.conditions.exists(c, c.type == 'Failed')", Is(false)),
        ("self.status.conditions.exists(c, c.observedGeneration == self.metadata.generation)", Is(true)),
        ("self.status.conditions.filter(c, c.type == 'Ready').all(c, c.status == 'True')", Is(true)),
    ]);
}

#[test]
fn it_has_the_functions_of_kubernetes() {
    #[rustfmt::skip]
    check(&[
        ("size(self.status.targets) == 0", Is(true)),
        ("self.metadata.labels.exists(key, key.endsWith('/tier'))", Is(true)),
        ("self.status.phase.lowerAscii().startsWith('do')", Is(true)),
        ("self.status.phase.matches('^(Done|Skipped)$')", Is(true)),
        ("string(self.spec.copies) == '3' && int('3') == self.spec.copies", Is(true)),
        ("quantity(self.spec.size).isGreaterThan(quantity('1Gi'))", Is(true)),
        ("url(self.status.endpoint).getScheme() == 'https'", Is(true)),
        ("timestamp(self.status.finished) + duration('1h') > timestamp('2026-01-01T00:30:00Z')", Is(true)),
        ("self.status.conditions.exists_one(c, c.type == 'Ready')", Is(true)),
        ("self.status.conditions.map(c, c.type).join(',') == 'Scheduled,Ready'", Is(true)),
        ("sets.contains(['Done', 'Skipped'], [self.status.phase])", Is(true)),
        ("self.?status.?absent.orValue('none') == 'none'", Is(true)),
    ]);
}

#[test]
fn a_field_that_is_not_there_is_missing() {
    #[rustfmt::skip]
    check(&[
        ("self.status.absent == 'Done'", Missing),
        ("self.status.absent != 'Error'", Missing),
        ("!self.absent.paused", Missing),
        ("self.metadata.labels['absent'] == 'gold'", Missing),
        ("self.status.targets[0].ready", Missing),
        ("self.status.absent.exists(c, c.type == 'Ready')", Missing),
        ("self.status.conditions.all(c, c.observedGeneration == 2)", Missing),
        ("size(self.status.absent) > 0", Missing),
        ("has(self.absent.phase)", Missing),
    ]);
}

#[test]
fn unless_the_rest_decides() {
    check(&[
        ("has(self.status.absent)", Is(false)),
        ("self.status.absent || self.status.copies == 3", Is(true)),
        ("self.status.absent && self.status.copies == 0", Is(false)),
        ("self.status.absent && self.status.copies == 3", Missing),
    ]);
}

#[test]
fn any_other_failure_is_unknown() {
    check(&[
        ("self.status.phase", Unknown),
        ("self.status.phase > 3", Unknown),
        ("int(self.status.phase) == 3", Unknown),
        ("self.spec.copies / 0 == 1", Unknown),
    ]);
}

#[test]
fn a_costly_expression_is_given_up() {
    let source = Source::new("self.all(a, self.all(b, self.all(c, a + b + c >= 0)))");
    let numbers = |count: u32| Value::from_iter(0..count);
    let test = |object, stop| test_predicate(&source, &object, &stop);

    assert_eq!(test(numbers(20), Stop::default()), Is(true));
    assert_eq!(test(numbers(1000), Stop::default()), Unknown);

    let (raised, _) = Stop::on_drop();
    assert_eq!(test(numbers(20), raised), Unknown, "nobody waits for it");
}

#[test]
fn what_can_never_be_a_predicate_has_a_flaw() {
    let too_long = format!("self.kind == '{}'", "x".repeat(4096));
    let too_deep = format!("{}true{}", "(".repeat(2000), ")".repeat(2000));

    #[rustfmt::skip]
    let rows = [
        ("self.status.phase ==", "Syntax error"),
        ("self.status.phase = 'Done'", "Syntax error"),
        ("status.phase == 'Done'", "no variable 'status'"),
        ("self.status.phase == Done", "no variable 'Done'"),
        ("phase.startsWith('Do')", "no variable 'phase'"),
        ("self.spec == oldSelf.spec", "no variable 'oldSelf'"),
        ("self.status.conditions.exists(c, d.type == 'Ready')", "no variable 'd'"),
        ("'true'", "it must be true or false"),
        ("1", "it must be true or false"),
        ("isDone(self)", "unknown function 'isDone'"),
        ("self.status.phase.lower() == 'done'", "unknown function 'lower'"),
        ("self.status.conditions.exists(c, c.isTrue())", "unknown function 'isTrue'"),
        ("[{'a': now()}].size() == 1", "unknown function 'now'"),
        (&too_long, "over 4 KiB"),
        (&too_deep, "too deep"),
    ];

    for (text, words) in rows {
        let flaw = predicate_flaw(&Source::new(text)).unwrap_or_default();
        assert!(flaw.contains(words), "{text}: {flaw:?} lacks {words:?}");
    }
}
