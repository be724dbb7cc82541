//! docs/ordering-and-jobs.md: "after".

use applyd_api::v1::ReadyState::{Failed, InProgress, Ready, Terminating};
use serde_json::Value;

use crate::fixture::*;

const DB: &str = "StatefulSet/db";
const MIGRATE: &str = "Job/migrate";
const WEB: &str = "Deployment/web";

/// The database, then the migration, then the application.
fn life(rule: &str) -> Row {
    row(rule)
        .apply(named(DB))
        .apply(named(MIGRATE))
        .after(DB)
        .apply(named(WEB))
        .after(MIGRATE)
}

#[test]
fn after_adds_an_edge() {
    row("objects go after those that they name, in whatever order they are given")
        .apply(named(WEB))
        .after(MIGRATE)
        .apply(named(MIGRATE))
        .after(DB)
        .apply(named(DB))
        .works_in(&[DB, MIGRATE, WEB]);

    life("one is not applied if the other fails").needs(&[MIGRATE]);

    let followers = [WEB, "Service/web", "ConfigMap/settings"];
    let call = row("those that one edge moves keep the order of their kinds").apply(named(MIGRATE));
    followers
        .iter()
        .fold(call, |call, name| call.apply(named(name)).after(MIGRATE))
        .works_in(&[MIGRATE, "ConfigMap/settings", "Service/web", WEB]);
}

#[test]
fn which_object_a_name_means() {
    let both = ["Secret/login", "Secret/extra/login"];

    #[rustfmt::skip]
    let rows: [(&str, &[&str], &str, &str); 8] = [
        ("a kind and a name", &[DB], DB, DB),
        ("a kind in any case", &[DB], "statefulset/db", DB),
        ("a kind with its group", &[DB], "StatefulSet.apps/db", DB),
        ("the kind tells namesakes apart", &["Service/db", DB], DB, DB),
        ("a cluster-scoped object", &["Fleet/all"], "Fleet/all", "Fleet/all"),
        ("without a namespace, the one beside it", &both, "Secret/login", both[0]),
        ("or else the only one", &both[1..], "Secret/login", both[1]),
        ("with a namespace, the one there", &both, "Secret/extra/login", both[1]),
    ];

    for (rule, others, name, meant) in rows {
        let call = others
            .iter()
            .copied()
            .map(named)
            .fold(row(rule), Row::apply);
        call.apply(named(WEB)).after(name).needs(&[meant]);
    }
}

#[test]
fn a_name_that_means_no_one_object_refuses_the_call() {
    let (absent, form) = ("not in this call", "takes KIND/NAME");

    #[rustfmt::skip]
    let rows = [
        ("one that exists outside the call", "Secret/outside", absent),
        ("one of another kind", "ConfigMap/login", absent),
        ("one of another group", "Secret.example.com/login", absent),
        ("one in another namespace", "Secret/shop/login", absent),
        ("one in another case", "Secret/a/Login", absent),
        ("one that fits several", "Secret/login", "fits several"),
        ("a name alone", "login", form),
        ("nothing", "", form),
        ("the form of depends-on", "/namespaces/a/Secret/login", form),
    ];

    for (rule, name, words) in rows {
        row(rule)
            .applied_by(US, named("Secret/outside"))
            .apply(named("Secret/a/login"))
            .apply(named("Secret/b/login"))
            .apply(named(WEB))
            .after(name)
            .is_refused(words)
            .is_refused("Deployment shop/web")
            .changes_nothing();
    }
}

#[test]
fn a_cycle_refuses_the_call() {
    row("of one object")
        .apply(named(WEB))
        .after(WEB)
        .is_refused("forms a cycle, which holds up Deployment shop/web");

    row("of two")
        .apply(named(DB))
        .after(WEB)
        .apply(named(WEB))
        .after(DB)
        .is_refused("holds up StatefulSet shop/db, Deployment shop/web")
        .changes_nothing();

    row("with depends-on")
        .apply(depending(named(DB), "apps/namespaces/shop/Deployment/web"))
        .apply(named(WEB))
        .after(DB)
        .is_refused("forms a cycle");

    row("with restart_on")
        .apply(login(""))
        .after("DaemonSet/agent")
        .apply(workload("DaemonSet/agent"))
        .restart_on("Secret/login")
        .is_refused("forms a cycle");

    row("with a Namespace")
        .apply(named(WEB))
        .apply(named("Namespace/shop"))
        .after(WEB)
        .is_refused("forms a cycle");
}

#[test]
fn an_object_waits_until_those_that_it_names_are_ready() {
    life("not once they are")
        .standing(&[(DB, Ready), (MIGRATE, Ready)])
        .holds_up(&[]);

    for state in [InProgress, Failed, Terminating] {
        life(&format!("while one is {state:?}, with its reason"))
            .standing(&[(DB, Ready), (MIGRATE, state)])
            .holds_up(&[(WEB, &format!("it waits for Job shop/migrate: {state:?}"))]);
    }

    life("and while one waits itself")
        .standing(&[(DB, InProgress)])
        .holds_up(&[
            (MIGRATE, "it waits for StatefulSet shop/db: InProgress"),
            (
                WEB,
                "it waits for Job shop/migrate, which is not applied yet",
            ),
        ]);

    life("each of them counts")
        .after("Service/cache")
        .apply(named("Service/cache"))
        .standing(&[(MIGRATE, Ready), ("Service/cache", InProgress)])
        .holds_up(&[(WEB, "it waits for Service shop/cache: InProgress")]);

    life("a Job that has run and gone holds up nothing")
        .standing(&[(DB, Ready)])
        .holds_up(&[]);
}

#[test]
fn what_else_waits() {
    let waiting = |rule| row(rule).apply(named(DB)).apply(named(MIGRATE)).after(DB);
    let migration = (MIGRATE, "it waits for StatefulSet shop/db: InProgress");
    let unapplied = "it waits for Job shop/migrate, which is not applied yet";

    row("depends-on does not wait for readiness")
        .apply(named(DB))
        .apply(depending(named(WEB), "apps/namespaces/shop/StatefulSet/db"))
        .standing(&[(DB, InProgress)])
        .holds_up(&[]);

    waiting("but it waits for an object to be applied")
        .apply(depending(named(WEB), "batch/namespaces/shop/Job/migrate"))
        .standing(&[(DB, InProgress)])
        .holds_up(&[migration, (WEB, unapplied)]);

    waiting("an object without an edge goes ahead")
        .apply(named(WEB))
        .standing(&[(DB, InProgress)])
        .holds_up(&[migration]);
}

#[test]
fn a_token_follows_its_account() {
    let (token, account) = ("Secret/token", "ServiceAccount/robot");
    let secret = |kind: &str| -> Value {
        let secret = object(token, &format!("type: {kind}"));
        annotated(secret, "kubernetes.io/service-account.name", "robot")
    };
    let given = |rule| row(rule).apply(secret("kubernetes.io/service-account-token"));

    given("it goes after it, and needs it")
        .apply(named(account))
        .about(token)
        .works_in(&[account, token])
        .needs(&[account]);

    given("the account need not be in the call").needs(&[]);

    given("one in another namespace is not its own")
        .apply(named("ServiceAccount/extra/robot"))
        .about(token)
        .needs(&[]);

    given("an account that depends on its token is no cycle")
        .apply(depending(named(account), "/namespaces/shop/Secret/token"))
        .works_in(&[token, account]);

    row("any other Secret keeps its place")
        .apply(secret("Opaque"))
        .apply(named(account))
        .works_in(&["Secret/token ServiceAccount/robot"]);
}

#[test]
fn a_webhook_waits_only_for_what_is_behind_it() {
    let reference = "service: {namespace: shop, name: web}";
    let webhooks = format!("webhooks: [{{clientConfig: {{{reference}}}}}]");
    let gatekeepers = [
        object("ValidatingWebhookConfiguration/check", &webhooks),
        object("APIService/metrics", &format!("spec: {{{reference}}}")),
    ];

    #[rustfmt::skip]
    let rows = [
        ("a workload that its Service selects", workload("DaemonSet/agent"), true),
        ("not another workload", named("DaemonSet/agent"), false),
        ("not one in another namespace", workload("DaemonSet/extra/agent"), false),
        ("not a Job", workload(MIGRATE), false),
        ("not a custom resource, whose operator may need the webhook", named("Widget/one"), false),
    ];

    for gatekeeper in gatekeepers {
        let name = name_of(&gatekeeper);
        let given = |rule| {
            let service = object("Service/web", "spec: {selector: {app: shop}}");
            row(rule)
                .apply(gatekeeper.clone())
                .apply(named(DB))
                .apply(service)
        };

        given("its Service")
            .after(DB)
            .standing(&[(DB, InProgress)])
            .holds_up(&[
                ("Service/web", ""),
                (&name, "it waits for Service shop/web"),
            ]);

        for (rule, waiting, is_behind_it) in &rows {
            let other = name_of(waiting);
            let both = [(other.as_str(), ""), (&name, "which is not applied yet")];

            given(rule)
                .apply(waiting.clone())
                .after(DB)
                .standing(&[(DB, InProgress)])
                .holds_up(if *is_behind_it { &both } else { &both[..1] });
        }
    }
}
