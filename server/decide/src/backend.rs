//! What stands behind a webhook configuration or an APIService.
//!
//! While that waits to be applied, they would block what is still to come.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use crate::identity::{Identity, SERVICE};
use crate::index::Index;
use crate::item::Item;
use crate::object::{Object, entries_except};
use crate::stage::Stage;

/// Gives each of the arranged `items` its backends in earlier waves.
pub fn assign(items: &mut [Item]) {
    let is_gatekeeper = |item: &&Item| Stage::of(&item.name.kind) == Stage::Gatekeepers;
    if !items.iter().any(|item| is_gatekeeper(&item)) {
        return;
    }

    let index = Index::of(items);
    let mut by_service: HashMap<usize, Vec<usize>> = HashMap::new();
    let mut assigned = Vec::new();
    for item in items.iter().filter(is_gatekeeper) {
        let mut backends = BTreeSet::new();

        for service in services(&item.object).filter_map(|it| index.object(&it)) {
            let workloads = by_service.entry(service);
            backends.extend(&*workloads.or_insert_with(|| selected_by(&items[service], items)));
            backends.insert(service);
        }
        backends.retain(|&it| items[it].wave < item.wave);
        assigned.push((item.position, backends));
    }

    for (position, backends) in assigned {
        items[position].backends = Vec::from_iter(backends);
    }
}

fn services(gatekeeper: &Value) -> impl Iterator<Item = Identity> {
    let webhooks = gatekeeper["webhooks"].items().iter();
    let references = webhooks.map(|webhook| &webhook["clientConfig"]["service"]);

    let references = references.chain([&gatekeeper["spec"]["service"]]);
    references.map(|it| Identity::new(SERVICE, it["namespace"].text(), it["name"].text()))
}

/// The positions of the workloads whose pods `service` sends to.
fn selected_by(service: &Item, items: &[Item]) -> Vec<usize> {
    let selector = || entries_except(&service.object["spec"]["selector"], &[]);

    let is_selected = |item: &&Item| {
        let labels = &item.object["spec"]["template"]["metadata"]["labels"];

        item.name.namespace == service.name.namespace
            && !item.name.kind.finishes()
            && selector().next().is_some()
            && selector().all(|(key, value)| labels[key] == *value)
    };
    let selected = items.iter().filter(is_selected);
    selected.map(|item| item.position).collect()
}
