//! An OpenAPI schema as it is written. What is not listed here, descriptions above all, is skipped.

use std::collections::BTreeMap;

use serde::{
    Deserialize, Deserializer,
    de::{self, MapAccess, Visitor, value::MapAccessDeserializer},
};
use serde_json::{Number, Value};

use super::keywords::{Rule, Source};

#[derive(Debug, PartialEq, Eq, Hash, Deserialize)]
pub(super) struct GroupVersionKind {
    #[serde(default)]
    pub group: String,
    pub version: String,
    pub kind: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct OpenApiSchema {
    #[serde(rename = "$ref")]
    pub reference: Option<String>,
    #[serde(rename = "type")]
    pub json_type: Option<String>,
    pub format: Option<Box<str>>,
    pub nullable: bool,
    pub default: Option<Value>,
    pub properties: Option<BTreeMap<Box<str>, Box<OpenApiSchema>>>,
    #[serde(deserialize_with = "additional_properties")]
    pub additional_properties: Option<Box<OpenApiSchema>>,
    pub items: Option<Box<OpenApiSchema>>,

    pub required: Option<Vec<String>>,
    #[serde(rename = "enum")]
    pub allowed: Option<Vec<Value>>,
    pub pattern: Option<Box<Source>>,
    pub minimum: Option<Number>,
    pub maximum: Option<Number>,
    pub exclusive_minimum: bool,
    pub exclusive_maximum: bool,
    pub multiple_of: Option<Number>,
    pub min_length: Option<usize>,
    pub max_length: Option<usize>,
    pub min_items: Option<usize>,
    pub max_items: Option<usize>,
    pub min_properties: Option<usize>,
    pub max_properties: Option<usize>,
    pub all_of: Vec<OpenApiSchema>,
    pub any_of: Vec<OpenApiSchema>,
    pub one_of: Vec<OpenApiSchema>,
    pub not: Option<Box<OpenApiSchema>>,

    #[serde(rename = "x-kubernetes-group-version-kind")]
    pub kinds: Vec<GroupVersionKind>,
    #[serde(rename = "x-kubernetes-preserve-unknown-fields")]
    pub preserve_unknown_fields: bool,
    #[serde(rename = "x-kubernetes-embedded-resource")]
    pub embedded_resource: bool,
    #[serde(rename = "x-kubernetes-int-or-string")]
    pub int_or_string: bool,
    #[serde(rename = "x-kubernetes-map-type")]
    pub map_type: Option<String>,
    #[serde(rename = "x-kubernetes-list-type")]
    pub list_type: Option<String>,
    #[serde(rename = "x-kubernetes-list-map-keys")]
    pub list_map_keys: Vec<String>,
    #[serde(rename = "x-kubernetes-patch-strategy")]
    pub patch_strategy: Option<Box<str>>,
    #[serde(rename = "x-kubernetes-patch-merge-key")]
    pub patch_merge_key: Option<Box<str>>,
    #[serde(rename = "x-kubernetes-validations")]
    pub rules: Vec<Rule>,

    /// Whether this is an object's `metadata`, which its place tells and not its text.
    #[serde(skip)]
    pub is_metadata: bool,
}

impl OpenApiSchema {
    /// Declares what every Kubernetes object has. Of its own `metadata`, a schema keeps only the
    /// limits that it puts on names.
    pub fn add_object_fields(&mut self) {
        let standard: BTreeMap<Box<str>, Box<Self>> =
            serde_json::from_str(include_str!("object_fields.json"))
                .expect("the file holds valid schemas");
        let properties = self.properties.get_or_insert_default();
        let own_metadata = properties
            .remove("metadata")
            .and_then(|metadata| metadata.properties);
        for (name, schema) in standard {
            properties.entry(name).or_insert(schema);
        }
        if let Some(metadata) = properties.get_mut("metadata") {
            metadata.is_metadata = true;
            let fields = metadata.properties.get_or_insert_default();
            let own_fields = own_metadata.into_iter().flatten();
            fields
                .extend(own_fields.filter(|(name, _)| matches!(&**name, "name" | "generateName")));
        }
    }
}

/// Reads a schema, or `true` for the schema that allows anything, or `false` for none.
fn additional_properties<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Option<Box<OpenApiSchema>>, D::Error> {
    struct SchemaOrBool;

    impl<'de> Visitor<'de> for SchemaOrBool {
        type Value = Option<Box<OpenApiSchema>>;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("a schema or a boolean")
        }

        fn visit_bool<E: de::Error>(self, allowed: bool) -> Result<Self::Value, E> {
            Ok(allowed.then(|| {
                Box::new(OpenApiSchema {
                    nullable: true,
                    ..OpenApiSchema::default()
                })
            }))
        }

        fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
            Box::deserialize(MapAccessDeserializer::new(map)).map(Some)
        }
    }

    input.deserialize_any(SchemaOrBool)
}
