//! An APIService with nothing behind it.

use crate::prelude::*;

fn break_the_group(scene: &Scene) {
    let api_service = object(
        "apiregistration.k8s.io/v1",
        "APIService",
        &format!("v1.{}", scene.group),
    );
    let spec = json!({
        "group": scene.group, "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 100,
        "service": {"namespace": scene.namespace, "name": "absent"}, "insecureSkipTLSVerify": true,
    });
    scene.cluster.apply("admin", &api_service.with_spec(spec));
    eventually("the group is broken", || {
        scene
            .cluster
            .read(&format!("/apis/{}/v1", scene.group))
            .status
            == 503
    });
}

#[test]
fn a_broken_group_is_unavailable_rather_than_unknown_and_harms_no_other() {
    let scene = scene();
    break_the_group(&scene);
    scene
        .apply([settings("blue"), deployment("shop")])
        .prune("shop")
        .gives(Created);

    let call = scene
        .apply([widget(&scene, json!({})), settings("green")])
        .timeout(Duration::from_secs(10));
    call.fails(Unavailable)
        .is_retryable()
        .of("ConfigMap/settings")
        .is(Configured);
}
