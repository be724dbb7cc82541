//! docs/sharing-fields.md: conflicts, YIELD, FORCE and drift.

use serde_json::Value;

use crate::fixture::*;

const IMAGE: &str = r#".spec.containers[name="web"].image"#;
const CPU: &str = r#".spec.containers[name="web"].limits.cpu"#;

fn container(image: &str, cpu: u32) -> Value {
    web(&format!(
        "containers: [{{name: web, image: {image}, limits: {{cpu: '{cpu}'}}}}]"
    ))
}

/// A person has changed both of our values, and we apply ours again.
fn edited(rule: &str) -> Row {
    row(rule)
        .applied_by(US, container("ours", 1))
        .updated_by("person", container("theirs", 4))
        .apply(container("ours", 1))
}

#[test]
fn without_a_rule() {
    let given = |rule| row(rule).applied_by("other", settings("colour: red"));

    given("another value conflicts, with the path, the owner and both values")
        .apply(settings("colour: blue"))
        .fails(Conflict, ".data.colour is owned by")
        .reports(&[r#"Blocked .data.colour: "red" -> "blue", of "other" (Apply)"#])
        .changes_nothing();

    given("the same value is shared")
        .apply(settings("colour: red"))
        .reports(&[])
        .has_managers(".data.colour", &["operator Apply", "other Apply"]);

    given("force goes second, so that it can say what it took")
        .apply(settings("colour: blue"))
        .force()
        .sends(&["apply", "force"])
        .reports(&[r#"Forced .data.colour: "red" -> "blue", of "other" (Apply)"#])
        .leaves(".data.colour", "blue");

    given("a dry run forces nothing for real")
        .apply(settings("colour: blue"))
        .force()
        .dry_run()
        .sends(&["dry run", "forced dry run"])
        .shows(".data.colour", "blue");

    row("a conflict that the read does not bear out leads to a new read")
        .applied_by(US, settings("colour: blue"))
        .apply(settings("colour: blue"))
        .meanwhile(|it| it.updated_by("person", settings("colour: red")))
        .sends(&["apply", "read again", "apply"])
        .reports(&[r#"Blocked .data.colour: "red" -> "blue", of "person" (Update)"#]);
}

#[test]
fn a_yielded_field() {
    let given = |rule| {
        row(rule)
            .applied_by(US, settings("colour: blue"))
            .apply(settings("colour: green, size: big"))
            .rule(".data.colour", Yield)
    };

    given("follows the manifest until someone else takes it")
        .sends(&["apply"])
        .leaves(".data.colour", "green");

    given("is then theirs, and the rest is applied")
        .updated_by("person", settings("colour: red"))
        .sends(&["apply", "apply if uid"])
        .reports(&[r#"Yielded .data.colour: "red" -> "green", of "person" (Update)"#])
        .leaves(".data", "{colour: red, size: big}")
        .has_managers(".data.colour", &["person Update"]);
}

#[test]
fn a_forced_field() {
    row("follows the manifest, and is taken back from others")
        .updated_by("person", settings("colour: red"))
        .apply(settings("colour: blue"))
        .rule(".data.colour", Force)
        .sends(&["apply", "force if uid and version"])
        .leaves(".data.colour", "blue")
        .has_managers(".data.colour", &["operator Apply"]);

    edited("does not take other fields along")
        .rule(IMAGE, Force)
        .fails(Conflict, "limits.cpu is owned by")
        .changes_nothing();
}

#[test]
fn which_rule_holds() {
    edited("a rule covers all below its path")
        .rule(".spec", Yield)
        .leaves(IMAGE, "theirs")
        .leaves(CPU, "'4'");

    edited("the longest path wins")
        .rule(IMAGE, Force)
        .rule(".spec", Yield)
        .leaves(IMAGE, "ours")
        .leaves(CPU, "'4'");

    edited("the longest path wins, whatever the order of the rules")
        .rule(".spec", Force)
        .rule(IMAGE, Yield)
        .leaves(IMAGE, "theirs")
        .leaves(CPU, "'1'");

    edited("of equally long paths, a named item beats any item")
        .rule(r#".spec.containers[name="web"]"#, Force)
        .rule(".spec.containers[*]", Yield)
        .leaves(IMAGE, "ours");

    edited("a rule beats force, and both show as conflicts")
        .rule(".spec.containers[*].limits", Yield)
        .force()
        .sends(&["apply", "force if uid and version"])
        .leaves(IMAGE, "ours")
        .leaves(CPU, "'4'")
        .reports(&[
            &format!(r#"Forced {IMAGE}: "theirs" -> "ours", of "person" (Update)"#),
            &format!(r#"Yielded {CPU}: "4" -> "1", of "person" (Update)"#),
        ]);
}

#[test]
fn fields_that_others_add() {
    let sidecar = r#".spec.containers[name="proxy"]"#;
    let given = |rule| {
        row(rule)
            .applied_by(US, container("ours", 1))
            .applied_by("mesh", web("containers: [{name: proxy, image: proxy}]"))
            .updated_by("kubectl-edit", web("paused: true"))
            .apply(container("ours", 1))
    };

    given("an apply leaves them alone, even a forced one")
        .force()
        .leaves_some(sidecar)
        .leaves(".spec.paused", "true");

    given("they are drift, with their managers").has_drift(&[
        &format!(r#"{sidecar} of "mesh" (Apply)"#),
        r#".spec.paused of "kubectl-edit" (Update)"#,
    ]);

    given("what a rule leaves to others is no drift, nor is a subresource")
        .scaled_by("hpa", 5)
        .rule(sidecar, Yield)
        .rule(".spec.paused", KeepLive)
        .has_drift(&[]);

    given("migrate_from removes those of the managers that it names")
        .migrate_from("kubectl*")
        .leaves_no(".spec.paused")
        .leaves_some(sidecar);
}
