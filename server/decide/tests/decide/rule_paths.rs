//! docs/sharing-fields.md: the paths that a rule may have.

use crate::fixture::*;

#[test]
fn a_path_is_in_the_schema() {
    row("a path that the schema lacks is refused")
        .apply(web("replicas: 1"))
        .rule(".spec.replica", KeepLive)
        .is_refused("names no field of apps/v1 Deployment");

    row("it is enough that one object of the rule has it")
        .apply(login(""))
        .rule(".spec.replicas", KeepLive)
        .apply(web("replicas: 1"))
        .rule(".spec.replicas", KeepLive)
        .succeeds();

    row("an object without the rule does not count")
        .apply(web("replicas: 1"))
        .apply(login(""))
        .rule(".spec.replicas", KeepLive)
        .is_refused("names no field of v1 Secret");

    row("one path has one policy")
        .apply(web("replicas: 1"))
        .rule(".spec.replicas", Yield)
        .rule(".spec.replicas", Force)
        .is_refused("has two policies");
}

#[test]
fn a_kept_key_of_a_secret() {
    let given = |rule, key| {
        row(rule)
            .apply(login("stringData: {user: app}"))
            .rule(&format!(".data.{key}"), KeepLive)
    };
    let live = || login("data: {password: b25l}");

    given(
        "is refused if the existing Secret and its manifest both lack it",
        "pasword",
    )
    .applied_by(US, live())
    .is_refused("names a key that Secret shop/login has nowhere");

    given("is accepted if the Secret has it", "password")
        .applied_by(US, live())
        .leaves(".data.password", "b25l");

    given("is accepted if the manifest has it", "user")
        .applied_by(US, live())
        .succeeds();

    given("is accepted if there is no Secret yet", "pasword").succeeds();

    row("other map keys are not checked")
        .applied_by(US, settings("colour: blue"))
        .apply(settings("colour: blue"))
        .rule(".data.color", KeepLive)
        .rule(".metadata.labels.typo", KeepLive)
        .succeeds();
}

#[test]
fn a_value_that_is_owned_as_a_whole() {
    let values = [
        (".spec.selector", ".matchLabels.app"),
        (".spec.containers[*].args", "[0]"),
    ];

    for (whole, part) in values {
        for policy in [Yield, Force] {
            row(format!("{policy:?} cannot name part of {whole}"))
                .apply(web(""))
                .rule(&format!("{whole}{part}"), policy)
                .is_refused(&format!("lies within {whole}"));

            row(format!("{policy:?} can name all of {whole}"))
                .apply(web(""))
                .rule(whole, policy)
                .succeeds();
        }
    }
}
