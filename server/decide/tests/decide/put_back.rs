//! docs/reconcile.md: an object that is put back after a failed recreate.
//!
//! Clusters hold the mark, so its hashes were worked out without the crate.

use serde_json::Value;

use crate::fixture::*;

const WEB: &str = "Service/web";
const PUT_BACK: &str = r#".metadata.annotations["applyd.io/put-back"]"#;
/// Of the Service at the address `taken`.
const HASH: &str = "ff18d12daf3090e41dfa7942";

fn at(address: &str) -> Value {
    object(WEB, &format!("spec: {{clusterIP: {address}}}"))
}

fn given(rule: &str) -> Row {
    row(rule)
        .immutable("spec.clusterIP")
        .taken("spec.clusterIP", "taken")
        .taken("spec.clusterIP", "busy")
        .applied_by(US, at("old"))
}

/// The call is refused after the delete.
#[track_caller]
fn refused(call: Row) -> Row {
    call.recreate().fails(Invalid, "it is taken").afterwards()
}

fn once(rule: &str) -> Row {
    refused(given(rule).apply(at("taken")))
}

fn twice(rule: &str) -> Row {
    refused(once(rule).apply(at("taken")))
}

#[test]
fn the_mark() {
    once("is the hash of the refused manifest")
        .leaves(".spec.clusterIP", "old")
        .leaves(PUT_BACK, HASH);

    twice("has the time from the second refusal on").leaves(PUT_BACK, &format!("{HASH} {NOW}"));

    refused(twice("starts anew for another manifest").apply(at("busy")))
        .leaves(PUT_BACK, "551f9dda78004ebf73ee5119");

    twice("goes with the next apply")
        .apply(at("old"))
        .leaves_no(PUT_BACK);

    let with_token = given("says nothing of a kept value")
        .apply(object(WEB, "spec: {clusterIP: taken, token: fake}"))
        .rule(".spec.token", KeepLive);
    refused(with_token).leaves(PUT_BACK, HASH);

    for data in ["data: {pin: MTIzNA==}", "stringData: {pin: '5678'}"] {
        let secret = row(format!("nor of a Secret's {data}"))
            .immutable("type")
            .taken("type", "new")
            .applied_by(US, login("type: old"))
            .apply(login(&format!("type: new, {data}")));
        refused(secret).leaves(PUT_BACK, "3bc18e2de7d78c868e8d4b21");
    }
}

#[test]
fn after_two_refusals() {
    twice("the same manifest fails at once")
        .apply(at("taken"))
        .recreate()
        .fails(Immutable, "left alone for ten minutes")
        .is_retryable(true)
        .changes_nothing();

    twice("another manifest is tried")
        .apply(at("free"))
        .recreate()
        .leaves(".spec.clusterIP", "free")
        .leaves_no(PUT_BACK);

    let last_refused = |rule, time| {
        let mark = format!("{HASH} 2026-01-01T{time}Z");
        let metadata = format!("metadata: {{annotations: {{applyd.io/put-back: '{mark}'}}}}");
        twice(rule)
            .with_unowned(object(WEB, &metadata))
            .apply(at("taken"))
    };

    last_refused(
        "the same one still fails just short of ten minutes",
        "11:50:01",
    )
    .recreate()
    .fails(Immutable, "left alone")
    .changes_nothing();

    refused(last_refused("and is then tried once more", "11:50:00"))
        .leaves(PUT_BACK, &format!("{HASH} {NOW}"));
}

#[test]
fn the_hold_of_an_interrupted_adoption() {
    let hold = r#".metadata.ownerReferences[uid="uid-1"]"#;
    let web = |app| web(&format!("selector: {{matchLabels: {{app: {app}}}}}"));

    let held = row("is not put back, since it names a uid that is gone")
        .immutable("spec.selector")
        .taken("spec.selector.matchLabels.app", "new")
        .applied_by(US, web("old"))
        .apply(web("old"))
        .owner()
        .killed_after("apply");

    // The owner goes, so the object stays as it was put back.
    held.leaves_some(hold)
        .afterwards()
        .apply(web("new"))
        .recreate()
        .owner()
        .owner_is(&[Alive, Gone])
        .fails(Stale, "is gone")
        .afterwards()
        .leaves_some(PUT_BACK)
        .leaves_no(hold);
}
