//! docs/reconcile.md: "Prune", on objects that are marked to be kept.

use serde_json::Value;

use crate::fixture::*;

const LOGIN: &str = "Secret/login";
const HELM: &str = "helm.sh/resource-policy";
const FLUX: &str = "kustomize.toolkit.fluxcd.io/prune";
const KAPP: &str = "kapp.k14s.io/delete-strategy";
const ARGO: &str = "argocd.argoproj.io/sync-options";

fn kept() -> Value {
    annotated(login(""), HELM, "keep")
}

fn without_it(call: Row) -> Row {
    call.apply(settings("")).prune("main")
}

/// One call has applied `member`, and the next lacks it.
fn dropping(rule: &str, member: Value) -> Row {
    without_it(row(rule).apply(member).prune("main").then())
}

#[test]
fn a_marked_member_is_not_pruned() {
    let marks = [
        (HELM, "keep"),
        (FLUX, "disabled"),
        (KAPP, "orphan"),
        (ARGO, "Prune=false"),
        (ARGO, "Delete=false"),
        (ARGO, "Validate=false, Prune=false,Replace=true"),
    ];

    for (key, value) in marks {
        dropping(&format!("{key}: {value}"), annotated(login(""), key, value))
            .allow_data_loss()
            .prunes(&[])
            .spares(LOGIN, key);
    }
}

#[test]
fn other_values_mean_nothing() {
    let others = [
        (HELM, "delete"),
        (HELM, ""),
        (HELM, "keeping"),
        (FLUX, "enabled"),
        (FLUX, "keep"),
        (KAPP, "default"),
        (ARGO, "Prune=true"),
        (ARGO, "PruneLast=false"),
        ("example.com/resource-policy", "keep"),
    ];

    for (key, value) in others {
        dropping(&format!("{key}: {value}"), annotated(login(""), key, value)).prunes(&[LOGIN]);
    }
}

#[test]
fn the_live_object_counts() {
    dropping("whoever marked it", login(""))
        .updated_by("person", kept())
        .spares(LOGIN, HELM);

    dropping("even after the list", login(""))
        .meanwhile(|it| it.updated_by("person", kept()))
        .spares(LOGIN, HELM);

    let unmarked = annotated(login(""), HELM, "none");
    without_it(dropping("it goes once the mark is off", kept()).then())
        .updated_by("person", unmarked)
        .prunes(&[LOGIN]);

    let inside = annotated(named("Secret/extra/login"), HELM, "keep");
    let first = row("its Namespace stays with it").apply(named("Namespace/extra"));
    without_it(first.apply(inside).prune("main").then())
        .allow_data_loss()
        .prunes(&[])
        .spares("Namespace/extra", "needs it");
}

#[test]
fn a_mark_does_not_keep_an_object_from_its_owner() {
    let owned = |rule| row(rule).apply(kept()).owner().prune("main");

    owned("it gets the reference, and a warning")
        .leaves_some(OUR_REFERENCE)
        .warns("only retain lets it outlive");

    without_it(owned("it keeps the reference, and prune says so").then())
        .owner()
        .about(LOGIN)
        .leaves_some(OUR_REFERENCE)
        .spares(LOGIN, "only retain lets it outlive");

    owned("a retained one needs no warning")
        .retain()
        .has_no_warnings();

    row("nor does one without an owner")
        .apply(kept())
        .prune("main")
        .has_no_warnings();
}
