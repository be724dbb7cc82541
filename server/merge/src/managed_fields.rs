//! `metadata.managedFields`: who owns which fields.

use std::{collections::HashSet, fmt};

use serde_json::{Value, json};

use crate::{FieldSet, FieldsError};

/// How a manager came to own its fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operation {
    /// By server-side apply.
    Apply,
    /// By a create, replace or patch.
    Update,
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Apply => "Apply",
            Self::Update => "Update",
        })
    }
}

/// An owner of fields. One name with two operations or subresources is two owners.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Manager {
    /// The field manager's name.
    pub name: String,
    /// How it writes.
    pub operation: Operation,
    /// Where it writes; empty for the object itself.
    pub subresource: String,
}

/// One manager's fields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The owner.
    pub manager: Manager,
    /// The version that the paths belong to.
    pub api_version: String,
    /// When the manager last changed a value, in RFC 3339. Absent if it only ever shared values.
    pub time: Option<String>,
    /// What it owns.
    pub fields: FieldSet,
}

impl Entry {
    fn decode(entry: &Value) -> Result<Self, FieldsError> {
        let text = |name: &str| match &entry[name] {
            Value::Null => Ok(""),
            value => value.as_str().ok_or(FieldsError(
                "only fieldsV1 may be something other than a string",
            )),
        };
        let operation = match text("operation")? {
            "Apply" => Operation::Apply,
            "Update" => Operation::Update,
            _ => return Err(FieldsError("operation must be Apply or Update")),
        };
        if text("apiVersion")?.is_empty() {
            return Err(FieldsError("apiVersion must not be empty"));
        }
        if text("fieldsType")? != "FieldsV1" {
            return Err(FieldsError("fieldsType must be FieldsV1"));
        }
        Ok(Self {
            manager: Manager {
                name: text("manager")?.into(),
                operation,
                subresource: text("subresource")?.into(),
            },
            api_version: text("apiVersion")?.into(),
            time: Some(text("time")?)
                .filter(|time| !time.is_empty())
                .map(str::to_owned),
            fields: match &entry["fieldsV1"] {
                Value::Null => FieldSet::default(),
                fields => FieldSet::from_fields_v1(fields)?,
            },
        })
    }

    fn encode(&self) -> Value {
        let mut entry = json!({
            "apiVersion": self.api_version,
            "fieldsType": "FieldsV1",
            "operation": self.manager.operation.to_string(),
        });
        entry["fieldsV1"] = self.fields.to_fields_v1();
        let optional = [
            ("manager", self.manager.name.as_str()),
            ("subresource", &self.manager.subresource),
            ("time", self.time.as_deref().unwrap_or_default()),
        ];
        for (name, text) in optional.into_iter().filter(|(_, text)| !text.is_empty()) {
            entry[name] = text.into();
        }
        entry
    }

    /// Where the server puts this entry: appliers first, then the oldest.
    pub(crate) fn position(&self) -> impl Ord + use<> {
        let time = self
            .time
            .as_deref()
            .and_then(|time| time.parse::<jiff::Timestamp>().ok());
        let Manager {
            name,
            operation,
            subresource,
        } = self.manager.clone();
        (
            operation,
            time.map_or(0, jiff::Timestamp::as_second),
            name,
            self.api_version.clone(),
            subresource,
        )
    }

    /// An updater has an entry for each version that it wrote in; an applier has just one.
    pub(crate) fn owner(&self) -> (Manager, Option<String>) {
        (
            self.manager.clone(),
            (self.manager.operation == Operation::Update).then(|| self.api_version.clone()),
        )
    }
}

/// All of an object's owners.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ManagedFields {
    /// The entries, in any order.
    pub entries: Vec<Entry>,
}

impl ManagedFields {
    /// Reads an object's `metadata.managedFields`, which may be absent. Of two entries for one owner,
    /// which a write to `/scale` can leave, only the later counts.
    pub fn of(object: &Value) -> Result<Self, FieldsError> {
        match &object["metadata"]["managedFields"] {
            Value::Null => Ok(Self::default()),
            Value::Array(entries) => {
                let mut entries: Vec<_> = entries
                    .iter()
                    .rev()
                    .map(Entry::decode)
                    .collect::<Result<_, _>>()?;
                let mut owners = HashSet::new();
                entries.retain(|entry| owners.insert(entry.owner()));
                entries.reverse();
                Ok(Self { entries })
            }
            _ => Err(FieldsError("it must be a list")),
        }
    }

    /// The value for `metadata.managedFields`, in the server's order.
    pub fn to_value(&self) -> Value {
        let mut entries: Vec<_> = self.entries.iter().collect();
        entries.sort_by_cached_key(|entry| entry.position());
        entries.into_iter().map(Entry::encode).collect()
    }

    /// Makes these an object's `metadata.managedFields`. With no entries, the field is left out.
    pub fn write_to(&self, object: &mut Value) {
        if self.entries.is_empty() {
            if let Some(Value::Object(metadata)) = object.get_mut("metadata") {
                metadata.remove("managedFields");
            }
        } else if let Value::Object(object) = object
            && let metadata @ (Value::Object(_) | Value::Null) =
                object.entry("metadata").or_insert(Value::Null)
        {
            metadata["managedFields"] = self.to_value();
        }
    }
}
