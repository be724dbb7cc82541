//! Living beside the real controllers.

use crate::prelude::*;

#[test]
fn an_aggregated_role_never_loses_its_rules() {
    let scene = scene_with_controllers();
    let case = Case::new(&scene, "aggregated-clusterrole-conflict");
    scene.apply([case.text(1), case.text(2)]).gives(Created);
    eventually("the role has rules", || {
        scene.cluster.get(&case.object(2))["rules"] == case.object(1)["rules"]
    });
    let before = scene.cluster.get(&case.object(2));

    scene.apply(case.text(2)).gives(Unchanged);
    scene.apply(case.text(2)).force().gives(Unchanged);
    assert_untouched(&scene, &before);
}

#[test]
fn a_claim_is_waited_for_until_it_is_bound_and_is_then_unchanged_and_can_grow() {
    let scene = scene_with_controllers();
    let class = expandable_class(&scene);
    let volume = object("v1", "PersistentVolume", &scene.namespace).with_spec(json!({
        "storageClassName": class, "capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"],
        "hostPath": {"path": "/a"},
    }));
    let store = |size| claim("store", size).with_spec(json!({"storageClassName": class}));
    let call = scene.apply([volume, store("1Gi")]);
    assert!(call.clone().wait(PATIENCE).gives(Created).summary().ready);
    assert_eq!(
        scene.cluster.get(&store("1Gi"))["spec"]["volumeName"],
        scene.namespace
    );

    call.gives(Unchanged);
    scene.apply(store("2Gi")).gives(Configured);
}

#[test]
fn a_deployment_is_waited_for_and_stays_unchanged_under_its_controllers_writes() {
    let scene = scene_with_controllers();
    // With no nodes, only a Deployment without pods can finish its rollout.
    let call = scene.apply(deployment("shop").with_spec(json!({"replicas": 0})));
    assert!(call.clone().wait(PATIENCE).gives(Created).summary().ready);
    call.gives(Unchanged).has_readiness(ReadyState::Ready);
}

#[test]
fn endpoints_that_inherit_the_set_label_are_not_pruned() {
    let scene = scene_with_controllers();
    let selecting = service("shop").with_spec(json!({"selector": {"app": "shop"}}));
    let (theirs, ours) = (
        object("v1", "Endpoints", "shop"),
        object("v1", "Endpoints", "manual"),
    );
    scene
        .apply([&selecting, &service("manual"), &ours])
        .prune("shop")
        .gives(Created);
    eventually("the controller has copied the label", || {
        scene
            .cluster
            .find(&theirs)
            .is_some_and(|live| live["metadata"]["labels"][SET_LABEL].is_string())
    });
    scene
        .apply([&selecting, &service("manual"), &ours])
        .prune("shop")
        .gives(Unchanged);
}

#[test]
fn a_deleted_namespace_is_waited_for_until_it_is_gone() {
    let scene = scene_with_controllers();
    let own = namespace(&format!("{}-own", scene.namespace));
    let inside = note("inside").with_metadata(json!({"namespace": own["metadata"]["name"]}));
    scene.apply([&own, &inside]).gives(Created);
    scene
        .delete(&own)
        .wait(PATIENCE)
        .gives(Deleted)
        .has_progressed_to(ReadyState::Gone);
    assert!(!scene.cluster.has(&own) && !scene.cluster.has(&inside));
}

#[test]
fn a_job_that_its_ttl_removes_before_the_wait_has_succeeded() {
    let (scene, tap) = scene_with_controllers().tapped();
    let case = Case::new(&scene, "job-ttl-fails-wait");
    let follower = case
        .text(2)
        .replace("/default/", &format!("/{}/", scene.namespace));

    let (cluster, job) = (scene.cluster.clone(), case.object(1));
    tap.before("patch configmaps/after-1", move || {
        eventually("the TTL has removed the Job", || !cluster.has(&job));
    });
    scene
        .apply([case.text(1), follower])
        .wait(PATIENCE)
        .gives(Created)
        .is_ready();
}

#[test]
fn the_default_account_is_applied_whoever_creates_it() {
    let scene = scene_with_controllers();
    let text = Case::new(&scene, "default-account-of-new-namespace").text(1);

    for round in 0..5 {
        let home = format!("{}-{round}", scene.namespace);
        scene
            .apply(text.replace("shop", &home))
            .prune(&home)
            .succeeds();

        let account =
            scene
                .cluster
                .in_namespace(&home)
                .get(&object("v1", "ServiceAccount", "default"));
        assert_eq!(account["imagePullSecrets"], json!([{"name": "registry"}]));
    }
}

#[test]
fn tokens_are_written_after_their_accounts_and_stay() {
    let scene = scene_with_controllers();
    let text = Case::new(&scene, "token-secret-before-account").text(1);
    let robots: Vec<_> = (0..20)
        .map(|it| text.replace("robot", &format!("robot-{it}")))
        .collect();

    scene.apply(robots).gives(Created);
    eventually("every token is filled in", || {
        let tokens = scene.cluster.list(&login("any"));
        tokens
            .iter()
            .filter(|it| it["data"]["token"].is_string())
            .count()
            == 20
    });
}
