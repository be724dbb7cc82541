//! Autoscalers, disruption budgets, quotas, limits and priorities.

use std::cmp::Ordering;

use applyd_merge::compare_quantities;

use super::Table;
use super::rule::{Condition::*, Rule::*};
use super::rule::{INT32, Rule};
use crate::causes::Check;
use crate::json::Dotted;
use crate::kinds::syntax::*;
use crate::names::*;

const USE_OF_A_RESOURCE: &[Rule] = &[ExactlyOne(&[
    "target.averageUtilization",
    "target.averageValue",
])];

#[rustfmt::skip]
pub const RULES: Table = &[
    ("HorizontalPodAutoscalerSpec", &[
        Within("minReplicas", 1, INT32), Within("maxReplicas", 1, INT32), Ordered("minReplicas", "maxReplicas"), By(scale_target),
    ]),
    ("CrossVersionObjectReference", &[Spelt("kind", path_segment), Spelt("name", path_segment), Spelt("apiVersion", |it| ensure(it.matches('/').count() < 2, "has two slashes"))]),
    ("MetricSpec", &[
        OneOf("type", &["ContainerResource", "External", "Object", "Pods", "Resource"]),
        AtMostOne(&["containerResource", "external", "object", "pods", "resource"]),
        When(Is("type", &["ContainerResource"]), &[Required("containerResource")]), When(Is("type", &["External"]), &[Required("external")]),
        When(Is("type", &["Object"]), &[Required("object")]), When(Is("type", &["Pods"]), &[Required("pods")]),
        When(Is("type", &["Resource"]), &[Required("resource")]),
    ]),
    ("ResourceMetricSource", USE_OF_A_RESOURCE),
    ("ContainerResourceMetricSource", &[Inside("", USE_OF_A_RESOURCE), Spelt("name", container_resource), Spelt("container", dns_label)]),
    ("PodsMetricSource", &[Required("target.averageValue")]),
    ("ObjectMetricSource", &[When(Lacks("target.value"), &[Required("target.averageValue")])]),
    ("ExternalMetricSource", &[ExactlyOne(&["target.value", "target.averageValue"])]),
    ("MetricIdentifier", &[Spelt("name", path_segment)]),
    ("MetricTarget", &[
        OneOf("type", &["AverageValue", "Utilization", "Value"]), Within("averageUtilization", 1, INT32),
        Spelt("value", above_zero), Spelt("averageValue", above_zero),
    ]),
    ("HPAScalingRules", &[Within("stabilizationWindowSeconds", 0, 3600), OneOf("selectPolicy", &["Disabled", "Max", "Min"])]),
    ("HPAScalingPolicy", &[OneOf("type", &["Percent", "Pods"]), Within("value", 1, INT32), Within("periodSeconds", 1, 1800)]),

    ("PodDisruptionBudgetSpec", &[AtMostOne(&["minAvailable", "maxUnavailable"]), Share("minAvailable", 100), Share("maxUnavailable", 100)]),
    ("ResourceQuotaSpec", &[Amounts("hard", quota_resource), By(scopes)]),
    ("LimitRangeSpec", &[Unique("limits", "type")]),
    ("LimitRangeItem", &[
        Spelt("type", |it| qualified_name(it).and(ensure(
            matches!(it, "Container" | "Pod" | "PersistentVolumeClaim") || it.contains('/'), "is no standard type, so it needs a domain",
        ))),
        When(Is("type", &["Pod"]), &[Absent("default"), Absent("defaultRequest")]),
        When(Is("type", &["PersistentVolumeClaim"]), &[When(Lacks("min.storage"), &[Required("max.storage")])]),
        By(limits),
    ]),
    ("PriorityClass", &[By(priority)]),
];

fn above_zero(quantity: &str) -> Verdict {
    ensure(
        compare_quantities(quantity, "0") == Some(Ordering::Greater),
        "has to be above zero",
    )
}

fn scale_target(spec: &mut Check) {
    let (field, target) = ("scaleTargetRef.apiVersion", spec.value.at("scaleTargetRef"));

    match target.text("apiVersion").split('/').collect::<Vec<_>>()[..] {
        [_] | ["", _] if target.text("kind") == "ReplicationController" => {}
        [group, _] if !group.is_empty() => {}
        _ => spec.invalid(field, "takes the form GROUP/VERSION"),
    }
}

fn scopes(spec: &mut Check) {
    let value = spec.value;

    for [one, other] in [
        ["Terminating", "NotTerminating"],
        ["BestEffort", "NotBestEffort"],
    ] {
        if value.lists("scopes", one) && value.lists("scopes", other) {
            spec.invalid("scopes", format!("no Pod is both {one} and {other}"));
        }
    }

    let selected = value
        .items("scopeSelector.matchExpressions")
        .iter()
        .map(|it| it.at("scopeName"));
    for scope in value.items("scopes").iter().chain(selected) {
        let fits = |name: &str| match scope.text("") {
            _ if name.contains('/') => true,
            "BestEffort" => name == "pods",
            "VolumeAttributesClass" => {
                matches!(name, "persistentvolumeclaims" | "requests.storage")
            }
            _ => name == "pods" || name.ends_with("cpu") || name.ends_with("memory"),
        };
        if !value.entries("hard").all(|(name, _)| fits(name)) {
            spec.invalid_value("scopes", scope, "does not apply to all of the resources");
        }
    }
}

fn limits(item: &mut Check) {
    const ASCENDING: [&str; 4] = ["min", "defaultRequest", "default", "max"];
    let value = item.value;
    let is_for_pods = matches!(value.text("type"), "Container" | "Pod");
    let syntax = |name: &str| match name {
        "storage" if !is_for_pods => Ok(()),
        _ if is_for_pods => container_resource(name),
        _ => quota_resource(name),
    };

    for (place, lower) in ASCENDING.into_iter().enumerate() {
        for (resource, amount) in value.entries(lower) {
            let field = format!("{lower}[{resource}]");
            let is_below = |bound: &&&str| {
                compare_quantities(value.at(bound)[resource].text(""), amount.text(""))
                    == Some(Ordering::Less)
            };

            item.spelt(&field, resource, syntax);
            if let Some(higher) = ASCENDING.iter().skip(place).find(is_below) {
                item.invalid_value(&field, amount, format!("is above {higher}"));
            }
        }
    }

    for (resource, ratio) in value.entries("maxLimitRequestRatio") {
        let field = format!("maxLimitRequestRatio[{resource}]");
        item.spelt(&field, resource, syntax);
        if compare_quantities(ratio.text(""), "1") == Some(Ordering::Less) {
            item.invalid_value(&field, ratio, "has to be at least 1");
        }
    }
}

fn priority(class: &mut Check) {
    match class.value.text("metadata.name") {
        "system-cluster-critical" => class.within("value", 2_000_000_000, 2_000_000_000),
        "system-node-critical" => class.within("value", 2_000_001_000, 2_000_001_000),
        name if name.starts_with("system-") => {
            class.forbidden("metadata.name", "the prefix system- is reserved")
        }
        _ if class.value.number("value") > 1_000_000_000 => {
            class.forbidden("value", "has to be at most a billion")
        }
        _ => {}
    }
}
