//! The order of work: stages by kind, and edges between single objects.

use std::{borrow::Borrow, collections::HashMap, ops::Range};

use applyd_api::v1::ApplyError;
use serde_json::Value;

use crate::{
    failure::{Detail, invalid, listed},
    identity::{CLAIM, CRD, Identity, Kind, NAMESPACE, SECRET, Subresource},
    object::Object,
    plan::Item,
};

const DEPENDS_ON: &str = "config.kubernetes.io/depends-on";
const RBAC: &str = "rbac.authorization.k8s.io";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// What holds other objects.
    Definitions,
    /// What others refer to.
    Referents,
    /// What refers to those, and what pods need when they start.
    Bindings,
    Workloads,
    /// What can block other requests while nothing is behind it yet.
    Gatekeepers,
}

impl Stage {
    pub fn of(kind: &Kind) -> Self {
        match kind.group_kind() {
            NAMESPACE | CRD => Self::Definitions,
            SECRET
            | (
                "",
                "ServiceAccount" | "ConfigMap" | "ResourceQuota" | "LimitRange"
                | "PersistentVolume",
            )
            | (RBAC, "Role" | "ClusterRole") => Self::Referents,
            (_, name) if name.ends_with("Class") => Self::Referents,
            CLAIM | ("", "Service") | (RBAC, _) => Self::Bindings,
            ("admissionregistration.k8s.io" | "apiregistration.k8s.io", _) => Self::Gatekeepers,
            _ => Self::Workloads,
        }
    }
}

/// What to make of a `depends-on` that names an object outside the call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outsiders {
    Refuse,
    Ignore,
}

/// Sorts `items` into the order of work, and sets the `needs` and `wave` of each.
pub fn arrange(mut items: Vec<Item>, outsiders: Outsiders) -> Result<Vec<Item>, ApplyError> {
    let needs = edges(&items, outsiders)?;
    let ranks = ranks(&items, &needs)?;
    let mut order: Vec<(Rank, usize)> = ranks.iter().copied().zip(0..).collect();
    order.sort_unstable();
    let position: HashMap<usize, usize> = order.iter().map(|&(_, index)| index).zip(0..).collect();
    for (index, ((item, needs), rank)) in items.iter_mut().zip(needs).zip(ranks).enumerate() {
        item.position = position[&index];
        item.needs = needs.iter().map(|need| position[need]).collect();
        item.wave = rank;
    }
    items.sort_by_key(|item| item.position);
    Ok(items)
}

/// The positions of each run of arranged items that can be worked on in parallel.
pub fn waves(items: &[impl Borrow<Item>]) -> Vec<Range<usize>> {
    let runs = items.chunk_by(|a, b| a.borrow().wave == b.borrow().wave);
    runs.filter_map(|run| {
        run.first()
            .map(|first| first.borrow().position)
            .map(|start| start..start + run.len())
    })
    .collect()
}

/// A stage, and how many edges lie before the item within it. Items of one rank run in parallel.
pub type Rank = (Stage, usize);

/// For each item, the indexes of those that it needs.
fn edges(items: &[Item], outsiders: Outsiders) -> Result<Vec<Vec<usize>>, ApplyError> {
    let objects = || {
        items
            .iter()
            .zip(0..)
            .filter(|(item, _)| item.options.subresource == Subresource::None)
    };
    let by_identity: HashMap<Identity, usize> = objects()
        .map(|(item, index)| (item.name.identity(), index))
        .collect();
    let by_defined_kind: HashMap<(&str, &str), usize> = objects()
        .filter(|(item, _)| item.name.kind.group_kind() == CRD)
        .map(|(crd, index)| (defined_kind(&crd.object), index))
        .collect();

    let needs_of = |item: &Item| {
        let mut needs: Vec<usize> = implied(item)
            .filter_map(|other| by_identity.get(&other).copied())
            .collect();
        needs.extend(by_defined_kind.get(&item.name.kind.group_kind()));
        for text in item.object["metadata"]["annotations"][DEPENDS_ON]
            .text()
            .split(',')
            .map(str::trim)
        {
            match parse_dependency(text).map(|other| by_identity.get(&other)) {
                Some(Some(&index)) => needs.push(index),
                _ if text.is_empty() || outsiders == Outsiders::Ignore => {}
                Some(None) => {
                    return Err(format!(
                        "{DEPENDS_ON} names {text:?}, which is not in this call"
                    ));
                }
                None => {
                    return Err(format!(
                        "{DEPENDS_ON} takes GROUP/KIND/NAME or GROUP/namespaces/NS/KIND/NAME"
                    ));
                }
            }
        }
        Ok(needs)
    };
    items
        .iter()
        .map(|item| needs_of(item).map_err(|problem| invalid(problem).about(&item.origin)))
        .collect()
}

/// The group and kind that a CRD defines.
pub fn defined_kind(crd: &Value) -> (&str, &str) {
    (
        crd["spec"]["group"].text(),
        crd["spec"]["names"]["kind"].text(),
    )
}

/// An object needs its namespace, and a subresource its object.
fn implied(item: &Item) -> impl Iterator<Item = Identity> {
    let namespace = Identity::new(NAMESPACE, "", &item.name.namespace);
    let object = (item.options.subresource != Subresource::None).then(|| item.name.identity());
    [namespace].into_iter().chain(object)
}

fn parse_dependency(text: &str) -> Option<Identity> {
    match text.split('/').collect::<Vec<_>>().as_slice() {
        [group, "namespaces", namespace, kind, name] => {
            Some(Identity::new((group, kind), namespace, name))
        }
        [group, kind, name] => Some(Identity::new((group, kind), "", name)),
        _ => None,
    }
}

/// Ranks each item after all that it needs (Kahn's algorithm).
fn ranks(items: &[Item], needs: &[Vec<usize>]) -> Result<Vec<Rank>, ApplyError> {
    let mut ranks: Vec<Rank> = items
        .iter()
        .map(|item| (Stage::of(&item.name.kind), 0))
        .collect();
    let mut unmet: Vec<usize> = needs.iter().map(Vec::len).collect();
    let mut dependents = vec![Vec::new(); items.len()];
    for (index, needs) in needs.iter().enumerate() {
        needs.iter().for_each(|&need| dependents[need].push(index));
    }
    let mut ready: Vec<usize> = (0..items.len())
        .filter(|&index| unmet[index] == 0)
        .collect();
    while let Some(index) = ready.pop() {
        let (stage, depth) = ranks[index];
        for &dependent in &dependents[index] {
            ranks[dependent] = ranks[dependent].max((stage, depth + 1));
            unmet[dependent] -= 1;
            if unmet[dependent] == 0 {
                ready.push(dependent);
            }
        }
    }
    let stuck: Vec<&Item> = items
        .iter()
        .zip(unmet)
        .filter(|(_, unmet)| *unmet > 0)
        .map(|(item, _)| item)
        .collect();
    let Some(first) = stuck.first() else {
        return Ok(ranks);
    };
    let names = listed(stuck.iter().map(|item| &item.name), ", ");
    Err(invalid(format!(
        "{DEPENDS_ON} forms a cycle, which holds up {names}"
    ))
    .about(&first.origin))
}
