//! Steps that many scenarios take.

use applyd_api::v1::patch_request::Patch;
use applyd_api::v1::{ExtractRequest, PatchRequest};

use crate::prelude::*;

pub const LONG_AGO: &str = "2024-01-02T03:04:05Z";

/// Creates a CRD behind applyd's back, and waits until the cluster serves it.
pub fn install(scene: &Scene, crd: &Value) {
    scene.cluster.apply("installer", crd);
    scene.cluster.wait_until_served(crd);
}

/// A scene whose cluster serves Widgets.
pub fn scene_with_widgets() -> Scene<'static> {
    let scene = scene();
    install(&scene, &widget_crd(&scene));
    scene
}

/// A live object that can own others.
pub fn new_owner(scene: &Scene, name: &str) -> Value {
    scene
        .cluster
        .create("user", &object("v1", "ServiceAccount", name))
}

/// The metadata of an object that `owner` controls.
pub fn controlled_by(owner: &Value) -> Value {
    json!({"ownerReferences": [{
        "apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": owner["metadata"]["name"],
        "uid": owner.uid(), "controller": true,
    }]})
}

/// Creates an object as `kubectl apply` without `--server-side` does.
pub fn apply_client_side(scene: &Scene, object: &Value) -> Value {
    let annotations =
        json!({"kubectl.kubernetes.io/last-applied-configuration": object.to_string()});
    scene.cluster.create(
        "kubectl-client-side-apply",
        &object.with_metadata(json!({"annotations": annotations})),
    )
}

/// Creates a StorageClass whose claims can grow, and returns its name.
pub fn expandable_class(scene: &Scene) -> String {
    let class = storage_class(&scene.namespace).with(json!({"allowVolumeExpansion": true}));
    scene.cluster.create("admin", &class);
    scene.namespace.clone()
}

/// Binds a claim of an expandable class as the volume controller would, and waits until it may grow.
pub fn bind(scene: &Scene, claim: &Value) {
    let live = scene.cluster.patch(
        "kube-controller-manager",
        claim,
        json!({"spec": {"volumeName": "disk-1"}}),
    );
    let capacity = &live["spec"]["resources"]["requests"];
    scene
        .cluster
        .set_status(claim, json!({"phase": "Bound", "capacity": capacity}));
    await_expandable(scene, claim);
}

/// Waits until a bound claim may grow.
pub fn await_expandable(scene: &Scene, claim: &Value) {
    let grown = claim.with_spec(json!({"resources": {"requests": {"storage": "1Ti"}}}));
    eventually("admission has seen the class", || {
        scene
            .cluster
            .try_apply("probe", &grown, "dryRun=All&force=true")
            .status
            == 200
    });
}

/// Gives a Deployment the status of a finished rollout.
pub fn roll_out(cluster: &Cluster, deployment: &Value) {
    let live = cluster.get(deployment);
    let replicas = &live["spec"]["replicas"];
    let status = json!({
        "observedGeneration": live["metadata"]["generation"],
        "replicas": replicas, "updatedReplicas": replicas, "readyReplicas": replicas, "availableReplicas": replicas,
        "conditions": [
            {"type": "Available", "status": "True"},
            {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"},
        ],
    });
    cluster.set_status(deployment, status);
}

/// Gives a Job the status of one that has succeeded.
pub fn complete(cluster: &Cluster, job: &Value) {
    let status = json!({"completionTime": LONG_AGO, "succeeded": 1});
    end_job(cluster, job, status, ["SuccessCriteriaMet", "Complete"]);
}

/// Gives a Job the status of one that has failed.
pub fn fail(cluster: &Cluster, job: &Value) {
    end_job(
        cluster,
        job,
        json!({"failed": 1}),
        ["FailureTarget", "Failed"],
    );
}

fn end_job(cluster: &Cluster, job: &Value, status: Value, conditions: [&str; 2]) {
    let reason = if conditions[1] == "Failed" {
        "BackoffLimitExceeded"
    } else {
        "CompletionsReached"
    };
    let conditions = conditions.map(|it| json!({"type": it, "status": "True", "reason": reason}));

    let ended = json!({"startTime": LONG_AGO, "ready": 0, "active": 0, "conditions": conditions});
    cluster.set_status(job, status.with(ended));
}

/// Waits until a Job exists, and is not suspended.
pub fn await_start(cluster: &Cluster, job: &Value) {
    eventually("the Job has started", || {
        cluster
            .find(job)
            .is_some_and(|it| it["spec"]["suspend"] != true)
    });
}

/// The names of all objects of a kind, but for applyd's own and the cluster's.
pub fn names_of(scene: &Scene, like: &Value) -> Vec<String> {
    let objects = scene.cluster.list(like).into_iter();
    let names = objects.map(|it| it["metadata"]["name"].as_str().unwrap().to_owned());

    names
        .filter(|it| !it.starts_with("applyd-set-") && it != "kube-root-ca.crt")
        .collect()
}

/// Sends a call until applyd answers it from memory: once to write, once to prove the no-op.
#[track_caller]
pub fn prove(call: &Call<ApplyRequest>) {
    call.succeeds();
    call.gives(Unchanged);
    call.gives(Unchanged).has_basis(Remembered);
}

/// The object is exactly as it was when it was read.
#[track_caller]
pub fn assert_untouched(scene: &Scene, before: &Value) {
    assert_eq!(&scene.cluster.get(before), before);
}

/// The object exists, and nobody has asked to delete it.
#[track_caller]
pub fn assert_alive(scene: &Scene, object: &Value) {
    assert_eq!(
        scene.cluster.get(object)["metadata"]["deletionTimestamp"],
        Value::Null
    );
}

/// The object is gone, or only finalizers hold it.
#[track_caller]
pub fn assert_deleted(scene: &Scene, object: &Value) {
    let live = scene.cluster.find(object);
    assert!(
        live.as_ref()
            .is_none_or(|live| live["metadata"]["deletionTimestamp"].is_string()),
        "{live:#?}"
    );
}

pub fn extract_request(scene: &Scene, object: &Value) -> ExtractRequest {
    ExtractRequest {
        object: Some(scene.reference(object)),
        field_manager: MANAGER.into(),
        ..Default::default()
    }
}

/// What the operator has applied to an object.
pub fn extract(scene: &Scene, object: &Value) -> Value {
    serde_json::from_str(
        &scene
            .applyd
            .extract(extract_request(scene, object))
            .unwrap()
            .object_json,
    )
    .unwrap()
}

pub fn patch_request(scene: &Scene, object: &Value, patch: Patch) -> PatchRequest {
    let object = Some(scene.reference(object));
    PatchRequest {
        object,
        patch: Some(patch),
        field_manager: MANAGER.into(),
        ..Default::default()
    }
}

/// managedFields count whole seconds, and some faults show only once that clock has moved on.
pub fn let_the_clock_tick() {
    thread::sleep(Duration::from_millis(1100));
}

/// The garbage collector orphans only the ConfigMaps that it has seen, and it sees them in order.
pub fn let_the_garbage_collector_catch_up(scene: &Scene) {
    let owner = new_owner(scene, "short-lived");
    let marker = scene.cluster.create(
        "harness",
        &note("marker").with_metadata(controlled_by(&owner)),
    );
    scene.cluster.delete(&owner);
    eventually("the marker is collected", || !scene.cluster.has(&marker));
}
