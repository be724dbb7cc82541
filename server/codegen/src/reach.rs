//! From schemas to the classes that some kinds reach.

use std::collections::{BTreeSet, HashMap, hash_map::Entry};

use serde_json::Value;

use crate::{
    Error, Kind, Schemas,
    model::{Class, ClassId, Field, Slot, Step, Type},
    schemas::Definition,
};

const OBJECT_META: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta";
const QUANTITY: &str = "io.k8s.apimachinery.pkg.api.resource.Quantity";
const RESOURCE_FIELDS: [&str; 3] = ["apiVersion", "kind", "metadata"];

/// How a CRD's pattern for a quantity lists the binary suffixes. Nothing else marks the type there.
const QUANTITY_PATTERN: &str = "[KMGTPE]i";

/// Keeps string literals well within what Java allows.
const MAX_NAME_BYTES: usize = 4096;

/// Bounds a chain of references to schemas that are not classes. A document's own nesting is bounded by its parser.
const MAX_ALIASES: usize = 8;

pub fn classes<'a>(schemas: &'a Schemas, kinds: &[Kind]) -> Result<Vec<Class<'a>>, Error> {
    let mut walk = Walk {
        schemas,
        classes: Vec::new(),
        named: HashMap::new(),
        shared: HashMap::new(),
        pending: Vec::new(),
    };
    for kind in BTreeSet::from_iter(kinds) {
        let (name, definition) = schemas.of_kind(kind)?;
        if is_untyped(&definition.schema) {
            return Err(Error::Schemaless(kind.clone()));
        }
        walk.named(name, definition, 0)?;
    }
    while let Some((id, schema)) = walk.pending.pop() {
        let Class { owner, kind, .. } = walk.classes[id];
        let mut place = Place {
            owner,
            path: Vec::new(),
            aliases: 0,
        };
        walk.classes[id].fields = match kind {
            Some(_) => walk.resource_fields(schema, &mut place)?,
            None => walk.fields(schema, &[], &mut place)?,
        };
    }
    Ok(walk.classes)
}

struct Walk<'a> {
    schemas: &'a Schemas,
    classes: Vec<Class<'a>>,
    named: HashMap<&'a str, Type<'a>>,
    /// A CRD spells a type out wherever it is used. Equal copies under the same field name become one class.
    shared: HashMap<(&'a str, Vec<Step<'a>>, Vec<Field<'a>>), ClassId>,
    /// Named classes whose fields are still to be read. Reading them later is what lets them be recursive.
    pending: Vec<(ClassId, &'a Value)>,
}

struct Place<'a> {
    owner: &'a str,
    path: Vec<Step<'a>>,
    aliases: usize,
}

impl Place<'_> {
    fn fault(&self, problem: impl Into<String>) -> Error {
        let steps = self.path.iter().map(|step| match step {
            Step::Field(name) => format!(".{name}"),
            Step::Element => "[*]".to_owned(),
        });
        let path = if self.path.is_empty() {
            ".".to_owned()
        } else {
            steps.collect()
        };
        Error::Schema {
            owner: self.owner.to_owned(),
            path,
            problem: problem.into(),
        }
    }
}

impl<'a> Walk<'a> {
    fn reference(&mut self, name: &str, place: &Place<'a>) -> Result<Type<'a>, Error> {
        let Some((name, definition)) = self.schemas.definition(name) else {
            return Err(place.fault(format!("it refers to {name:?}, which is not defined")));
        };
        self.named(name, definition, place.aliases)
    }

    fn named(
        &mut self,
        name: &'a str,
        definition: &'a Definition,
        aliases: usize,
    ) -> Result<Type<'a>, Error> {
        if let Some(known) = self.named.get(name) {
            return Ok(known.clone());
        }
        let Definition { schema, kind } = definition;
        let found = if name == QUANTITY {
            Type::Quantity
        } else if schema.get("properties").is_some() {
            let id = self.classes.len();
            let (path, fields) = (Vec::new(), Vec::new());
            self.classes.push(Class {
                owner: name,
                path,
                kind: kind.as_ref(),
                doc: doc(schema),
                fields,
            });
            self.pending.push((id, schema));
            Type::Class(id)
        } else if aliases < MAX_ALIASES {
            // What it is to itself, should it be a list or map of itself.
            self.named.insert(name, Type::Any);
            self.type_of(
                schema,
                &mut Place {
                    owner: name,
                    path: Vec::new(),
                    aliases: aliases + 1,
                },
            )?
        } else {
            Type::Any
        };
        self.named.insert(name, found.clone());
        Ok(found)
    }

    fn slot(
        &mut self,
        schema: &'a Value,
        step: Step<'a>,
        place: &mut Place<'a>,
    ) -> Result<Slot<'a>, Error> {
        place.path.push(step);
        let of = self.type_of(schema, place)?;
        place.path.pop();
        Ok(Slot {
            of,
            nullable: schema["nullable"] == true,
        })
    }

    fn type_of(&mut self, schema: &'a Value, place: &mut Place<'a>) -> Result<Type<'a>, Error> {
        if !schema.is_object() {
            return Err(place.fault("a schema must be a map, such as {type: string}"));
        }
        if let Some(name) = target(schema) {
            return self.reference(name, place);
        }
        if schema["x-kubernetes-int-or-string"] == true || schema["format"] == "int-or-string" {
            let is_quantity = schema["pattern"]
                .as_str()
                .is_some_and(|text| text.contains(QUANTITY_PATTERN));
            return Ok(if is_quantity {
                Type::Quantity
            } else {
                Type::IntOrString
            });
        }
        Ok(match (&schema["type"], schema["type"].as_str()) {
            (_, Some("string")) => Type::String(known_values(schema)),
            (_, Some("integer")) if schema["format"] == "int32" => Type::Int32,
            (_, Some("integer")) => Type::Int64,
            (_, Some("number")) => Type::Number,
            (_, Some("boolean")) => Type::Boolean,
            (_, Some("array")) => Type::List(self.element(&schema["items"], place)?),
            (Value::Null, _) if schema["properties"].is_null() => Type::Any,
            (Value::Null, _) | (_, Some("object")) => self.object(schema, place)?,
            _ => {
                return Err(
                    place.fault("type must be object, array, string, integer, number or boolean")
                );
            }
        })
    }

    fn element(
        &mut self,
        schema: &'a Value,
        place: &mut Place<'a>,
    ) -> Result<Box<Slot<'a>>, Error> {
        Ok(Box::new(match schema {
            Value::Null | Value::Bool(_) => Slot {
                of: Type::Any,
                nullable: false,
            },
            _ => self.slot(schema, Step::Element, place)?,
        }))
    }

    fn object(&mut self, schema: &'a Value, place: &mut Place<'a>) -> Result<Type<'a>, Error> {
        let fields = match schema["x-kubernetes-embedded-resource"].as_bool() {
            Some(true) if is_untyped(schema) => Vec::new(),
            Some(true) => self.resource_fields(schema, place)?,
            _ => self.fields(schema, &[], place)?,
        };
        Ok(if fields.is_empty() {
            Type::Map(self.element(&schema["additionalProperties"], place)?)
        } else {
            Type::Class(self.share(fields, doc(schema), place))
        })
    }

    fn fields(
        &mut self,
        schema: &'a Value,
        except: &[&str],
        place: &mut Place<'a>,
    ) -> Result<Vec<Field<'a>>, Error> {
        let properties = match &schema["properties"] {
            Value::Null => return Ok(Vec::new()),
            Value::Object(properties) => properties,
            _ => return Err(place.fault("properties must be a map")),
        };
        let mut fields = Vec::new();
        for (name, property) in properties
            .iter()
            .filter(|(name, _)| !except.contains(&name.as_str()))
        {
            if name.len() > MAX_NAME_BYTES {
                return Err(place.fault(format!(
                    "a field's name exceeds the limit of {MAX_NAME_BYTES} bytes"
                )));
            }
            fields.push(Field {
                name,
                doc: doc(property),
                slot: self.slot(property, Step::Field(name), place)?,
            });
        }
        Ok(fields)
    }

    /// The server gives every resource apiVersion, kind and a whole ObjectMeta, whatever its CRD declares.
    fn resource_fields(
        &mut self,
        schema: &'a Value,
        place: &mut Place<'a>,
    ) -> Result<Vec<Field<'a>>, Error> {
        let mut fields = self.fields(schema, &RESOURCE_FIELDS, place)?;
        // A list's is ListMeta.
        let metadata = self.reference(
            target(&schema["properties"]["metadata"]).unwrap_or(OBJECT_META),
            place,
        )?;
        let types = [Type::String(Vec::new()), Type::String(Vec::new()), metadata];
        let implied = RESOURCE_FIELDS.into_iter().zip(types);
        fields.splice(
            ..0,
            implied.map(|(name, of)| Field {
                name,
                doc: "",
                slot: Slot {
                    of,
                    nullable: false,
                },
            }),
        );
        Ok(fields)
    }

    fn share(&mut self, fields: Vec<Field<'a>>, doc: &'a str, place: &Place<'a>) -> ClassId {
        let Place { owner, path, .. } = place;
        let last_field = path
            .iter()
            .rposition(|step| *step != Step::Element)
            .unwrap_or_default();
        match self
            .shared
            .entry((owner, path[last_field..].to_vec(), fields))
        {
            Entry::Occupied(known) => {
                let class = &mut self.classes[*known.get()];
                if path.len() < class.path.len() {
                    class.path.clone_from(path);
                }
                // It describes one use, and stays on the field of that use.
                if class.doc != doc {
                    class.doc = "";
                }
                *known.get()
            }
            Entry::Vacant(new) => {
                let fields = new.key().2.clone();
                self.classes.push(Class {
                    owner,
                    path: path.clone(),
                    kind: None,
                    doc,
                    fields,
                });
                *new.insert(self.classes.len() - 1)
            }
        }
    }
}

/// Whether a resource's schema says nothing of its content.
fn is_untyped(schema: &Value) -> bool {
    match &schema["properties"] {
        Value::Object(properties) if schema["x-kubernetes-preserve-unknown-fields"] == true => {
            properties
                .keys()
                .all(|name| RESOURCE_FIELDS.contains(&name.as_str()))
        }
        Value::Object(properties) => properties.is_empty(),
        other => other.is_null(),
    }
}

/// The name that a schema refers to. To give a reference a description, OpenAPI wraps it in `allOf`.
fn target(schema: &Value) -> Option<&str> {
    let reference = schema["$ref"]
        .as_str()
        .or(schema["allOf"][0]["$ref"].as_str())?;
    Some(reference.trim_start_matches("#/components/schemas/"))
}

fn doc(schema: &Value) -> &str {
    schema["description"].as_str().unwrap_or_default().trim()
}

fn known_values(schema: &Value) -> Vec<&str> {
    let values = schema["enum"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str);
    BTreeSet::from_iter(values.filter(|value| value.len() <= MAX_NAME_BYTES))
        .into_iter()
        .collect()
}
