//! docs/helm-charts.md: "Hooks", and docs/stored-formats.md: "What has run".

use applyd_api::v1::ReadinessRule;
use applyd_api::v1::ReadyState::{InProgress, Ready};
use serde_json::Value;

use crate::fixture::*;

const RELEASE: &str = "ConfigMap/applyd-set-30fb8726953451193c790606-release";
const WEB: &str = "Deployment/web";
const MIGRATE: &str = "Job/migrate";

fn hook(name: &str, events: &str) -> Value {
    annotated(workload(name), "helm.sh/hook", events)
}

fn weighing(hook: Value, weight: &str) -> Value {
    annotated(hook, "helm.sh/hook-weight", weight)
}

fn chart(row: Row, objects: &[Value]) -> Row {
    let row = objects.iter().cloned().fold(row, Row::apply);
    row.owner().prune("main").with(|it| it.helm_hooks = true)
}

/// A Deployment with these replicas, and a ConfigMap as a hook for each event.
fn with_all_hooks(row: Row, replicas: u32) -> Row {
    let events = "pre-install post-install pre-upgrade post-upgrade \
        pre-delete post-delete pre-rollback post-rollback test test-success";
    let hooks = events
        .split(' ')
        .map(|it| hook(&format!("ConfigMap/{it}"), it));

    chart(row, &Vec::from_iter(hooks)).apply(web(&format!("replicas: {replicas}")))
}

const INSTALL: [&str; 3] = ["ConfigMap/pre-install", WEB, "ConfigMap/post-install"];
const UPGRADE: [&str; 3] = ["ConfigMap/pre-upgrade", WEB, "ConfigMap/post-upgrade"];

#[test]
fn each_change_of_the_manifests_runs_the_hooks_once() {
    let installed = |rule| with_all_hooks(row(rule), 1).then();

    with_all_hooks(row("the first call is an install"), 1).works_in(&INSTALL);

    with_all_hooks(installed("the same again runs none"), 1)
        .works_in(&[WEB])
        .changes_nothing();

    with_all_hooks(installed("a change is an upgrade"), 2).works_in(&UPGRADE);

    let upgraded = with_all_hooks(installed("so is going back"), 2).then();
    with_all_hooks(upgraded, 1).works_in(&UPGRADE);

    with_all_hooks(
        row("and taking over a release").applied_by("helm", web("replicas: 1")),
        1,
    )
    .adopt()
    .migrate_from("helm*")
    .works_in(&UPGRADE);

    with_all_hooks(
        installed("without its record, they run again").deleted(RELEASE),
        1,
    )
    .works_in(&UPGRADE);

    row("without helm_hooks, a hook is an object like any other")
        .apply(hook("Pod/check", "test"))
        .apply(hook(MIGRATE, "pre-install"))
        .works_in(&["Pod/check Job/migrate"])
        .leaves_no(RUN_MARK);

    row("helm_hooks needs prune")
        .apply(web(""))
        .with(|it| it.helm_hooks = true)
        .is_refused("helm_hooks needs prune");
}

#[test]
fn what_makes_a_revision() {
    let kept = |text| annotated(settings(text), "applyd.io/keep-live", ".data.token");
    let noted = |object| annotated(object, "note", "new");

    #[rustfmt::skip]
    let rows = [
        ("a value", vec![settings("a: one")], vec![settings("a: two")], true),
        ("an object more", vec![], vec![settings("")], true),
        ("an object less", vec![settings("")], vec![], true),
        ("a Secret's metadata", vec![login("")], vec![noted(login(""))], true),
        ("a hook", vec![hook("ConfigMap/a", "pre-install")], vec![noted(hook("ConfigMap/a", "pre-install"))], true),
        ("a value beside a kept one", vec![kept("token: x, a: one")], vec![kept("token: x, a: two")], true),

        ("not the order", vec![settings(""), login("")], vec![login(""), settings("")], false),
        ("not a null", vec![settings("")], vec![object("ConfigMap/settings", "data: {}, immutable: null")], false),
        ("not a Secret's data", vec![login("data: {a: b25l}")], vec![login("stringData: {a: two}")], false),
        ("not a kept value", vec![kept("token: one")], vec![kept("token: two")], false),
        ("not a test, whose name is often random", vec![hook("Pod/a", "test")], vec![hook("Pod/b", "test")], false),
    ];

    for (rule, before, after, is_revision) in rows {
        let before = with_all_hooks(chart(row(rule), &before), 1).then();
        let call = with_all_hooks(chart(before, &after), 1);

        call.expect("hooks run", call.has("ConfigMap/pre-upgrade"), is_revision);
    }
}

#[test]
fn what_may_be_there_before_an_install() {
    let retained = annotated(settings(""), "applyd.io/retain", "true");
    let kept = annotated(
        named("PersistentVolumeClaim/data"),
        "helm.sh/resource-policy",
        "keep",
    );

    let rows = [
        ("a Namespace", named("Namespace/extra")),
        ("a CRD", widget_crd()),
        ("a hook", hook("ConfigMap/early", "pre-install")),
        ("what is retained", retained),
        ("what is marked to be kept", kept),
        ("the owner", database("spec: {size: 1}")),
        (
            "a Namespace's default account",
            named("ServiceAccount/default"),
        ),
        (
            "what is only created",
            annotated(login(""), "applyd.io/create-only", "true"),
        ),
    ];
    for (rule, object) in rows {
        // A manifest that only names its object leaves no entry.
        let object = annotated(object, "note", "ours");
        let call = with_all_hooks(row(rule).applied_by(US, object.clone()), 1).apply(object);
        call.expect("an install", call.has(INSTALL[0]), true);
    }

    let clash = row("somebody else's object of the same name").applied_by("person", web(""));
    let refused = with_all_hooks(clash, 1);
    refused.fails(NotOwned, "set adopt");
    with_all_hooks(refused.afterwards().deleted(WEB), 1).works_in(&INSTALL);
}

#[test]
fn the_order_of_hooks() {
    let pre = |name, weight| weighing(hook(name, "pre-install"), weight);

    chart(
        row("one after the other: by weight, then by kind, then by name"),
        &[
            pre("Job/heavy", "10"),
            pre("Job/b", "2"),
            pre("Job/a", " 2 "),
            pre("ServiceAccount/z", "2"),
            hook("Job/weightless", "post-delete, pre-install"),
            pre("Job/light", "-5"),
        ],
    )
    .apply(web(""))
    .works_in(&[
        "Job/light",
        "Job/weightless",
        "ServiceAccount/z",
        "Job/a",
        "Job/b",
        "Job/heavy",
        WEB,
    ]);

    let objects = [
        weighing(hook("Job/notify", "post-install"), "-9"),
        web(""),
        settings(""),
        pre(MIGRATE, "9"),
        widget_crd(),
    ];
    let crd = "CustomResourceDefinition/widgets.example.com";
    let call = |rule| chart(row(rule), &objects);

    call("CRDs, the first hooks, the rest by kind, and the last hooks").works_in(&[
        crd,
        MIGRATE,
        "ConfigMap/settings",
        WEB,
        "Job/notify",
    ]);

    let migrating = "it waits for Job shop/migrate: InProgress";
    call("the rest waits until the first hooks are ready")
        .standing(&[(MIGRATE, InProgress)])
        .holds_up(&[
            ("ConfigMap/settings", migrating),
            (WEB, migrating),
            ("Job/notify", "which is not applied yet"),
        ]);

    call("the last hooks wait until the rest is")
        .standing(&[(MIGRATE, Ready), (WEB, InProgress)])
        .holds_up(&[("Job/notify", "it waits for Deployment shop/web: InProgress")]);

    chart(
        row("a weight that is no number is refused"),
        &[web(""), pre(MIGRATE, "heavy")],
    )
    .is_refused("Job shop/migrate: helm.sh/hook-weight must be a whole number");
}

/// A Deployment with these replicas, after a Job with this delete policy.
fn migrating(row: Row, replicas: u32, policy: &str) -> Row {
    let job = hook(MIGRATE, "pre-install,pre-upgrade");
    let job = annotated(job, "helm.sh/hook-delete-policy", policy);

    chart(row, &[web(&format!("replicas: {replicas}")), job])
}

#[test]
fn a_job_runs_once_for_each_revision() {
    let call = |row, replicas| migrating(row, replicas, "before-hook-creation");
    let started = |rule| call(row(rule), 1).then();
    let done = |rule| call(started(rule).completed(MIGRATE), 1).then();

    call(row("it is run_once"), 1).takes_steps(&["create", "apply"]);

    call(
        started("it is due until it has succeeded, and is not started again"),
        1,
    )
    .works_in(&[MIGRATE, WEB])
    .changes_nothing();

    call(
        done("then it is left out, even if it has gone").deleted(MIGRATE),
        1,
    )
    .works_in(&[WEB])
    .leaves_only(&[PARENT, RELEASE, WEB]);

    call(
        done("the next revision runs it again, although it is the same"),
        2,
    )
    .takes_steps(&["replace", "create", "apply"]);

    let helms = row("one that Helm has left is not taken for this revision's")
        .applied_by("helm", hook(MIGRATE, "pre-install,pre-upgrade"))
        .completed(MIGRATE);
    call(helms, 1)
        .adopt()
        .migrate_from("helm*")
        .takes_steps(&["replace", "create", "apply"]);

    let follower = |row| call(row, 1).apply(settings("")).after(MIGRATE);
    let seen = follower(
        follower(row("an edge to one that has run is met"))
            .then()
            .completed(MIGRATE),
    );
    follower(seen.then()).works_in(&["ConfigMap/settings", WEB]);
}

#[test]
fn what_becomes_of_a_hook() {
    let policies = [
        ("hook-succeeded", true),
        ("before-hook-creation, hook-succeeded", true),
        ("before-hook-creation", false),
        ("hook-failed", false),
    ];

    for (policy, goes) in policies {
        let call = |row| migrating(row, 1, policy);
        let seen = call(call(row(policy)).then().completed(MIGRATE)).then();
        let later = call(seen).then();
        later.expect("it is there", later.exists(MIGRATE), !goes);

        let removed = chart(later, &[]).allow_empty().then();
        removed
            .expect("after an uninstall", removed.exists(MIGRATE), !goes)
            .expect(
                "the rest",
                [WEB, RELEASE].map(|it| removed.exists(it)),
                [false; 2],
            );
    }
}

/// Clusters hold these, so they were worked out without the crate.
#[test]
fn the_record_of_a_release() {
    let record = |event, hooks| {
        format!(
            "{{content: '6cddf16ea0062f1015c4305f', event: {event}, revision: r0, hooks: {hooks}}}"
        )
    };
    let call = |row| {
        chart(
            row,
            &[hook(MIGRATE, "pre-install,pre-upgrade"), web("replicas: 1")],
        )
    };

    call(row(
        "it is a member of the set, and says that the hooks are due",
    ))
    .about(RELEASE)
    .leaves(".data", &record("install", "due"))
    .leaves(r#".metadata.labels["applyd.io/run-record"]"#, "v1")
    .leaves(SET_LABEL, MAIN_SET)
    .leaves_some(OUR_REFERENCE);

    call(row("a Job's content has the revision"))
        .about(MIGRATE)
        .leaves(RUN_MARK, "'f3fae1e567522a196ce88a00'");

    call(
        call(row("then it says that they are done"))
            .then()
            .completed(MIGRATE),
    )
    .about(RELEASE)
    .leaves(".data", &record("install", "done"));
}

#[test]
fn an_install_stays_one_until_its_hooks_have_run() {
    let call = |row, replicas| {
        chart(
            row,
            &[
                web(&format!("replicas: {replicas}")),
                hook(MIGRATE, "post-install"),
            ],
        )
    };

    call(call(row("whatever changes meanwhile"), 1).then(), 2).works_in(&[WEB, MIGRATE]);

    let installed = call(call(row("but no longer"), 1).then().completed(MIGRATE), 1).then();
    call(installed, 2).works_in(&[WEB]);
}

#[test]
fn what_a_hook_cannot_be() {
    chart(row("all of the call"), &[hook(MIGRATE, "pre-install")])
        .is_refused("needs an object that is no hook");

    chart(
        row("what pods restart on"),
        &[hook("Secret/login", "pre-install")],
    )
    .apply(workload("DaemonSet/agent"))
    .restart_on("Secret/login")
    .is_refused("Secret shop/login: it is a hook");

    let exempting = ReadinessRule {
        kind: "Job".to_owned(),
        ready_when: "true".to_owned(),
        ..ReadinessRule::default()
    };
    migrating(
        row("ready by a rule for its kind, while it still runs"),
        1,
        "hook-succeeded",
    )
    .with(|it| it.readiness_rules.push(exempting))
    .is_judged_by(None, None);
}
