//! docs/sharing-fields.md: KEEP_LIVE.

use serde_json::Value;

use crate::fixture::*;

const REPLICAS: &str = ".spec.replicas";
const PASSWORD: &str = ".data.password";

/// In base64, `one` is `b25l` and `two` is `dHdv`.
fn password(text: &str) -> Value {
    login(&format!("stringData: {{password: {text}}}"))
}

#[test]
fn an_autoscaler() {
    row("the manifest's value is the first")
        .apply(web("replicas: 2"))
        .rule(REPLICAS, KeepLive)
        .leaves(REPLICAS, "2");

    let given = |rule| row(rule).applied_by(US, web("replicas: 2"));

    given("it is only the first, also while the field is ours")
        .apply(web("replicas: 3"))
        .rule(REPLICAS, KeepLive)
        .sends(&["apply if uid and version"])
        .leaves(REPLICAS, "2");

    given("the autoscaler's value is left out, so that it never conflicts")
        .scaled_by("hpa", 5)
        .apply(web("replicas: 2"))
        .rule(REPLICAS, KeepLive)
        .force()
        .sends(&["apply if uid"])
        .body_lacks(REPLICAS)
        .leaves(REPLICAS, "5");

    given("so is one that it writes after our read")
        .apply(web("replicas: 2"))
        .rule(REPLICAS, KeepLive)
        .force()
        .meanwhile(|it| it.scaled_by("hpa", 5))
        .leaves(REPLICAS, "5");

    given("we give up our share only while the other still has theirs")
        .applied_by("other", web("replicas: 2"))
        .apply(web("replicas: 2"))
        .rule(REPLICAS, KeepLive)
        .meanwhile(|it| it.applied_by("other", web("paused: true")))
        .leaves(REPLICAS, "2");

    given("the value stays if the manifest omits it")
        .apply(web("paused: true"))
        .rule(REPLICAS, KeepLive)
        .leaves(REPLICAS, "2");

    given("without the rule it is removed, if the autoscaler has not written yet")
        .apply(web("paused: true"))
        .leaves_no(REPLICAS);
}

#[test]
fn a_generated_password() {
    let given = |rule| row(rule).apply(password("two")).rule(PASSWORD, KeepLive);

    given("only the first is stored")
        .applied_by(US, login("data: {password: b25l}"))
        .leaves(PASSWORD, "b25l");

    given("also when replicas race, and the result is the one that won")
        .meanwhile(|it| it.applied_by(US, login("data: {password: b25l}")))
        .sends(&["apply if absent", "read again", "apply if uid and version"])
        .shows(PASSWORD, "b25l");

    given("it is rotated by other means")
        .applied_by(US, login("data: {password: dHdv}"))
        .updated_by("person", login("data: {password: b25l}"))
        .leaves(PASSWORD, "b25l");

    row("the rule may name it under stringData")
        .applied_by(US, login("data: {password: b25l}"))
        .apply(password("two"))
        .rule(".stringData.password", KeepLive)
        .leaves(PASSWORD, "b25l");
}

#[test]
fn what_a_rule_covers() {
    let given = |rule| {
        row(rule)
            .applied_by(US, settings("a: old, b: old"))
            .apply(settings("a: new, b: new, c: new"))
            .rule(".data", KeepLive)
    };

    given("all below its path that is live").leaves(".data", "{a: old, b: old, c: new}");

    given("but not what a longer rule names")
        .rule(".data.b", Force)
        .leaves(".data", "{a: old, b: new, c: new}");

    row("part of a list item, but not an item that the manifest drops")
        .applied_by(
            US,
            web("containers: [{name: a, image: old}, {name: b, image: old}]"),
        )
        .apply(web("containers: [{name: a, image: new}]"))
        .rule(".spec.containers[*].image", KeepLive)
        .leaves(".spec.containers", "[{name: a, image: old}]");

    row("part of a value that is owned as a whole")
        .applied_by(US, web("selector: {matchLabels: {app: old, id: old}}"))
        .apply(web("selector: {matchLabels: {app: new, id: new}}"))
        .rule(".spec.selector.matchLabels.id", KeepLive)
        .leaves(".spec.selector.matchLabels", "{app: new, id: old}");
}
