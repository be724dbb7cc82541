//! From bindings to the rules that a user has.

use serde_json::Value;

use super::right::Right;
use super::user::{User, account_name};
use crate::json::Dotted;
use crate::key::Key;
use crate::kinds::{CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES};
use crate::store::Store;
use crate::stored::Stored;

pub fn allows(store: &Store, user: &User, right: &Right) -> bool {
    user.is_master() || is_granted(&roles_of(store, user, &right.namespace), right)
}

pub fn is_granted(roles: &[Stored], right: &Right) -> bool {
    rules(roles).any(|rule| right.is_allowed_by(rule))
}

pub fn rules(roles: &[Stored]) -> impl Iterator<Item = &Value> {
    roles.iter().flat_map(|role| role.items("rules"))
}

/// Those that hold across the cluster, and then those of the namespace if there is one.
pub fn roles_of(store: &Store, user: &User, namespace: &str) -> Vec<Stored> {
    let in_namespace = store.list(ROLE_BINDINGS, namespace);
    let bindings = store
        .list(CLUSTER_ROLE_BINDINGS, "")
        .chain(in_namespace.take_while(|_| !namespace.is_empty()));

    bindings
        .filter(|(key, binding)| {
            let mut subjects = binding.items("subjects").iter();
            subjects.any(|subject| is_subject(user, subject, &key.namespace))
        })
        .filter_map(|(key, binding)| store.get(&role_key(binding, &key.namespace)))
        .collect()
}

pub fn role_key(binding: &Value, namespace: &str) -> Key {
    let name = binding.text("roleRef.name");

    match binding.text("roleRef.kind") {
        "Role" => Key::new(ROLES, namespace, name),
        _ => Key::new(CLUSTER_ROLES, "", name),
    }
}

fn is_subject(user: &User, subject: &Value, binding_namespace: &str) -> bool {
    let name = subject.text("name");

    match subject.text("kind") {
        "User" => user.name == name,
        "Group" => user.groups.iter().any(|group| group == name),
        _ => {
            let namespace = subject.at("namespace").as_str();
            user.name == account_name(namespace.unwrap_or(binding_namespace), name)
        }
    }
}
