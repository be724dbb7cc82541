//! Arrays, Lists and kinds such as ConfigMapList, which stand for their items.

use serde_json::{Map, Value};

type Object = Map<String, Value>;

/// A custom kind such as AllowList can have `items` too. Unlike a list, it has a name.
pub(crate) fn is_list(object: &Object) -> bool {
    let kind = object
        .get("kind")
        .and_then(Value::as_str)
        .unwrap_or_default();
    let name = object
        .get("metadata")
        .and_then(|metadata| metadata.get("name")?.as_str());
    matches!(object.get("items"), Some(Value::Array(_) | Value::Null))
        && (kind == "List" || (kind.ends_with("List") && name.unwrap_or_default().is_empty()))
}

/// What a value stands for.
pub(crate) enum Content {
    Object(Object),
    Items(Box<dyn Iterator<Item = Value>>),
    /// Something else, by the name of its type.
    Other(&'static str),
}

impl From<Value> for Content {
    fn from(value: Value) -> Self {
        match value {
            Value::Object(list) if is_list(&list) => Self::Items(Box::new(items(list))),
            Value::Object(object) => Self::Object(object),
            Value::Array(items) => Self::Items(Box::new(items.into_iter())),
            Value::Null => Self::Other("null"),
            Value::Bool(_) => Self::Other("a boolean"),
            Value::Number(_) => Self::Other("a number"),
            Value::String(_) => Self::Other("plain text"),
        }
    }
}

/// The API server leaves apiVersion and kind out of the items of a built-in kind's list. Each gets
/// them only as it is taken, so that the limit on objects bounds the copies.
fn items(mut list: Object) -> impl Iterator<Item = Value> {
    let items = if let Some(Value::Array(items)) = list.remove("items") {
        items
    } else {
        Vec::new()
    };
    let field = |name| {
        list.get(name)
            .and_then(Value::as_str)
            .filter(|text| text.len() <= MAX_TYPE_BYTES)
    };
    let kind = field("kind")
        .and_then(|kind| kind.strip_suffix("List"))
        .filter(|kind| !kind.is_empty());
    let item_type = field("apiVersion")
        .map(str::to_owned)
        .zip(kind.map(str::to_owned));
    items.into_iter().map(move |mut item| {
        let is_untyped = |item: &&mut Object| {
            !item.is_empty() && !item.contains_key("apiVersion") && !item.contains_key("kind")
        };
        if let Some((item, (api_version, kind))) = item
            .as_object_mut()
            .filter(is_untyped)
            .zip(item_type.clone())
        {
            item.insert("apiVersion".to_owned(), api_version.into());
            item.insert("kind".to_owned(), kind.into());
        }
        item
    })
}

/// No group and version, nor any kind, is longer. It bounds what is copied into each item.
const MAX_TYPE_BYTES: usize = 320;
