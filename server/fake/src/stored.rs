//! An object that no longer changes, and its JSON text.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use serde::Deserialize;
use serde_json::Value;

use crate::status::{Result, Status};

/// One version of an object. It is encoded once, for the size limit, the history and every reply.
#[derive(Clone)]
pub struct Stored(Arc<(Value, OnceLock<Json>)>);

impl Stored {
    pub fn json(&self) -> &Json {
        self.0.1.get_or_init(|| Json::of(self))
    }

    pub fn into_value(self) -> Value {
        Arc::unwrap_or_clone(self.0).0
    }
}

impl From<Value> for Stored {
    fn from(object: Value) -> Self {
        Self(Arc::new((object, OnceLock::new())))
    }
}

impl Deref for Stored {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0.0
    }
}

/// A value as a line of JSON, which takes a tenth of the memory.
#[derive(Clone)]
pub struct Json(pub Bytes);

impl Json {
    pub fn of(value: &Value) -> Self {
        let mut line = serde_json::to_vec(value).unwrap_or_default();
        line.push(b'\n');
        Self(line.into_boxed_slice().into())
    }

    pub fn parse(&self) -> Result<Value> {
        let mut parser = serde_json::Deserializer::from_slice(&self.0);
        // managedFields repeat an object's shape further down, past the parser's own limit.
        parser.disable_recursion_limit();
        Value::deserialize(&mut parser).map_err(Status::unclassified)
    }
}
