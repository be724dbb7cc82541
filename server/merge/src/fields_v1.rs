//! FieldsV1, the stored form of a set of paths.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use crate::{FieldSet, Step, go};

/// Stored ownership that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid managedFields: {0}")]
pub struct FieldsError(pub(crate) &'static str);

impl FieldSet {
    /// Reads the `fieldsV1` of a managedFields entry.
    pub fn from_fields_v1(fields: &Value) -> Result<Self, FieldsError> {
        Ok(Self {
            member: false,
            ..Self::decode(fields)?
        })
    }

    fn decode(fields: &Value) -> Result<Self, FieldsError> {
        let fields = fields
            .as_object()
            .ok_or(FieldsError("fieldsV1 may hold only maps"))?;
        let mut set = Self {
            member: fields.is_empty(),
            ..Self::default()
        };
        for (name, below) in fields {
            if name == "." {
                set.member = true;
            } else if let Some(step) = decode_step(name)? {
                set.attach(step, Self::decode(below)?);
            }
        }
        Ok(set)
    }

    /// The set as the `fieldsV1` of a managedFields entry.
    pub fn to_fields_v1(&self) -> Value {
        let mut fields = Map::new();
        fields.extend(
            self.children
                .iter()
                .filter_map(|(step, child)| Some((encode_step(step)?, child.to_fields_v1()))),
        );
        if self.member && !fields.is_empty() {
            fields.insert(".".to_owned(), Map::new().into());
        }
        fields.into()
    }
}

/// `None` for a sort of step that a later Kubernetes may add; the API server skips those too.
fn decode_step(text: &str) -> Result<Option<Step>, FieldsError> {
    let step = match text.split_once(':') {
        Some(("f", name)) => Some(Step::field(name)),
        Some(("k", key)) => serde_json::from_str::<BTreeMap<String, Value>>(key)
            .ok()
            .filter(|key| !key.is_empty())
            .map(|key| Step::Key(key.into_iter().collect())),
        Some(("v", value)) => serde_json::from_str(value).ok().map(Step::Member),
        Some(("i", index)) => index.parse().ok().map(Step::Index),
        Some((sort, _)) if sort.len() == 1 => return Ok(None),
        _ => None,
    };
    step.map(Some).ok_or(FieldsError(
        "a name in fieldsV1 is not a field, key, value or index",
    ))
}

fn encode_step(step: &Step) -> Option<String> {
    match step {
        Step::Field(name) => Some(["f:", name].concat()),
        Step::Key(key) => Some(["k:", &go::json(&Key(key))].concat()),
        Step::Member(value) => Some(["v:", &go::json(value)].concat()),
        Step::Index(index) => Some(format!("i:{index}")),
        Step::AnyItem => None,
    }
}

/// A key's fields, written as the map that they stand for.
struct Key<'a>(&'a [(String, Value)]);

impl Serialize for Key<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}
