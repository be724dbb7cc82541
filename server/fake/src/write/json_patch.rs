//! JSON patch, bounded: a few `copy` operations can otherwise double an object again and again.

use http::StatusCode;
use serde_json::{Map, Value, json};

use crate::json::{Dotted, encoded_size};
use crate::status::{Result, Status};
use crate::{BODY_LIMIT, DEPTH_LIMIT};

const OPERATIONS_LIMIT: usize = 10_000;

pub fn apply(mut object: Value, patch: Value) -> Result<Value> {
    let operations: Vec<Option<Map<String, Value>>> = serde_json::from_value(patch)
        .map_err(|error| Status::bad_request(format!("error decoding patch: {error}")))?;
    if operations.len() > OPERATIONS_LIMIT {
        let message =
            format!("The allowed maximum operations in a JSON patch is {OPERATIONS_LIMIT}");
        return Err(Status::new(StatusCode::PAYLOAD_TOO_LARGE, message));
    }
    let mut copied = 0;
    for mut operation in operations.into_iter().map(Value::from) {
        if let verb @ ("copy" | "move") = operation.text("op") {
            let from = locate(&object, &operation, "from")?;
            let value = object.pointer(&from).ok_or_else(rejected)?.clone();
            copied += encoded_size(&value);
            if copied > BODY_LIMIT {
                return Err(rejected());
            }
            if verb == "move" {
                run(&mut object, json!({"op": "remove", "path": from}))?;
            }
            operation.set("op", "add");
            operation.set("value", value);
        }
        let path = locate(&object, &operation, "path")?;
        // The server's library reads a key that its map lacks as null, in the object and in the operation.
        match operation.text("op") {
            "test" if !operation.has("value") && is_absent_key(&object, &path) => continue,
            "replace" if is_absent_key(&object, &path) => operation.set("op", "add"),
            _ => {}
        }
        operation.set_if_absent("value", Value::Null);
        if path.matches('/').count() + depth(operation.at("value")) > DEPTH_LIMIT {
            return Err(rejected());
        }
        operation.set("path", path);
        run(&mut object, operation)?;
    }
    Ok(object)
}

fn run(object: &mut Value, operation: Value) -> Result<()> {
    let operation = serde_json::from_value(operation).map_err(|_| rejected())?;
    json_patch::patch_unsafe(object, &[operation]).map_err(|_| rejected())
}

/// One of an operation's pointers, without the negative indices that count from the end of a list.
fn locate(object: &Value, operation: &Value, field: &str) -> Result<String> {
    let mut steps = operation
        .at(field)
        .as_str()
        .ok_or_else(rejected)?
        .split('/')
        .peekable();
    let mut pointer = steps.next().unwrap_or_default().to_owned();
    let mut parent = object;
    while let Some(step) = steps.next() {
        let inserts = operation.text("op") == "add" && steps.peek().is_none();
        let from_end = step
            .parse::<isize>()
            .ok()
            .filter(|index| *index < 0)
            .zip(parent.as_array());
        let index = from_end.and_then(|(index, items)| {
            (items.len() + usize::from(inserts)).checked_add_signed(index)
        });
        let step = index.map_or_else(|| format!("/{step}"), |index| format!("/{index}"));
        parent = parent.pointer(&step).unwrap_or(&Value::Null);
        pointer.push_str(&step);
    }
    Ok(pointer)
}

fn is_absent_key(object: &Value, path: &str) -> bool {
    let parent = path
        .rsplit_once('/')
        .and_then(|(parent, _)| object.pointer(parent));
    parent.is_some_and(Value::is_object) && object.pointer(path).is_none()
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
