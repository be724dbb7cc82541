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
        schema.invalid("type", "must be object at the root");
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
        let detail = "must not specify anything other than name and generateName, but metadata is implicitly specified";
        schema.forbidden("properties[metadata]", detail);
    }
    node(schema);
}

fn node(schema: &mut Check) {
    let value = schema.value;
    let is_int_or_string = value.is_true("x-kubernetes-int-or-string");
    if !value.has("type") && !is_int_or_string && !value.has(PRESERVES_UNKNOWN) {
        schema.required("type", "must not be empty for specified fields");
    }
    schema.one_of(
        "type",
        &["array", "boolean", "integer", "number", "object", "string"],
    );
    if value.text("type") == "array" && !value.has("items") {
        schema.required("items", "must be specified");
    }
    if value.at(PRESERVES_UNKNOWN) == false {
        schema.invalid(PRESERVES_UNKNOWN, "must be true or undefined");
    }
    if value.has("$ref") {
        schema.forbidden("$ref", "$ref is not supported");
    }
    if value.is_true("uniqueItems") {
        let detail =
            "uniqueItems cannot be set to true since the runtime complexity becomes quadratic";
        schema.forbidden("uniqueItems", detail);
    }
    let has_fields = value.entries("properties").next().is_some();
    if has_fields && value.has("additionalProperties") && !value.is_true("additionalProperties") {
        schema.forbidden(
            "additionalProperties",
            "additionalProperties and properties are mutual exclusive",
        );
    }
    for (index, rule) in value.items("x-kubernetes-validations").iter().enumerate() {
        schema.inside(
            &format!("x-kubernetes-validations[{index}]"),
            rule,
            |rule| {
                if rule.value.text("rule").trim().is_empty() {
                    rule.required("rule", "rule is not specified");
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
    for (keyword, unset) in [
        ("type", "empty"),
        ("description", "empty"),
        ("default", "undefined"),
        ("nullable", "false"),
    ] {
        if schema.value.has(keyword) {
            schema.forbidden(keyword, format!("must be {unset} to be structural"));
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
            schema.invalid(
                "type",
                format!("must be {needed} if {keyword} is specified"),
            );
        }
    }
    let item = value.at("items");
    match value.text(LIST_TYPE) {
        "map" => keyed_list(schema, item),
        "set" if item.text("type") == "object" && item.text(MAP_TYPE) != "atomic" => {
            let detail = format!("must be atomic as item of a list with {LIST_TYPE}=set");
            schema.invalid(&format!("items.{MAP_TYPE}"), detail);
        }
        _ if value.items(LIST_KEYS).is_empty() => {}
        _ => schema.required(
            LIST_TYPE,
            &format!("must be map if {LIST_KEYS} is non-empty"),
        ),
    }
}

fn keyed_list(list: &mut Check, item: &Value) {
    let keys = list.value.items(LIST_KEYS);
    if keys.is_empty() {
        list.required(
            LIST_KEYS,
            &format!("must not be empty if {LIST_TYPE} is map"),
        );
    }
    if item.text("type") != "object" {
        return list.invalid(
            "items.type",
            format!("must be object if parent array's {LIST_TYPE} is map"),
        );
    }
    for name in keys.iter().filter_map(Value::as_str) {
        let Some(key) = item.at("properties").get(name) else {
            return list.invalid(LIST_KEYS, "entries must all be names of item properties");
        };
        list.inside(&format!("items.properties[{name}]"), key, |key| {
            if matches!(key.value.text("type"), "array" | "object") {
                key.invalid(
                    "type",
                    format!("must be a scalar type if parent array's {LIST_TYPE} is map"),
                );
            }
            if !key.value.has("default") && !item.lists("required", name) {
                let detail = "so it must have a default or be a required property";
                key.required(
                    "default",
                    &format!("this property is in {LIST_KEYS}, {detail}"),
                );
            }
        });
    }
}
