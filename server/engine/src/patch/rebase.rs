//! Making an edit again on an object that others have changed since.

use std::collections::{BTreeSet, HashMap};

use applyd_merge::{Node, Path, Step};
use serde_json::{Map, Value};

use super::operations::{Identity, identities};

/// `live` with the changes from `original` to `modified`. The error is a field that both sides changed.
pub fn rebase(
    root: Node<'_>,
    original: &Value,
    modified: &Value,
    live: &Value,
) -> Result<Value, Path> {
    let versions = Versions {
        original: Some(original),
        modified: Some(modified),
        live: Some(live),
    };
    Ok(merge(Some(root), versions, &Path::default())?.unwrap_or_default())
}

/// One place in the three objects.
#[derive(Clone, Copy)]
struct Versions<'a> {
    original: Option<&'a Value>,
    modified: Option<&'a Value>,
    live: Option<&'a Value>,
}

fn merge(node: Option<Node<'_>>, versions: Versions<'_>, at: &Path) -> Result<Option<Value>, Path> {
    let Versions {
        original,
        modified,
        live,
    } = versions;
    if original == modified || modified == live {
        return Ok(live.cloned());
    }
    if original == live {
        return Ok(modified.cloned());
    }
    match (original, modified, live) {
        (None | Some(Value::Object(_)), Some(Value::Object(_)), Some(Value::Object(_))) => {
            merge_maps(node, versions, at).map(Some)
        }
        (None | Some(Value::Array(_)), Some(Value::Array(modified)), Some(Value::Array(live))) => {
            let original = original
                .and_then(Value::as_array)
                .map_or(&[][..], Vec::as_slice);
            merge_lists(node, [original, modified, live], at).map(|items| Some(items.into()))
        }
        _ => Err(at.clone()),
    }
}

fn merge_maps(node: Option<Node<'_>>, versions: Versions<'_>, at: &Path) -> Result<Value, Path> {
    let Versions {
        original,
        modified,
        live,
    } = versions;
    let maps = [original, modified, live]
        .into_iter()
        .flatten()
        .filter_map(Value::as_object);
    let mut merged = Map::new();
    for key in maps.flat_map(Map::keys).collect::<BTreeSet<_>>() {
        let [original, modified, live] = [original, modified, live].map(|map| map?.get(key));
        let field = merge(
            node.and_then(|map| map.field(key)),
            Versions {
                original,
                modified,
                live,
            },
            &at.field(key),
        )?;
        merged.extend(field.map(|value| (key.clone(), value)));
    }
    Ok(merged.into())
}

fn merge_lists(
    node: Option<Node<'_>>,
    lists: [&[Value]; 3],
    at: &Path,
) -> Result<Vec<Value>, Path> {
    let keys = lists.map(|items| identities(node, items));
    let by_key = [0, 1, 2].map(|side| {
        keys[side]
            .iter()
            .zip(lists[side])
            .collect::<HashMap<_, _>>()
    });
    let is_keyed = keys
        .iter()
        .flatten()
        .all(|key| matches!(key, Identity::Key(_)));
    if !is_keyed || (0..3).any(|side| by_key[side].len() != lists[side].len()) {
        return replace_items(lists, at);
    }
    let [original, modified, live] = &by_key;
    let shared = |side: usize| -> Vec<&Identity> {
        keys[side]
            .iter()
            .filter(|key| by_key.iter().all(|items| items.contains_key(key)))
            .collect()
    };
    // The side that reordered the list gives the order, and the other's new items follow.
    let order = match (shared(1) != shared(0), shared(2) != shared(0)) {
        (true, true) if shared(1) != shared(2) => return Err(at.clone()),
        (false, true) => [&keys[2], &keys[1], &keys[0]],
        _ if keys[1] == keys[0] => [&keys[2], &keys[1], &keys[0]],
        _ => [&keys[1], &keys[2], &keys[0]],
    };
    let mut seen = BTreeSet::new();
    let mut merged = Vec::new();
    for key in order.into_iter().flatten().filter(|key| seen.insert(*key)) {
        let Identity::Key(step) = key else { continue };
        let [original, modified, live] =
            [original, modified, live].map(|items| items.get(key).copied());
        let at = at.child(step.clone());
        if original.is_none() && modified.is_some() && live.is_some() && modified != live {
            return Err(at);
        }
        merged.extend(merge(
            node.and_then(|list| list.item()),
            Versions {
                original,
                modified,
                live,
            },
            &at,
        )?);
    }
    Ok(merged)
}

/// In a list without keys, only a map that is still there whole, and only once, is surely the item
/// that was edited. A scalar such as an argument takes its meaning from its neighbours.
fn replace_items([original, modified, live]: [&[Value]; 3], at: &Path) -> Result<Vec<Value>, Path> {
    if original.len() != modified.len() || !original.iter().all(Value::is_object) {
        return Err(at.clone());
    }
    let (before, now) = (unique_places(original), unique_places(live));
    let mut merged = live.to_vec();
    for (index, (old, new)) in original
        .iter()
        .zip(modified)
        .enumerate()
        .filter(|(_, (old, new))| old != new)
    {
        match now.get(old).filter(|_| before[old].is_some()) {
            Some(&Some(place)) => merged[place] = new.clone(),
            _ => return Err(at.child(Step::Index(index))),
        }
    }
    Ok(merged)
}

/// Each item's index, or None for one that is there more than once.
fn unique_places(items: &[Value]) -> HashMap<&Value, Option<usize>> {
    let mut places = HashMap::new();
    for (index, item) in items.iter().enumerate() {
        places
            .entry(item)
            .and_modify(|place| *place = None)
            .or_insert(Some(index));
    }
    places
}
