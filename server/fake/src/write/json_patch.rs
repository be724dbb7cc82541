//! JSON patch as the server reads it. The json-patch crate runs each operation,
//! and this adds the server's limits and its departures from the RFCs.

use http::StatusCode;
use json_patch::jsonptr::PointerBuf;
use json_patch::{AddOperation, PatchOperation, RemoveOperation, ReplaceOperation, TestOperation};
use serde_json::{Map, Value, json};

use crate::json::{Dotted, encoded_size};
use crate::limits::{BODY_LIMIT, DEPTH_LIMIT};
use crate::status::{Result, Status};

const OPERATIONS_LIMIT: usize = 10_000;

pub fn apply(mut object: Value, patch: Value) -> Result<Value> {
    let operations: Vec<Option<Map<String, Value>>> =
        serde_json::from_value(patch).map_err(|error| {
            Status::bad_request(format!("a JSON patch is a list of operations: {error}"))
        })?;
    if operations.len() > OPERATIONS_LIMIT {
        let message = format!("a JSON patch may have at most {OPERATIONS_LIMIT} operations");
        return Err(Status::new(StatusCode::PAYLOAD_TOO_LARGE, message));
    }

    let mut copied = 0;
    for mut operation in operations.into_iter().map(Value::from) {
        if matches!(operation.text("op"), "copy" | "move") {
            let value = read_source(&mut object, &operation)?;

            // A few copies can otherwise double an object again and again.
            copied += encoded_size(&value);
            if copied > BODY_LIMIT {
                return Err(rejected());
            }

            operation.set("op", "add");
            operation.set("value", value);
        }

        perform(&mut object, operation)?;
    }

    Ok(object)
}

/// The value of a copy or a move. A move removes it first, which shifts the
/// indices that its target counts by.
fn read_source(object: &mut Value, operation: &Value) -> Result<Value> {
    let from = locate(object, operation, "from")?;
    let value = object.pointer(&from).ok_or_else(rejected)?.clone();

    if operation.text("op") == "move" {
        let path = parse(from)?;
        run(object, PatchOperation::Remove(RemoveOperation { path }))?;
    }

    Ok(value)
}

fn perform(object: &mut Value, mut operation: Value) -> Result<()> {
    let path = locate(object, &operation, "path")?;
    let value = operation.unset("value").unwrap_or_default();

    // The server reads a key that its map lacks as null.
    let verb = match operation.text("op") {
        "test" if value.is_null() && is_absent_key(object, &path) => return Ok(()),
        "replace" if is_absent_key(object, &path) => "add",
        verb => verb,
    };

    let path = parse(path)?;
    if path.count() + depth(&value) > DEPTH_LIMIT {
        return Err(rejected());
    }

    let operation = match verb {
        "add" => PatchOperation::Add(AddOperation { path, value }),
        "remove" => PatchOperation::Remove(RemoveOperation { path }),
        "replace" => PatchOperation::Replace(ReplaceOperation { path, value }),
        "test" => PatchOperation::Test(TestOperation { path, value }),
        _ => return Err(rejected()),
    };

    run(object, operation)
}

fn parse(pointer: String) -> Result<PointerBuf> {
    PointerBuf::parse(pointer).map_err(|_| rejected())
}

fn run(object: &mut Value, operation: PatchOperation) -> Result<()> {
    json_patch::patch_unsafe(object, &[operation]).map_err(|_| rejected())
}

/// One of an operation's pointers, without the negative indices that count from
/// the end of a list.
///
/// It stays text because the server reads a key with an unescaped `~`, and
/// jsonptr refuses to.
fn locate(object: &Value, operation: &Value, field: &str) -> Result<String> {
    let written = operation.at(field).as_str().ok_or_else(rejected)?;
    let mut tokens = written.split('/').peekable();

    let mut pointer = tokens.next().unwrap_or_default().to_owned();
    let mut parent = object;
    while let Some(token) = tokens.next() {
        let inserts = operation.text("op") == "add" && tokens.peek().is_none();
        let step = match from_end(parent, token, inserts) {
            Some(index) => format!("/{index}"),
            None => format!("/{token}"),
        };

        parent = parent.pointer(&step).unwrap_or(&Value::Null);
        pointer.push_str(&step);
    }

    Ok(pointer)
}

/// The position in a list that a negative index stands for.
fn from_end(list: &Value, token: &str, inserts: bool) -> Option<usize> {
    let places = list.as_array()?.len() + usize::from(inserts);

    match token.parse::<isize>() {
        Ok(index @ ..0) => places.checked_add_signed(index),
        _ => None,
    }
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
    let message = "an operation of the JSON patch does not fit the object";
    Status::new(StatusCode::UNPROCESSABLE_ENTITY, message).details(json!({}))
}
