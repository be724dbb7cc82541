//! The order of work: stages by kind, and edges between single objects.

use std::borrow::Borrow;
use std::ops::Range;

use applyd_api::v1::ApplyError;

use crate::backend;
use crate::error::{Detail, invalid, listed};
use crate::hook::Phase;
use crate::identity::{CONFIG_MAP, Identity, NAMESPACE, SECRET, SERVICE_ACCOUNT};
use crate::index::{DEPENDS_ON, Index};
use crate::item::Item;
use crate::object::Object;
use crate::stage::{Stage, Wave};

/// What to make of an edge to an object outside the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outsiders {
    /// An apply cannot know whether that object exists.
    Refuse,
    /// A delete may be of any part of what was applied.
    Ignore,
}

/// What one item follows, by index in the request.
#[derive(Default)]
struct Edges {
    needs: Vec<usize>,
    after: Vec<usize>,
    restart_on: Vec<usize>,
    /// The account of a token. This edge gives way to those that were asked for.
    account: Option<usize>,
}

impl Edges {
    fn all(&self) -> impl Iterator<Item = &usize> {
        let asked_for = self.needs.iter().chain(&self.after).chain(&self.restart_on);
        asked_for.chain(&self.account)
    }
}

/// Sorts `items` into the order of work, and gives each its edges and wave.
pub(crate) fn arrange(mut items: Vec<Item>, outsiders: Outsiders) -> Result<Vec<Item>, ApplyError> {
    let index = Index::of(&items);
    let edges = items.iter().map(|item| edges_of(item, &index, outsiders));
    let mut edges = edges.collect::<Result<Vec<_>, _>>()?;
    check_restart_sources(&items, &edges)?;
    add_hook_edges(&items, &mut edges);

    let waves = assign_waves(&items, &edges).or_else(|stuck| {
        stuck.into_iter().for_each(|it| edges[it].account = None);
        assign_waves(&items, &edges)
    });
    let waves = waves.map_err(|stuck| cycle(&items, &stuck))?;

    let mut order: Vec<usize> = (0..items.len()).collect();
    order.sort_by_key(|&index| waves[index]);
    let mut positions = vec![0; items.len()];
    for (position, index) in order.into_iter().enumerate() {
        positions[index] = position;
    }

    let position = |&index: &usize| positions[index];
    for (index, (edges, wave)) in edges.iter().zip(waves).enumerate() {
        for &source in &edges.restart_on {
            items[source].restarts_others = true;
        }

        let item = &mut items[index];
        item.position = positions[index];
        item.wave = wave;
        item.needs = edges.all().map(position).collect();
        item.after = edges.after.iter().map(position).collect();
        item.restart_on = edges.restart_on.iter().map(position).collect();
    }
    items.sort_by_key(|item| item.position);
    backend::assign(&mut items);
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

/// The arranged items in reverse, as the groups that a Delete which waits
/// removes one after the other.
///
/// Custom resources are first, since their finalizers may need their operator.
/// But the operator may itself need one, such as a Certificate. Those come
/// second, with whatever needs them.
pub fn deletion_groups(items: &[Item]) -> [Vec<&Item>; 3] {
    let is_custom = |item: &Item| item.name.kind.is_custom();

    let mut rests_on_custom: Vec<bool> = Vec::with_capacity(items.len());
    for item in items {
        let needs_one = item.needs.iter().any(|&need| rests_on_custom[need]);
        rests_on_custom.push(needs_one || is_custom(item));
    }

    let mut groups = [Vec::new(), Vec::new(), Vec::new()];
    let mut is_needed = vec![false; items.len()];
    for item in items.iter().rev() {
        if is_custom(item) && !is_needed[item.position] {
            groups[0].push(item);
            continue;
        }

        item.needs.iter().for_each(|&need| is_needed[need] = true);
        groups[if rests_on_custom[item.position] { 1 } else { 2 }].push(item);
    }
    groups
}

/// An item needs its namespace, its CRD, what its options and annotations
/// name, and for a subresource its object.
fn edges_of(item: &Item, index: &Index, outsiders: Outsiders) -> Result<Edges, ApplyError> {
    let mut edges = Edges::default();
    let found = |result: Result<usize, ApplyError>| match result {
        Err(_) if outsiders == Outsiders::Ignore => Ok(None),
        result => result.map(Some),
    };

    let namespace = Identity::new(NAMESPACE, "", &item.name.namespace);
    edges.needs.extend(index.object(&namespace));
    if !item.is_object() {
        edges.needs.extend(index.object(&item.name.identity()));
    }
    edges
        .needs
        .extend(index.definition(item.name.kind.group_kind()));
    edges.account = account_of_token(item).and_then(|it| index.object(&it));

    let annotation = item.object.annotation(DEPENDS_ON).unwrap_or_default();
    for text in annotation
        .split(',')
        .map(str::trim)
        .filter(|it| !it.is_empty())
    {
        let need = found(index.dependency(text)).map_err(|it| it.about(&item.origin))?;
        edges.needs.extend(need);
    }

    let named = |option, names: &[String]| {
        let places = names
            .iter()
            .map(|text| found(index.named(item, option, text)));
        let places: Result<Vec<usize>, _> = places.filter_map(Result::transpose).collect();
        places.map_err(|error| item.blame(error))
    };
    edges.after = named("after", &item.options.after)?;
    edges.restart_on = named("restart_on", &item.options.restart_on)?;
    Ok(edges)
}

/// The token controller deletes a token whose account does not exist.
fn account_of_token(item: &Item) -> Option<Identity> {
    let is_token = item.name.kind.group_kind() == SECRET
        && item.object["type"] == "kubernetes.io/service-account-token";
    let account = item
        .object
        .annotation("kubernetes.io/service-account.name")?;

    is_token.then(|| Identity::new(SERVICE_ACCOUNT, &item.name.namespace, account))
}

fn check_restart_sources(items: &[Item], edges: &[Edges]) -> Result<(), ApplyError> {
    for (item, edges) in items.iter().zip(edges) {
        for source in edges.restart_on.iter().map(|&it| &items[it].name) {
            if !matches!(source.kind.group_kind(), CONFIG_MAP | SECRET) {
                let problem = format!("restart_on takes ConfigMaps and Secrets, not {source}");
                return Err(item.blame(invalid(problem)));
            }
        }
    }
    Ok(())
}

/// Hooks run one at a time, before or after all that is no hook. Namespaces and
/// CRDs are there before any.
fn add_hook_edges(items: &[Item], edges: &mut [Edges]) {
    let mut hooks = Vec::new();
    let mut others = Vec::new();
    for (index, item) in items.iter().enumerate() {
        let stage = Stage::of(&item.name.kind);

        match &item.hook {
            Some(hook) => hooks.push((hook.phase, hook.weight, stage, &item.name.name, index)),
            None if stage == Stage::Definitions => {}
            None => others.push(index),
        }
    }
    hooks.sort();

    let (before, after) = hooks.split_at(hooks.partition_point(|it| it.0 == Phase::Pre));
    for pair in hooks.windows(2) {
        if let [(.., earlier), (.., later)] = pair {
            edges[*later].after.push(*earlier);
        }
    }
    if let Some(&(.., last)) = before.last() {
        others.iter().for_each(|&it| edges[it].after.push(last));
    }
    if let Some(&(.., first)) = after.first() {
        edges[first].after.extend(others);
    }
}

/// Puts each item in a wave after all that it needs (Kahn's algorithm). The
/// error has the items that a cycle holds up.
fn assign_waves(items: &[Item], edges: &[Edges]) -> Result<Vec<Wave>, Vec<usize>> {
    let first_wave = |item: &Item| Wave::first(Stage::of(&item.name.kind));
    let mut waves: Vec<Wave> = items.iter().map(first_wave).collect();

    let mut dependents = vec![Vec::new(); items.len()];
    for (index, edges) in edges.iter().enumerate() {
        for &need in edges.all() {
            dependents[need].push(index);
        }
    }

    let mut unmet: Vec<usize> = edges.iter().map(|it| it.all().count()).collect();
    let mut ready: Vec<usize> = (0..items.len()).filter(|&it| unmet[it] == 0).collect();
    while let Some(index) = ready.pop() {
        for &dependent in &dependents[index] {
            waves[dependent] = waves[dependent].after(waves[index]);
            unmet[dependent] -= 1;
            if unmet[dependent] == 0 {
                ready.push(dependent);
            }
        }
    }

    let stuck: Vec<usize> = (0..items.len()).filter(|&it| unmet[it] > 0).collect();
    if stuck.is_empty() {
        Ok(waves)
    } else {
        Err(stuck)
    }
}

fn cycle(items: &[Item], stuck: &[usize]) -> ApplyError {
    let names = listed(stuck.iter().map(|&it| &items[it].name), ", ");
    let origin = stuck.first().map_or("", |&it| &items[it].origin);

    invalid(format!(
        "the order that after or {DEPENDS_ON} asks for forms a cycle, which holds up {names}"
    ))
    .about(origin)
}
