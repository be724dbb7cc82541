//! Services.

use std::collections::HashSet;
use std::net::IpAddr;

use serde_json::Value;

use crate::causes::Check;
use crate::json::Dotted;
use crate::kinds::service;
use crate::kinds::service_type::Feature;
use crate::names;

pub fn spec(spec: &mut Check) {
    let (kind, address) = (spec.value.text("type"), spec.value.text("clusterIP"));
    match (kind, address) {
        ("ExternalName", _) => external_name(spec),
        ("ClusterIP", "None") => {}
        (_, "None") => {
            let detail = format!("may not be set to 'None' for {kind} services");
            spec.invalid_value("clusterIPs[0]", &address.into(), detail);
        }
        _ if address.parse::<IpAddr>().is_err() => {
            spec.invalid_value(
                "clusterIPs[0]",
                &address.into(),
                "must be a valid IP address",
            );
        }
        _ if !spec.value.has("ports") => spec.required("ports", ""),
        _ => {}
    }
    if spec.value.has("externalTrafficPolicy") && !Feature::ExternalTraffic.is_in(spec.value) {
        spec.invalid(
            "externalTrafficPolicy",
            "may only be set for externally-accessible services",
        );
    }
    for field in ["allocateLoadBalancerNodePorts", "loadBalancerClass"] {
        if spec.value.has(field) && !Feature::Balancer.is_in(spec.value) {
            spec.forbidden(field, "may only be used when `type` is 'LoadBalancer'");
        }
    }
    if spec.value.has("healthCheckNodePort") && !Feature::HealthCheck.is_in(spec.value) {
        let detail =
            "may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'";
        spec.invalid("healthCheckNodePort", detail);
    }
    spec.labels("selector", spec.value.at("selector"));
    if spec.value.text("ipFamilyPolicy") == "RequireDualStack" && !service::is_unbound(spec.value) {
        spec.invalid(
            "ipFamilyPolicy",
            "this cluster is not configured for dual-stack services",
        );
    }
    spec.unique("ports", "name");
    let mut seen = HashSet::new();
    for (index, port) in spec.value.items("ports").iter().enumerate() {
        let field = format!("ports[{index}]");
        if !seen.insert((port.number("port"), port.text("protocol"))) {
            spec.duplicate(&field, port);
        }
        let whole = spec.value;
        spec.inside(&field, port, |port| self::port(port, whole));
    }
}

fn external_name(spec: &mut Check) {
    spec.present("externalName");
    for field in ["clusterIP", "ipFamilies", "ipFamilyPolicy"] {
        if spec.value.has(field) {
            spec.forbidden(field, "may not be set for ExternalName services");
        }
    }
}

fn port(port: &mut Check, spec: &Value) {
    if !port.value.has("name") && spec.items("ports").len() > 1 {
        port.required("name", "");
    }
    port.named("name", names::dns_label);
    port.port_number("port");
    port.port("targetPort");
    if port.value.has("nodePort") && spec.text("type") == "ClusterIP" {
        port.forbidden("nodePort", "may not be used when `type` is 'ClusterIP'");
    }
}
