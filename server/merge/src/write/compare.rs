//! The fields that a write touches, at the grain at which they are owned.

use serde_json::Value;

use crate::{
    FieldSet, Node, Schema, Step,
    pair::{PairedItems, changed_fields, fields, paired_items},
    schema::Form,
};

#[derive(Default)]
pub(super) struct Comparison {
    /// What is new or has a new value.
    pub written: FieldSet,
    pub removed: FieldSet,
}

impl Comparison {
    pub fn new(schema: &Schema, old: &Value, new: &Value, ignored: &FieldSet) -> Self {
        let Self { written, removed } = compare(schema.root(), Some(old), Some(new));
        Self {
            written: FieldSet {
                member: false,
                ..written
            }
            .outside(ignored),
            removed: removed.outside(ignored),
        }
    }

    fn add(&mut self, step: Step, below: Self) {
        self.removed.attach(step.clone(), below.removed);
        self.written.attach(step, below.written);
    }
}

fn compare(node: Node, old: Option<&Value>, new: Option<&Value>) -> Comparison {
    if old == new {
        Comparison::default()
    } else {
        compare_unequal(node, old, new)
    }
}

fn compare_unequal(node: Node, old: Option<&Value>, new: Option<&Value>) -> Comparison {
    let mut comparison = Comparison::default();
    comparison.written.member = old.is_none();
    comparison.removed.member = new.is_none();
    let is_change = old.is_some() && new.is_some();
    // Unknown content can change its form, and is then compared in both.
    let [old_form, new_form] = [old, new].map(|value| value.map(|value| node.form(value)));
    let forms = old_form
        .into_iter()
        .chain(new_form.filter(|_| new_form != old_form));
    let (old, new) = (old.unwrap_or(&Value::Null), new.unwrap_or(&Value::Null));
    for form in forms {
        match form {
            Form::Fields if fields(old).chain(fields(new)).next().is_some() => {
                for (name, old, new) in changed_fields(old, new) {
                    comparison.add(
                        Step::field(name),
                        compare_unequal(node.field_or_any(name), old, new),
                    );
                }
            }
            Form::Items if old.get(0).or(new.get(0)).is_some() => {
                for pair in paired_items(node, old, new) {
                    let below = compare_items(node.item_or_any(), &pair);
                    comparison.add(pair.step, below);
                }
            }
            _ => comparison.written.member |= is_change,
        }
    }
    comparison
}

/// Items that share a key count as one opaque thing, which is unlike any single item.
fn compare_items<'v>(node: Node, PairedItems { old, new, .. }: &PairedItems<'v>) -> Comparison {
    let single = |items: &[&'v Value]| items.first().copied().filter(|_| items.len() == 1);
    let mut comparison = compare(node, single(old), single(new));
    comparison.written.member |= new.len() > 1 && old != new;
    comparison.removed.member |= old.len() > 1 && new.len() <= 1;
    comparison
}
