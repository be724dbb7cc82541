//! Arrays, Lists and kinds such as ConfigMapList, which stand for their items.

use serde_json::{Map, Value};

type Object = Map<String, Value>;

/// A custom kind such as AllowList can have `items` too. Unlike a list, it has a name.
pub(crate) fn is_list(object: &Object) -> bool {
    let kind = object.get("kind").and_then(Value::as_str).unwrap_or_default();
    let name = object.get("metadata").and_then(|metadata| metadata.get("name")?.as_str());
    matches!(object.get("items"), Some(Value::Array(_) | Value::Null))
        && (kind == "List" || (kind.ends_with("List") && name.unwrap_or_default().is_empty()))
}

/// What a value stands for.
pub(crate) enum Content {
    Object(Object),
    Items(Vec<Value>),
    /// Something else, by the name of its type.
    Other(&'static str),
}

impl From<Value> for Content {
    fn from(value: Value) -> Self {
        match value {
            Value::Object(list) if is_list(&list) => Self::Items(items(list)),
            Value::Object(object) => Self::Object(object),
            Value::Array(items) => Self::Items(items),
            Value::Null => Self::Other("null"),
            Value::Bool(_) => Self::Other("a boolean"),
            Value::Number(_) => Self::Other("a number"),
            Value::String(_) => Self::Other("plain text"),
        }
    }
}

/// The API server leaves apiVersion and kind out of the items of a built-in kind's list.
fn items(mut list: Object) -> Vec<Value> {
    let Some(Value::Array(mut items)) = list.remove("items") else { return Vec::new() };
    let field = |name| list.get(name).and_then(Value::as_str).filter(|text| text.len() <= MAX_TYPE_BYTES);
    let kind = field("kind").and_then(|kind| kind.strip_suffix("List")).filter(|kind| !kind.is_empty());
    if let (Some(api_version), Some(kind)) = (field("apiVersion"), kind) {
        let objects = items.iter_mut().filter_map(Value::as_object_mut).filter(|item| !item.is_empty());
        for item in objects.filter(|item| !item.contains_key("apiVersion") && !item.contains_key("kind")) {
            item.insert("apiVersion".to_owned(), api_version.into());
            item.insert("kind".to_owned(), kind.into());
        }
    }
    items
}

/// No group and version, nor any kind, is longer. It bounds what is copied into each item.
const MAX_TYPE_BYTES: usize = 320;
