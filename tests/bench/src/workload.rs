//! The objects that are applied.

use serde_json::{Value, json};

/// Two-container Deployments with ten variables each. `revision` is their image's tag.
pub fn deployments(namespace: &str, count: usize, revision: usize) -> Vec<Value> {
    let variables: Vec<Value> = (0..10)
        .map(|index| json!({"name": format!("SETTING_{index}"), "value": format!("value-{index}")}))
        .collect();
    let container = |name: &str| json!({"name": name, "image": format!("example.invalid/{name}:{revision}"), "env": variables});
    let deployment = |index| {
        let labels = json!({"app": format!("shop-{index}")});
        json!({
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": {"name": format!("shop-{index}"), "namespace": namespace},
            "spec": {
                "selector": {"matchLabels": labels},
                "template": {
                    "metadata": {"labels": labels},
                    "spec": {"containers": [container("web"), container("proxy")]},
                },
            },
        })
    };
    (0..count).map(deployment).collect()
}

pub fn config_maps(namespace: &str, count: usize) -> Vec<Value> {
    let config_map = |index| {
        let metadata = json!({"name": format!("settings-{index}"), "namespace": namespace});
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"colour": "blue"}})
    };
    (0..count).map(config_map).collect()
}
