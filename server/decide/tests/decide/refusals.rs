//! What each reply of a cluster, or of something before it, is evidence of.

use std::sync::Arc;

use applyd_api::v1::ErrorKind::{self, *};
use applyd_decide::address::{Address, Collection, Resource};
use applyd_decide::identity::Kind;
use applyd_decide::patch::Target;
use applyd_decide::refusal::Refusal;
use applyd_merge::Schema;
use serde_json::{Value, json};

/// Every request is for the Deployment `shop/web`.
fn asked() -> Address {
    let resource = Resource {
        kind: Kind::parse("apps/v1", "Deployment").expect("a kind"),
        plural: "deployments".to_owned(),
        namespaced: true,
        has_status: true,
        has_scale: true,
    };
    Collection::new(Arc::new(resource), "shop").address("web")
}

fn text(code: u16, body: &str) -> Refusal {
    Refusal::from_reply(code, body.as_bytes(), Some(&asked()))
}

fn status(code: u16, reason: &str, message: &str, details: Value) -> Refusal {
    let body = json!({"kind": "Status", "reason": reason, "message": message, "details": details});
    text(code, &body.to_string())
}

fn said(code: u16, message: &str) -> Refusal {
    status(code, "", message, json!({}))
}

fn about(code: u16, reason: &str, kind: &str, name: &str) -> Refusal {
    status(code, reason, "no", json!({"kind": kind, "name": name}))
}

fn invalid(field: &str, message: &str) -> Refusal {
    let cause = json!({"reason": "FieldValueInvalid", "field": field, "message": message});
    let message = format!(r#"Deployment.apps "web" is invalid: {field}: {message}"#);
    status(422, "Invalid", &message, json!({"causes": [cause]}))
}

/// The kind of error, and all that a caller may conclude.
#[track_caller]
fn check(refusal: Refusal, kind: ErrorKind, conclusions: &[&str]) {
    let error = refusal.to_error();
    let all = [
        ("absent", refusal.is_absent()),
        ("stale", refusal.is_stale()),
        ("passing", refusal.is_passing()),
        ("landed", refusal.may_have_landed),
    ];
    let drawn: Vec<_> = all.iter().filter(|it| it.1).map(|it| it.0).collect();

    assert_eq!(
        (error.kind(), &drawn[..]),
        (kind, conclusions),
        "{refusal:?}"
    );
    let is_retryable = matches!(kind, Unavailable | Timeout);
    assert_eq!(error.retryable, is_retryable, "{refusal:?}");
}

#[test]
fn a_404_means_absent_only_if_its_status_names_the_object() {
    for (kind, name) in [
        ("deployments", "web"),
        ("deployments/scale", "web"),
        ("stored", "web"),
        ("namespaces", "shop"),
    ] {
        check(about(404, "NotFound", kind, name), NotFound, &["absent"]);
    }
    check(about(404, "NotFound", "roles", "reader"), NotFound, &[]);
    check(Refusal::unserved(), UnknownKind, &["absent"]);

    let relayed = json!({"name": "web", "causes": [{"reason": "UnexpectedServerResponse"}]});
    for foreign in [
        text(404, "404 page not found"),
        text(404, r#"{"reason": "NotFound", "details": {"name": "web"}}"#),
        status(404, "NotFound", "could not find it", json!({})),
        status(404, "NotFound", "could not find it", relayed),
    ] {
        check(foreign, Unavailable, &["passing"]);
    }
}

#[test]
fn a_409_is_a_lost_race_only_if_its_reason_and_subject_say_so() {
    check(
        about(409, "Conflict", "deployments", "web"),
        Stale,
        &["stale"],
    );
    check(
        about(409, "Conflict", "Deployment", "web"),
        Stale,
        &["stale"],
    );
    check(
        about(409, "AlreadyExists", "deployments", "web"),
        Stale,
        &["stale"],
    );

    for other in [
        about(409, "Conflict", "resourcequotas", "limits"),
        about(409, "Conflict", "resourcequotas", "web"),
        about(409, "", "deployments", "web"),
        text(409, "conflict"),
    ] {
        check(other, Unavailable, &["passing"]);
    }
}

#[test]
fn a_denial_is_nothing_else_whatever_the_webhook_puts_in_it() {
    let message = r#"admission webhook "guard" denied the request: etcdserver: failed to convert"#;
    let cause = |reason, field| json!([{"reason": reason, "field": field, "message": "immutable"}]);

    for code in [400, 404, 409, 422, 429, 500, 504] {
        for reason in ["NotFound", "Conflict", "AlreadyExists", "Timeout"] {
            for causes in [
                json!([]),
                cause("FieldValueInvalid", "spec.selector"),
                cause("FieldValueInvalid", "metadata.uid"),
                cause("FieldManagerConflict", ".spec.replicas"),
            ] {
                let details = json!({"kind": "deployments", "name": "web", "causes": causes});
                let denial = status(code, reason, message, details);

                assert_eq!(denial.reason, "");
                check(denial, AdmissionDenied, &[]);
            }
        }
    }
}

#[test]
fn a_users_value_makes_no_denial() {
    let words = r#"admission webhook "guard" denied the request"#;
    let undeclared = format!("failed to create typed patch object: .{words}: not declared");

    check(said(500, &undeclared), Invalid, &[]);
    check(
        invalid("metadata.labels", &format!("Invalid value: {words:?}: bad")),
        Invalid,
        &[],
    );
}

#[test]
fn a_throttle_is_no_size_limit() {
    let exhausted = "rpc error: code = ResourceExhausted desc =";
    let throttle = format!("{exhausted} etcdserver: throttle: too many requests");
    let limit = format!("{exhausted} trying to send message larger than max (3 vs. 2)");

    check(said(429, &throttle), Unavailable, &["passing"]);
    check(said(500, &throttle), Unavailable, &["passing"]);
    check(said(500, &limit), TooLarge, &[]);
    check(said(500, "etcdserver: request is too large"), TooLarge, &[]);
}

#[test]
fn a_write_may_have_landed_unless_the_server_itself_turned_it_away() {
    check(said(503, "not ready"), Unavailable, &["passing"]);
    check(text(429, "slow down"), Unavailable, &["passing"]);
    check(text(500, "oops"), Unavailable, &["landed"]);

    for open in [
        text(502, "bad gateway"),
        text(
            503,
            "upstream connect error or disconnect/reset before headers",
        ),
        said(503, "error trying to reach service: EOF"),
        said(504, "request did not complete"),
        said(500, "etcdserver: request timed out"),
        said(500, "etcdserver: leader changed"),
        said(
            500,
            "rpc error: code = Unavailable desc = transport is closing",
        ),
    ] {
        assert!(open.to_error().message.ends_with("may have landed"));
        check(open, Timeout, &["passing", "landed"]);
    }
}

#[test]
fn common_words_mean_immutability_only_for_their_own_field() {
    let message = "Invalid value: 9: must be less than or equal to previous value";

    check(
        invalid("spec.activeDeadlineSeconds", message),
        Immutable,
        &[],
    );
    check(invalid("spec.size", message), Invalid, &[]);
}

/// The kind of error when `rule`, which stands at `spec`, says `message` of `field`.
fn judged(rule: Value, field: &str, message: &str) -> ErrorKind {
    let spec = json!({
        "type": "object",
        "properties": {"a": {"type": "integer"}},
        "x-kubernetes-validations": [rule],
    });
    let root = json!({"type": "object", "properties": {"spec": spec}});
    let crd = json!({"spec": {"versions": [{"name": "v1", "schema": {"openAPIV3Schema": root}}]}});

    let schema = Schema::from_crd(&crd, "v1").expect("a schema");
    let refusal = invalid(field, &format!(r#"Invalid value: "object": {message}"#));
    Target::explain(&refusal, &schema, &json!({"spec": {"a": 1}})).kind()
}

#[test]
fn a_crds_rule_is_judged_by_what_it_says_in_cel() {
    for (rule, message, kind) in [
        ("self == oldSelf", "is read-only", Immutable),
        ("oldSelf.a==self.a", "can't be changed", Immutable),
        (
            "!has(oldSelf.a) || (has(self.a) && self.a == oldSelf.a)",
            "stays",
            Immutable,
        ),
        (
            "has(self.a) == has(oldSelf.a)",
            "Immutable field",
            Immutable,
        ),
        (
            "oldSelf.a == 0 || self.a == oldSelf.a",
            "is set once",
            Immutable,
        ),
        ("self.a >= oldSelf.a", "cannot change downwards", Immutable),
        ("self.a >= oldSelf.a", "would lose data", Invalid),
        (
            "self.a == oldSelf.a || self.approved",
            "needs approval",
            Invalid,
        ),
        ("self.a == oldSelf.a + 1", "goes step by step", Invalid),
        ("!(self.a == oldSelf.a)", "must move on", Invalid),
        (
            "!has(oldSelf.a) || has(self.a)",
            "is required once set",
            Invalid,
        ),
        ("self.a % 2 == 1", "must be odd and is immutable", Invalid),
    ] {
        let with_message = json!({"rule": rule, "message": message});
        assert_eq!(judged(with_message, "spec", message), kind, "{rule}");
    }
}

#[test]
fn a_cause_is_traced_to_its_own_rule_and_no_other() {
    let rule = "self.a == oldSelf.a";
    let computed = json!({"rule": rule, "messageExpression": "'was ' + string(oldSelf.a)"});
    let pointing = json!({"rule": rule, "message": "stays", "fieldPath": ".a"});

    assert_eq!(
        judged(
            json!({"rule": rule}),
            "spec",
            &format!("failed rule: {rule}")
        ),
        Immutable
    );
    assert_eq!(judged(computed.clone(), "spec", "was 2"), Immutable);
    assert_eq!(
        judged(
            computed,
            "spec",
            "spec in body should have at most 1 properties"
        ),
        Invalid
    );
    assert_eq!(judged(pointing.clone(), "spec.a", "stays"), Immutable);
    assert_eq!(judged(pointing, "spec.a", "is too small"), Invalid);
}
