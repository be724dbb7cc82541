//! What a write does to an object and to its owners.

mod apply;
mod compare;
mod last_applied;
mod merge;
mod release;
mod update;

use std::{mem::take, sync::LazyLock};

use serde_json::{Value, json};

use self::compare::Comparison;
pub use self::{
    apply::{ApplyFailure, ApplyParams, Conflict},
    update::UpdateParams,
};
use crate::{Entry, FieldSet, ManagedFields, Node, Path, Schema, Shape, pair::fields};

/// The fields that identify an object or that the server sets. No entry records them.
static NEVER_OWNED: LazyLock<FieldSet> = LazyLock::new(|| {
    let top = ["apiVersion", "kind", "metadata"].map(|name| Path::fields([name]));
    let metadata = [
        "clusterName",
        "creationTimestamp",
        "generation",
        "managedFields",
        "name",
        "namespace",
        "resourceVersion",
        "selfLink",
        "uid",
    ];
    top.into_iter()
        .chain(metadata.map(|name| Path::fields(["metadata", name])))
        .collect()
});

impl Schema {
    /// What the server takes for the live object when there is none.
    fn blank(&self) -> Value {
        self.blank.as_deref().cloned().unwrap_or_else(|| json!({}))
    }
}

impl ManagedFields {
    /// Follows changes of the schema: who owned part of what is now atomic owns all of it.
    fn adapt_to(&mut self, schema: &Schema) {
        for entry in &mut self.entries {
            collapse_atomic(schema.root(), &mut entry.fields);
        }
    }

    /// Takes from every owner what a write has changed or removed.
    fn give_up(&mut self, comparison: Comparison) {
        let lost = comparison.written.union(&comparison.removed);
        for entry in &mut self.entries {
            entry.fields = take(&mut entry.fields).difference(&lost);
        }
        self.entries.retain(|entry| !entry.fields.is_empty());
    }

    /// Removes and returns the entry that has the same owner as `like`.
    fn take(&mut self, like: &Entry) -> Option<Entry> {
        let owner = like.owner();
        self.entries
            .extract_if(.., |entry| entry.owner() == owner)
            .last()
    }
}

fn collapse_atomic(node: Node, owned: &mut FieldSet) {
    // The server does not look into maps of which it knows nothing.
    let is_free_form = node.shape() != Shape::List
        && node.field_names().next().is_none()
        && node
            .element()
            .is_none_or(|element| element.shape() == Shape::Any);
    if is_free_form {
        return;
    }
    if node.is_atomic() && !owned.children.is_empty() {
        *owned = FieldSet::LEAF;
    }
    for (step, owned) in &mut owned.children {
        collapse_atomic(node.below(step), owned);
    }
}

fn api_version(object: &Value) -> String {
    object["apiVersion"].as_str().unwrap_or_default().to_owned()
}

/// managedFields are half of an object, so they are not copied only to be dropped.
fn without_managed_fields(object: &Value) -> Value {
    let copy = |(name, value): (&String, &Value)| (name.clone(), value.clone());
    let field = |(name, value): (&String, &Value)| match (name.as_str(), value) {
        ("metadata", Value::Object(metadata)) => (
            name.clone(),
            metadata
                .iter()
                .filter(|(name, _)| *name != "managedFields")
                .map(copy)
                .collect(),
        ),
        _ => copy((name, value)),
    };
    fields(object).map(field).collect()
}
