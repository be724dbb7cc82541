//! The annotations by which other tools are told not to delete an object.

use serde_json::Value;

use crate::object::Object;

const MARKS: [(&str, &str); 5] = [
    ("helm.sh/resource-policy", "keep"),
    ("kustomize.toolkit.fluxcd.io/prune", "disabled"),
    ("kapp.k14s.io/delete-strategy", "orphan"),
    ("argocd.argoproj.io/sync-options", "Prune=false"),
    ("argocd.argoproj.io/sync-options", "Delete=false"),
];

/// For a marked object that refers to its owner.
pub const GOES_WITH_OWNER: &str =
    "it still goes when its owner does; only retain lets it outlive that";

/// The first mark that `object` has, as `KEY: VALUE`.
pub fn of(object: &Value) -> Option<String> {
    let mut marks = MARKS.into_iter();
    let (key, value) = marks.find(|(key, value)| object.annotation_lists(key, value))?;

    Some(format!("{key}: {value}"))
}
