//! Gives Services their addresses and node ports.

use std::collections::{HashMap, HashSet};
use std::net::Ipv4Addr;
use std::ops::RangeInclusive;

use serde_json::{Value, json};

use super::service_type::{self, Feature, node_ports};
use crate::causes::{Causes, Check};
use crate::json::Dotted;
use crate::phrases::ALREADY_ALLOCATED;
use crate::status::{Result, Status};

const FIRST_ADDRESS: Ipv4Addr = Ipv4Addr::new(10, 96, 0, 0);
const HOSTS: RangeInclusive<u32> = 2..=0xf_fffe;
const NODE_PORTS: RangeInclusive<u32> = 30_000..=32_767;

/// With neither an address nor a selector, nothing ties a Service to the cluster's one IP family.
pub fn is_unbound(spec: &Value) -> bool {
    spec.text("clusterIP") == "None" && !spec.has("selector")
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
        for released in old
            .into_iter()
            .flat_map(|service| holdings(service.at("spec")))
        {
            self.held.remove(released);
        }
        self.held.extend(
            new.into_iter()
                .flat_map(|service| holdings(service.at("spec")))
                .cloned(),
        );
    }

    /// Whether no other Service holds anything of this one's.
    pub fn are_free(&self, service: &Value, live: Option<&Value>) -> bool {
        let old = live.map_or(&Value::Null, |live| live.at("spec"));
        holdings(service.at("spec")).all(|it| !self.is_taken(it, old))
    }

    fn is_taken(&self, wanted: &Value, old: &Value) -> bool {
        self.held.contains(wanted) && !holdings(old).any(|it| it == wanted)
    }

    /// Completes a Service that is new, or that replaces `live`.
    pub fn assign(
        &self,
        service: &mut Value,
        live: Option<&Value>,
        allocate: Allocate,
    ) -> Result<()> {
        let name = service.text("metadata.name").to_owned();
        let Some(spec) = service.at_mut("spec") else {
            return Ok(());
        };
        let old = live.map_or(&Value::Null, |live| live.at("spec"));
        if live.is_some() {
            service_type::succeed(spec, old);
        }
        let mut causes = Causes::default();
        self.check_requested(&mut causes.at("spec", spec), old);
        causes.refuse("", "Service", &name)?;
        match live {
            None => share_node_ports(spec),
            Some(_) => refuse_repeated_node_port(spec)?,
        }
        if Feature::Address.is_in(spec) {
            self.assign_address(spec, allocate)?;
        }
        self.assign_node_ports(spec, old, allocate)?;
        if spec.text("type") != "LoadBalancer" {
            service.set("status.loadBalancer", json!({}));
        }
        Ok(())
    }

    fn check_requested(&self, spec: &mut Check, old: &Value) {
        let is_taken = |wanted| self.is_taken(wanted, old);
        let address = spec.value.at("clusterIP");
        if !old.has("clusterIP") && is_taken(address) {
            let detail = format!("is {ALREADY_ALLOCATED}");
            spec.invalid_value("clusterIPs", &json!([address]), detail);
        }
        let mut first_users = HashMap::new();
        let ports = spec
            .value
            .items("ports")
            .iter()
            .enumerate()
            .filter(|_| Feature::NodePorts.is_in(spec.value));
        for (index, user) in ports {
            let Some(port) = user.get("nodePort") else {
                continue;
            };
            let serves_another =
                *first_users.entry(port).or_insert(user.at("port")) != user.at("port");
            let field = format!("ports[{index}].nodePort");
            if !u32::try_from(port.number("")).is_ok_and(|port| NODE_PORTS.contains(&port)) {
                let detail = "must be from 30000 to 32767";
                spec.invalid_value(&field, port, detail);
            } else if is_taken(port) || (serves_another && old.is_null()) {
                spec.invalid_value(&field, port, format!("is {ALREADY_ALLOCATED}"));
            }
        }
    }

    fn assign_address(&self, spec: &mut Value, allocate: Allocate) -> Result<()> {
        let address = |host: u32| {
            Ipv4Addr::from_bits(FIRST_ADDRESS.to_bits() + host)
                .to_string()
                .into()
        };
        if !spec.has("clusterIP") {
            let chosen = match (spec.items("clusterIPs").first(), allocate) {
                (Some(requested), _) => requested.clone(),
                (None, Allocate::Placeholders) => address(0),
                (None, Allocate::Free) => self.pick(HOSTS, address, &HashSet::new())?,
            };
            spec.set("clusterIP", chosen);
        }
        spec.set_if_absent("clusterIPs", json!([spec.at("clusterIP")]));
        let is_unbound = is_unbound(spec);
        spec.set_if_absent(
            "ipFamilyPolicy",
            if is_unbound {
                "RequireDualStack"
            } else {
                "SingleStack"
            },
        );
        let has_both = is_unbound && spec.text("ipFamilyPolicy") != "SingleStack";
        spec.set_if_absent(
            "ipFamilies",
            if has_both {
                json!(["IPv4", "IPv6"])
            } else {
                json!(["IPv4"])
            },
        );
        Ok(())
    }

    fn assign_node_ports(&self, spec: &mut Value, old: &Value, allocate: Allocate) -> Result<()> {
        let mut own: HashSet<_> = holdings(spec).cloned().collect();
        let mut choose = || -> Result<Value> {
            let chosen = match allocate {
                Allocate::Free => self.pick(NODE_PORTS, Value::from, &own)?,
                Allocate::Placeholders => (32_768 + own.len()).into(),
            };
            own.insert(chosen.clone());
            Ok(chosen)
        };
        if spec.text("type") == "NodePort"
            || (Feature::NodePorts.is_in(spec) && spec.is_true("allocateLoadBalancerNodePorts"))
        {
            let mut by_number = HashMap::new();
            for port in spec
                .items_mut("ports")
                .iter_mut()
                .filter(|port| !port.has("nodePort"))
            {
                let shared = by_number
                    .remove(&port.number("port"))
                    .filter(|_| old.is_null());
                let chosen = shared.map_or_else(&mut choose, Ok)?;
                by_number.insert(port.number("port"), chosen.clone());
                port.set("nodePort", chosen);
            }
        }
        if Feature::HealthCheck.is_in(spec) && !spec.has("healthCheckNodePort") {
            spec.set("healthCheckNodePort", choose()?);
        }
        Ok(())
    }

    fn pick(
        &self,
        range: RangeInclusive<u32>,
        spell: impl Fn(u32) -> Value,
        own: &HashSet<Value>,
    ) -> Result<Value> {
        let start = fastrand::u32(range.clone());
        let mut candidates = (start..=*range.end())
            .chain(*range.start()..start)
            .map(spell);
        let free = candidates.find(|it| !self.held.contains(it) && !own.contains(it));
        free.ok_or_else(|| Status::unclassified("every address or node port is taken"))
    }
}

/// In a new Service, ports that differ only in protocol have one node port.
fn share_node_ports(spec: &mut Value) {
    let served = spec
        .items("ports")
        .iter()
        .rev()
        .filter(|_| Feature::NodePorts.is_in(spec));
    let known: HashMap<_, _> = served
        .filter_map(|it| Some((it.number("port"), it.get("nodePort")?.clone())))
        .collect();
    for port in spec.items_mut("ports") {
        if let Some(shared) = known.get(&port.number("port")) {
            port.set_if_absent("nodePort", shared.clone());
        }
    }
}

fn refuse_repeated_node_port(spec: &Value) -> Result<()> {
    let mut seen = HashSet::new();
    let ports = spec
        .items("ports")
        .iter()
        .filter(|it| it.has("nodePort") && Feature::NodePorts.is_in(spec));
    match ports
        .map(|it| (it.text("protocol"), it.number("nodePort")))
        .find(|it| !seen.insert(*it))
    {
        Some((protocol, port)) => Err(Status::unclassified(format!(
            "two ports have the node port {port}/{protocol}"
        ))),
        None => Ok(()),
    }
}

fn holdings(spec: &Value) -> impl Iterator<Item = &Value> {
    let fields = [spec.at("clusterIP"), spec.at("healthCheckNodePort")].into_iter();
    fields
        .chain(node_ports(spec))
        .filter(|value| !value.is_null() && *value != "None")
}
