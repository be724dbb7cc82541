//! Whether a password ever changes, however briefly.

use std::collections::HashMap;

use applyd_harness::{Cluster, Scene, reference};
use serde_json::Value;

/// Follows every version of the shops' Secrets.
pub struct Passwords {
    cluster: Cluster,
    path: String,
    version: Value,
    first: HashMap<String, Value>,
    /// Versions that had another password, and were marked as not yet final.
    pub interim: usize,
}

impl Passwords {
    pub fn watch(scene: &Scene) -> Self {
        let path = format!("/api/v1/namespaces/{}/secrets", scene.namespace);
        let list = scene.cluster.read(&path).ok();
        let secrets = list["items"].as_array().unwrap().iter();
        Self {
            first: secrets
                .map(|it| (reference(it).name, it["data"]["password"].clone()))
                .collect(),
            version: list["metadata"]["resourceVersion"].clone(),
            cluster: scene.cluster.clone(),
            interim: 0,
            path,
        }
    }

    /// Watches for two seconds from where it left off. Gives the number of versions.
    pub fn check_news(&mut self) -> usize {
        let version = self.version.as_str().unwrap();
        let watch = format!(
            "{}?watch=true&timeoutSeconds=2&resourceVersion={version}",
            self.path
        );
        let events: Vec<Value> = match self.cluster.read(&watch).ok() {
            Value::String(lines) => lines
                .lines()
                .map(|line| serde_json::from_str(line).unwrap())
                .collect(),
            event => vec![event],
        };

        let mut versions = 0;
        for event in &events {
            assert_ne!(event["type"], "ERROR", "{event}");
            let secret = &event["object"];
            self.version = secret["metadata"]["resourceVersion"].clone();
            let Some(first) = self.first.get(&reference(secret).name) else {
                continue;
            };

            versions += 1;
            if secret["data"]["password"] != *first {
                let mark = &secret["metadata"]["annotations"]["applyd.io/recreating"];
                assert!(mark.is_string(), "the password changed: {event:#}");
                self.interim += 1;
            }
        }
        versions
    }
}
