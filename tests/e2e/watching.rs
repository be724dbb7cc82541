//! Steps for scenarios about Watch.

use crate::prelude::*;

/// Somebody else changes the colour of the ConfigMap `settings`.
pub fn repaint(scene: &Scene, colour: &str) -> Value {
    let patch = json!({"data": {"colour": colour}});
    scene.cluster.patch("editor", &settings("any"), patch)
}

/// Asserts that nothing has triggered so far. Each kind's changes arrive in order,
/// so that is shown by the trigger for a later change of each of these kinds.
#[track_caller]
pub fn assert_quiet(scene: &Scene, watch: &mut Listener, samples: &[&Value]) {
    let canary =
        |it: &&Value| it.with_metadata(json!({"name": "canary", "labels": {"is": "alive"}}));
    let canaries: Vec<Value> = samples.iter().map(canary).collect();
    let call = scene.apply(canaries.clone()).prune("canary").force();

    for canary in &canaries {
        call.succeeds();
        let patch = json!({"metadata": {"labels": {"is": "dead"}}});
        scene.cluster.patch("editor", canary, patch);

        let kind = canary["kind"].as_str().unwrap();
        let expected = format!("canary: {kind} canary drifted at .metadata.labels.is by editor");
        assert_eq!(watch.line(), expected);
    }
}

/// The requests since the tap was last asked, but for lists and watches.
pub fn by_object(tap: &Tap) -> Vec<String> {
    let requests = tap.take().into_iter();
    let requests = requests.filter(|it| !matches!(it.verb, "list" | "watch"));

    // A parent's name is a hash.
    let line = |it: Exchange| match it.target.contains("applyd-set-") {
        true => format!("{} the parent", it.verb),
        false => it.line(),
    };
    requests.map(line).collect()
}

/// An apply of the owner's status.
pub fn status_of(owner: &Value, phase: &str) -> applyd_api::v1::Manifest {
    let name = owner["metadata"]["name"].as_str().unwrap();
    let condition = json!({"type": "Ready", "status": "True", "reason": phase});

    let body = object(owner["apiVersion"].as_str().unwrap(), "Widget", name)
        .with_metadata(json!({"uid": owner.uid()}))
        .with(json!({"status": {"phase": phase, "conditions": [condition]}}));
    manifest(body).subresource("status")
}
