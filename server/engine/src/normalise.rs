//! The few rewrites that make a manifest mean to the API server what it means to its author.
//!
//! Zeros, `{}`, `[]`, uid and resourceVersion all mean something, and stay.

use applyd_api::v1::ApplyError;
use applyd_merge::{BASE64, FieldSet, Node, Path, Schema, Shape, Step, canonical_quantity};
use base64::Engine;
use serde_json::{Map, Value};

use crate::{
    cluster::Address,
    failure::{Detail, invalid, listed},
    identity::{Kind, SECRET, Subresource},
    object::{Object, SERVER_SET_METADATA},
};

const NAMING_METADATA: [&str; 4] = ["name", "namespace", "uid", "resourceVersion"];

/// Rewrites `object` for a write to `address`, and returns warnings about what was left out.
pub fn normalise(
    object: &mut Value,
    address: &Address,
    schema: &Schema,
) -> Result<Vec<String>, ApplyError> {
    let mut warnings = Vec::new();
    if strip_server_metadata(object) {
        warnings.push(
            "this object was read from a cluster: its server-set metadata is left out, and applying it \
             claims all of its fields. Start from Extract to claim only your own"
                .to_owned(),
        );
    }
    warnings.extend(strip_ignored_parts(object, address));
    normalise_values(object, address.kind(), schema)?;
    Ok(warnings)
}

/// The part of normalising that changes how values are spelt.
pub fn normalise_values(
    object: &mut Value,
    kind: &Kind,
    schema: &Schema,
) -> Result<(), ApplyError> {
    if kind.group_kind() == SECRET {
        fold_string_data(object)?;
    }
    respell(object, schema.root(), kind).map_err(|Misfit { steps, problem }| {
        let path: Path = steps.into_iter().rev().collect();
        invalid(format!("{path} {problem}")).at([&path])
    })?;
    // The aggregation controller owns these, and an empty list would wipe them until it notices.
    if kind.group_kind() == ("rbac.authorization.k8s.io", "ClusterRole")
        && object["aggregationRule"].is_object()
        && object["rules"].as_array().is_some_and(Vec::is_empty)
    {
        object.take_at(&["rules"]);
    }
    Ok(())
}

/// Where a path of the manifest is after normalising.
pub fn stored_path(path: &Path, kind: &Kind) -> Path {
    match path.steps() {
        [Step::Field(first), rest @ ..] if first == "stringData" && kind.group_kind() == SECRET => {
            [Step::Field("data".to_owned())]
                .iter()
                .chain(rest)
                .cloned()
                .collect()
        }
        _ => path.clone(),
    }
}

/// The fields that an entry stands for: `stringData` is owned under its own name, but stored as `data`.
pub fn stored_fields(fields: &FieldSet, kind: &Kind) -> FieldSet {
    if kind.group_kind() != SECRET {
        return fields.clone();
    }
    fields
        .paths()
        .iter()
        .map(|path| stored_path(path, kind))
        .collect()
}

/// Whether there was any. Serializers write nulls for it, which do not count.
pub fn strip_server_metadata(object: &mut Value) -> bool {
    let stripped = SERVER_SET_METADATA.map(|field| object.take_at(&["metadata", field]));
    stripped.iter().flatten().any(says_something)
}

/// Takes out what the endpoint would ignore in silence, and says so if that was anything.
pub fn strip_ignored_parts(object: &mut Value, address: &Address) -> Option<String> {
    let subresource = address.subresource.as_str();
    let written: &[&str] = match address.subresource {
        Subresource::None => {
            let status = address
                .ignores_status()
                .then(|| object.take_at(&["status"]))??;
            let warning = ".status is ignored here; send it with subresource \"status\"";
            return says_something(&status).then(|| warning.to_owned());
        }
        Subresource::Status => &["status"],
        Subresource::Scale => &["spec"],
    };
    let mut ignored = Vec::new();
    let mut keep_only = |map: Option<&mut Value>, prefix: &str, kept: &[&str]| {
        map.and_then(Value::as_object_mut)?.retain(|key, value| {
            let keep = kept.contains(&key.as_str());
            ignored.extend((!keep && says_something(value)).then(|| format!("{prefix}.{key}")));
            keep
        });
        Some(())
    };
    keep_only(
        Some(object),
        "",
        &[&["apiVersion", "kind", "metadata"], written].concat(),
    );
    keep_only(object.get_mut("metadata"), ".metadata", &NAMING_METADATA);
    keep_only(object.get_mut("spec"), ".spec", &["replicas"]);
    (!ignored.is_empty()).then(|| {
        format!(
            "{} is ignored by the {subresource} subresource; send it to the object itself",
            listed(ignored, ", ")
        )
    })
}

fn says_something(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => fields.values().any(says_something),
        Value::Bool(_) | Value::Number(_) => true,
    }
}

/// The server tracks `stringData` under its own name and stores it as `data`, so its keys never
/// conflict and are never removed.
fn fold_string_data(secret: &mut Value) -> Result<(), ApplyError> {
    let string_data = Path::fields(["stringData"]);
    let entries = match secret.take_at(&["stringData"]) {
        None | Some(Value::Null) => return Ok(()),
        Some(Value::Object(entries)) => entries,
        Some(_) => return Err(invalid(".stringData must be a map").at([&string_data])),
    };
    let mut encoded = Map::new();
    for (key, value) in entries.into_iter().filter(|(_, value)| !value.is_null()) {
        let Value::String(text) = value else {
            let path = string_data.field(&key);
            return Err(invalid(format!("{path} must be a string; quote the value")).at([&path]));
        };
        encoded.insert(key, BASE64.encode(text).into());
    }
    if encoded.is_empty() {
        return Ok(());
    }
    if secret["data"].is_null() {
        secret.take_at(&["data"]);
    }
    let data = secret
        .map_at(&["data"])
        .ok_or_else(|| invalid(".data must be a map").at([&Path::fields(["data"])]))?;
    data.extend(encoded);
    Ok(())
}

/// A value that the server would wrap, or refuse without saying where it is.
struct Misfit {
    /// From the value up to the root.
    steps: Vec<Step>,
    problem: &'static str,
}

impl Misfit {
    fn new(problem: &'static str) -> Self {
        Self {
            steps: Vec::new(),
            problem,
        }
    }

    fn below(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }
}

fn respell(value: &mut Value, node: Node<'_>, kind: &Kind) -> Result<(), Misfit> {
    match (node.shape(), &mut *value) {
        (Shape::Object, Value::Object(fields)) => {
            let keeps_null = |field: Node<'_>| field.nullable() || field.shape() == Shape::Any;
            fields
                .retain(|name, value| !value.is_null() || node.field(name).is_some_and(keeps_null));
            for (name, value) in fields {
                if let Some(field) = node.field(name) {
                    respell(value, field, kind)
                        .map_err(|misfit| misfit.below(Step::Field(name.clone())))?;
                }
            }
        }
        (Shape::List, Value::Array(items)) => {
            let Some(item_node) = node.item() else {
                return Ok(());
            };
            for (index, item) in items.iter_mut().enumerate() {
                respell(item, item_node, kind)
                    .map_err(|misfit| misfit.below(node.item_step(item, index)))?;
            }
        }
        (Shape::Quantity, Value::String(text)) => *value = quantity(text)?,
        (Shape::Quantity, Value::Number(number)) => *value = quantity(&number.to_string())?,
        (shape @ (Shape::Integer | Shape::IntOrString), Value::Number(number)) => {
            let is_32_bit = node.format() == Some("int32")
                || (shape == Shape::IntOrString && kind.is_built_in());
            match number.as_i64() {
                Some(integer) if is_32_bit && i32::try_from(integer).is_err() => {
                    return Err(Misfit::new("is too large for a 32-bit integer"));
                }
                Some(_) => {}
                None => return Err(Misfit::new("must be a whole number of at most 64 bits")),
            }
        }
        (Shape::String, Value::String(text))
            if node.format() == Some("byte") && kind.is_built_in() =>
        {
            // The `base64` command wraps its lines, and the server stores them joined.
            let bytes = BASE64.decode(text.replace(['\r', '\n'], ""));
            *text = BASE64.encode(bytes.map_err(|_| Misfit::new("is not base64"))?);
        }
        _ => {}
    }
    Ok(())
}

fn quantity(text: &str) -> Result<Value, Misfit> {
    let canonical = canonical_quantity(text.trim()).map(Value::String);
    canonical.ok_or_else(|| Misfit::new("is not a quantity, such as 250m or 2Gi"))
}
