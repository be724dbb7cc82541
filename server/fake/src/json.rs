//! Reads and writes parts of an object by dotted path. Nothing here fails: what is absent, or has
//! another type, reads as empty, the way a Go struct's zero value does.

use serde_json::{Map, Value};

/// Access by a path such as `spec.template.spec`. The empty path is the value itself.
pub trait Dotted {
    fn at(&self, path: &str) -> &Value;
    fn at_mut(&mut self, path: &str) -> Option<&mut Value>;
    /// Sets one key, which may hold dots, in the map at `path`, and makes the maps on the way.
    fn insert_at(&mut self, path: &str, key: &str, value: impl Into<Value>);

    fn has(&self, path: &str) -> bool {
        !self.at(path).is_null()
    }

    fn text(&self, path: &str) -> &str {
        self.at(path).as_str().unwrap_or_default()
    }

    fn number(&self, path: &str) -> i64 {
        self.at(path).as_i64().unwrap_or_default()
    }

    fn is_true(&self, path: &str) -> bool {
        self.at(path) == true
    }

    fn items(&self, path: &str) -> &[Value] {
        self.at(path).as_array().map_or(&[], Vec::as_slice)
    }

    fn items_mut(&mut self, path: &str) -> &mut [Value] {
        self.at_mut(path)
            .and_then(Value::as_array_mut)
            .map_or(&mut [], Vec::as_mut_slice)
    }

    fn entries(&self, path: &str) -> impl Iterator<Item = (&String, &Value)> {
        self.at(path).as_object().into_iter().flatten()
    }

    fn lists(&self, path: &str, member: &str) -> bool {
        self.items(path).iter().any(|item| item == member)
    }

    fn set(&mut self, path: &str, value: impl Into<Value>) {
        let (parent, key) = split_last(path);
        self.insert_at(parent, key, value);
    }

    fn set_if_absent(&mut self, path: &str, value: impl Into<Value>) {
        if !self.has(path) {
            self.set(path, value);
        }
    }

    fn unset(&mut self, path: &str) -> Option<Value> {
        let (parent, key) = split_last(path);
        self.at_mut(parent)?.as_object_mut()?.remove(key)
    }

    /// Sets a list, or leaves it out if it is empty.
    fn set_items(&mut self, path: &str, items: Vec<Value>) {
        if items.is_empty() {
            self.unset(path);
        } else {
            self.set(path, items);
        }
    }

    fn push(&mut self, path: &str, item: impl Into<Value>) {
        let items = self
            .items(path)
            .iter()
            .cloned()
            .chain([item.into()])
            .collect();
        self.set_items(path, items);
    }

    fn retain(&mut self, path: &str, keep: impl Fn(&Value) -> bool) {
        let kept = self
            .items(path)
            .iter()
            .filter(|item| keep(item))
            .cloned()
            .collect();
        self.set_items(path, kept);
    }

    /// Makes this value agree with `source` at `path`, in absence too.
    fn copy_from(&mut self, source: &Value, path: &str) {
        let (parent, key) = split_last(path);
        match source.at(parent).get(key) {
            Some(value) => self.set(path, value.clone()),
            None => drop(self.unset(path)),
        }
    }
}

impl Dotted for Value {
    fn at(&self, path: &str) -> &Value {
        steps(path)
            .try_fold(self, |value, step| value.get(step))
            .unwrap_or(&Value::Null)
    }

    fn at_mut(&mut self, path: &str) -> Option<&mut Value> {
        steps(path).try_fold(self, |value, step| value.get_mut(step))
    }

    fn insert_at(&mut self, path: &str, key: &str, value: impl Into<Value>) {
        let slot = steps(path).chain([key]).try_fold(self, |parent, step| {
            if !parent.is_object() {
                *parent = Map::new().into();
            }
            Some(parent.as_object_mut()?.entry(step).or_insert(Value::Null))
        });
        if let Some(slot) = slot {
            *slot = value.into();
        }
    }
}

fn steps(path: &str) -> impl Iterator<Item = &str> {
    // A set of one is searched for bytewise, which on such short text beats the call to memchr.
    path.split(['.']).filter(|step| !step.is_empty())
}

fn split_last(path: &str) -> (&str, &str) {
    path.rsplit_once(['.']).unwrap_or(("", path))
}

/// The length of a value's JSON text.
pub fn encoded_size(value: &Value) -> usize {
    serde_json::to_vec(value).map_or(0, |text| text.len())
}
