//! Steps for scenarios about deletion, the garbage collector and disturbed calls.

use crate::prelude::*;

pub const NO_OBJECTS: [Value; 0] = [];

/// Repeats a call as an operator does, for as long as it fails as retryable.
#[track_caller]
pub fn settle(call: &Call<ApplyRequest>) -> Outcome {
    for _ in 0..5 {
        let outcome = call.send();
        if outcome.failure.is_none() {
            return outcome;
        }
        outcome.is_retryable();
    }

    call.succeeds()
}

/// Repeats a clean-up until it says that the owner's finalizer may go.
#[track_caller]
pub fn until_ready(clean_up: impl Fn() -> Outcome) {
    eventually("the clean-up is ready", || {
        let outcome = clean_up();
        if outcome.failure.is_some() {
            outcome.is_retryable();
        }
        outcome.summary().ready
    });
}

/// Sends a call, and does something else while its request with this line is on the way.
pub fn interrupted(
    call: &Call<ApplyRequest>,
    tap: &Tap,
    line: &str,
    meanwhile: impl FnOnce(),
) -> Outcome {
    thread::scope(|scope| {
        let mut hold = tap.hold(line);
        let call = scope.spawn(|| call.send());
        hold.wait();
        meanwhile();
        hold.release();
        call.join().unwrap()
    })
}

/// Cuts a recreate off in its gap, by refusing each apply of `target` after its delete.
pub fn refuse_the_create(tap: &Tap, target: &str) {
    let (delete, patch) = (format!("delete {target}"), format!("patch {target}"));
    let mut is_deleted = false;

    tap.intercept(move |request| {
        let is_refused = is_deleted && request.line() == patch;
        is_deleted |= request.line() == delete;
        is_refused.then(|| Reply::failure(403, "Forbidden", "cut off"))
    });
}

/// Sends a second call while a request of the first is held. The second may wait for its turn,
/// so the request is let go once that call has ended or has had `head_start`.
pub fn overlap(mut hold: Hold, second: &Call<ApplyRequest>, head_start: Duration) -> Outcome {
    hold.wait();

    thread::scope(|scope| {
        let (done, finished) = std::sync::mpsc::channel();
        let call = scope.spawn(move || {
            let outcome = second.send();
            let _ = done.send(());
            outcome
        });
        let _ = finished.recv_timeout(head_start);
        hold.release();
        call.join().unwrap()
    })
}

/// Puts a finalizer on a live object.
pub fn pin(cluster: &Cluster, object: &Value) {
    let patch = json!({"metadata": {"finalizers": ["example.com/busy"]}});
    cluster.patch("controller", object, patch);
}

/// Takes every finalizer off a live object.
pub fn unpin(cluster: &Cluster, object: &Value) {
    let patch = json!({"metadata": {"finalizers": null}});
    cluster.patch("controller", object, patch);
}

/// Waits until the garbage collector has seen all that happened to objects of these kinds. It
/// sees each kind in order, so it has once it collects a copy that was made later.
pub fn let_the_collector_see(scene: &Scene, samples: &[&Value]) {
    let owner = new_owner(scene, "short-lived");
    let marker = |sample: &&Value| {
        let copy = sample.with_metadata(json!({"name": "marker"}));
        let owned = copy.with_metadata(controlled_by(&owner));
        scene.cluster.create("harness", &owned)
    };
    let markers: Vec<_> = samples.iter().map(marker).collect();

    scene.cluster.delete(&owner);
    eventually("the markers are collected", || {
        !markers.iter().any(|marker| scene.cluster.has(marker))
    });
}

/// Deletes an owner as `--cascade=orphan` does, and waits until its dependents are let go.
pub fn orphan(scene: &Scene, owner: &Value) {
    scene.cluster.delete_with(owner, "Orphan");
    eventually("the dependents are orphaned", || {
        let live = scene.cluster.find(owner).unwrap_or_default();
        let finalizers = live["metadata"]["finalizers"].as_array();
        !finalizers.is_some_and(|all| all.contains(&json!("orphan")))
    });
}

/// Deletes an owner as `--cascade=foreground` does, while one dependent is slow to go. Waits until
/// the garbage collector has taken every other ConfigMap that refers to the owner.
pub fn delete_in_the_foreground(scene: &Scene, owner: &Value) {
    let mut blocking = controlled_by(owner);
    blocking["ownerReferences"][0]["blockOwnerDeletion"] = true.into();
    let slow = note("slow").with_metadata(blocking);
    scene.cluster.create("controller", &slow);
    pin(&scene.cluster, &slow);
    let_the_collector_see(scene, &[&note("any")]);

    scene.cluster.delete_with(owner, "Foreground");
    eventually("only the slow dependent is left", || {
        let mut maps = scene.cluster.list(&slow);
        maps.retain(|map| owner_uids(map).contains(&owner.uid()));
        maps.len() == 1
    });
}

/// The uids in a live object's owner references.
pub fn owner_uids(live: &Value) -> Vec<&str> {
    let references = live["metadata"]["ownerReferences"].as_array();
    let uids = references.into_iter().flatten().map(|it| &it["uid"]);
    uids.filter_map(Value::as_str).collect()
}

/// The object is alive, and the garbage collector has no reason to take it.
#[track_caller]
pub fn assert_unowned(scene: &Scene, object: &Value) {
    assert_alive(scene, object);
    assert_eq!(owner_uids(&scene.cluster.get(object)), [""; 0]);
}

/// The names of the ConfigMaps and Secrets that applyd keeps for itself.
pub fn bookkeeping(scene: &Scene) -> Vec<String> {
    let all = [note("any"), login("any")].map(|it| scene.cluster.list(&it));
    let names = all.iter().flatten().map(|it| reference(it).name);
    names.filter(|name| name.starts_with("applyd-")).collect()
}

/// A cluster-scoped object that is named after the scene.
pub fn priority_class(scene: &Scene) -> Value {
    object("scheduling.k8s.io/v1", "PriorityClass", &scene.namespace).with(json!({"value": 1000}))
}
