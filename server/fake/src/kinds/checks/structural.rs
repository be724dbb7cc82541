//! What the text of a CustomResourceDefinition's schema must be like.

use serde_json::Value;

use crate::causes::Check;
use crate::json::Dotted;

const LIST_TYPE: &str = "x-kubernetes-list-type";
const LIST_KEYS: &str = "x-kubernetes-list-map-keys";
const MAP_TYPE: &str = "x-kubernetes-map-type";
const PRESERVES_UNKNOWN: &str = "x-kubernetes-preserve-unknown-fields";
const REASONS: [&str; 4] = [
    "FieldValueDuplicate",
    "FieldValueForbidden",
    "FieldValueInvalid",
    "FieldValueRequired",
];

pub fn root(schema: &mut Check) {
    if !matches!(schema.value.text("type"), "" | "object") {
        schema.invalid("type", "the root is an object");
    }
    let metadata = schema.value.at("properties.metadata");
    let keywords = metadata.entries("").map(|(keyword, _)| keyword.as_str());
    let fields = metadata
        .entries("properties")
        .map(|(name, _)| name.as_str());
    if !keywords
        .chain(fields)
        .all(|it| matches!(it, "type" | "properties" | "name" | "generateName"))
    {
        let detail = "a schema can limit only name and generateName";
        schema.forbidden("properties[metadata]", detail);
    }
    node(schema);
}

fn node(schema: &mut Check) {
    let value = schema.value;
    let is_int_or_string = value.is_true("x-kubernetes-int-or-string");
    if !value.has("type") && !is_int_or_string && !value.has(PRESERVES_UNKNOWN) {
        schema.required("type", "every field has one");
    }
    schema.one_of(
        "type",
        &["array", "boolean", "integer", "number", "object", "string"],
    );
    if value.text("type") == "array" && !value.has("items") {
        schema.required("items", "an array has them");
    }
    if value.at(PRESERVES_UNKNOWN) == false {
        schema.invalid(PRESERVES_UNKNOWN, "leave it out in place of false");
    }
    if value.has("$ref") {
        schema.forbidden("$ref", "a CRD has no references");
    }
    if value.is_true("uniqueItems") {
        let detail = "use the list type set";
        schema.forbidden("uniqueItems", detail);
    }
    let has_fields = value.entries("properties").next().is_some();
    if has_fields && value.has("additionalProperties") && !value.is_true("additionalProperties") {
        schema.forbidden("additionalProperties", "does not go with properties");
    }
    for (index, rule) in value.items("x-kubernetes-validations").iter().enumerate() {
        schema.inside(
            &format!("x-kubernetes-validations[{index}]"),
            rule,
            |rule| {
                if rule.value.text("rule").trim().is_empty() {
                    rule.required("rule", "");
                }
                rule.one_of("reason", &REASONS);
            },
        );
    }
    merging(schema);
    // An int-or-string may spell out its two types as alternatives.
    if !is_int_or_string {
        alternatives(schema);
    }
    each_part(schema, node);
}

fn each_part(schema: &mut Check, check: fn(&mut Check)) {
    let value = schema.value;
    for (name, property) in value.entries("properties") {
        schema.inside(&format!("properties[{name}]"), property, check);
    }
    for keyword in ["items", "additionalProperties"] {
        if value.at(keyword).is_object() {
            schema.inside(keyword, value.at(keyword), check);
        }
    }
}

fn alternatives(schema: &mut Check) {
    let value = schema.value;
    for keyword in ["allOf", "anyOf", "oneOf"] {
        for (index, alternative) in value.items(keyword).iter().enumerate() {
            schema.inside(&format!("{keyword}[{index}]"), alternative, limits_only);
        }
    }
    if value.has("not") {
        schema.inside("not", value.at("not"), limits_only);
    }
}

/// An alternative may limit values, and not describe them.
fn limits_only(schema: &mut Check) {
    for keyword in ["type", "description", "default", "nullable"] {
        if schema.value.has(keyword) {
            schema.forbidden(keyword, "an alternative can only limit values");
        }
    }
    alternatives(schema);
    each_part(schema, limits_only);
}

/// The keywords that say how an apply merges a list or a map.
fn merging(schema: &mut Check) {
    let value = schema.value;
    schema.one_of(LIST_TYPE, &["atomic", "set", "map"]);
    schema.one_of(MAP_TYPE, &["atomic", "granular"]);
    for (keyword, needed) in [(LIST_TYPE, "array"), (MAP_TYPE, "object")] {
        if value.has(keyword) && value.text("type") != needed {
            schema.invalid("type", format!("{keyword} is only for an {needed}"));
        }
    }
    let item = value.at("items");
    match value.text(LIST_TYPE) {
        "map" => keyed_list(schema, item),
        "set" if item.text("type") == "object" && item.text(MAP_TYPE) != "atomic" => {
            let detail = "the members of a set are atomic";
            schema.invalid(&format!("items.{MAP_TYPE}"), detail);
        }
        _ if value.items(LIST_KEYS).is_empty() => {}
        _ => schema.required(LIST_TYPE, &format!("only a map has {LIST_KEYS}")),
    }
}

fn keyed_list(list: &mut Check, item: &Value) {
    let keys = list.value.items(LIST_KEYS);
    if keys.is_empty() {
        list.required(LIST_KEYS, "the list is a map");
    }
    if item.text("type") != "object" {
        return list.invalid("items.type", "the items of a map are objects");
    }
    for name in keys.iter().filter_map(Value::as_str) {
        let Some(key) = item.at("properties").get(name) else {
            return list.invalid(LIST_KEYS, "a key is no field of the items");
        };
        list.inside(&format!("items.properties[{name}]"), key, |key| {
            if matches!(key.value.text("type"), "array" | "object") {
                key.invalid("type", "a key is a scalar");
            }
            if !key.value.has("default") && !item.lists("required", name) {
                key.required("default", "a key that may be left out needs one");
            }
        });
    }
}
