//! The Go structs of the built-in kinds, read from their OpenAPI documents.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::Value;

/// The structs of one group-version.
#[derive(Default)]
pub struct Types {
    pub(super) structs: Vec<Struct>,
}

/// One struct, with the means to reach those inside it.
#[derive(Clone, Copy)]
pub struct GoType {
    pub(super) types: &'static Types,
    pub(super) root: &'static Struct,
}

pub struct Struct {
    /// Without its package: `PodSpec`.
    pub name: String,
    pub fields: BTreeMap<String, Field>,
    /// The fields that are there even when the input lacks them.
    pub(super) never_omitted: Vec<String>,
    /// The values that the schema gives to fields that are not set.
    pub defaults: Vec<(String, Value)>,
    pub required_strings: Vec<String>,
}

pub struct Field {
    pub(super) ty: Type,
    pub(super) pointer: bool,
    pub(super) omit_empty: bool,
    /// In protobuf: those of the inlined structs that lead to it, and then its own.
    pub(super) numbers: Vec<u64>,
    /// The values of an enumeration, or of a list of them.
    pub choices: Vec<String>,
}

pub(super) enum Type {
    String,
    Bytes,
    Bool,
    Int32,
    Int64,
    Float,
    IntOrString,
    Quantity,
    Time,
    MicroTime,
    /// Any JSON, kept as it is.
    Raw,
    List(Box<Type>),
    Map(Box<Type>),
    Struct(usize),
    /// A struct if it is a map, else any JSON: `items` and `additionalProperties` in a CRD.
    StructOrRaw(usize),
}

impl Types {
    pub fn from_openapi(document: &[u8]) -> serde_json::Result<Self> {
        let Document {
            components: Components { mut schemas },
        } = serde_json::from_slice(document)?;
        schemas.retain(|_, schema| !schema.properties.is_empty());

        let positions = schemas
            .keys()
            .enumerate()
            .map(|(position, name)| (name.as_str(), position))
            .collect();
        let structs = schemas
            .iter()
            .map(|(name, schema)| Struct::new(short(name), schema, &positions));

        Ok(Self {
            structs: structs.collect(),
        })
    }

    pub fn named(&'static self, name: &str) -> Option<GoType> {
        self.structs
            .iter()
            .find(|it| it.name == name)
            .map(|root| GoType { types: self, root })
    }
}

impl Struct {
    fn new(name: &str, schema: &Property, positions: &HashMap<&str, usize>) -> Self {
        let field = |property: &Property| Field {
            ty: property.ty(positions),
            pointer: property.pointer,
            omit_empty: !property.always,
            numbers: property.numbers.clone(),
            choices: property
                .items
                .as_deref()
                .unwrap_or(property)
                .choices
                .clone(),
        };

        let properties = || schema.properties.iter();
        let fields: BTreeMap<_, _> = properties()
            .map(|(name, it)| (name.clone(), field(it)))
            .collect();
        let is_string = |name: &&String| {
            fields
                .get(*name)
                .is_some_and(|it| matches!(it.ty, Type::String))
        };

        Self {
            name: name.to_owned(),
            never_omitted: fields
                .iter()
                .filter(|(_, it)| !it.omits_zero())
                .map(|it| it.0.clone())
                .collect(),
            defaults: properties()
                .filter(|(_, it)| !is_empty(&it.default))
                .map(|(name, it)| (name.clone(), it.default.clone()))
                .collect(),
            required_strings: schema.required.iter().filter(is_string).cloned().collect(),
            fields,
        }
    }
}

impl Field {
    /// `omitempty` has no effect on a struct, and these types are structs in Go.
    pub(super) fn omits_zero(&self) -> bool {
        use Type::{IntOrString, MicroTime, Quantity, Raw, Struct, Time};
        let is_struct = matches!(
            self.ty,
            Struct(_) | IntOrString | Quantity | Time | MicroTime | Raw
        );

        self.omit_empty && (self.pointer || !is_struct)
    }
}

pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(set) => !set,
        Value::Number(_) => *value == 0,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(map) => map.is_empty(),
    }
}

fn short(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(_, last)| last)
}

#[derive(Deserialize)]
struct Document {
    components: Components,
}

#[derive(Deserialize)]
struct Components {
    schemas: BTreeMap<String, Property>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Property {
    r#type: String,
    format: String,
    #[serde(rename = "$ref")]
    reference: String,
    all_of: Vec<Property>,
    items: Option<Box<Property>>,
    additional_properties: Option<Box<Property>>,
    properties: BTreeMap<String, Property>,
    required: Vec<String>,
    default: Value,
    #[serde(rename = "enum")]
    choices: Vec<String>,
    #[serde(rename = "x-go-pointer")]
    pointer: bool,
    #[serde(rename = "x-go-always")]
    always: bool,
    #[serde(rename = "x-protobuf")]
    numbers: Vec<u64>,
}

impl Property {
    fn ty(&self, positions: &HashMap<&str, usize>) -> Type {
        let inner = |of: &Option<Box<Property>>| {
            Box::new(of.as_ref().map_or(Type::Raw, |it| it.ty(positions)))
        };

        match (self.r#type.as_str(), self.format.as_str()) {
            ("string", "byte") => Type::Bytes,
            ("string", _) => Type::String,
            ("boolean", _) => Type::Bool,
            ("integer", "int32") => Type::Int32,
            ("integer", _) => Type::Int64,
            ("number", _) => Type::Float,
            ("array", _) => Type::List(inner(&self.items)),
            ("object", _) => Type::Map(inner(&self.additional_properties)),
            _ => referenced(&self.all_of.first().unwrap_or(self).reference, positions),
        }
    }
}

fn referenced(reference: &str, positions: &HashMap<&str, usize>) -> Type {
    let name = reference.trim_start_matches("#/components/schemas/");
    match (short(name), name.rsplit_once("Or")) {
        ("IntOrString", _) => Type::IntOrString,
        ("Quantity", _) => Type::Quantity,
        ("Time", _) => Type::Time,
        ("MicroTime", _) => Type::MicroTime,
        ("JSONSchemaPropsOrArray" | "JSONSchemaPropsOrBool", Some((schema, _))) => positions
            .get(schema)
            .map_or(Type::Raw, |at| Type::StructOrRaw(*at)),
        _ => positions
            .get(name)
            .map_or(Type::Raw, |at| Type::Struct(*at)),
    }
}
