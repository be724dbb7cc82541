//! docs/api.md: "The Ready condition".

use applyd_api::v1::ErrorKind::{self, DependencyFailed, NotReady};
use applyd_api::v1::{ReadyCondition, Summary};
use applyd_decide::error::failure;
use applyd_decide::ready_condition;

use crate::fixture::*;

/// For a call that is not ready: the rule, its error, whether the controller of
/// an object has given up, and the reason.
#[rustfmt::skip]
const ROWS: &[(&str, Option<ErrorKind>, bool, &str)] = &[
    ("an object is in progress", None, false, "Progressing"),
    ("an object has failed", None, true, "Failed"),
    ("that ends a wait", Some(NotReady), true, "Failed"),
    ("a wait runs out", Some(NotReady), false, "NotReady"),
    ("the call fails", Some(Conflict), false, "Conflict"),
    ("in two words", Some(NotOwned), false, "NotOwned"),
    ("because another object did", Some(DependencyFailed), false, "DependencyFailed"),
    ("the call's failure comes before an object's", Some(Invalid), true, "Invalid"),
];

fn condition(status: &str, reason: &str, message: &str) -> ReadyCondition {
    ReadyCondition {
        r#type: "Ready".to_owned(),
        status: status.to_owned(),
        reason: reason.to_owned(),
        message: message.to_owned(),
    }
}

#[test]
fn a_call_that_is_ready() {
    let summary = Summary {
        ready: true,
        ..Summary::default()
    };

    assert_eq!(
        ready_condition::of(&summary, false),
        condition("True", "Ready", "")
    );
}

#[test]
fn any_other_has_a_reason_and_says_why() {
    for &(rule, error, has_failed, reason) in ROWS {
        let summary = Summary {
            error: error.map(|kind| failure(kind, "the error")),
            not_ready_reason: "why".to_owned(),
            ..Summary::default()
        };

        assert_eq!(
            ready_condition::of(&summary, has_failed),
            condition("False", reason, "why"),
            "row {rule:?}"
        );
    }
}
