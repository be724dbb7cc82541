//! Removing what an applier no longer asks for.

use serde_json::Value;

use crate::{FieldSet, Node, Schema, Step, pair::fields, schema::Form};

/// The object without what the applier owned `before` and nobody is among the `owned` of now.
///
/// Owning a field counts as a claim on the declared fields above it. So when the last owned field
/// of a struct goes, the struct goes too, with the defaults that the server put in it.
pub(super) fn release(schema: &Schema, object: &Value, before: &FieldSet, owned: &FieldSet) -> Value {
    let root = schema.root();
    let claims = |set: FieldSet| with_declared_parents(root, set);
    let remaining_without = |gone: &FieldSet| claims(schema.field_set(&without(root, object, gone)));

    let present = claims(schema.field_set(object));
    let before = claims(before.clone());
    let at_risk = present.difference(&remaining_without(&before));
    let unclaimed = at_risk.difference(&claims(owned.clone()));
    // What hangs below a part that stays is removed only if it was the applier's own.
    let released = present.difference(&remaining_without(&unclaimed)).intersection(&before);
    without(root, object, &released)
}

fn with_declared_parents(node: Node, set: FieldSet) -> FieldSet {
    let children = set.children.into_iter().map(|(step, below)| {
        let is_declared = matches!(&step, Step::Field(name) if node.declared_field(name).is_some());
        let below = with_declared_parents(node.below(&step), below).or_member(is_declared);
        (step, below)
    });
    FieldSet::branch(children).or_member(set.member)
}

/// A map or list that loses its last part turns null, as it does on the server.
fn without(node: Node, value: &Value, gone: &FieldSet) -> Value {
    let rest = |node: Node, step: &Step, part: &Value| match gone.children.get(step) {
        None => Some(part.clone()),
        Some(gone) if gone.member => None,
        Some(gone) => Some(without(node, part, gone)),
    };
    let (is_emptied, rest) = match node.form(value) {
        Form::Whole => return value.clone(),
        Form::Fields => {
            let kept: serde_json::Map<_, _> = fields(value)
                .filter_map(|(name, field)| {
                    Some((name.clone(), rest(node.field_or_any(name), &Step::field(name), field)?))
                })
                .collect();
            (kept.is_empty(), kept.into())
        }
        Form::Items => {
            let kept: Vec<_> =
                node.items(value).filter_map(|(step, item)| rest(node.item_or_any(), &step, item)).collect();
            (kept.is_empty(), kept.into())
        }
    };
    if is_emptied { Value::Null } else { rest }
}
