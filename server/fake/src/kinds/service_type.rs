//! Which fields a Service's type gives a meaning to, and what becomes of them when it is replaced.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::json::Dotted;

/// Something that only some Services have.
#[derive(Clone, Copy)]
pub enum Feature {
    Address,
    ExternalTraffic,
    NodePorts,
    Balancer,
    HealthCheck,
}

impl Feature {
    pub fn is_in(self, spec: &Value) -> bool {
        match (self, spec.text("type")) {
            (Self::Address, kind) => kind != "ExternalName",
            (Self::ExternalTraffic, "ClusterIP") => spec.has("externalIPs"),
            (Self::ExternalTraffic | Self::NodePorts, "NodePort" | "LoadBalancer")
            | (Self::Balancer, "LoadBalancer") => true,
            (Self::HealthCheck, "LoadBalancer") => spec.text("externalTrafficPolicy") == "Local",
            _ => false,
        }
    }
}

/// What a request means by leaving a field out.
#[derive(PartialEq)]
enum Omitted {
    Inherits,
    Clears,
}

const FIELDS: [(&str, Feature, Omitted); 9] = [
    (
        "allocateLoadBalancerNodePorts",
        Feature::Balancer,
        Omitted::Clears,
    ),
    ("clusterIP", Feature::Address, Omitted::Inherits),
    ("clusterIPs", Feature::Address, Omitted::Inherits),
    (
        "externalTrafficPolicy",
        Feature::ExternalTraffic,
        Omitted::Clears,
    ),
    (
        "healthCheckNodePort",
        Feature::HealthCheck,
        Omitted::Inherits,
    ),
    ("internalTrafficPolicy", Feature::Address, Omitted::Clears),
    ("ipFamilies", Feature::Address, Omitted::Clears),
    ("ipFamilyPolicy", Feature::Address, Omitted::Inherits),
    ("loadBalancerClass", Feature::Balancer, Omitted::Clears),
];

/// Makes a requested spec the successor of the stored one. A field that loses its meaning goes only if
/// the request repeats it: a new value stays, for validation to refuse.
pub fn succeed(spec: &mut Value, stored: &Value) {
    let requested = spec.clone();
    let remains = |feature: Feature| feature.is_in(stored) && feature.is_in(&requested);
    let ends = |feature: Feature| feature.is_in(stored) && !feature.is_in(&requested);
    for (field, feature, omitted) in FIELDS {
        if remains(feature) && omitted == Omitted::Inherits && !requested.has(field) {
            spec.copy_from(stored, field);
        } else if ends(feature) && requested.at(field) == stored.at(field) {
            spec.unset(field);
        }
    }
    let is_stored = |field| spec.at(field) == stored.at(field);
    if remains(Feature::Address) && is_stored("clusterIPs") && !is_stored("clusterIP") {
        spec.set("clusterIPs", json!([requested.at("clusterIP")]));
    }

    let asked: HashSet<_> = node_ports(&requested).collect();
    let ports = spec.items_mut("ports").iter_mut();
    if remains(Feature::NodePorts) {
        for port in ports.filter(|port| !port.has("nodePort")) {
            let namesake = stored
                .items("ports")
                .iter()
                .find(|it| it.text("name") == port.text("name"));
            if let Some(namesake) = namesake.filter(|it| !asked.contains(it.at("nodePort"))) {
                port.copy_from(namesake, "nodePort");
            }
        }
    } else if ends(Feature::NodePorts) && asked.is_subset(&node_ports(stored).collect()) {
        ports.for_each(|port| drop(port.unset("nodePort")));
    }
}

pub fn node_ports(spec: &Value) -> impl Iterator<Item = &Value> {
    spec.items("ports")
        .iter()
        .filter_map(|port| port.get("nodePort"))
}
