//! docs/migrating.md: leftovers, and CRDs that change.

use serde_json::{Value, json};

use crate::fixture::*;

const OLD: &str = "example.com/v1beta1";
const RESTART: &str = r#".spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]"#;

fn restarted(time: &str) -> Value {
    let annotations = format!("annotations: {{kubectl.kubernetes.io/restartedAt: {time}}}");
    let spec = format!("spec: {{template: {{metadata: {{{annotations}}}}}}}");
    object("DaemonSet/agent", &spec)
}

#[test]
fn a_restart() {
    let agent = || object("DaemonSet/agent", "spec: {template: {spec: {a: 1}}}");
    let given = |rule| {
        row(rule)
            .applied_by(US, agent())
            .updated_by("kubectl-rollout", restarted("noon"))
            .migrate_from("kubectl*")
    };

    given("is not undone by a prefix")
        .apply(agent())
        .sends(&["apply"])
        .changes_nothing();

    given("is undone by the full name")
        .migrate_from("kubectl-rollout")
        .apply(agent())
        .leaves_no(RESTART);

    given("is taken if the manifest has the annotation")
        .apply(restarted("dawn"))
        .leaves(RESTART, "dawn");

    let annotated = "metadata: {annotations: {kubectl.kubernetes.io/restartedAt: noon}}";
    given("is only what is in a pod template")
        .updated_by("kubectl-rollout", object("DaemonSet/agent", annotated))
        .apply(agent())
        .leaves(RESTART, "noon")
        .leaves_no(".metadata.annotations");
}

#[test]
fn a_fault_in_what_only_another_manager_wants() {
    let crd = |spec: &str| {
        let mut crd = widget_crd();
        json_patch::merge(&mut crd["spec"], &yaml(spec));
        crd
    };
    let bundle = "{conversion: {webhook: {clientConfig: {caBundle: eA==}}}}";
    let given = |rule| {
        row(rule)
            .applied_by(US, widget_crd())
            .updated_by("injector", crd(bundle))
            .requiring("spec.conversion.strategy")
    };

    given("names the field that keeps its map alive")
        .apply(widget_crd())
        .fails(
            Invalid,
            r#".spec.conversion.webhook.clientConfig.caBundle is left over from "injector""#,
        );

    given("is not one in a map that the manifest has")
        .apply(crd("{conversion: {other: field}}"))
        .fails_without(Invalid, "left over");

    let given = |rule| {
        row(rule)
            .applied_by("mesh", web("containers: [{name: proxy}]"))
            .requiring("spec.containers[0].image")
    };

    given("names the item that it lies in")
        .apply(web("paused: true"))
        .fails(Invalid, r#"[name="proxy"] is left over from "mesh""#);

    given("is not one in an item that the manifest has")
        .apply(web("containers: [{name: proxy}]"))
        .fails_without(Invalid, "left over");
}

fn entry(manager: &str, fields: Value) -> Value {
    json!({
        "manager": manager, "operation": "Apply", "apiVersion": "example.com/v1",
        "fieldsType": "FieldsV1", "fieldsV1": {"f:spec": fields},
    })
}

/// The Database has `value` in `field`, and these managers hold that whole.
fn held_by(managers: &[&str], field: &str, value: &str, rule: &str) -> Row {
    let whole = json!({format!("f:{field}"): {}});
    let entries = Vec::from_iter(managers.iter().map(|it| entry(it, whole.clone())));
    let mut patch = database("");
    patch["metadata"]["managedFields"] = entries.into();

    row(rule)
        .applied_by(US, database(&format!("spec: {{{field}: {value}}}")))
        .with_unowned(patch)
}

#[test]
fn a_list_that_is_no_longer_atomic() {
    let users = "[{name: a, role: reader}, {name: b, role: admin, team: red}]";
    let given = |rule| held_by(&[US], "users", users, rule);
    let only_a = || database("spec: {users: [{name: a, role: reader}]}");

    given("loses the items that we drop")
        .apply(only_a())
        .sends(&["migrate", "apply"])
        .leaves(".spec.users", "[{name: a, role: reader}]");

    given("loses the fields that we drop from an item")
        .apply(database("spec: {users: [{name: a}, {name: b, team: red}]}"))
        .leaves(".spec.users", "[{name: a}, {name: b, team: red}]");

    given("needs no migration while nothing is dropped")
        .apply(database(&format!("spec: {{users: {users}}}")))
        .sends(&["apply"]);

    held_by(
        &[US],
        "users",
        "[{name: a, role: guest}]",
        "nor for a default",
    )
    .apply(database("spec: {users: [{name: a}]}"))
    .sends(&["apply"]);

    given("nor if all of it is")
        .apply(database("spec: {size: 1}"))
        .sends(&["apply"])
        .leaves(".spec", "{size: 1}");

    let changed = "[{name: a, role: reader}, {name: b, role: admin, team: blue}]";
    given("keeps all of an item in which another manager has a field")
        .updated_by("person", database(&format!("spec: {{users: {changed}}}")))
        .apply(only_a())
        .leaves(".spec.users", changed);

    held_by(
        &[US, "friend"],
        "users",
        users,
        "keeps all if it was shared",
    )
    .apply(only_a())
    .leaves(".spec.users", users);

    given("keeps what a KEEP_LIVE rule names")
        .apply(only_a())
        .rule(r#".spec.users[name="b"]"#, KeepLive)
        .leaves(".spec.users", users);
}

#[test]
fn a_map_that_is_no_longer_atomic() {
    let given = |rule| held_by(&[US], "options", "{a: one, b: two}", rule);

    given("loses the keys that we drop")
        .apply(database("spec: {options: {a: one}}"))
        .leaves(".spec.options", "{a: one}");

    given("keeps them if the manifest has {}, which a webhook may have filled in")
        .apply(database("spec: {options: {}}"))
        .sends(&["apply"])
        .leaves(".spec.options", "{a: one, b: two}");

    given("is not recreated for a key that cannot go")
        .immutable("spec.options.b")
        .apply(database("spec: {options: {a: one}}"))
        .recreate()
        .fails(Immutable, ".spec.options.b is inherited from");

    row("spec is taken for one that we applied as {}")
        .applied_by(US, database("spec: {}"))
        .with_unowned(database("spec: {engine: chosen}"))
        .apply(database("spec: {size: 1}"))
        .leaves(".spec", "{size: 1, engine: chosen}");

    row("so are labels")
        .applied_by(US, database("metadata: {labels: {}}"))
        .with_unowned(database("metadata: {labels: {a: b}}"))
        .apply(database("metadata: {labels: {c: d}}"))
        .leaves(".metadata.labels", "{a: b, c: d}");

    row("and any map of a built-in kind")
        .applied_by(US, web("strategy: {}"))
        .with_unowned(web("strategy: {rollingUpdate: {maxSurge: 25%}}"))
        .apply(web("strategy: {type: RollingUpdate}"))
        .sends(&["apply"]);
}

#[test]
fn what_nobody_owns() {
    let ours = || database("spec: {users: [{name: a}], options: {a: one}}");
    let given = |rule, unowned| {
        row(rule)
            .applied_by(US, ours())
            .with_unowned(database(unowned))
            .apply(ours())
    };

    given(
        "is drift if it is an item or a key",
        "spec: {users: [{name: a}, {name: b}], options: {b: two}}",
    )
    .has_drift(&[
        ".spec.options.b of nobody",
        r#".spec.users[name="b"] of nobody"#,
    ]);

    given(
        "is none if it is a field, a default, metadata or status",
        "metadata: {labels: {a: b}}, spec: {engine: chosen, zones: [east]}, \
         status: {conditions: [{type: Up}]}",
    )
    .has_drift(&[]);

    let older = format!("apiVersion: {OLD}, spec: {{size: 1}}");
    given(
        "is unknown beside another version",
        "spec: {options: {b: two}}",
    )
    .applied_by("friend", database(&older))
    .has_drift(&[r#".spec.size of "friend" (Apply)"#]);
}

#[test]
fn a_version_with_more_fields() {
    let old = |fields: &str| database(&format!("apiVersion: {OLD}, {fields}"));
    let given = |rule| {
        row(rule)
            .applied_by(US, old("spec: {size: 1}"))
            .lacking(OLD, "spec.engine")
            .apply(database("spec: {engine: new}"))
    };

    given("moves our entry, and what the manifest drops is removed")
        .sends(&["apply", "migrate", "apply"])
        .leaves(".spec", "{engine: new}");

    given("a dry run shows that")
        .dry_run()
        .shows(".spec", "{engine: new}")
        .changes_nothing();

    given("moves our manager's other entries too")
        .status_updated_by(US, old("status: {phase: Up}"))
        .has_managers(".status.phase", &["operator Update"])
        .succeeds();

    let blocked = |rule| given(rule).status_updated_by("agent", old("status: {phase: Up}"));

    blocked("does not move another manager's entry")
        .sends(&["apply", "trial"])
        .fails(
            Invalid,
            r#""agent" (Update of status) at example.com/v1beta1"#,
        )
        .is_retryable(false)
        .changes_nothing();

    blocked("unless migrate_from names it")
        .migrate_from("agent")
        .leaves(".status.phase", "Up")
        .has_managers(".status.phase", &["agent Update"]);

    blocked("no migration is begun that would lose all managedFields")
        .migrate_from(US)
        .sends(&["trial"])
        .changes_nothing();

    row("a field that the manifest's own version lacks moves nothing")
        .applied_by(US, old("spec: {size: 1}"))
        .apply(database("spec: {motor: new}"))
        .sends(&["apply"])
        .fails(Invalid, ".spec.motor: unknown field");
}
