//! Validation of a custom resource.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{
    Invalid,
    invalid::NO_FIELD,
    limits::{check_limits, check_type},
    rules::on_deep_stack,
};
use crate::{ListType, Node, Schema, Step, go, pair::fields};

const RULES_NOT_CHECKED: &str = "some validation rules were not checked because the object was invalid; \
                                 correct the existing errors to complete validation";

impl Schema {
    /// Why the API server would refuse to store this custom resource, once pruned and defaulted.
    ///
    /// In an update, a part that is the same as in `old` may stay invalid. Three things are taken
    /// to hold unchecked: a CEL rule of over 4 KiB, a rule or pattern that needs something which is not
    /// known to work here as on the server, and the rarer string formats. Rules have no cost limit.
    pub fn validate(&self, object: &Value, old: Option<&Value>) -> Vec<Invalid> {
        let root = Place::root(self, object, old);
        let mut causes = Vec::new();
        root.check_values(&mut causes);
        root.check_embedded_resources(&mut causes);
        if old.is_none_or(|old| Place::root(self, old, None).duplicates().is_empty()) {
            causes.extend(root.duplicates());
        }
        if !has_rules(self.root()) {
            return causes;
        }
        if causes.iter().any(Invalid::blocks_rules) {
            causes.push(Invalid::value(NO_FIELD, &Value::Null, RULES_NOT_CHECKED));
        } else {
            causes.extend(on_deep_stack(|| root.broken_rules()));
        }
        causes
    }
}

/// Only the inline schemas of a custom resource have rules, so references are not followed.
fn has_rules(root: Node) -> bool {
    let mut pending = vec![root.definition];
    while let Some(definition) = pending.pop() {
        if definition
            .constraints
            .as_ref()
            .is_some_and(|constraints| !constraints.rules.is_empty())
        {
            return true;
        }
        pending.extend(
            definition
                .fields
                .iter()
                .map(|(_, field)| field)
                .chain(definition.element.as_deref()),
        );
    }
    false
}

/// A value under validation.
#[derive(Clone)]
pub(super) struct Place<'a> {
    pub node: Node<'a>,
    pub value: &'a Value,
    /// The value that this one replaces, where the schema allows matching them up.
    pub old: Option<&'a Value>,
    /// The field's name in a cause.
    pub field: String,
}

/// The server's validators differ in how they write the key of a map.
#[derive(Clone, Copy)]
pub(super) enum MapKeys {
    Dotted,
    Bracketed,
}

impl<'a> Place<'a> {
    fn root(schema: &'a Schema, value: &'a Value, old: Option<&'a Value>) -> Self {
        Self {
            node: schema.root(),
            value,
            old,
            field: String::new(),
        }
    }

    pub fn is_unchanged(&self) -> bool {
        self.old == Some(self.value)
    }

    pub fn field_named(&self, name: &str, map_keys: MapKeys) -> String {
        match (map_keys, self.node.declared_field(name)) {
            (MapKeys::Bracketed, None) => format!("{}[{name}]", self.field),
            _ if self.field.is_empty() => name.to_owned(),
            _ => format!("{}.{name}", self.field),
        }
    }

    /// The fields and items that the schema describes.
    pub fn parts(&self, map_keys: MapKeys) -> Vec<Self> {
        let Self {
            node, value, old, ..
        } = *self;
        let mut parts: Vec<_> = fields(value)
            .filter_map(|(name, value)| {
                let field = self.field_named(name, map_keys);
                Some(Self {
                    node: node.described_field(name)?,
                    value,
                    old: old.and_then(|old| old.get(name)),
                    field,
                })
            })
            .collect();
        if let (Value::Array(_), Some(item_node)) = (value, node.element()) {
            let keyed = old.filter(|_| matches!(node.list_type(), ListType::Map(_)));
            let old_items: HashMap<_, _> = node.items(keyed.unwrap_or(&Value::Null)).collect();
            parts.extend(
                node.items(value)
                    .enumerate()
                    .map(|(index, (step, value))| Self {
                        node: item_node,
                        value,
                        old: old_items.get(&step).copied(),
                        field: format!("{}[{index}]", self.field),
                    }),
            );
        }
        parts
    }

    pub fn check_values(&self, causes: &mut Vec<Invalid>) {
        let Self {
            node, value, field, ..
        } = self;
        if self.is_unchanged() {
            return;
        }
        // Metadata has a validator of its own, and a schema can only add limits on its names.
        if node.definition.is_metadata {
            let names = self
                .parts(MapKeys::Dotted)
                .into_iter()
                .filter(|part| part.node.constraints().is_some());
            return names.for_each(|name| name.check_values(causes));
        }
        causes.extend(check_type(*node, value, field));
        if !value.is_null() {
            self.check_logic(causes);
        }
        check_limits(*node, value, field, causes);
        self.parts(MapKeys::Dotted)
            .iter()
            .for_each(|part| part.check_values(causes));
        if let (Some(constraints), Value::Object(fields)) = (node.constraints(), value) {
            let missing = constraints
                .required
                .iter()
                .filter(|name| !fields.contains_key(*name));
            causes.extend(
                missing.map(|name| Invalid::required(&self.field_named(name, MapKeys::Dotted))),
            );
        }
    }

    fn check_logic(&self, causes: &mut Vec<Invalid>) {
        let Some(logic) = self
            .node
            .constraints()
            .and_then(|constraints| constraints.logic.as_ref())
        else {
            return;
        };
        let outcome = |definition| {
            let mut causes = Vec::new();
            Self {
                node: self.node.nested(definition),
                old: None,
                ..self.clone()
            }
            .check_values(&mut causes);
            causes
        };
        let outcomes = |definitions: &'a [_]| definitions.iter().map(outcome).collect::<Vec<_>>();
        let passed =
            |outcomes: &[Vec<Invalid>]| outcomes.iter().filter(|causes| causes.is_empty()).count();
        let closest = |outcomes: Vec<Vec<Invalid>>| {
            outcomes
                .into_iter()
                .min_by_key(Vec::len)
                .unwrap_or_default()
        };
        let mut fail = |demand: &str, details: Vec<Invalid>| {
            causes.push(Invalid::value(
                NO_FIELD,
                &"".into(),
                &format!("{} must {demand}", go::quote(&self.field)),
            ));
            causes.extend(details);
        };

        let any_of = outcomes(&logic.any_of);
        if !any_of.is_empty() && passed(&any_of) == 0 {
            fail("validate at least one schema (anyOf)", closest(any_of));
        }
        let one_of = outcomes(&logic.one_of);
        let exactly_one = "validate one and only one schema (oneOf). Found";
        match passed(&one_of) {
            0 if !one_of.is_empty() => fail(&format!("{exactly_one} none valid"), closest(one_of)),
            count @ 2.. => fail(
                &format!("{exactly_one} {count} valid alternatives"),
                Vec::new(),
            ),
            _ => {}
        }
        let all_of = outcomes(&logic.all_of);
        if passed(&all_of) < all_of.len() {
            let none = if passed(&all_of) == 0 {
                ". None validated"
            } else {
                ""
            };
            fail(
                &format!("validate all the schemas (allOf){none}"),
                all_of.concat(),
            );
        }
        if logic
            .not
            .as_ref()
            .is_some_and(|not| outcome(not).is_empty())
        {
            fail("not validate the schema (not)", Vec::new());
        }
    }

    fn check_embedded_resources(&self, causes: &mut Vec<Invalid>) {
        if self.node.definition.embedded_resource && self.value.is_object() {
            let missing = ["apiVersion", "kind"]
                .into_iter()
                .filter(|name| self.value.get(name).is_none());
            causes.extend(
                missing.map(|name| Invalid::required(&self.field_named(name, MapKeys::Dotted))),
            );
        }
        self.parts(MapKeys::Bracketed)
            .iter()
            .for_each(|part| part.check_embedded_resources(causes));
    }

    /// A cause for the first repeat of each key or member.
    fn duplicates(&self) -> Vec<Invalid> {
        let mut causes = Vec::new();
        if self.node.definition.is_metadata {
            return causes;
        }
        let (mut seen, mut reported) = (HashSet::new(), HashSet::new());
        for (index, (step, item)) in self.node.items(self.value).enumerate() {
            let identity = match (self.node.list_type(), step) {
                (ListType::Set, _) => item.clone(),
                (_, Step::Key(key)) => key.into_iter().collect(),
                _ => continue,
            };
            if !seen.insert(identity.clone()) && reported.insert(identity.clone()) {
                causes.push(Invalid::duplicate(
                    &format!("{}[{index}]", self.field),
                    &identity,
                ));
            }
        }
        causes.extend(
            self.parts(MapKeys::Bracketed)
                .iter()
                .flat_map(Self::duplicates),
        );
        causes
    }
}
