//! Walks a decoded object struct by struct, parents first, so that a rule written once for
//! `Container` holds in every kind that has one.

use serde_json::Value;

use super::field_path::FieldPath;
use super::types::{GoType, Struct, Type};

impl GoType {
    /// Lets `edit` change each struct. What it adds is visited too.
    pub fn edit_each(self, value: &mut Value, edit: &mut impl FnMut(&Struct, &mut Value)) {
        edit(self.root, value);
        for (name, child) in value
            .as_object_mut()
            .into_iter()
            .flatten()
            .filter(|(_, child)| may_hold_structs(child))
        {
            let Some((inner, holder)) = self.inside(name) else {
                continue;
            };
            match (holder, child) {
                (Holder::List, Value::Array(items)) => {
                    items.iter_mut().for_each(|it| inner.edit_each(it, edit))
                }
                (Holder::Field, child @ Value::Object(_)) => inner.edit_each(child, edit),
                _ => {}
            }
        }
    }

    /// Shows `inspect` each struct with its path. It answers whether to look inside that struct.
    pub fn inspect_each(
        self,
        value: &Value,
        inspect: &mut impl FnMut(&Struct, &str, &Value) -> bool,
    ) {
        self.inspect_at(&mut FieldPath::default(), value, inspect);
    }

    fn inspect_at(
        self,
        path: &mut FieldPath,
        value: &Value,
        inspect: &mut impl FnMut(&Struct, &str, &Value) -> bool,
    ) {
        if !inspect(self.root, path.as_str(), value) {
            return;
        }
        for (name, child) in value
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, child)| may_hold_structs(child))
        {
            let Some((inner, holder)) = self.inside(name) else {
                continue;
            };
            path.in_field(name, |path| match (holder, child) {
                (Holder::List, Value::Array(items)) => {
                    for (index, item) in items.iter().enumerate() {
                        path.in_item(index, |path| inner.inspect_at(path, item, inspect));
                    }
                }
                (Holder::Field, Value::Object(_)) => inner.inspect_at(path, child, inspect),
                _ => {}
            });
        }
    }

    fn inside(self, field: &str) -> Option<(Self, Holder)> {
        let (ty, holder) = match &self.root.fields.get(field)?.ty {
            Type::List(item) => (&**item, Holder::List),
            ty => (ty, Holder::Field),
        };
        let Type::Struct(at) = ty else { return None };
        Some((
            Self {
                root: self.types.structs.get(*at)?,
                ..self
            },
            holder,
        ))
    }
}

fn may_hold_structs(value: &Value) -> bool {
    value.is_object() || value.is_array()
}

enum Holder {
    Field,
    List,
}

impl Struct {
    /// Storage cannot tell an empty list from none, and gives both back as null.
    pub fn forget_empty_lists(&self, value: &mut Value) {
        for name in &self.never_omitted {
            if let Some(list) = value
                .get_mut(name)
                .filter(|it| it.as_array().is_some_and(Vec::is_empty))
            {
                *list = Value::Null;
            }
        }
    }
}
