//! Removing what an applier no longer asks for.

use std::collections::HashMap;

use serde_json::Value;

use crate::{
    FieldSet, ManagedFields, Node, Schema, Step,
    pair::{fields, is_empty_container},
    schema::Form,
};

/// Removes what the applier owned `before`, and neither claims `now` nor shares with the `others`.
///
/// A part goes if it was the applier's, and it or a part above it is left unclaimed. Owning a field
/// counts as a claim on the declared fields above it. So when the last owned field of a struct
/// goes, the struct goes too, with the defaults that the server put in it.
pub(super) fn release(
    schema: &Schema,
    object: &mut Value,
    before: &FieldSet,
    now: &FieldSet,
    others: &ManagedFields,
) {
    // Most applies give up no field. Then nothing is abandoned, and only an empty list can hollow a struct.
    if before.is_subset(now) && !has_empty_list(object) {
        return;
    }
    let owned = others
        .entries
        .iter()
        .fold(now.clone(), |all, other| all.union(&other.fields));
    let root = Place {
        node: schema.root(),
        before: Some(before),
        owned: Some(&owned),
        is_declared: false,
        was_ours: false,
        was_within_ours: false,
        is_abandoned: false,
    };
    root.thin(object);
}

fn has_empty_list(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty() || items.iter().any(has_empty_list),
        _ => fields(value).any(|(_, field)| has_empty_list(field)),
    }
}

/// A part of the object, and the claims on it.
#[derive(Clone, Copy)]
struct Place<'a> {
    node: Node<'a>,
    before: Option<&'a FieldSet>,
    owned: Option<&'a FieldSet>,
    is_declared: bool,
    was_ours: bool,
    /// It or a part above it was ours.
    was_within_ours: bool,
    /// It or a part above it was within ours, and has no claim on it now.
    is_abandoned: bool,
}

impl Place<'_> {
    fn below(self, step: &Step) -> Self {
        let is_declared =
            matches!(step, Step::Field(name) if self.node.declared_field(name).is_some());
        let is_claim = |set: Option<&FieldSet>| set.is_some_and(|set| set.member || is_declared);
        let [before, owned] = [self.before, self.owned].map(|set| set?.children.get(step));
        let was_ours = is_claim(before);
        let was_within_ours = self.was_within_ours || was_ours;
        let is_abandoned = self.is_abandoned || (was_within_ours && !is_claim(owned));
        Self {
            node: self.node.below(step),
            before,
            owned,
            is_declared,
            was_ours,
            was_within_ours,
            is_abandoned,
        }
    }

    /// An item that would lose part of its key is no longer the item that anyone has claimed. One that
    /// is atomic or shares its key is owned whole, and has no part to lose.
    fn item(self, step: &Step, item: &Value, shares_key: bool) -> Self {
        let place = self.below(step);
        if shares_key || place.node.is_atomic() {
            return Self {
                before: None,
                ..place
            };
        }
        let loses_key = self.node.key_fields(item).any(|(name, value)| {
            place.below(&Step::field(name)).is_abandoned
                && self.node.key_default(name) != Some(value)
        });
        Self {
            is_abandoned: place.is_abandoned || loses_key,
            ..place
        }
    }

    /// Removes a value's released parts. A map or list that loses its last part turns null, as it does
    /// on the server.
    fn thin(self, value: &mut Value) {
        if self.before.is_none() || is_empty_container(value) {
            return;
        }
        match (self.node.form(value), &mut *value) {
            (Form::Fields, Value::Object(map)) => {
                map.retain(|name, field| self.below(&Step::field(name)).survives(field));
            }
            (Form::Items, Value::Array(items)) => {
                let steps: Vec<_> = items
                    .iter()
                    .enumerate()
                    .map(|(index, item)| self.node.item_step(item, index))
                    .collect();
                let mut counts = HashMap::<&Step, usize>::with_capacity(steps.len());
                steps
                    .iter()
                    .for_each(|step| *counts.entry(step).or_default() += 1);
                let mut steps = steps.iter();
                items.retain_mut(|item| {
                    steps
                        .next()
                        .is_some_and(|step| self.item(step, item, counts[step] > 1).survives(item))
                });
            }
            _ => {}
        }
        if is_empty_container(value) {
            *value = Value::Null;
        }
    }

    /// Whether the part stays, and if so thins it.
    fn survives(self, part: &mut Value) -> bool {
        let goes =
            self.was_ours && (self.is_abandoned || self.is_hollowed(part)) && self.is_ownable(part);
        if !goes {
            self.thin(part);
        }
        !goes
    }

    /// A declared list that is owned item by item is nobody's while it is empty, and so is a struct
    /// of such lists.
    fn is_ownable(self, value: &Value) -> bool {
        match (self.node.form(value), value) {
            _ if !self.is_declared => true,
            (Form::Items, Value::Array(items)) => !items.is_empty(),
            (Form::Fields, Value::Object(map)) if !map.is_empty() => self
                .fields(value)
                .any(|(place, field)| place.is_ownable(field)),
            _ => true,
        }
    }

    /// Whether all that would stay of a struct is such lists. It then goes, whoever has claimed them.
    fn is_hollowed(self, value: &Value) -> bool {
        if !self.is_declared || !matches!(self.node.form(value), Form::Fields) {
            return false;
        }
        let mut staying = self
            .fields(value)
            .filter(|(place, field)| !(place.is_abandoned && place.is_ownable(field)))
            .peekable();
        staying.peek().is_some()
            && staying.all(|(place, field)| !place.is_ownable(field) || place.is_hollowed(field))
    }

    fn fields(self, map: &Value) -> impl Iterator<Item = (Self, &Value)> {
        fields(map).map(move |(name, field)| (self.below(&Step::field(name)), field))
    }
}
