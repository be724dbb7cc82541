//! The few rewrites that make a manifest mean to the API server what it means
//! to its author.
//!
//! Zeros, `{}`, `[]`, uid and resourceVersion all mean something, and stay.

mod ca_bundle;
mod nulls;

use applyd_api::v1::ApplyError;
use applyd_merge::{BASE64, FieldSet, Node, Path, Schema, Shape, Step, canonical_quantity};
use base64::Engine;
use serde_json::{Map, Number, Value};

use crate::address::Address;
use crate::error::{Detail, invalid, listed};
use crate::identity::{GroupKind, Kind, SECRET, Subresource};
use crate::object::{Object, SERVER_SET_METADATA};

pub const NAMING_METADATA: [&str; 4] = ["name", "namespace", "uid", "resourceVersion"];
const CLUSTER_ROLE: GroupKind = ("rbac.authorization.k8s.io", "ClusterRole");

/// Rewrites `object` for a write to `address`. Returns warnings about what was
/// left out.
pub fn normalise(
    object: &mut Value,
    address: &Address,
    schema: &Schema,
) -> Result<Vec<String>, ApplyError> {
    let mut warnings = Vec::new();

    if strip_server_metadata(object) {
        let warning = "this object was read from a cluster: its server-set \
            metadata is left out, and applying it claims all of its fields. \
            Start from Extract to claim only your own";
        warnings.push(warning.to_owned());
    }
    warnings.extend(strip_ignored_parts(object, address));
    warnings.extend(nulls::check_keys(object, schema)?);
    warnings.extend(ca_bundle::strip_blank(object, address.kind(), schema));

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

    let is_built_in = kind.is_built_in(schema);
    respell(object, schema.root(), is_built_in).map_err(BadValue::into_error)?;

    // The aggregation controller owns the rules, and an empty list would wipe
    // them until it notices.
    if kind.group_kind() == CLUSTER_ROLE
        && object["aggregationRule"].is_object()
        && object["rules"].as_array().is_some_and(Vec::is_empty)
    {
        object.take_at(&["rules"]);
    }
    Ok(())
}

/// Where a path of the manifest is after normalising.
pub fn stored_path(path: &Path, kind: &Kind) -> Path {
    match (kind.group_kind(), path.steps()) {
        (SECRET, [Step::Field(first), rest @ ..]) if first == "stringData" => {
            let data = Step::Field("data".to_owned());
            [data].iter().chain(rest).cloned().collect()
        }
        _ => path.clone(),
    }
}

/// The fields that an entry stands for: `stringData` is owned under its own
/// name, but stored as `data`.
pub fn stored_fields(fields: &FieldSet, kind: &Kind) -> FieldSet {
    if kind.group_kind() != SECRET {
        return fields.clone();
    }

    let paths = fields.paths();
    paths.iter().map(|path| stored_path(path, kind)).collect()
}

/// Says whether there was any. Serializers write nulls, which do not count.
pub fn strip_server_metadata(object: &mut Value) -> bool {
    let stripped = SERVER_SET_METADATA.map(|it| object.take_at(&["metadata", it]));
    stripped.iter().flatten().any(says_something)
}

/// Takes out what the endpoint would ignore in silence. Returns a warning if
/// that was anything.
pub fn strip_ignored_parts(object: &mut Value, address: &Address) -> Option<String> {
    let written = match address.subresource {
        Subresource::None if address.ignores_status() => return strip_status(object),
        Subresource::None => return None,
        Subresource::Status => "status",
        Subresource::Scale => "spec",
    };

    let top = ["apiVersion", "kind", "metadata", written];
    let mut ignored = keep_only(object, "", &top);
    if let Some(metadata) = object.get_mut("metadata") {
        ignored.extend(keep_only(metadata, ".metadata", &NAMING_METADATA));
    }
    if let Some(spec) = object.get_mut("spec") {
        ignored.extend(keep_only(spec, ".spec", &["replicas"]));
    }

    if ignored.is_empty() {
        return None;
    }
    Some(format!(
        "{} is ignored by the {} subresource; send it to the object itself",
        listed(ignored, ", "),
        address.subresource.as_str()
    ))
}

fn strip_status(object: &mut Value) -> Option<String> {
    let status = object.take_at(&["status"])?;
    let warning = ".status is ignored here; send it with subresource \"status\"";

    says_something(&status).then(|| warning.to_owned())
}

/// Removes all other fields. Returns the paths of those that said something.
fn keep_only(map: &mut Value, at: &str, kept: &[&str]) -> Vec<String> {
    let mut removed = Vec::new();

    if let Some(fields) = map.as_object_mut() {
        fields.retain(|key, value| {
            let is_kept = kept.contains(&key.as_str());
            if !is_kept && says_something(value) {
                removed.push(format!("{at}.{key}"));
            }
            is_kept
        });
    }
    removed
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

/// The server tracks `stringData` under its own name and stores it as `data`,
/// so its keys never conflict and are never removed.
fn fold_string_data(secret: &mut Value) -> Result<(), ApplyError> {
    let refuse = |path: Path, problem| invalid(format!("{path} {problem}")).at([&path]);

    let entries = match secret.take_at(&["stringData"]) {
        None | Some(Value::Null) => return Ok(()),
        Some(Value::Object(entries)) => entries,
        Some(_) => return Err(refuse(Path::fields(["stringData"]), "must be a map")),
    };

    let mut encoded = Map::new();
    for (key, value) in entries.into_iter().filter(|(_, it)| !it.is_null()) {
        let Value::String(text) = value else {
            let path = Path::fields(["stringData", &key]);
            return Err(refuse(path, "must be a string; quote the value"));
        };
        encoded.insert(key, BASE64.encode(text).into());
    }
    if encoded.is_empty() {
        return Ok(());
    }

    if secret["data"].is_null() {
        secret.take_at(&["data"]);
    }
    let Some(data) = secret.map_at(&["data"]) else {
        return Err(refuse(Path::fields(["data"]), "must be a map"));
    };
    data.extend(encoded);
    Ok(())
}

/// A value that the server would wrap, or refuse without saying where it is.
struct BadValue {
    /// From the value up to the root.
    steps: Vec<Step>,
    problem: &'static str,
}

impl BadValue {
    fn new(problem: &'static str) -> Self {
        let steps = Vec::new();
        Self { steps, problem }
    }

    fn below(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }

    fn into_error(self) -> ApplyError {
        let path: Path = self.steps.into_iter().rev().collect();
        invalid(format!("{path} {}", self.problem)).at([&path])
    }
}

fn respell(value: &mut Value, node: Node<'_>, is_built_in: bool) -> Result<(), BadValue> {
    let is_bytes = || node.format() == Some("byte") && is_built_in;

    match (node.shape(), &mut *value) {
        (Shape::Object, Value::Object(fields)) => respell_fields(fields, node, is_built_in)?,
        (Shape::List, Value::Array(items)) => respell_items(items, node, is_built_in)?,
        (Shape::Quantity, Value::String(text)) => *value = quantity(text)?,
        (Shape::Quantity, Value::Number(it)) => *value = quantity(&it.to_string())?,
        (Shape::Integer | Shape::IntOrString, Value::Number(number)) => {
            check_integer(number, node, is_built_in)?;
        }
        (Shape::String, Value::String(text)) if is_bytes() => *text = unwrapped(text)?,
        _ => {}
    }
    Ok(())
}

fn respell_fields(
    fields: &mut Map<String, Value>,
    node: Node<'_>,
    is_built_in: bool,
) -> Result<(), BadValue> {
    fields.retain(|name, it| !it.is_null() || node.field(name).is_some_and(nulls::is_kept));

    for (name, value) in fields {
        if let Some(field) = node.field(name) {
            let respelt = respell(value, field, is_built_in);
            respelt.map_err(|bad| bad.below(Step::Field(name.clone())))?;
        }
    }
    Ok(())
}

fn respell_items(items: &mut [Value], list: Node<'_>, is_built_in: bool) -> Result<(), BadValue> {
    let Some(node) = list.item() else {
        return Ok(());
    };

    for (index, item) in items.iter_mut().enumerate() {
        let respelt = respell(item, node, is_built_in);
        respelt.map_err(|bad| bad.below(list.item_step(item, index)))?;
    }
    Ok(())
}

fn check_integer(number: &Number, node: Node<'_>, is_built_in: bool) -> Result<(), BadValue> {
    let Some(integer) = number.as_i64() else {
        return Err(BadValue::new("must be a whole number of at most 64 bits"));
    };

    let is_32_bit =
        node.format() == Some("int32") || (node.shape() == Shape::IntOrString && is_built_in);
    if is_32_bit && i32::try_from(integer).is_err() {
        return Err(BadValue::new("is too large for a 32-bit integer"));
    }
    Ok(())
}

/// The `base64` command wraps its lines, and the server stores them joined.
fn unwrapped(base64: &str) -> Result<String, BadValue> {
    match BASE64.decode(base64.replace(['\r', '\n'], "")) {
        Ok(bytes) => Ok(BASE64.encode(bytes)),
        Err(_) => Err(BadValue::new("is not base64")),
    }
}

fn quantity(text: &str) -> Result<Value, BadValue> {
    match canonical_quantity(text.trim()) {
        Some(canonical) => Ok(canonical.into()),
        None => Err(BadValue::new("is not a quantity, such as 250m or 2Gi")),
    }
}
