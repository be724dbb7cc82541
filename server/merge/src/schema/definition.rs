//! The compact form in which schemas are kept. What most schemas lack is boxed.

use std::{collections::HashMap, mem::take};

use serde_json::Value;

use super::{
    Shape,
    keywords::{Logic, Range, Rule, Source},
    openapi::OpenApiSchema,
};

/// The position of each named definition in its document.
pub(super) type Names<'a> = HashMap<&'a str, u32>;

/// What a schema takes from those around it.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub names: &'a Names<'a>,
    /// Whether a schema above preserves unknown fields.
    pub open: bool,
}

#[derive(Default)]
pub(crate) struct Definition {
    pub shape: Shape,
    /// The named definition that this one stands for.
    pub reference: Option<u32>,
    /// Sorted by name.
    pub fields: Box<[(Box<str>, Definition)]>,
    /// A list's items, or a map's undeclared fields.
    pub element: Option<Box<Definition>>,
    /// Whether an apply accepts undeclared fields. It accepts more than pruning then keeps.
    pub open: bool,
    /// Whether pruning keeps undeclared fields.
    pub preserves_unknown: bool,
    pub embedded_resource: bool,
    pub is_metadata: bool,
    pub nullable: bool,
    /// Set only if the schema says, since a field can override its type.
    pub atomic_map: Option<bool>,
    pub details: Option<Box<Details>>,
    pub constraints: Option<Box<Constraints>>,
}

#[derive(Default, PartialEq)]
pub(crate) struct Details {
    pub default: Option<Value>,
    pub format: Option<Box<str>>,
    /// Absent for an atomic list, and empty for a set.
    pub list_keys: Option<Box<[String]>>,
    pub patch_strategy: Option<Box<str>>,
    pub patch_merge_key: Option<Box<str>>,
}

/// What validation asks of a value, beyond its type.
pub struct Constraints {
    /// The fields that a map must have.
    pub required: Vec<String>,
    /// The values of `enum`. Without any, all are allowed.
    pub allowed: Vec<Value>,
    /// The regular expression that a string must match.
    pub pattern: Option<Box<Source>>,
    /// The limits on a number.
    pub range: Option<Box<Range>>,
    /// The fewest characters, items or fields, whichever the value has.
    pub min_size: Option<usize>,
    /// The most characters, items or fields.
    pub max_size: Option<usize>,
    /// The rules in CEL.
    pub rules: Vec<Rule>,
    pub(super) logic: Option<Box<Logic<Definition>>>,
}

impl Definition {
    /// One of a document's `components.schemas`. The server knows a few of them by name.
    pub(super) fn named(name: &str, mut schema: OpenApiSchema, names: &Names) -> Self {
        match name {
            "io.k8s.apimachinery.pkg.api.resource.Quantity" => Self {
                shape: Shape::Quantity,
                ..Self::default()
            },
            "io.k8s.apimachinery.pkg.runtime.RawExtension" => Self {
                atomic_map: Some(true),
                ..Self::default()
            },
            _ => {
                schema.is_metadata = name == "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta";
                schema.preserve_unknown_fields |= schema.properties.is_none();
                Self::new(schema, Scope { names, open: false })
            }
        }
    }

    pub(super) fn new(mut schema: OpenApiSchema, scope: Scope) -> Self {
        let reference = take_reference(&mut schema).and_then(|target| {
            scope
                .names
                .get(target.strip_prefix("#/components/schemas/")?)
                .copied()
        });
        if schema.embedded_resource {
            schema.add_object_fields();
        }
        // Metadata is a type of its own, which nothing around it opens.
        let open = (scope.open || schema.preserve_unknown_fields) && !schema.is_metadata;
        let scope = Scope { open, ..scope };
        let fields: Box<[_]> = (schema.properties.take().into_iter().flatten())
            .map(|(name, field)| (name, Self::new(*field, scope)))
            .collect();
        let element = schema.items.take().or(schema.additional_properties.take());
        let shape = shape(&schema);
        Self {
            shape,
            reference,
            open: scope.open || fields.is_empty(),
            fields,
            element: element.map(|element| Box::new(Self::new(*element, scope))),
            preserves_unknown: schema.preserve_unknown_fields,
            embedded_resource: schema.embedded_resource,
            is_metadata: schema.is_metadata,
            nullable: schema.nullable,
            atomic_map: schema
                .map_type
                .as_ref()
                .map(|map_type| map_type == "atomic"),
            details: details(&mut schema),
            constraints: constraints(schema, scope),
        }
    }
}

/// A reference with siblings is written as `allOf: [{$ref}]`.
fn take_reference(schema: &mut OpenApiSchema) -> Option<String> {
    match schema.all_of.as_slice() {
        [only] if only.reference.is_some() => schema.all_of.pop()?.reference,
        _ => schema.reference.take(),
    }
}

fn shape(schema: &OpenApiSchema) -> Shape {
    if schema.int_or_string || schema.format.as_deref() == Some("int-or-string") {
        return Shape::IntOrString;
    }
    match schema.json_type.as_deref() {
        Some("object") => Shape::Object,
        Some("array") => Shape::List,
        Some("string") => Shape::String,
        Some("integer") => Shape::Integer,
        Some("number") => Shape::Number,
        Some("boolean") => Shape::Boolean,
        _ => Shape::Any,
    }
}

fn details(schema: &mut OpenApiSchema) -> Option<Box<Details>> {
    let merges = schema
        .patch_strategy
        .as_ref()
        .is_some_and(|strategy| strategy.contains("merge"));
    let list_keys = match schema.list_type.as_deref() {
        Some("map") => Some(take(&mut schema.list_map_keys).into()),
        Some("set") => Some(Box::default()),
        None if merges => Some(
            schema
                .patch_merge_key
                .iter()
                .map(|key| key.to_string())
                .collect(),
        ),
        _ => None,
    };
    let details = Details {
        default: schema.default.take(),
        format: schema.format.take(),
        list_keys,
        patch_strategy: schema.patch_strategy.take(),
        patch_merge_key: schema.patch_merge_key.take(),
    };
    (details != Details::default()).then(|| Box::new(details))
}

fn constraints(schema: OpenApiSchema, scope: Scope) -> Option<Box<Constraints>> {
    let define = |schemas: Vec<_>| {
        schemas
            .into_iter()
            .map(|schema| Definition::new(schema, scope))
            .collect()
    };
    let has_logic = schema.not.is_some()
        || [&schema.all_of, &schema.any_of, &schema.one_of]
            .iter()
            .any(|schemas| !schemas.is_empty());
    let range = Range {
        minimum: schema.minimum,
        maximum: schema.maximum,
        exclusive_minimum: schema.exclusive_minimum,
        exclusive_maximum: schema.exclusive_maximum,
        multiple_of: schema.multiple_of,
    };
    let constraints = Constraints {
        required: schema.required.unwrap_or_default(),
        allowed: schema.allowed.unwrap_or_default(),
        pattern: schema.pattern,
        range: (range != Range::default()).then(|| Box::new(range)),
        min_size: schema
            .min_length
            .or(schema.min_items)
            .or(schema.min_properties),
        max_size: schema
            .max_length
            .or(schema.max_items)
            .or(schema.max_properties),
        logic: has_logic.then(|| {
            Box::new(Logic {
                all_of: define(schema.all_of),
                any_of: define(schema.any_of),
                one_of: define(schema.one_of),
                not: schema.not.map(|schema| Definition::new(*schema, scope)),
            })
        }),
        rules: schema.rules,
    };
    let asks_nothing = constraints.required.is_empty()
        && constraints.allowed.is_empty()
        && constraints.pattern.is_none()
        && constraints.range.is_none()
        && constraints.min_size.or(constraints.max_size).is_none()
        && constraints.logic.is_none()
        && constraints.rules.is_empty();
    (!asks_nothing).then(|| Box::new(constraints))
}
