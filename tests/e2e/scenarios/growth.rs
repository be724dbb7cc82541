//! Growing a StatefulSet's claims with its templates.

use applyd_api::v1::Manifest;

use crate::lifecycle::refuse_the_create;
use crate::prelude::*;

fn template(scene: &Scene, name: &str, size: &str) -> Value {
    claim(name, size).with_spec(json!({"storageClassName": scene.namespace}))
}

fn database(scene: &Scene, size: &str) -> Value {
    stateful_set("db").with_spec(json!({"volumeClaimTemplates": [template(scene, "data", size)]}))
}

fn growing(scene: &Scene, size: &str) -> Manifest {
    manifest(database(scene, size)).grow_claims()
}

fn size_of(claim: &Value) -> &Value {
    &claim["spec"]["resources"]["requests"]["storage"]
}

fn sizes(scene: &Scene) -> Vec<Value> {
    let claims = scene.cluster.list(&claim("any", "1Gi"));
    claims.iter().map(|it| size_of(it).clone()).collect()
}

/// Two bound claims of 1Gi. An autoscaler has set the replicas, and someone has
/// restarted the pods.
fn running(scene: &Scene) -> Value {
    expandable_class(scene);
    for name in ["data-db-0", "data-db-1"] {
        // As the controller would make it, and with a volume that it can keep.
        let claim = template(scene, name, "1Gi");
        let disk = format!("{}-{name}", scene.namespace);
        let volume = object("v1", "PersistentVolume", &disk).with_spec(json!({
            "storageClassName": scene.namespace, "capacity": {"storage": "1Gi"},
            "accessModes": ["ReadWriteOnce"], "hostPath": {"path": "/a"},
        }));
        scene.cluster.create("admin", &volume);
        scene
            .cluster
            .create("controller", &claim.with_spec(json!({"volumeName": disk})));
        scene.cluster.set_status(
            &claim,
            json!({"phase": "Bound", "capacity": {"storage": "1Gi"}}),
        );
        await_expandable(scene, &claim);
    }

    scene
        .apply(growing(scene, "1Gi"))
        .prune("db")
        .gives(Created);
    // The scale subresource tracks its writer only if the field has a manager.
    let replicas = json!({"spec": {"replicas": 0}});
    scene.cluster.patch("admin", &stateful_set("db"), replicas);
    scene.cluster.scale("autoscaler", &stateful_set("db"), 2);
    let restarted =
        json!({"metadata": {"annotations": {"kubectl.kubernetes.io/restartedAt": LONG_AGO}}});
    scene.cluster.patch(
        "kubectl-rollout",
        &stateful_set("db"),
        json!({"spec": {"template": restarted}}),
    )
}

#[track_caller]
fn assert_grown(scene: &Scene, before: &Value) {
    let after = scene.cluster.get(before);

    assert_eq!(sizes(scene), ["2Gi", "2Gi"]);
    assert_eq!(size_of(&after["spec"]["volumeClaimTemplates"][0]), "2Gi");
    assert_eq!(after["spec"]["template"], before["spec"]["template"]);
    assert_eq!(after["spec"]["replicas"], 2);
    assert_eq!(after["metadata"]["annotations"], Value::Null);
    assert_eq!(names_of(scene, &login("any")), [""; 0]);
}

#[test]
fn the_claims_and_the_template_grow_and_all_else_stays_with_its_manager() {
    let scene = scene_with_controllers();
    let before = running(&scene);
    let call = scene.apply(growing(&scene, "2Gi")).prune("db");

    call.clone()
        .dry_run()
        .gives(Recreated)
        .warns("data-db-1 grows from 1Gi to 2Gi");
    assert_eq!(sizes(&scene), ["1Gi", "1Gi"]);

    call.gives(Recreated);
    assert_grown(&scene, &before);
    let managers = scene.cluster.get(&before).managers();
    assert!(
        managers.contains(&"autoscaler Update scale".to_owned()),
        "{managers:?}"
    );

    call.gives(Unchanged).warns("has 1Gi of 2Gi so far");
}

#[test]
fn a_growth_that_is_cut_off_at_any_write_is_finished_by_another_sidecar() {
    for allowed in 0.. {
        let scene = scene_with_controllers();
        let before = running(&scene);

        let (cut_off, tap) = scene.tapped();
        let mut writes = 0;
        tap.intercept(move |request| {
            writes += usize::from(request.is_write() && !request.target.starts_with("configmaps"));
            (writes > allowed).then(|| Reply::failure(403, "Forbidden", "cut off"))
        });
        let is_done = cut_off
            .apply(growing(&scene, "2Gi"))
            .prune("db")
            .send()
            .failure
            .is_none();

        scene.apply(growing(&scene, "2Gi")).prune("db").succeeds();
        assert_grown(&scene, &before);
        if is_done {
            return assert!(allowed >= 7, "a growth took only {allowed} writes");
        }
    }
}

#[test]
fn a_finalizer_that_has_let_the_old_one_go_does_not_come_back() {
    let scene = scene_with_controllers();
    let before = running(&scene);
    let finalizers = |list: Value| json!({"metadata": {"finalizers": list}});
    let held = finalizers(json!(["example.com/hold"]));
    scene.cluster.patch("holder", &before, held);

    thread::scope(|scope| {
        scope.spawn(|| {
            eventually("only the holder holds it", || {
                let metadata = &scene.cluster.get(&before)["metadata"];
                metadata["deletionTimestamp"].is_string()
                    && metadata["finalizers"] == json!(["example.com/hold"])
            });
            scene
                .cluster
                .patch("holder", &before, finalizers(Value::Null));
        });
        scene
            .apply(growing(&scene, "2Gi"))
            .prune("db")
            .gives(Recreated);
    });

    assert_grown(&scene, &before);
    assert_eq!(
        scene.cluster.get(&before)["metadata"]["finalizers"],
        Value::Null
    );
}

#[test]
fn a_claim_that_was_made_from_the_old_template_grows_once_it_is_bound() {
    let scene = scene();
    expandable_class(&scene);
    let call = scene.apply(growing(&scene, "2Gi"));
    call.gives(Created);

    let late = template(&scene, "data-db-0", "1Gi");
    scene.cluster.create("controller", &late);
    call.gives(Unchanged).warns("only once it is bound");

    bind(&scene, &late);
    call.gives(Configured);
    assert_eq!(sizes(&scene), ["2Gi"]);
}

#[test]
fn a_claim_that_has_outlived_its_pod_grows_in_the_call_that_brings_that_back() {
    let scene = scene();
    expandable_class(&scene);
    for name in ["data-db-0", "data-db-1"] {
        let left = template(&scene, name, "1Gi");
        scene.cluster.create("controller", &left);
        bind(&scene, &left);
    }
    let with_replicas = |count: u32| {
        let database = database(&scene, "2Gi").with_spec(json!({"replicas": count}));
        scene.apply(manifest(database).grow_claims())
    };

    with_replicas(1).gives(Created);
    assert_eq!(sizes(&scene), ["2Gi", "1Gi"]);

    with_replicas(2).gives(Configured);
    assert_eq!(sizes(&scene), ["2Gi", "2Gi"]);
}

#[test]
fn nothing_grows_unless_all_of_it_can() {
    let scene = scene_with_controllers();
    let before = running(&scene);
    let larger = database(&scene, "2Gi");
    let apply = |object: Value| scene.apply(manifest(object).grow_claims()).prune("db");

    apply(database(&scene, "500Mi")).fails(Immutable);
    apply(larger.with_spec(json!({"serviceName": "other"}))).fails(Immutable);
    apply(larger.with_spec(json!({"minReadySeconds": -1}))).fails(Invalid);
    apply(larger.clone()).prune("another").fails(NotOwned);

    let fixed = json!({"allowVolumeExpansion": false});
    scene
        .cluster
        .patch("admin", &storage_class(&scene.namespace), fixed);
    eventually("admission has seen the class", || {
        apply(larger.clone()).dry_run().send().failure.is_some()
    });
    apply(larger.clone()).fails(Immutable).says("data-db-0");

    assert_eq!(sizes(&scene), ["1Gi", "1Gi"]);
    assert_eq!(scene.cluster.get(&before).uid(), before.uid());
}

#[test]
fn a_stateful_set_that_deletes_its_claims_is_not_deleted() {
    let scene = scene();
    let policy = json!({"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}});
    let sized = |size| manifest(database(&scene, size).with_spec(policy.clone())).grow_claims();
    scene.apply(sized("1Gi")).gives(Created);

    let before = scene.cluster.get(&stateful_set("db"));
    scene
        .apply(sized("2Gi"))
        .fails(Immutable)
        .says("whenDeleted: Retain");
    assert_untouched(&scene, &before);
}

/// Leaves a growth of `call` between its delete and its create.
fn interrupt(scene: &Scene, call: impl Fn(&Scene) -> Outcome) {
    let (cut_off, tap) = scene.tapped();
    refuse_the_create(&tap, "statefulsets/db");

    assert!(call(&cut_off).failure.is_some());
    assert!(!scene.cluster.has(&stateful_set("db")));
}

#[test]
fn an_interrupted_growth_is_finished_for_a_later_owner_and_set() {
    let scene = scene_with_controllers();
    let first = new_owner(&scene, "shop");
    let apply = |scene: &Scene, size| {
        scene
            .apply(growing(scene, size))
            .owner(&first)
            .prune("old")
            .send()
    };
    assert!(apply(&scene, "1Gi").failure.is_none());
    interrupt(&scene, |scene| apply(scene, "2Gi"));

    scene.cluster.delete_with(&first, "Orphan");
    eventually("the owner is gone", || !scene.cluster.has(&first));
    let second = new_owner(&scene, "shop");
    let call = scene.apply(growing(&scene, "2Gi")).owner(&second);
    call.prune("new").previously("", "old").succeeds();

    let after = scene.cluster.get(&stateful_set("db"));
    assert_eq!(
        after["metadata"]["ownerReferences"],
        controlled_by(&second)["ownerReferences"]
    );
}

#[test]
fn a_preflight_passes_a_late_create_in_the_gap() {
    let scene = scene_with_controllers();
    scene.apply(growing(&scene, "1Gi")).gives(Created);
    interrupt(&scene, |scene| scene.apply(growing(scene, "2Gi")).send());

    let late = database(&scene, "1Gi").annotated("applyd.io/recreating", "");
    scene.cluster.apply(MANAGER, &late);
    scene
        .apply(growing(&scene, "2Gi"))
        .preflight()
        .gives(Recreated);
}
