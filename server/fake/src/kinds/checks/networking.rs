//! Ingresses and NetworkPolicies.

use std::net::IpAddr;

use super::Table;
use super::rule::{Condition::*, Rule::*};
use crate::causes::Check;
use crate::json::Dotted;
use crate::kinds::syntax::*;
use crate::names::*;

#[rustfmt::skip]
pub const RULES: Table = &[
    ("Ingress", &[By(class)]),
    ("IngressSpec", &[When(Lacks("defaultBackend"), &[Required("rules")]), Spelt("ingressClassName", dns_subdomain)]),
    ("IngressRule", &[Spelt("host", host)]),
    ("IngressTLS", &[Spelt("hosts", wildcard_host), Spelt("secretName", dns_subdomain)]),
    ("HTTPIngressRuleValue", &[Required("paths")]),
    ("HTTPIngressPath", &[
        Spelt("path", absolute_path), When(Is("pathType", &["Exact", "Prefix"]), &[Required("path"), Spelt("path", plain_path)]),
    ]),
    ("IngressBackend", &[
        ExactlyOne(&["service", "resource"]),
        Inside("resource", &[Spelt("apiGroup", dns_subdomain), Spelt("kind", path_segment), Spelt("name", path_segment)]),
    ]),
    ("IngressServiceBackend", &[Spelt("name", service_name)]),
    ("ServiceBackendPort", &[ExactlyOne(&["name", "number"]), Port("name"), Port("number")]),
    ("IngressClassSpec", &[Required("controller"), Spelt("controller", domain_and_path), Longest("controller", 250)]),
    ("IngressClassParametersReference", &[
        Spelt("apiGroup", dns_subdomain), Spelt("kind", path_segment), Spelt("name", path_segment), OneOf("scope", &["Cluster", "Namespace"]),
        When(Is("scope", &["Namespace"]), &[Required("namespace"), Spelt("namespace", dns_label)]),
        When(Is("scope", &["Cluster"]), &[Absent("namespace")]),
    ]),

    ("NetworkPolicySpec", &[Longest("policyTypes", 2)]),
    ("NetworkPolicyPort", &[Port("port"), Port("endPort"), When(Has("endPort"), &[By(range)])]),
    ("NetworkPolicyPeer", &[
        When(Has("ipBlock"), &[Absent("podSelector"), Absent("namespaceSelector")]),
        When(Lacks("namespaceSelector"), &[ExactlyOne(&["podSelector", "ipBlock"])]),
    ]),
    ("IPBlock", &[Spelt("cidr", cidr), By(exceptions)]),
];

fn plain_path(path: &str) -> Verdict {
    let has_odd_step = ["//", "/./", "/../", "%2f", "%2F"]
        .iter()
        .any(|it| path.contains(it));
    ensure(
        !has_odd_step && !path.ends_with("/.") && !path.ends_with("/.."),
        "has an empty, relative or escaped step",
    )
}

fn class(ingress: &mut Check) {
    let annotated = ingress
        .value
        .at("metadata.annotations")
        .get("kubernetes.io/ingress.class");
    let (named, is_new) = (
        ingress.value.at("spec").get("ingressClassName"),
        !ingress.value.has("metadata.resourceVersion"),
    );

    if is_new
        && annotated
            .zip(named)
            .is_some_and(|(annotated, named)| annotated != named)
    {
        ingress.invalid(
            "spec.ingressClassName",
            "is not the class in the annotation",
        );
    }
}

fn range(port: &mut Check) {
    match port.value.at("port").as_i64() {
        Some(first) => port.within("endPort", first, i64::MAX),
        None => port.invalid("endPort", "needs a port that is a number"),
    }
}

fn exceptions(block: &mut Check) {
    let whole = parse_cidr(block.value.text("cidr"));

    block.each("except", |it| {
        let part = parse_cidr(it.value.text(""));
        if !whole
            .zip(part)
            .is_some_and(|(whole, part)| is_smaller_part(part, whole))
        {
            it.invalid("", "is no smaller range inside cidr");
        }
    });
}

fn is_smaller_part((part, part_length): (IpAddr, u32), (whole, length): (IpAddr, u32)) -> bool {
    let common = match (part, whole) {
        (IpAddr::V4(a), IpAddr::V4(b)) => (a.to_bits() ^ b.to_bits()).leading_zeros(),
        (IpAddr::V6(a), IpAddr::V6(b)) => (a.to_bits() ^ b.to_bits()).leading_zeros(),
        _ => return false,
    };
    part_length > length && common >= length
}
