//! Services and their endpoints.

use std::collections::HashSet;
use std::net::IpAddr;

use super::Table;
use super::rule::{Condition::*, Rule::*};
use crate::causes::Check;
use crate::json::Dotted;
use crate::kinds::service;
use crate::kinds::service_type::Feature;
use crate::kinds::syntax::*;
use crate::names::*;
use crate::phrases::RULED_OUT;

#[rustfmt::skip]
pub const RULES: Table = &[
    ("ServiceSpec", &[
        When(Is("type", &["ExternalName"]), &[
            Required("externalName"), Spelt("externalName", rooted_host), Absent("clusterIP"), Absent("ipFamilies"), Absent("ipFamilyPolicy"),
        ]),
        When(IsNot("type", &["ExternalName"]), &[By(addresses)]),
        By(features), Labels("selector"), Unique("ports", "name"), By(ports), Spelt("externalIPs", routable_address),
        OneOf("ipFamilies", &["IPv4", "IPv6"]), Spelt("loadBalancerSourceRanges", cidr), Spelt("loadBalancerClass", qualified_name),
        OneOf("trafficDistribution", &["PreferClose", "PreferSameNode", "PreferSameZone"]),
    ]),
    ("ServicePort", &[Spelt("name", dns_label), Port("port"), Port("targetPort"), Spelt("appProtocol", qualified_name)]),
    ("ClientIPConfig", &[Within("timeoutSeconds", 1, 86_400)]),

    ("EndpointSubset", &[
        When(Lacks("notReadyAddresses"), &[Required("addresses")]),
        Inside("ports", &[Port("port")]), By(port_names),
    ]),
    ("EndpointAddress", &[Spelt("ip", routable_address), Spelt("hostname", dns_label), Spelt("nodeName", dns_subdomain)]),
    ("EndpointPort", &[When(IsNot("name", &[""]), &[Spelt("name", dns_label)]), Spelt("appProtocol", qualified_name)]),
    ("EndpointSlice", &[Longest("endpoints", 1000), By(slice)]),
    ("Endpoint", &[
        Required("addresses"), Longest("addresses", 100), Spelt("hostname", dns_label), Spelt("nodeName", dns_subdomain),
    ]),
    ("EndpointHints", &[Unique("forZones", "name"), Inside("forZones", &[Spelt("name", label_value)])]),
];

fn addresses(spec: &mut Check) {
    let value = spec.value;
    let (kind, address) = (value.text("type"), value.at("clusterIP"));

    match (kind, address.text("")) {
        ("ClusterIP", "None") => {}
        (_, "None") => spec.invalid_value(
            "clusterIPs[0]",
            address,
            format!("a {kind} needs an address"),
        ),
        (_, text) if text.parse::<IpAddr>().is_err() => {
            spec.invalid_value("clusterIPs[0]", address, "is no IP address")
        }
        _ if !value.has("ports") => spec.required("ports", ""),
        _ => {}
    }

    spec.unique("ipFamilies", "");
    if !service::is_unbound(value) {
        if value.text("ipFamilyPolicy") == "RequireDualStack" {
            spec.invalid("ipFamilyPolicy", "the cluster has only IPv4");
        }
        if value.lists("ipFamilies", "IPv6") {
            spec.invalid("ipFamilies", "the cluster has only IPv4");
        }
    }
}

/// The fields that only some types have.
fn features(spec: &mut Check) {
    let value = spec.value;
    let is_stray = |field, feature: Feature| value.has(field) && !feature.is_in(value);

    if is_stray("externalTrafficPolicy", Feature::ExternalTraffic) {
        spec.invalid(
            "externalTrafficPolicy",
            "is for a Service that can be reached from outside",
        );
    }
    for field in [
        "allocateLoadBalancerNodePorts",
        "loadBalancerClass",
        "loadBalancerSourceRanges",
    ] {
        if is_stray(field, Feature::Balancer) {
            spec.forbidden(field, "is for a LoadBalancer");
        }
    }
    if is_stray("healthCheckNodePort", Feature::HealthCheck) {
        spec.invalid(
            "healthCheckNodePort",
            "is for a LoadBalancer whose external traffic stays Local",
        );
    }
}

fn ports(spec: &mut Check) {
    let is_internal = spec.value.text("type") == "ClusterIP";
    let mut seen = HashSet::new();

    port_names(spec);
    spec.each("ports", |port| {
        if !seen.insert(["port", "protocol"].map(|it| port.value.at(it).clone())) {
            port.duplicate("", port.value);
        }
        if is_internal && port.value.has("nodePort") {
            port.forbidden("nodePort", format!("{RULED_OUT} type is \"ClusterIP\""));
        }
    });
}

fn port_names(holder: &mut Check) {
    if holder.value.items("ports").len() > 1 {
        holder.follow(&[Inside("ports", &[Required("name")])], &[], &String::new);
    }
}

fn slice(slice: &mut Check) {
    let family = slice.value.text("addressType");
    let syntax = |text: &str| match family {
        "FQDN" => ensure(text.contains('.'), "needs a domain").and(rooted_host(text)),
        _ => routable_address(text).and(ensure(
            text.contains(':') == (family == "IPv6"),
            "is of the other family",
        )),
    };
    slice.each("endpoints", |endpoint| {
        endpoint.each("addresses", |it| it.spelt("", it.value.text(""), syntax))
    });

    // Here the empty name is one too.
    let mut names = HashSet::new();
    slice.each("ports", |port| {
        if !names.insert(port.value.at("name").clone()) {
            port.duplicate("name", port.value.at("name"));
        }
    });
}
