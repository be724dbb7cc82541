//! The scale subresource settles conflicts as everything else does.

use crate::fixture::*;

const REPLICAS: &str = ".spec.replicas";

/// `manager` has scaled a Deployment to 5, and we want 0.
fn scaled_by(manager: &str, rule: &str) -> Row {
    row(rule)
        .applied_by("creator", web("replicas: 1"))
        .scaled_by(manager, 5)
        .apply(web("replicas: 0"))
        .subresource("scale")
}

#[test]
fn replicas_that_an_autoscaler_has_set() {
    let conflict =
        |resolution| format!(r#"{resolution} {REPLICAS}: 5 -> 0, of "hpa" (Update of scale)"#);

    scaled_by("hpa", "conflict")
        .fails(Conflict, "is owned by")
        .reports(&[&conflict("Blocked")]);

    scaled_by("hpa", "are taken by force")
        .force()
        .sends(&["apply", "force"])
        .reports(&[&conflict("Forced")])
        .leaves(REPLICAS, "0");

    scaled_by("hpa", "are taken by a FORCE rule, whoever has them by then")
        .rule(REPLICAS, Force)
        .sends(&["apply", "force"])
        .leaves(REPLICAS, "0");

    scaled_by("hpa", "are left by a YIELD rule, which beats force")
        .rule(REPLICAS, Yield)
        .force()
        .sends(&["apply"])
        .reports(&[&conflict("Yielded")])
        .leaves(REPLICAS, "5");

    scaled_by("hpa", "are not even asked for under KEEP_LIVE")
        .rule(REPLICAS, KeepLive)
        .sends(&[])
        .leaves(REPLICAS, "5");
}

#[test]
fn replicas_of_our_former_self() {
    scaled_by(
        "legacy",
        "are taken from a manager that migrate_from names, and no other",
    )
    .migrate_from("legacy")
    .sends(&["apply", "force if version"])
    .leaves(REPLICAS, "0");

    scaled_by(US, "are taken from our own patch in silence")
        .reports(&[])
        .leaves(REPLICAS, "0");
}

#[test]
fn what_a_scale_needs() {
    row("a number")
        .applied_by(US, web("replicas: 1"))
        .apply(web(""))
        .subresource("scale")
        .fails(Invalid, "needs .spec.replicas");

    row("an object")
        .apply(web("replicas: 1"))
        .subresource("scale")
        .fails(NotFound, "never creates it");

    row("a kind that has the subresource")
        .apply(database("spec: {size: 1}"))
        .subresource("scale")
        .fails(Invalid, "has no scale subresource");
}
