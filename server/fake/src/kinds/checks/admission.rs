//! Webhook configurations and admission policies.

use std::collections::HashSet;

use applyd_validation::Compiler;

use super::Table;
use super::rule::Rule;
use super::rule::{Condition::*, Rule::*};
use crate::causes::Check;
use crate::json::Dotted;
use crate::kinds::syntax::*;
use crate::names::*;

const IN_WEBHOOKS: &[&str] = &["object", "oldObject", "request", "authorizer"];
const IN_POLICIES: &[&str] = &["namespaceObject", "variables"];

#[rustfmt::skip]
const WEBHOOK: &[Rule] = &[
    Spelt("name", webhook_name), OneOf("sideEffects", &["None", "NoneOnDryRun"]), Within("timeoutSeconds", 1, 30),
    OneOf("reinvocationPolicy", &["IfNeeded", "Never"]), Inside("", CONDITIONS),
    Spelt("admissionReviewVersions", service_name), Unique("admissionReviewVersions", ""), By(review_versions),
    Inside("clientConfig", &[ExactlyOne(&["url", "service"]), By(url)]),
    Inside("matchConditions", &[By(|it| compiles(it, "expression", "bool", &Compiler::new(IN_WEBHOOKS)))]),
];
const CONDITIONS: &[Rule] = &[
    Unique("matchConditions", "name"),
    Longest("matchConditions", 64),
];
#[rustfmt::skip]
const RULE: &[Rule] = &[
    Required("operations"), Required("apiGroups"), Required("apiVersions"), Required("resources"),
    Inside("apiVersions", &[Required("")]), Inside("resources", &[Required("")]),
    OneOf("scope", &["*", "Cluster", "Namespaced"]), By(wildcards),
    Unique("resourceNames", ""), Spelt("resourceNames", path_segment),
];

#[rustfmt::skip]
pub const RULES: Table = &[
    ("MutatingWebhookConfiguration", &[Unique("webhooks", "name")]),
    ("ValidatingWebhookConfiguration", &[Unique("webhooks", "name")]),
    ("MutatingWebhook", WEBHOOK),
    ("ValidatingWebhook", WEBHOOK),
    ("RuleWithOperations", RULE),
    ("NamedRuleWithOperations", RULE),
    ("MatchCondition", &[Spelt("name", qualified_name)]),
    ("ServiceReference", &[Port("port"), Spelt("path", webhook_path)]),

    ("ValidatingAdmissionPolicySpec", &[
        Required("matchConstraints.resourceRules"), When(Lacks("auditAnnotations"), &[Required("validations")]),
        Inside("", CONDITIONS), Unique("auditAnnotations", "key"), By(expressions),
    ]),
    ("ParamKind", &[Required("apiVersion"), Spelt("apiVersion", api_version), Required("kind"), Spelt("kind", |it| service_name(&it.to_lowercase()))]),
    ("Validation", &[
        OneOf("reason", &["Forbidden", "Invalid", "RequestEntityTooLarge", "Unauthorized"]),
        Spelt("message", |it| ensure(!it.trim().is_empty() && !it.trim().contains('\n'), "takes one line")),
    ]),
    ("Variable", &[Spelt("name", identifier)]),
    ("AuditAnnotation", &[Spelt("key", label_value)]),
    ("ValidatingAdmissionPolicyBindingSpec", &[
        Required("policyName"), Spelt("policyName", dns_subdomain), Required("validationActions"), Unique("validationActions", ""), By(actions),
    ]),
    ("ParamRef", &[
        ExactlyOne(&["name", "selector"]), Spelt("name", path_segment),
        Required("parameterNotFoundAction"), OneOf("parameterNotFoundAction", &["Allow", "Deny"]),
    ]),
];

fn api_version(text: &str) -> Verdict {
    let (group, version) = text.split_once('/').unwrap_or(("core", text));
    dns_subdomain(group).and(service_name(version))
}

fn review_versions(webhook: &mut Check) {
    let field = "admissionReviewVersions";
    if !webhook.value.lists(field, "v1") && !webhook.value.lists(field, "v1beta1") {
        webhook.invalid(field, "has neither v1 nor v1beta1");
    }
}

/// A URL that is refused may have a password in it, so it is not quoted.
fn url(client: &mut Check) {
    if let Some(Err(detail)) = client.value.at("url").as_str().map(webhook_url) {
        client.invalid_value("url", &"url".into(), detail);
    }
}

fn wildcards(rule: &mut Check) {
    for list in ["operations", "apiGroups", "apiVersions"] {
        if rule.value.lists(list, "*") && rule.value.items(list).len() > 1 {
            rule.invalid(list, "* stands alone");
        }
    }

    // The server notices only a wildcard that comes first.
    let resources = rule.value.items("resources");
    let mut earlier = HashSet::new();
    let mut is_covered = |resource: &str| {
        let wider = match resource.split_once('/') {
            Some((plural, subresource)) => vec![format!("{plural}/*"), format!("*/{subresource}")],
            None => vec!["*".to_owned()],
        };
        let is_covered = wider
            .iter()
            .any(|it| it != resource && earlier.contains(it));
        earlier.insert(resource.to_owned());
        is_covered
    };

    let has_everything = rule.value.lists("resources", "*/*") && resources.len() > 1;
    if has_everything || resources.iter().any(|it| is_covered(it.text(""))) {
        rule.invalid("resources", "a wildcard already covers one of them");
    }
}

fn expressions(spec: &mut Check) {
    let params: &[&str] = if spec.value.has("paramKind") {
        &["params"]
    } else {
        &[]
    };
    let names = [IN_WEBHOOKS, IN_POLICIES, params].concat();

    let mut compiler = Compiler::new(&names);

    for (index, variable) in spec.value.items("variables").iter().enumerate() {
        let expression = variable.at("expression");
        if let Some(flaw) = compiler.declare(variable.text("name"), expression.text("")) {
            spec.invalid_value(
                &format!("variables[{index}].expression"),
                expression,
                format!("does not compile: {flaw}"),
            );
        }
    }

    for (list, field, wanted) in [
        ("matchConditions", "expression", "bool"),
        ("validations", "expression", "bool"),
        ("validations", "messageExpression", "string"),
        ("auditAnnotations", "valueExpression", "string"),
    ] {
        spec.each(list, |it| compiles(it, field, wanted, &compiler));
    }
}

fn compiles(holder: &mut Check, field: &str, wanted: &str, compiler: &Compiler) {
    let text = Some(holder.value.text(field)).filter(|it| !it.is_empty());

    if let Some(flaw) = text.and_then(|it| compiler.flaw(it, wanted)) {
        holder.invalid(field, format!("does not compile: {flaw}"));
    }
}

fn actions(spec: &mut Check) {
    let field = "validationActions";
    if spec.value.lists(field, "Deny") && spec.value.lists(field, "Warn") {
        spec.invalid(field, "a denial needs no warning");
    }
}
