//! Fills in the rules of aggregated ClusterRoles.

use serde_json::{Value, json};

use crate::cluster::Cluster;
use crate::json::Dotted;
use crate::key::Key;
use crate::kinds::CLUSTER_ROLES;
use crate::kinds::lifecycle::Part;
use crate::selector::LabelSelector;
use crate::write::Change;

impl Cluster {
    pub(super) fn aggregate_roles(&mut self) {
        let Some(resource) = self
            .catalog
            .find("rbac.authorization.k8s.io/v1", "clusterroles")
        else {
            return;
        };
        let aggregated = self
            .store
            .list(CLUSTER_ROLES, "")
            .filter(|(_, role)| role.has("aggregationRule"));
        for (key, role) in aggregated
            .map(|(key, role)| (key.clone(), role.clone()))
            .collect::<Vec<_>>()
        {
            let rules = self.selected_rules(&key, &role);
            if rules != role.items("rules") {
                let manifest = json!({
                    "apiVersion": resource.api_version, "kind": resource.kind,
                    "metadata": {"name": key.name}, "rules": rules,
                });
                let manager = "clusterrole-aggregation-controller";
                // Rules that were valid in one ClusterRole are valid in another.
                let _ = self.write_as(
                    manager,
                    &resource,
                    &key,
                    Part::Whole,
                    Change::Apply(manifest),
                );
            }
        }
    }

    /// The rules of the plain roles that this one selects, directly or through aggregated ones.
    fn selected_rules(&self, key: &Key, role: &Value) -> Vec<Value> {
        let (mut rules, mut seen, mut pending) = (Vec::new(), vec![key], vec![role]);
        while let Some(role) = pending.pop() {
            for selector in role
                .items("aggregationRule.clusterRoleSelectors")
                .iter()
                .map(LabelSelector::of)
            {
                for (key, part) in self.store.list(CLUSTER_ROLES, "") {
                    if !selector.matches(part.at("metadata.labels")) || seen.contains(&key) {
                        continue;
                    }
                    seen.push(key);
                    if part.has("aggregationRule") {
                        pending.push(part);
                    } else {
                        let new: Vec<_> = part
                            .items("rules")
                            .iter()
                            .filter(|it| !rules.contains(*it))
                            .collect();
                        rules.extend(new.into_iter().cloned());
                    }
                }
            }
        }
        rules
    }
}
