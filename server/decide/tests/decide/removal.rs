//! docs/reconcile.md: "Prune", on custom resources that their operator has to release.

use applyd_api::v1::ErrorKind::NotReady;
use applyd_decide::deletion::{held_warning, reason_to_hold_back};
use applyd_decide::error::failure;
use applyd_decide::item::Item;
use applyd_decide::order::deletion_groups;
use applyd_decide::rollout::reason_to_put_off_prune;

use crate::fixture::*;

const ACCOUNT: &str = "ServiceAccount/operator";
const OPERATOR: &str = "Deployment/operator";
const WEBHOOK: &str = "ValidatingWebhookConfiguration/operator";
const WIDGET: &str = "Widget/one";

fn bundle(rule: &str) -> Row {
    let objects = [ACCOUNT, OPERATOR, WEBHOOK, WIDGET].map(named);
    objects.into_iter().fold(row(rule), Row::apply)
}

#[test]
fn a_prune_that_waits_begins_with_them() {
    let dropping = |rule| {
        bundle(rule)
            .prune("main")
            .then()
            .apply(login(""))
            .prune("main")
    };
    let wait = prost_types::Duration {
        seconds: 10,
        nanos: 0,
    };

    dropping("while their operator and its webhook are there")
        .with(|it| it.wait = Some(wait))
        .prunes(&[WIDGET, WEBHOOK, OPERATOR, ACCOUNT]);

    dropping("without a wait, they go with the workloads")
        .prunes(&[WEBHOOK, OPERATOR, WIDGET, ACCOUNT]);
}

#[test]
fn one_that_is_still_held_is_a_warning() {
    let held = "metadata: {finalizers: [example.com/empty-first]}";
    let warning = |kind, fields| {
        held_warning(
            &resource(kind).kind,
            &object(&format!("{kind}/one"), fields),
        )
    };

    assert_eq!(
        warning("Widget", held).as_deref(),
        Some(
            "it is held by the finalizer example.com/empty-first, which its operator has to remove"
        )
    );
    assert_eq!(warning("Widget", ""), None);
    assert_eq!(
        warning("PersistentVolumeClaim", held),
        None,
        "Kubernetes releases its own"
    );
}

#[test]
fn which_kinds_they_are() {
    let call = |row: Row, names: &[&str]| {
        let row = names.iter().copied().map(named).fold(row, Row::apply);
        row.prune("main").allow_empty()
    };
    let members = [WEBHOOK, "Ingress/web", "GatewayClass/edge"];

    call(
        call(row("also one that a CRD adds under k8s.io"), &members).then(),
        &[],
    )
    .prunes(&["GatewayClass/edge", WEBHOOK, "Ingress/web"]);
}

#[track_caller]
fn deletes_in(call: Row, expected: [&str; 3]) {
    let items = Vec::from_iter(call.items().iter().map(|it| Item::clone(it)));
    let groups = deletion_groups(&items).map(|group| {
        let names = group.iter().map(|it| name_of(&it.object));
        Vec::from_iter(names).join(" ")
    });

    call.expect("the groups", groups, expected);
}

#[test]
fn a_delete_that_waits_begins_with_them_too() {
    let rest = format!("{WEBHOOK} {OPERATOR} {ACCOUNT}");
    deletes_in(bundle("and the rest goes in reverse"), [WIDGET, "", &rest]);

    let certified = row("one that the operator itself needs outlasts it")
        .apply(named(ACCOUNT))
        .apply(named(WIDGET))
        .apply(named("Widget/certificate"))
        .apply(named(OPERATOR))
        .after("Widget/certificate");
    deletes_in(
        certified,
        [WIDGET, "Deployment/operator Widget/certificate", ACCOUNT],
    );
}

#[test]
fn the_rest_is_held_back_while_one_is_left() {
    let ran_out = Err(failure(NotReady, "Widget shop/one is held"));

    assert_eq!(reason_to_hold_back(&Ok(()), false), None);
    assert_eq!(
        reason_to_hold_back(&ran_out, false).as_deref(),
        Some("it has to wait, and Widget shop/one is held")
    );
    assert_eq!(
        reason_to_hold_back(&Ok(()), true).as_deref(),
        Some("it has to wait for an object that could not be deleted")
    );
}

#[test]
fn when_a_prune_is_put_off() {
    let rows = [
        (
            "not for what is merely not ready",
            false,
            false,
            Some("slow"),
            false,
        ),
        ("but with when_ready", true, false, Some("slow"), true),
        ("until all is ready", true, false, None, false),
        (
            "and always for an object that waits",
            false,
            true,
            Some("slow"),
            true,
        ),
    ];

    for (rule, when_ready, has_waiting, not_ready, is_put_off) in rows {
        let call = row(rule)
            .prune("main")
            .with(|it| it.prune.as_mut().unwrap().when_ready = when_ready);
        let reason = reason_to_put_off_prune(&call.options(), has_waiting, not_ready);

        assert_eq!(
            reason.is_some_and(|it| it.ends_with("slow")),
            is_put_off,
            "row {rule:?}"
        );
    }
}
