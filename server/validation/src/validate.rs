//! The checks of a custom resource, in the server's order.

use std::collections::{BTreeSet, HashSet};

use applyd_merge::{ListType, Schema, Step};
use serde_json::Value;

use crate::{
    invalid::{Invalid, NO_FIELD},
    phrases::NOT_CHECKED,
    place::{MapKeys, Place},
    rules::{broken_rules, on_deep_stack},
    stop::Stop,
    values::check_values,
};

/// What validation has come to.
#[derive(Debug, Default)]
pub struct Findings {
    /// Why the object is invalid.
    pub causes: Vec<Invalid>,
    /// The CEL rules that could not be evaluated, and are taken to hold.
    pub unchecked_rules: BTreeSet<String>,
}

impl From<Vec<Invalid>> for Findings {
    fn from(causes: Vec<Invalid>) -> Self {
        Self {
            causes,
            ..Self::default()
        }
    }
}

/// Why the API server would refuse to store this custom resource, once pruned
/// and defaulted.
///
/// In an update, a part that is the same as in `old` may stay invalid. Three
/// things are taken to hold unchecked: a CEL rule of over 4 KiB, a rule or
/// pattern that needs something which is not known to work here as on the
/// server, and the rarer string formats. Rules have the server's cost limits.
pub fn validate(schema: &Schema, object: &Value, old: Option<&Value>) -> Vec<Invalid> {
    validate_until(schema, object, old, &Stop::default())
}

/// The same, but `stop` ends the rules. The object then counts as invalid.
pub fn validate_until(
    schema: &Schema,
    object: &Value,
    old: Option<&Value>,
    stop: &Stop,
) -> Vec<Invalid> {
    examine(schema, object, old, stop).causes
}

/// The same, with the rules that it had to pass over.
pub fn examine(schema: &Schema, object: &Value, old: Option<&Value>, stop: &Stop) -> Findings {
    let root = Place::root(schema, object, old);
    let mut causes = Vec::new();

    check_values(&root, &mut causes);
    check_embedded_resources(&root, &mut causes);

    // An object that was stored with duplicates may go on having them.
    if old.is_none_or(|old| duplicates(&Place::root(schema, old, None)).is_empty()) {
        causes.extend(duplicates(&root));
    }

    if !root.node.has_rules() {
        return causes.into();
    }
    if causes.iter().any(Invalid::blocks_rules) {
        let detail = format!("the CEL {NOT_CHECKED}, since the object does not fit its schema");
        causes.push(Invalid::value(NO_FIELD, &Value::Null, &detail));
        return causes.into();
    }

    let mut findings = on_deep_stack(|| broken_rules(&root, stop));
    findings.causes.splice(..0, causes);
    findings
}

fn check_embedded_resources(place: &Place, causes: &mut Vec<Invalid>) {
    if place.node.is_embedded_resource() && place.value.is_object() {
        for name in ["apiVersion", "kind"] {
            if place.value.get(name).is_none() {
                let field = place.field_named(name, MapKeys::Dotted);
                causes.push(Invalid::required(&field));
            }
        }
    }

    for part in place.parts(MapKeys::Bracketed) {
        check_embedded_resources(&part, causes);
    }
}

/// A cause for the first repeat of each key or member.
fn duplicates(place: &Place) -> Vec<Invalid> {
    let mut causes = Vec::new();
    if place.node.is_metadata() {
        return causes;
    }

    let (mut seen, mut reported) = (HashSet::new(), HashSet::new());
    for (index, (step, item)) in place.node.items(place.value).enumerate() {
        let identity = match (place.node.list_type(), step) {
            (ListType::Set, _) => item.clone(),
            (_, Step::Key(key)) => key.into_iter().collect(),
            _ => continue,
        };

        if !seen.insert(identity.clone()) && reported.insert(identity.clone()) {
            let field = format!("{}[{index}]", place.field);
            causes.push(Invalid::duplicate(&field, &identity));
        }
    }

    causes.extend(place.parts(MapKeys::Bracketed).iter().flat_map(duplicates));
    causes
}
