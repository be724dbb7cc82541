//! Plays the Deployment controller, since the control plane has no nodes on which pods could run.

use std::thread;

use anyhow::{Result, anyhow};
use serde_json::json;

use crate::{measure::in_parallel, pages::Pages};

/// Does `work`, and meanwhile makes each of the next `count` new Deployments available as it appears.
pub fn during<T>(pages: &Pages, count: usize, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let watch = pages.watch("/apis/apps/v1", "deployments")?;
    let admin = pages.admin.clone();
    let status = json!({
        "observedGeneration": 1,
        "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1,
        "conditions": [
            {"type": "Available", "status": "True", "reason": "MinimumReplicasAvailable"},
            {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"},
        ],
    });

    let controller = thread::spawn(move || -> Result<()> {
        // Several at a time, so that no operator is timed waiting for this.
        in_parallel(&vec![(); count], |()| {
            let (_, deployment) = watch.next("ADDED")?;
            admin.set_status(&deployment, status.clone());
            Ok(())
        })?;
        Ok(())
    });

    let result = work()?;
    controller
        .join()
        .map_err(|_| anyhow!("a Deployment's status was refused"))??;
    Ok(result)
}
