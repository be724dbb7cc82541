//! Stands in for a kubelet and a provisioner, so that the real controllers get somewhere.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

use parking_lot::Mutex;

use crate::prelude::*;

/// Runs the pods of a namespace until it is dropped. That of a Job ends at once,
/// and fails if its image's tag is `broken`. One with the tag `slow` never starts.
pub struct Node {
    started: Arc<Mutex<Vec<String>>>,
    is_stopped: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Node {
    pub fn start(cluster: &Cluster) -> Self {
        let (started, is_stopped) = (Arc::default(), Arc::<AtomicBool>::default());
        let (cluster, log, stop) = (
            cluster.clone(),
            Arc::clone(&started),
            Arc::clone(&is_stopped),
        );

        let thread = thread::spawn(move || {
            let mut seen = BTreeSet::new();
            while !stop.load(Ordering::Relaxed) {
                provision(&cluster);
                run_pods(&cluster, &mut seen, &log);
                thread::sleep(Duration::from_millis(50));
            }
        });
        Self {
            started,
            is_stopped,
            thread: Some(thread),
        }
    }

    /// The pods that have started since the last question, each as `APP:TAG`.
    pub fn take_started(&self) -> Vec<String> {
        std::mem::take(&mut self.started.lock())
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.is_stopped.store(true, Ordering::Relaxed);
        let ended = self.thread.take().map(JoinHandle::join);
        assert!(thread::panicking() || ended.is_some_and(|it| it.is_ok()));
    }
}

fn provision(cluster: &Cluster) {
    for claim in cluster.list(&claim("any", "1Gi")) {
        let (metadata, spec) = (&claim["metadata"], &claim["spec"]);
        let volume = object("v1", "PersistentVolume", claim.uid());
        if !spec["volumeName"].is_null() || cluster.has(&volume) {
            continue;
        }

        let volume = volume.with_spec(json!({
            "storageClassName": spec["storageClassName"], "capacity": spec["resources"]["requests"],
            "accessModes": spec["accessModes"], "hostPath": {"path": "/a"},
            "claimRef": {
                "apiVersion": "v1", "kind": "PersistentVolumeClaim", "uid": metadata["uid"],
                "namespace": metadata["namespace"], "name": metadata["name"],
            },
        }));
        cluster.create("provisioner", &volume);
    }
}

fn run_pods(cluster: &Cluster, seen: &mut BTreeSet<String>, log: &Mutex<Vec<String>>) {
    for pod in cluster.list(&object("v1", "Pod", "any")) {
        if pod["status"]["phase"] != "Pending" {
            continue;
        }

        let image = pod["spec"]["containers"][0]["image"].as_str().unwrap();
        let tag = image.rsplit(':').next().unwrap();
        let status = match (pod["spec"]["restartPolicy"] == "Always", tag) {
            (_, "slow") => continue,
            (true, _) => {
                json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]})
            }
            (false, "broken") => json!({"phase": "Failed"}),
            (false, _) => json!({"phase": "Succeeded"}),
        };

        if seen.insert(pod.uid().to_owned()) {
            let app = pod["metadata"]["labels"]["app"].as_str().unwrap();
            log.lock().push(format!("{app}:{tag}"));
        }
        // The pod may be gone by now.
        let pod = pod.with(json!({"apiVersion": "v1", "kind": "Pod"}));
        cluster.try_patch("kubelet", &pod, "/status", &json!({"status": status}));
    }
}
