//! Selectors, and what says where a Pod may run.

use super::Table;
use super::rule::{Condition::*, Rule::*};
use super::rule::{INT32, Rule};
use crate::names::*;

const VALUES_FIT_OPERATOR: &[Rule] = &[
    When(
        Is("operator", &["In", "NotIn", "Gt", "Lt"]),
        &[Required("values")],
    ),
    When(
        Is("operator", &["Exists", "DoesNotExist"]),
        &[Absent("values")],
    ),
    When(Is("operator", &["Gt", "Lt"]), &[Longest("values", 1)]),
];

#[rustfmt::skip]
pub const RULES: Table = &[
    ("LabelSelector", &[Labels("matchLabels")]),
    ("LabelSelectorRequirement", &[
        Spelt("key", qualified_name), OneOf("operator", &["In", "NotIn", "Exists", "DoesNotExist"]),
        Spelt("values", label_value), Inside("", VALUES_FIT_OPERATOR),
    ]),
    ("NodeSelector", &[Required("nodeSelectorTerms"), Inside("nodeSelectorTerms", &[Inside("matchExpressions", &[Spelt("values", label_value)])])]),
    ("NodeSelectorTerm", &[Inside("matchFields", &[
        OneOf("key", &["metadata.name"]), OneOf("operator", &["In", "NotIn"]), Longest("values", 1), Spelt("values", dns_subdomain),
    ])]),
    ("NodeSelectorRequirement", &[Spelt("key", qualified_name), Inside("", VALUES_FIT_OPERATOR)]),
    ("ScopedResourceSelectorRequirement", &[
        Inside("", VALUES_FIT_OPERATOR),
        When(IsNot("scopeName", &["PriorityClass", "VolumeAttributesClass"]), &[OneOf("operator", &["Exists"])]),
    ]),
    ("PreferredSchedulingTerm", &[Within("weight", 1, 100)]),
    ("WeightedPodAffinityTerm", &[Within("weight", 1, 100)]),
    ("PodAffinityTerm", &[
        Spelt("topologyKey", qualified_name), Spelt("namespaces", dns_label),
        Spelt("matchLabelKeys", qualified_name), Spelt("mismatchLabelKeys", qualified_name),
        When(Lacks("labelSelector"), &[Absent("matchLabelKeys"), Absent("mismatchLabelKeys")]),
    ]),
    ("TopologySpreadConstraint", &[
        Within("maxSkew", 1, INT32), Within("minDomains", 1, INT32), Spelt("matchLabelKeys", qualified_name),
        When(IsNot("whenUnsatisfiable", &["DoNotSchedule"]), &[Absent("minDomains")]),
        When(Lacks("labelSelector"), &[Absent("matchLabelKeys")]),
    ]),
    ("Toleration", &[
        Spelt("key", qualified_name), Spelt("value", label_value),
        When(IsNot("operator", &["Exists"]), &[Required("key")]),
        When(Is("operator", &["Exists"]), &[Absent("value")]),
        When(IsNot("effect", &["NoExecute"]), &[Absent("tolerationSeconds")]),
    ]),
    ("Taint", &[Spelt("key", qualified_name), Spelt("value", label_value)]),
    ("RuntimeClass", &[Spelt("handler", dns_label)]),
    ("Scheduling", &[Labels("nodeSelector"), Unique("tolerations", "")]),
    ("Overhead", &[Amounts("podFixed", crate::kinds::syntax::container_resource)]),
];
