//! Making an edit again on an object that others have changed since.

use std::collections::{BTreeSet, HashMap};

use applyd_merge::{Node, Path, Step};
use serde_json::{Map, Value};

use super::operations::{ItemKey, item_keys};

/// One place in the original, the modified and the live object.
type Versions<'a> = [Option<&'a Value>; 3];

/// `live` with the changes from `original` to `modified`. The error is a field
/// that both sides changed.
pub fn rebase(
    root: Node<'_>,
    original: &Value,
    modified: &Value,
    live: &Value,
) -> Result<Value, Path> {
    let versions = [original, modified, live].map(Some);
    let merged = merge(Some(root), versions, &Path::default())?;

    Ok(merged.unwrap_or_default())
}

fn merge(node: Option<Node<'_>>, versions: Versions<'_>, at: &Path) -> Result<Option<Value>, Path> {
    use Value::{Array, Object};

    let [original, modified, live] = versions;
    if original == modified || modified == live {
        return Ok(live.cloned());
    }
    if original == live {
        return Ok(modified.cloned());
    }

    let merged = match versions {
        [None | Some(Object(_)), Some(Object(_)), Some(Object(_))] => {
            merge_maps(node, versions, at)?
        }
        [None, Some(Array(modified)), Some(Array(live))] => {
            merge_lists(node, [&[], modified, live], at)?
        }
        [
            Some(Array(original)),
            Some(Array(modified)),
            Some(Array(live)),
        ] => merge_lists(node, [original, modified, live], at)?,
        _ => return Err(at.clone()),
    };
    Ok(Some(merged))
}

fn merge_maps(node: Option<Node<'_>>, versions: Versions<'_>, at: &Path) -> Result<Value, Path> {
    let maps = versions.into_iter().flatten().filter_map(Value::as_object);
    let keys: BTreeSet<_> = maps.flat_map(Map::keys).collect();

    let mut merged = Map::new();
    for key in keys {
        let field = node.and_then(|map| map.field(key));
        let versions = versions.map(|map| map?.get(key));

        if let Some(value) = merge(field, versions, &at.field(key))? {
            merged.insert(key.clone(), value);
        }
    }
    Ok(merged.into())
}

fn merge_lists(node: Option<Node<'_>>, lists: [&[Value]; 3], at: &Path) -> Result<Value, Path> {
    let keys = lists.map(|items| item_keys(node, items));
    let by_key: [HashMap<_, _>; 3] = [0, 1, 2].map(|it| keys[it].iter().zip(lists[it]).collect());

    let is_keyed = keys
        .iter()
        .flatten()
        .all(|it| matches!(it, ItemKey::Step(_)));
    let has_duplicates = (0..3).any(|it| by_key[it].len() != lists[it].len());
    if !is_keyed || has_duplicates {
        return replace_items(lists, at);
    }

    let is_in_all = |key: &ItemKey| by_key.iter().all(|items| items.contains_key(key));
    let order = merged_order(&keys, is_in_all).ok_or_else(|| at.clone())?;

    let mut merged = Vec::new();
    for key in order {
        let ItemKey::Step(step) = key else { continue };
        let at = at.child(step.clone());
        let versions = by_key.each_ref().map(|items| items.get(key).copied());

        // Both sides have added it, and differently.
        if matches!(versions, [None, Some(ours), Some(theirs)] if ours != theirs) {
            return Err(at);
        }
        merged.extend(merge(node.and_then(|it| it.item()), versions, &at)?);
    }
    Ok(merged.into())
}

/// The side that reordered the list gives the order, and the other's new items
/// follow. None if both did, and differently.
fn merged_order(
    keys: &[Vec<ItemKey>; 3],
    is_in_all: impl Fn(&ItemKey) -> bool,
) -> Option<Vec<&ItemKey>> {
    let [original, modified, live] = keys;
    let [before, ours, theirs]: [Vec<_>; 3] = keys
        .each_ref()
        .map(|keys| keys.iter().filter(|it| is_in_all(it)).collect());

    let sides = match (ours != before, theirs != before) {
        (true, true) if ours != theirs => return None,
        (false, true) => [live, modified, original],
        _ if modified == original => [live, modified, original],
        _ => [modified, live, original],
    };

    let mut seen = BTreeSet::new();
    Some(
        sides
            .into_iter()
            .flatten()
            .filter(|it| seen.insert(*it))
            .collect(),
    )
}

/// In a list without keys, only a map that is still there whole, and only once,
/// is surely the item that was edited. A scalar, such as an argument, takes its
/// meaning from its neighbours.
fn replace_items([original, modified, live]: [&[Value]; 3], at: &Path) -> Result<Value, Path> {
    if original.len() != modified.len() || !original.iter().all(Value::is_object) {
        return Err(at.clone());
    }

    let (before, now) = (unique_places(original), unique_places(live));
    let mut merged = live.to_vec();

    for (index, (old, new)) in original.iter().zip(modified).enumerate() {
        match (before[old], now.get(old)) {
            _ if old == new => {}
            (Some(_), Some(&Some(place))) => merged[place] = new.clone(),
            _ => return Err(at.child(Step::Index(index))),
        }
    }
    Ok(merged.into())
}

/// Each item's index, or None for one that is there more than once.
fn unique_places(items: &[Value]) -> HashMap<&Value, Option<usize>> {
    let mut places = HashMap::new();

    for (index, item) in items.iter().enumerate() {
        let place = places.entry(item);
        place.and_modify(|it| *it = None).or_insert(Some(index));
    }
    places
}
