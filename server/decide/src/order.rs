//! The order of work: stages by kind, and edges between single objects.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::ops::Range;

use applyd_api::v1::ApplyError;

use crate::address::defined_kind;
use crate::error::{Detail, invalid, listed};
use crate::identity::{CRD, GroupKind, Identity, NAMESPACE};
use crate::item::Item;
use crate::object::Object;
use crate::stage::{Stage, Wave};

const DEPENDS_ON: &str = "config.kubernetes.io/depends-on";

/// What to make of a `depends-on` that names an object outside the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outsiders {
    /// An apply cannot know whether that object exists.
    Refuse,
    /// A delete may be of any part of what was applied.
    Ignore,
}

/// Sorts `items` into the order of work, and gives each its needs and wave.
pub(crate) fn arrange(mut items: Vec<Item>, outsiders: Outsiders) -> Result<Vec<Item>, ApplyError> {
    let index = Index::of(&items);
    let needs = items.iter().map(|item| index.needs_of(item, outsiders));
    let needs = needs.collect::<Result<Vec<_>, _>>()?;
    let waves = assign_waves(&items, &needs)?;

    let mut order: Vec<usize> = (0..items.len()).collect();
    order.sort_by_key(|&index| waves[index]);
    let mut positions = vec![0; items.len()];
    for (position, index) in order.into_iter().enumerate() {
        positions[index] = position;
    }

    for (index, item) in items.iter_mut().enumerate() {
        item.position = positions[index];
        item.needs = needs[index].iter().map(|&need| positions[need]).collect();
        item.wave = waves[index];
    }
    items.sort_by_key(|item| item.position);
    Ok(items)
}

/// The positions of each run of arranged items that can be worked on in parallel.
pub fn waves(items: &[impl Borrow<Item>]) -> Vec<Range<usize>> {
    let mut waves = Vec::new();
    let mut start = 0;

    for run in items.chunk_by(|a, b| a.borrow().wave == b.borrow().wave) {
        waves.push(start..start + run.len());
        start += run.len();
    }
    waves
}

/// Where in the request each object, and the CRD of each kind, is.
#[derive(Default)]
struct Index<'a> {
    objects: HashMap<Identity, usize>,
    definitions: HashMap<GroupKind<'a>, usize>,
}

impl<'a> Index<'a> {
    fn of(items: &'a [Item]) -> Self {
        let mut index = Self::default();

        for (item, at) in items.iter().zip(0..).filter(|(it, _)| it.is_object()) {
            index.objects.insert(item.name.identity(), at);
            if item.name.kind.group_kind() == CRD {
                index.definitions.insert(defined_kind(&item.object), at);
            }
        }
        index
    }

    /// An item needs its namespace, its CRD, what its annotation names, and
    /// for a subresource its object.
    fn needs_of(&self, item: &Item, outsiders: Outsiders) -> Result<Vec<usize>, ApplyError> {
        let mut needs = Vec::new();

        let namespace = Identity::new(NAMESPACE, "", &item.name.namespace);
        needs.extend(self.objects.get(&namespace));
        if !item.is_object() {
            needs.extend(self.objects.get(&item.name.identity()));
        }
        needs.extend(self.definitions.get(&item.name.kind.group_kind()));

        let annotation = item.object["metadata"]["annotations"][DEPENDS_ON].text();
        for text in annotation.split(',').map(str::trim) {
            match self.dependency(text) {
                Ok(index) => needs.push(index),
                Err(_) if text.is_empty() || outsiders == Outsiders::Ignore => {}
                Err(error) => return Err(error.about(&item.origin)),
            }
        }
        Ok(needs)
    }

    fn dependency(&self, text: &str) -> Result<usize, ApplyError> {
        let identity = match text.split('/').collect::<Vec<_>>()[..] {
            [group, kind, name] => Identity::new((group, kind), "", name),
            [group, "namespaces", namespace, kind, name] => {
                Identity::new((group, kind), namespace, name)
            }
            _ => {
                return Err(invalid(format!(
                    "{DEPENDS_ON} takes GROUP/KIND/NAME or GROUP/namespaces/NS/KIND/NAME"
                )));
            }
        };

        self.objects.get(&identity).copied().ok_or_else(|| {
            invalid(format!(
                "{DEPENDS_ON} names {text:?}, which is not in this call"
            ))
        })
    }
}

/// Puts each item in a wave after all that it needs (Kahn's algorithm).
fn assign_waves(items: &[Item], needs: &[Vec<usize>]) -> Result<Vec<Wave>, ApplyError> {
    let first_wave = |item: &Item| (Stage::of(&item.name.kind), 0);
    let mut waves: Vec<Wave> = items.iter().map(first_wave).collect();

    let mut dependents = vec![Vec::new(); items.len()];
    for (index, needs) in needs.iter().enumerate() {
        for &need in needs {
            dependents[need].push(index);
        }
    }

    let mut unmet: Vec<usize> = needs.iter().map(Vec::len).collect();
    let mut ready: Vec<usize> = (0..items.len()).filter(|&it| unmet[it] == 0).collect();
    while let Some(index) = ready.pop() {
        let (stage, depth) = waves[index];
        for &dependent in &dependents[index] {
            waves[dependent] = waves[dependent].max((stage, depth + 1));
            unmet[dependent] -= 1;
            if unmet[dependent] == 0 {
                ready.push(dependent);
            }
        }
    }

    let stuck = items.iter().zip(unmet).filter(|(_, unmet)| *unmet > 0);
    let stuck: Vec<&Item> = stuck.map(|(item, _)| item).collect();
    if let Some(first) = stuck.first() {
        let names = listed(stuck.iter().map(|item| &item.name), ", ");
        let problem = format!("{DEPENDS_ON} forms a cycle, which holds up {names}");
        return Err(invalid(problem).about(&first.origin));
    }
    Ok(waves)
}
