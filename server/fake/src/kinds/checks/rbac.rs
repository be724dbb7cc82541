//! Roles and their bindings.

use super::Table;
use super::rule::{Condition::*, Rule::*};
use crate::kinds::defaults::RBAC;
use crate::names::*;

#[rustfmt::skip]
pub const RULES: Table = &[
    ("Role", &[Inside("rules", &[When(Has("verbs"), &[Absent("nonResourceURLs")])])]),
    ("PolicyRule", &[
        Required("verbs"),
        When(Lacks("nonResourceURLs"), &[Required("apiGroups"), Required("resources")]),
        When(Has("nonResourceURLs"), &[Absent("apiGroups"), Absent("resources"), Absent("resourceNames")]),
    ]),
    ("AggregationRule", &[Required("clusterRoleSelectors")]),
    ("RoleBinding", &[OneOf("roleRef.kind", &["Role", "ClusterRole"])]),
    ("ClusterRoleBinding", &[
        OneOf("roleRef.kind", &["ClusterRole"]),
        Inside("subjects", &[When(Is("kind", &["ServiceAccount"]), &[Required("namespace")])]),
    ]),
    ("RoleRef", &[OneOf("apiGroup", &[RBAC]), Spelt("name", path_segment)]),
    // A FlowSchema has another struct of this name, which has no field `name`.
    ("Subject", &[When(Has("name"), &[
        OneOf("kind", &["ServiceAccount", "User", "Group"]),
        When(Is("kind", &["ServiceAccount"]), &[OneOf("apiGroup", &[""]), Spelt("name", dns_subdomain)]),
        When(Is("kind", &["User", "Group"]), &[OneOf("apiGroup", &[RBAC])]),
    ])]),
];
