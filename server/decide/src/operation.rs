//! Short constructors for the operations of a JSON patch.

use json_patch::jsonptr::{Pointer, PointerBuf};
use json_patch::{AddOperation, PatchOperation, RemoveOperation, ReplaceOperation, TestOperation};
use serde_json::Value;

pub fn add(path: &Pointer, value: impl Into<Value>) -> PatchOperation {
    PatchOperation::Add(AddOperation {
        path: path.to_buf(),
        value: value.into(),
    })
}

pub fn replace(path: &Pointer, value: impl Into<Value>) -> PatchOperation {
    PatchOperation::Replace(ReplaceOperation {
        path: path.to_buf(),
        value: value.into(),
    })
}

pub fn test(path: &Pointer, value: impl Into<Value>) -> PatchOperation {
    PatchOperation::Test(TestOperation {
        path: path.to_buf(),
        value: value.into(),
    })
}

pub fn remove(path: &Pointer) -> PatchOperation {
    PatchOperation::Remove(RemoveOperation {
        path: path.to_buf(),
    })
}

/// The pointer to a field of `metadata`.
pub fn in_metadata(field: &str) -> PointerBuf {
    PointerBuf::from_tokens(["metadata", field])
}
