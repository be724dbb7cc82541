//! The roles that grant some rights and no others.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::right::Right;
use crate::json::Dotted;
use crate::kinds::defaults::RBAC;

/// A ClusterRole for the rights that have no namespace, and a Role for each namespace that needs
/// more. The names of objects are left out, since the next custom resource will have others.
pub fn smallest_roles(name: &str, rights: &[Right]) -> Vec<Value> {
    let everywhere: BTreeSet<_> = rights
        .iter()
        .filter(|it| it.namespace.is_empty())
        .map(|it| (&it.group, &it.resource, &it.verb))
        .collect();

    let mut by_namespace = BTreeMap::<_, Vec<_>>::new();
    for it in rights {
        if it.namespace.is_empty() || !everywhere.contains(&(&it.group, &it.resource, &it.verb)) {
            by_namespace.entry(&it.namespace).or_default().push(it);
        }
    }

    let roles = by_namespace.into_iter().map(|(namespace, rights)| {
        let mut role = json!({
            "apiVersion": format!("{RBAC}/v1"), "kind": "ClusterRole",
            "metadata": {"name": name}, "rules": rules(&rights),
        });
        if !namespace.is_empty() {
            role.set("kind", "Role");
            role.set("metadata.namespace", namespace.as_str());
        }
        role
    });
    roles.collect()
}

/// The resources of a group that have the same verbs share a rule.
fn rules(rights: &[&Right]) -> Vec<Value> {
    let mut verbs = BTreeMap::<_, BTreeSet<_>>::new();
    for it in rights {
        let target = (&it.url, &it.group, &it.resource);
        verbs.entry(target).or_default().insert(&it.verb);
    }

    let mut resources = BTreeMap::<_, Vec<_>>::new();
    for ((url, group, resource), verbs) in verbs {
        resources
            .entry((url, group, verbs))
            .or_default()
            .push(resource);
    }

    let rules = resources
        .into_iter()
        .map(|((url, group, verbs), resources)| {
            if url.is_empty() {
                json!({"apiGroups": [group], "resources": resources, "verbs": verbs})
            } else {
                json!({"nonResourceURLs": [url], "verbs": verbs})
            }
        });
    rules.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resources_with_the_same_verbs_share_a_rule_and_a_role_repeats_nothing() {
        let rights = [
            Right::new("list", "", "pods"),
            Right::new("list", "", "pods").on("shop", ""),
            Right::new("get", "", "secrets").on("shop", ""),
            Right::new("get", "", "services").on("shop", ""),
            Right::new("get", "apps", "deployments").on("shop", ""),
            Right::new("patch", "apps", "deployments").on("shop", ""),
        ];
        let [cluster, shop] = smallest_roles("mine", &rights).try_into().unwrap();

        assert_eq!(cluster["kind"], "ClusterRole");
        assert_eq!(
            cluster["rules"],
            json!([{"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}])
        );
        assert_eq!(
            shop["metadata"],
            json!({"name": "mine", "namespace": "shop"})
        );
        assert_eq!(
            shop["rules"],
            json!([
                {"apiGroups": [""], "resources": ["secrets", "services"], "verbs": ["get"]},
                {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["get", "patch"]},
            ])
        );
    }
}
