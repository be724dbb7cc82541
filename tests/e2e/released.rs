//! What the released ef18861 wrote for one reconcile, as recorded in `released.json`.

use applyd_api::v1::Manifest;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use sha2::{Digest, Sha256};

use crate::lifecycle::priority_class;
use crate::prelude::*;

pub const RECORDING: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/e2e/released.json");

/// What that release calls the parent of the unnamed set of the ServiceAccount `shop`.
pub const PARENT: &str = "applyd-set-6cbb335316f4a1093bf063f6";

/// A member in another namespace than its owner.
pub fn abroad(scene: &Scene) -> Value {
    note(&scene.namespace).with_metadata(json!({"namespace": "default"}))
}

/// The reconcile that was recorded. It had an owner and prune.
pub fn intent(scene: &Scene) -> Vec<Manifest> {
    vec![
        manifest(settings("blue")),
        manifest(login("fake-one")).retain(),
        manifest(service("web")),
        manifest(priority_class(scene)),
        manifest(abroad(scene)),
    ]
}

/// The placeholders of the recording, and what they stand for in this scene.
pub fn placeholders(scene: &Scene, owner: &Value) -> [(&'static str, String); 3] {
    let digest = Sha256::digest(format!("{PARENT}.{}.ConfigMap.", scene.namespace));
    let id = format!("applyset-{}-v1", BASE64_URL_SAFE_NO_PAD.encode(digest));
    [
        ("SET-ID", id),
        ("OWNER-UID", owner.uid().into()),
        ("NAMESPACE", scene.namespace.clone()),
    ]
}

/// The metadata of a live object, without what differs from run to run.
pub fn lasting_metadata(live: &Value) -> Value {
    live.substance()["metadata"].with(json!({"uid": null, "creationTimestamp": null}))
}

/// Sends the recorded applies, and checks that they leave what that release left. Gives the owner.
pub fn replay(scene: &Scene) -> Value {
    let owner = new_owner(scene, "shop");
    let mut text = std::fs::read_to_string(RECORDING).unwrap();
    for (placeholder, value) in placeholders(scene, &owner) {
        text = text.replace(placeholder, &value);
    }

    for entry in serde_json::from_str::<Vec<Value>>(&text).unwrap() {
        let manager = entry["stored"]["managedFields"][0]["manager"]
            .as_str()
            .unwrap();
        let live = scene.cluster.apply(manager, &entry["applied"]);
        assert_eq!(lasting_metadata(&live), entry["stored"]);
    }
    owner
}
