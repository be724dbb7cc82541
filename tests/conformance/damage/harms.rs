//! The ways in which one field of an object is damaged. They know nothing of what the field means.

use json_patch::jsonptr::PointerBuf;
use serde_json::{Value, json};

/// An object that differs from a valid one at `pointer`.
pub struct Damaged {
    pub pointer: PointerBuf,
    /// None if the field is left out.
    pub value: Option<Value>,
}

impl Damaged {
    pub fn apply_to(&self, valid: &Value) -> Value {
        let mut object = valid.clone();

        match &self.value {
            Some(value) => *object.pointer_mut(self.pointer.as_str()).unwrap() = value.clone(),
            None => drop(self.pointer.delete(&mut object)),
        }
        object
    }
}

pub fn all(valid: &Value) -> Vec<Damaged> {
    let mut found = Vec::new();
    visit_parts(valid, &PointerBuf::new(), &mut found);

    // These choose the URL.
    let fixed = ["/apiVersion", "/kind", "/metadata/namespace"];
    found.retain(|it| !fixed.contains(&it.pointer.as_str()));
    found
}

fn visit_parts(whole: &Value, at: &PointerBuf, found: &mut Vec<Damaged>) {
    let fields = whole.as_object().into_iter().flatten();
    let fields = fields.map(|(name, it)| (at.with_trailing_token(name.as_str()), it));
    let items = whole.as_array().into_iter().flatten().enumerate();
    let items = items.map(|(index, it)| (at.with_trailing_token(index), it));

    for (pointer, part) in fields.chain(items) {
        let values = replacements(part).into_iter().filter(|it| it != part);
        found.extend(values.map(Some).chain([None]).map(|value| Damaged {
            pointer: pointer.clone(),
            value,
        }));
        visit_parts(part, &pointer, found);
    }
}

fn replacements(value: &Value) -> Vec<Value> {
    match value {
        Value::Null => Vec::new(),
        Value::Bool(truth) => vec![json!(!truth)],
        Value::Number(_) => [-1, 0, 1, 70_000, i32::MAX].map(Value::from).into(),
        Value::String(text) => {
            let fixed = [
                "",
                "other",
                "Not a name!",
                "-1",
                "0",
                "150%",
                "../up",
                "/a/b",
                "*",
                "10.0.0.1",
            ];
            let derived = [
                text.to_uppercase(),
                format!("{text} "),
                format!("{text}.x"),
                "a".repeat(300),
            ];
            fixed
                .map(Value::from)
                .into_iter()
                .chain(derived.map(Value::from))
                .collect()
        }
        Value::Array(items) => {
            let repeated = items.iter().chain(items.first()).cloned().collect();
            vec![json!([]), repeated]
        }
        Value::Object(fields) => {
            let mut extended = fields.clone();
            extended.extend(
                fields
                    .values()
                    .next()
                    .map(|it| ("Not a key!".to_owned(), it.clone())),
            );
            vec![json!({}), extended.into()]
        }
    }
}
