//! A view of one place in a schema, with references resolved.

use std::{fmt, sync::LazyLock};

use serde_json::Value;

use super::{
    definition::{Constraints, Definition, Details},
    keywords::Logic,
};
use crate::Step;

/// The type of value that a schema describes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    /// A map, with declared fields or not.
    Object,
    /// A list.
    List,
    /// A string.
    String,
    /// A whole number.
    Integer,
    /// Any number.
    Number,
    /// True or false.
    Boolean,
    /// A whole number or a string.
    IntOrString,
    /// The built-in quantity type. In a custom resource a quantity is an `IntOrString`.
    Quantity,
    /// Content that the schema says nothing about.
    #[default]
    Any,
}

/// How the items of a list are told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListType<'a> {
    /// They are not: the list is owned and replaced whole.
    Atomic,
    /// By their value.
    Set,
    /// By these key fields.
    Map(&'a [String]),
}

/// How a value takes part in a merge.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    /// As one piece: a scalar, or an atomic map or list.
    Whole,
    /// Field by field.
    Fields,
    /// Item by item.
    Items,
}

/// The schema of one part of an object.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    document: &'a [Definition],
    /// What the field itself says, which comes before what its type says.
    site: &'a Definition,
    pub(crate) definition: &'a Definition,
}

impl<'a> Node<'a> {
    pub(super) fn new(document: &'a [Definition], site: &'a Definition) -> Self {
        let target = site
            .reference
            .and_then(|position| document.get(position as usize));
        Self {
            document,
            site,
            definition: target.unwrap_or(site),
        }
    }

    /// The schema of unknown content.
    pub(crate) fn any() -> Self {
        static ANY: LazyLock<Definition> = LazyLock::new(|| Definition {
            nullable: true,
            ..Definition::default()
        });
        Self::new(&[], &ANY)
    }

    /// The node for a definition that is nested in this one.
    fn nested(self, definition: &'a Definition) -> Self {
        Self::new(self.document, definition)
    }

    /// The type of the value.
    pub fn shape(self) -> Shape {
        self.definition.shape
    }

    /// The schema of a field: a declared one, a map's value, or unknown content where that is allowed.
    pub fn field(self, name: &str) -> Option<Node<'a>> {
        let open =
            self.shape() == Shape::Any || (self.shape() == Shape::Object && self.definition.open);
        self.described_field(name).or_else(|| open.then(Self::any))
    }

    /// The schema of a field that is declared or is a map's value.
    pub fn described_field(self, name: &str) -> Option<Self> {
        self.declared_field(name)
            .or_else(|| self.element().filter(|_| self.shape() != Shape::List))
    }

    /// The schema of a field that is declared by name.
    pub fn declared_field(self, name: &str) -> Option<Self> {
        let fields = &self.definition.fields;
        let position = fields
            .binary_search_by(|(candidate, _)| (**candidate).cmp(name))
            .ok()?;
        fields.get(position).map(|(_, field)| self.nested(field))
    }

    /// The declared fields with their schemas, in order.
    pub fn declared_fields(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.definition
            .fields
            .iter()
            .map(move |(name, field)| (&**name, self.nested(field)))
    }

    /// The names of the declared fields, in order.
    pub fn field_names(self) -> impl Iterator<Item = &'a str> {
        self.declared_fields().map(|(name, _)| name)
    }

    /// The schema that is given for a list's items or a map's values.
    pub fn element(self) -> Option<Self> {
        self.definition
            .element
            .as_deref()
            .map(|element| self.nested(element))
    }

    /// The schema of a list's items.
    pub fn item(self) -> Option<Node<'a>> {
        matches!(self.shape(), Shape::List | Shape::Any)
            .then(|| self.element().unwrap_or_else(Self::any))
    }

    /// Like [`Node::field`], for walks that cope with content which the schema lacks.
    pub fn field_or_any(self, name: &str) -> Self {
        self.described_field(name).unwrap_or_else(Self::any)
    }

    /// Like [`Node::item`], for walks that cope with content which the schema lacks.
    pub fn item_or_any(self) -> Self {
        self.item().unwrap_or_else(Self::any)
    }

    fn detail<T: ?Sized>(self, pick: fn(&Details) -> Option<&T>) -> Option<&'a T> {
        [self.site, self.definition]
            .into_iter()
            .find_map(|definition| pick(definition.details.as_deref()?))
    }

    /// How a list's items are told apart.
    pub fn list_type(self) -> ListType<'a> {
        match self.detail(|details| details.list_keys.as_deref()) {
            None => ListType::Atomic,
            Some([]) => ListType::Set,
            Some(keys) => ListType::Map(keys),
        }
    }

    /// The step that names an item of this list: its key, its value, or failing those its position.
    pub fn item_step(self, item: &Value, index: usize) -> Step {
        match (self.list_type(), item) {
            (ListType::Set, Value::Bool(_) | Value::Number(_) | Value::String(_)) => {
                Step::Member(item.clone())
            }
            (ListType::Map(names), Value::Object(_)) => {
                let field =
                    |name: &String| Some((name.clone(), self.key_value(item, name)?.clone()));
                let mut key: Vec<_> = names.iter().filter_map(field).collect();
                key.sort_by(|a, b| a.0.cmp(&b.0));
                if key.is_empty() {
                    Step::Index(index)
                } else {
                    Step::Key(key)
                }
            }
            _ => Step::Index(index),
        }
    }

    /// Each item of this list with its step. A value that is no list has none.
    pub fn items<'v>(
        self,
        list: &'v Value,
    ) -> impl Iterator<Item = (Step, &'v Value)> + use<'a, 'v> {
        let items = list.as_array().into_iter().flatten();
        items
            .enumerate()
            .map(move |(index, item)| (self.item_step(item, index), item))
    }

    /// A key field of one of this list's items, or the default that stands in for it.
    pub(crate) fn key_value<'v>(self, item: &'v Value, name: &str) -> Option<&'v Value>
    where
        'a: 'v,
    {
        item.get(name).or_else(|| self.key_default(name))
    }

    pub(crate) fn key_default(self, name: &str) -> Option<&'a Value> {
        self.item()?.declared_field(name)?.default_value()
    }

    /// Whether this is a map or list that is owned and replaced whole.
    pub fn is_atomic(self) -> bool {
        match self.shape() {
            Shape::List => self.list_type() == ListType::Atomic,
            _ => self
                .site
                .atomic_map
                .or(self.definition.atomic_map)
                .unwrap_or(false),
        }
    }

    /// Where the schema leaves the type open, the value decides, and null counts as a map.
    pub(crate) fn form(self, value: &Value) -> Form {
        match (self.shape(), value) {
            _ if self.is_atomic() => Form::Whole,
            (Shape::List, _) => Form::Items,
            (Shape::Object, _)
            | (Shape::Any | Shape::IntOrString, Value::Object(_) | Value::Null) => Form::Fields,
            _ => Form::Whole,
        }
    }

    /// Whether null is a value here. It is in unknown content.
    pub fn nullable(self) -> bool {
        self.site.nullable || self.definition.nullable
    }

    /// The OpenAPI format, such as `int32` or `byte`.
    pub fn format(self) -> Option<&'a str> {
        self.detail(|details| details.format.as_deref())
    }

    /// The value that stands in for an absent one.
    pub fn default_value(self) -> Option<&'a Value> {
        self.detail(|details| details.default.as_ref())
    }

    /// How a strategic merge patch treats the value, such as `merge,retainKeys`.
    pub fn patch_strategy(self) -> Option<&'a str> {
        self.detail(|details| details.patch_strategy.as_deref())
    }

    /// The field by which a strategic merge patch matches a list's items.
    pub fn patch_merge_key(self) -> Option<&'a str> {
        self.detail(|details| details.patch_merge_key.as_deref())
    }

    /// Whether this is an object's `metadata`.
    pub fn is_metadata(self) -> bool {
        self.definition.is_metadata
    }

    /// Whether this is a whole Kubernetes object within another.
    pub fn is_embedded_resource(self) -> bool {
        self.definition.embedded_resource
    }

    /// Whether this schema or one within it has CEL rules. Only the inline
    /// schemas of a custom resource do, so references are not followed.
    pub fn has_rules(self) -> bool {
        let mut pending = vec![self.definition];

        while let Some(definition) = pending.pop() {
            if let Some(constraints) = &definition.constraints
                && !constraints.rules.is_empty()
            {
                return true;
            }

            pending.extend(definition.fields.iter().map(|(_, field)| field));
            pending.extend(definition.element.as_deref());
        }

        false
    }

    /// The schemas of `allOf`, `anyOf`, `oneOf` and `not`, if there are any.
    pub fn logic(self) -> Option<Logic<Self>> {
        let logic = self.constraints()?.logic.as_deref()?;
        let node = |definition| self.nested(definition);

        Some(Logic {
            all_of: logic.all_of.iter().map(node).collect(),
            any_of: logic.any_of.iter().map(node).collect(),
            one_of: logic.one_of.iter().map(node).collect(),
            not: logic.not.as_ref().map(node),
        })
    }

    /// What validation asks of the value, beyond its type.
    pub fn constraints(self) -> Option<&'a Constraints> {
        self.site
            .constraints
            .as_deref()
            .or(self.definition.constraints.as_deref())
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} ", self.shape())?;
        f.debug_list().entries(self.field_names()).finish()
    }
}
