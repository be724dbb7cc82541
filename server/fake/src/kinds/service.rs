//! Gives Services their addresses and node ports, and takes back what a new type has no use for.

use std::collections::HashSet;
use std::net::Ipv4Addr;
use std::ops::RangeInclusive;

use serde_json::{Value, json};

use crate::causes::{Causes, Check};
use crate::json::Dotted;
use crate::status::{Result, Status};

const FIRST_ADDRESS: Ipv4Addr = Ipv4Addr::new(10, 96, 0, 0);
const HOSTS: RangeInclusive<u32> = 2..=0xf_fffe;
const NODE_PORTS: RangeInclusive<u32> = 30_000..=32_767;

pub fn is_external(spec: &Value) -> bool {
    uses_node_ports(spec) || (spec.text("type") == "ClusterIP" && spec.has("externalIPs"))
}

/// With neither an address nor a selector, nothing ties a Service to the cluster's one IP family.
pub fn is_unbound(spec: &Value) -> bool {
    spec.text("clusterIP") == "None" && !spec.has("selector")
}

fn uses_address(spec: &Value) -> bool {
    spec.text("type") != "ExternalName"
}

fn uses_node_ports(spec: &Value) -> bool {
    matches!(spec.text("type"), "NodePort" | "LoadBalancer")
}

fn uses_health_port(spec: &Value) -> bool {
    spec.text("type") == "LoadBalancer" && spec.text("externalTrafficPolicy") == "Local"
}

/// The addresses and node ports that stored Services hold.
#[derive(Default)]
pub struct Allocations {
    held: HashSet<Value>,
}

/// Whether allocations are real, or the placeholders of a dry run.
#[derive(Clone, Copy, PartialEq)]
pub enum Allocate {
    Free,
    Placeholders,
}

impl Allocations {
    pub fn track(&mut self, old: Option<&Value>, new: Option<&Value>) {
        for released in old.into_iter().flat_map(|service| holdings(service.at("spec"))) {
            self.held.remove(released);
        }
        self.held.extend(new.into_iter().flat_map(|service| holdings(service.at("spec"))).cloned());
    }

    /// Completes a Service that is new, or that replaces `live`.
    pub fn assign(&self, service: &mut Value, live: Option<&Value>, allocate: Allocate) -> Result<()> {
        let name = service.text("metadata.name").to_owned();
        let Some(spec) = service.at_mut("spec") else { return Ok(()) };
        let old = live.map_or(&Value::Null, |live| live.at("spec"));
        if live.is_some() {
            carry_over(spec, old);
            drop_unused(spec, old);
        }
        let mut causes = Causes::default();
        self.check_requested(&mut causes.at("spec", spec), old);
        causes.refuse("", "Service", &name)?;
        if uses_address(spec) {
            self.assign_address(spec, allocate)?;
        }
        self.assign_node_ports(spec, allocate)?;
        if spec.text("type") != "LoadBalancer" {
            service.set("status.loadBalancer", json!({}));
        }
        Ok(())
    }

    fn check_requested(&self, spec: &mut Check, old: &Value) {
        let is_taken = |wanted: &Value| self.held.contains(wanted) && !holdings(old).any(|it| it == wanted);
        let address = spec.value.at("clusterIP");
        if !old.has("clusterIP") && is_taken(address) {
            let detail =
                format!("failed to allocate IP {}: provided IP is already allocated", address.text(""));
            spec.invalid_value("clusterIPs", &json!([address]), detail);
        }
        let ports = spec.value.items("ports").iter().enumerate().filter(|_| uses_node_ports(spec.value));
        for (index, port) in ports.filter_map(|(index, port)| Some((index, port.get("nodePort")?))) {
            let field = format!("ports[{index}].nodePort");
            if !u32::try_from(port.number("")).is_ok_and(|port| NODE_PORTS.contains(&port)) {
                let detail =
                    "provided port is not in the valid range. The range of valid ports is 30000-32767";
                spec.invalid_value(&field, port, detail);
            } else if is_taken(port) {
                spec.invalid_value(&field, port, "provided port is already allocated");
            }
        }
    }

    fn assign_address(&self, spec: &mut Value, allocate: Allocate) -> Result<()> {
        let address = |host: u32| Ipv4Addr::from_bits(FIRST_ADDRESS.to_bits() + host).to_string().into();
        if !spec.has("clusterIP") {
            let chosen = match (spec.items("clusterIPs").first(), allocate) {
                (Some(requested), _) => requested.clone(),
                (None, Allocate::Placeholders) => address(0),
                (None, Allocate::Free) => self.pick(HOSTS, address, spec)?,
            };
            spec.set("clusterIP", chosen);
        }
        spec.set_if_absent("clusterIPs", json!([spec.at("clusterIP")]));
        let is_unbound = is_unbound(spec);
        spec.set_if_absent("ipFamilyPolicy", if is_unbound { "RequireDualStack" } else { "SingleStack" });
        let has_both = is_unbound && spec.text("ipFamilyPolicy") != "SingleStack";
        spec.set_if_absent("ipFamilies", if has_both { json!(["IPv4", "IPv6"]) } else { json!(["IPv4"]) });
        Ok(())
    }

    fn assign_node_ports(&self, spec: &mut Value, allocate: Allocate) -> Result<()> {
        let choose = |spec: &Value| match allocate {
            Allocate::Free => self.pick(NODE_PORTS, Value::from, spec),
            Allocate::Placeholders => Ok((32_768 + holdings(spec).count()).into()),
        };
        if spec.text("type") == "NodePort"
            || (uses_node_ports(spec) && spec.is_true("allocateLoadBalancerNodePorts"))
        {
            while let Some(index) = spec.items("ports").iter().position(|port| !port.has("nodePort")) {
                let chosen = choose(spec)?;
                spec.items_mut("ports")
                    .iter_mut()
                    .skip(index)
                    .take(1)
                    .for_each(|it| it.set("nodePort", chosen.clone()));
            }
        }
        if uses_health_port(spec) && !spec.has("healthCheckNodePort") {
            spec.set("healthCheckNodePort", choose(spec)?);
        }
        Ok(())
    }

    fn pick(&self, range: RangeInclusive<u32>, spell: impl Fn(u32) -> Value, spec: &Value) -> Result<Value> {
        let start = fastrand::u32(range.clone());
        let mut candidates = (start..=*range.end()).chain(*range.start()..start).map(spell);
        let free = candidates.find(|it| !self.held.contains(it) && !holdings(spec).any(|own| own == it));
        free.ok_or_else(|| Status::unclassified("failed to allocate: range is full"))
    }
}

fn holdings(spec: &Value) -> impl Iterator<Item = &Value> {
    let fields = [spec.at("clusterIP"), spec.at("healthCheckNodePort")].into_iter();
    fields.chain(node_ports(spec)).filter(|value| !value.is_null() && *value != "None")
}

fn node_ports(spec: &Value) -> impl Iterator<Item = &Value> {
    spec.items("ports").iter().filter_map(|port| port.get("nodePort"))
}

/// A change that is silent about an allocation keeps it.
fn carry_over(spec: &mut Value, old: &Value) {
    let both = |uses: fn(&Value) -> bool, spec: &Value| uses(old) && uses(spec);
    let keep = |spec: &mut Value, field| {
        if !spec.has(field) {
            spec.copy_from(old, field);
        }
    };
    if both(uses_address, spec) {
        keep(spec, "clusterIP");
        keep(spec, "clusterIPs");
        keep(spec, "ipFamilyPolicy");
        if spec.at("clusterIP") != old.at("clusterIP") && spec.at("clusterIPs") == old.at("clusterIPs") {
            spec.set("clusterIPs", json!([spec.at("clusterIP")]));
        }
    }
    if both(uses_health_port, spec) {
        keep(spec, "healthCheckNodePort");
    }
    if both(uses_node_ports, spec) {
        let in_use: HashSet<_> = node_ports(spec).cloned().collect();
        for port in spec.items_mut("ports").iter_mut().filter(|port| !port.has("nodePort")) {
            let namesake = old.items("ports").iter().rfind(|it| it.at("name") == port.at("name"));
            if let Some(namesake) = namesake.filter(|it| !in_use.contains(it.at("nodePort"))) {
                port.copy_from(namesake, "nodePort");
            }
        }
    }
}

/// A change of type clears the fields that only the old type had, unless it changes them too.
fn drop_unused(spec: &mut Value, old: &Value) {
    type Rule = (fn(&Value) -> bool, &'static [&'static str]);
    const RULES: [Rule; 4] = [
        (uses_address, &["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy", "internalTrafficPolicy"]),
        (uses_health_port, &["healthCheckNodePort"]),
        (|spec| spec.text("type") == "LoadBalancer", &["allocateLoadBalancerNodePorts", "loadBalancerClass"]),
        (is_external, &["externalTrafficPolicy"]),
    ];
    for (uses, fields) in RULES {
        for field in fields {
            if uses(old) && !uses(spec) && spec.at(field) == old.at(field) {
                spec.unset(field);
            }
        }
    }
    let held: HashSet<_> = node_ports(old).collect();
    if uses_node_ports(old) && !uses_node_ports(spec) && node_ports(spec).all(|port| held.contains(port)) {
        spec.items_mut("ports").iter_mut().for_each(|port| drop(port.unset("nodePort")));
    }
}
