//! The schemas to choose from.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::{Error, Kind};

const DEFINITION_VERSION: &str = "apiextensions.k8s.io/v1";

/// Named schemas, from CRDs and OpenAPI documents.
#[derive(Default)]
pub struct Schemas {
    definitions: BTreeMap<String, Definition>,
    kinds: BTreeMap<Kind, String>,
}

pub(crate) struct Definition {
    pub schema: Value,
    pub kind: Option<Kind>,
}

impl Schemas {
    /// Adds each version that a CustomResourceDefinition serves, and returns them as kinds. Their metadata
    /// is the built-in ObjectMeta, so some OpenAPI document must be added too.
    pub fn add_crd(&mut self, mut crd: Value) -> Result<Vec<Kind>, Error> {
        let name = crd["metadata"]["name"]
            .as_str()
            .unwrap_or_default()
            .to_owned();
        let fault = |problem: &str| Error::Definition {
            name: name.clone(),
            problem: problem.to_owned(),
        };
        if crd["apiVersion"] != DEFINITION_VERSION {
            return Err(fault(&format!(
                "must have the apiVersion {DEFINITION_VERSION}"
            )));
        }
        let Some(Value::Array(versions)) = crd.pointer_mut("/spec/versions").map(Value::take)
        else {
            return Err(fault("has no list of spec.versions"));
        };
        let mut kinds = Vec::new();
        for mut version in versions
            .into_iter()
            .filter(|version| version["served"] != false)
        {
            let kind = kind_of(
                &crd["spec"]["group"],
                &version["name"],
                &crd["spec"]["names"]["kind"],
            )
            .ok_or_else(|| {
                fault("needs a valid spec.group, spec.names.kind and name for each version")
            })?;
            let schema = version
                .pointer_mut("/schema/openAPIV3Schema")
                .map(Value::take)
                .unwrap_or_default();
            if self
                .definitions
                .get(&kind.definition_name())
                .is_some_and(|known| known.schema != schema)
            {
                return Err(fault(&format!("defines {kind} again, with another schema")));
            }
            self.add(
                kind.definition_name(),
                Definition {
                    schema,
                    kind: Some(kind.clone()),
                },
            );
            kinds.push(kind);
        }
        if kinds.is_empty() {
            Err(fault("serves no version"))
        } else {
            Ok(kinds)
        }
    }

    /// Adds the schemas of a document under the API server's `/openapi/v3`, except those already known.
    pub fn add_openapi(&mut self, document: &[u8]) -> Result<(), Error> {
        let mut document: Value = serde_json::from_slice(document).map_err(|_| Error::OpenApi)?;
        let Some(Value::Object(schemas)) =
            document.pointer_mut("/components/schemas").map(Value::take)
        else {
            return Err(Error::OpenApi);
        };
        for (name, schema) in schemas {
            // A type such as DeleteOptions claims to be a kind of every group.
            let kind = match schema["x-kubernetes-group-version-kind"]
                .as_array()
                .map(Vec::as_slice)
            {
                Some([only]) => kind_of(&only["group"], &only["version"], &only["kind"]),
                _ => None,
            };
            self.add(name, Definition { schema, kind });
        }
        Ok(())
    }

    fn add(&mut self, name: String, definition: Definition) {
        if let Some(kind) = &definition.kind {
            self.kinds
                .entry(kind.clone())
                .or_insert_with(|| name.clone());
        }
        self.definitions.entry(name).or_insert(definition);
    }

    pub(crate) fn definition(&self, name: &str) -> Option<(&str, &Definition)> {
        self.definitions
            .get_key_value(name)
            .map(|(name, definition)| (name.as_str(), definition))
    }

    pub(crate) fn of_kind(&self, kind: &Kind) -> Result<(&str, &Definition), Error> {
        self.kinds
            .get(kind)
            .and_then(|name| self.definition(name))
            .ok_or_else(|| {
                let siblings = self
                    .kinds
                    .keys()
                    .filter(|known| known.api_version() == kind.api_version());
                let known = siblings
                    .filter(|known| !known.name().ends_with("List"))
                    .cloned()
                    .collect();
                Error::UnknownKind {
                    kind: kind.clone(),
                    known,
                }
            })
    }
}

fn kind_of(group: &Value, version: &Value, name: &Value) -> Option<Kind> {
    Kind::new(group.as_str()?, version.as_str()?, name.as_str()?)
}
