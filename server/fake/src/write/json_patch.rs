//! JSON patch, bounded: a few `copy` operations can otherwise double an object again and again.

use http::StatusCode;
use json_patch::jsonptr::Pointer;
use json_patch::{AddOperation, PatchOperation, ReplaceOperation};
use serde_json::{Value, json};

use crate::json::encoded_size;
use crate::status::{Result, Status};
use crate::{BODY_LIMIT, DEPTH_LIMIT};

const OPERATIONS_LIMIT: usize = 10_000;

pub fn apply(mut object: Value, patch: Value) -> Result<Value> {
    let operations: Vec<PatchOperation> = serde_json::from_value(patch)
        .map_err(|error| Status::bad_request(format!("error decoding patch: {error}")))?;
    if operations.len() > OPERATIONS_LIMIT {
        let message = format!("The allowed maximum operations in a JSON patch is {OPERATIONS_LIMIT}");
        return Err(Status::new(StatusCode::PAYLOAD_TOO_LARGE, message));
    }
    let mut copied = 0;
    for operation in operations {
        let source = match &operation {
            PatchOperation::Copy(copy) => object.pointer(copy.from.as_str()),
            PatchOperation::Move(moved) => object.pointer(moved.from.as_str()),
            _ => None,
        };
        copied += source.map_or(0, encoded_size);
        let written = match &operation {
            PatchOperation::Add(add) => Some(&add.value),
            PatchOperation::Replace(replace) => Some(&replace.value),
            _ => source,
        };
        if copied > BODY_LIMIT || operation.path().count() + written.map_or(0, depth) > DEPTH_LIMIT {
            return Err(rejected());
        }
        let operation = match operation {
            // The server's library reads a key that its map lacks as null.
            PatchOperation::Test(test) if test.value.is_null() && is_absent_key(&object, &test.path) => {
                continue;
            }
            PatchOperation::Replace(ReplaceOperation { path, value }) if is_absent_key(&object, &path) => {
                PatchOperation::Add(AddOperation { path, value })
            }
            other => other,
        };
        json_patch::patch_unsafe(&mut object, &[operation]).map_err(|_| rejected())?;
    }
    Ok(object)
}

fn is_absent_key(object: &Value, path: &Pointer) -> bool {
    let parent = path.parent().and_then(|parent| object.pointer(parent.as_str()));
    parent.is_some_and(Value::is_object) && object.pointer(path.as_str()).is_none()
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or_default(),
        Value::Object(map) => 1 + map.values().map(depth).max().unwrap_or_default(),
        _ => 0,
    }
}

/// The real server does not say which operation failed.
fn rejected() -> Status {
    let message = "the server rejected our request due to an error in our request";
    Status::new(StatusCode::UNPROCESSABLE_ENTITY, message).details(json!({}))
}
