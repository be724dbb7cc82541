//! Deleting what an earlier call applied and this one does not.

use crate::prelude::*;

const NOTHING: [Value; 0] = [];

fn parents(scene: &Scene) -> Vec<Value> {
    let mut maps = scene.cluster.list(&note("any"));
    maps.retain(|map| map["metadata"]["labels"]["applyset.kubernetes.io/id"].is_string());
    maps.retain(|map| !map["metadata"]["name"].as_str().unwrap().ends_with("-copy"));
    maps
}

#[test]
fn what_is_left_out_is_deleted_in_reverse_order_and_a_dry_run_says_so() {
    let (scene, tap) = scene().tapped();
    scene
        .apply([note("kept"), login("fake-one"), deployment("shop")])
        .prune("shop")
        .gives(Created);
    tap.take();
    let actions = [
        ("ConfigMap/kept", Unchanged),
        ("Deployment/shop", Deleted),
        ("Secret/login", Deleted),
    ];

    scene
        .apply(note("kept"))
        .prune("shop")
        .dry_run()
        .succeeds()
        .has_actions(&actions);
    assert_eq!(tap.take_writes(), [""; 0]);

    let outcome = scene.apply(note("kept")).prune("shop").succeeds();
    assert_eq!(
        outcome
            .has_actions(&actions)
            .of("Secret/login")
            .result()
            .manifest_index,
        None
    );
    let mut writes = tap.take_writes();
    writes.retain(|write| !write.starts_with("patch configmaps/applyd-set-"));
    assert_eq!(writes, ["delete deployments/shop", "delete secrets/login"]);
    scene.apply(note("kept")).prune("shop").gives(Unchanged);
}

#[test]
fn the_set_is_an_apply_set_whose_parent_belongs_to_the_owner() {
    let scene = scene();
    let owner = scene.cluster.create("user", &note("owner"));
    let elsewhere = note(&scene.namespace).with_metadata(json!({"namespace": "default"}));
    scene
        .apply([deployment("shop"), login("fake-one"), elsewhere])
        .owner(&owner)
        .prune("")
        .gives(Created);

    let parent = parents(&scene).pop().unwrap()["metadata"].clone();
    let id = &parent["labels"]["applyset.kubernetes.io/id"];
    assert_eq!(
        &scene.cluster.get(&deployment("shop"))["metadata"]["labels"][SET_LABEL],
        id
    );
    assert_eq!(parent["ownerReferences"][0]["uid"], owner.uid());
    let annotation = |name: &str| {
        parent["annotations"][format!("applyset.kubernetes.io/{name}")]
            .as_str()
            .unwrap()
    };
    assert!(annotation("tooling").starts_with("applyd/"));
    assert_eq!(
        annotation("contains-group-kinds"),
        "ConfigMap,Deployment.apps,Secret"
    );
    assert_eq!(annotation("additional-namespaces"), "default");
    assert_untouched(&scene, &owner);
}

#[test]
fn an_empty_request_needs_allow_empty_and_then_removes_the_parent_too() {
    let scene = scene();
    scene.apply(note("member")).prune("shop").gives(Created);
    scene
        .apply(NOTHING)
        .prune("shop")
        .is_refused(Invalid)
        .says("allow_empty");
    scene
        .apply("# only a comment\n---\n")
        .prune("shop")
        .is_refused(Invalid)
        .says("allow_empty");
    assert_alive(&scene, &note("member"));

    scene
        .apply(NOTHING)
        .prune("shop")
        .allow_empty()
        .succeeds()
        .has_actions(&[("ConfigMap/member", Deleted)]);
    assert!(scene.cluster.list(&note("any")).is_empty());
    scene
        .apply(NOTHING)
        .prune("shop")
        .allow_empty()
        .succeeds()
        .has_actions(&[]);
}

#[test]
fn the_mere_presence_of_the_option_deletes_nothing() {
    let scene = scene();
    scene.apply(note("member")).prune("shop").gives(Created);
    let disabled = |request: &mut ApplyRequest| request.prune.as_mut().unwrap().enabled = false;
    scene
        .apply(note("other"))
        .prune("shop")
        .allow_empty()
        .allow_data_loss()
        .with(disabled)
        .gives(Created);
    assert_alive(&scene, &note("member"));
}

#[test]
fn a_failed_apply_or_wait_prunes_nothing() {
    let scene = scene();
    scene.apply(note("member")).prune("shop").gives(Created);
    scene
        .apply([note("fine"), note("Not_A_Name")])
        .prune("shop")
        .fails(Invalid);
    scene
        .apply(object("v1", "Gizmo", "member"))
        .prune("shop")
        .fails(UnknownKind);
    scene
        .apply(deployment("shop"))
        .prune("shop")
        .wait(Duration::from_millis(200))
        .fails(NotReady);
    assert_alive(&scene, &note("member"));
}

#[test]
fn sets_of_other_names_managers_and_owners_are_left_alone() {
    let scene = scene();
    let (ours, theirs) = (new_owner(&scene, "ours"), new_owner(&scene, "theirs"));
    scene
        .apply(note("other-name"))
        .owner(&ours)
        .prune("other")
        .gives(Created);
    scene
        .apply(note("other-manager"))
        .owner(&ours)
        .prune("shop")
        .by("other")
        .gives(Created);
    scene
        .apply(note("other-owner"))
        .owner(&theirs)
        .prune("shop")
        .gives(Created);
    scene.apply(note("no-set")).owner(&ours).gives(Created);

    scene
        .apply(note("member"))
        .owner(&ours)
        .prune("shop")
        .gives(Created);
    let outcome = scene
        .apply(NOTHING)
        .owner(&ours)
        .prune("shop")
        .allow_empty()
        .succeeds();
    outcome.has_actions(&[("ConfigMap/member", Deleted)]);
    assert_eq!(parents(&scene).len(), 3);
}

#[test]
fn an_object_with_a_copied_set_label_is_not_a_member() {
    let scene = scene();
    let member = scene
        .apply(note("member"))
        .prune("shop")
        .return_objects()
        .gives(Created)
        .object();
    let copied = json!({"labels": member["metadata"]["labels"]});
    let copies = [
        scene
            .cluster
            .create("controller", &note("created").with_metadata(copied.clone())),
        scene
            .cluster
            .apply("controller", &note("applied").with_metadata(copied)),
    ];
    scene
        .apply(NOTHING)
        .prune("shop")
        .allow_empty()
        .succeeds()
        .has_actions(&[("ConfigMap/member", Deleted)]);
    copies
        .iter()
        .for_each(|copy| assert_untouched(&scene, copy));
}

#[test]
fn a_name_reused_just_before_the_delete_is_spared() {
    let (scene, tap) = scene().tapped();
    scene
        .apply([note("kept"), settings("blue")])
        .prune("shop")
        .gives(Created);
    let cluster = scene.cluster.clone();
    tap.before("delete configmaps/settings", move || {
        cluster.delete(&settings("blue"));
        cluster.create("user", &settings("red"));
    });
    assert_eq!(
        scene
            .apply(note("kept"))
            .prune("shop")
            .send()
            .summary()
            .deleted,
        0
    );
    assert_eq!(scene.cluster.get(&settings("red"))["data"]["colour"], "red");
}

#[test]
fn what_holds_data_is_skipped_until_allow_data_loss_and_is_not_forgotten_meanwhile() {
    let scene = scene();
    let deleting = json!({
        "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"},
        "volumeClaimTemplates": [claim("store", "1Gi")],
    });
    let volume = json!({"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": "/a"}});
    let precious = [
        claim("store", "1Gi"),
        object("v1", "PersistentVolume", &scene.namespace).with_spec(volume),
        namespace(&format!("{}-own", scene.namespace)),
        widget_crd(&scene),
        stateful_set("db").with_spec(deleting),
    ];
    scene
        .apply([precious.to_vec(), vec![stateful_set("cache")]])
        .prune("shop")
        .gives(Created);

    let outcome = scene.apply(NOTHING).prune("shop").allow_empty().succeeds();
    outcome.of("StatefulSet/cache").is(Deleted);
    assert_eq!(outcome.warns("allow_data_loss").summary().skipped, 5);
    precious
        .iter()
        .for_each(|object| assert_alive(&scene, object));

    assert_eq!(
        scene
            .apply(NOTHING)
            .prune("shop")
            .allow_empty()
            .allow_data_loss()
            .gives(Deleted)
            .summary()
            .deleted,
        5
    );
    precious
        .iter()
        .for_each(|object| assert_deleted(&scene, object));
}

#[test]
fn a_namespace_or_crd_that_a_remaining_member_needs_is_never_deleted() {
    let scene = scene();
    let own = format!("{}-own", scene.namespace);
    let sample = widget(&scene, json!({})).with_metadata(json!({"namespace": own}));
    let needed = [namespace(&own), widget_crd(&scene)];
    scene
        .apply([&needed[0], &needed[1], &sample])
        .prune("shop")
        .gives(Created);

    assert_eq!(
        scene
            .apply(&sample)
            .prune("shop")
            .allow_data_loss()
            .succeeds()
            .summary()
            .skipped,
        2
    );
    needed
        .iter()
        .for_each(|object| assert_alive(&scene, object));
}

#[test]
fn a_namespace_that_holds_a_retained_object_is_never_deleted() {
    let scene = scene();
    let own = format!("{}-own", scene.namespace);
    let store = manifest(claim("store", "1Gi").with_metadata(json!({"namespace": own}))).retain();
    scene
        .apply([manifest(namespace(&own)), store.clone()])
        .prune("shop")
        .gives(Created);
    scene
        .apply(store)
        .prune("shop")
        .allow_data_loss()
        .succeeds();
    assert_alive(&scene, &namespace(&own));
}

#[test]
fn a_kind_whose_crd_is_gone_does_not_get_in_the_way() {
    let scene = scene_with_widgets();
    scene
        .apply([widget(&scene, json!({})), note("old")])
        .prune("shop")
        .gives(Created);
    let path = scene.cluster.path(&widget(&scene, json!({})));
    scene.cluster.delete(&widget_crd(&scene));
    eventually("the CRD is gone", || {
        !scene.cluster.has(&widget_crd(&scene)) && scene.cluster.read(&path).status == 404
    });

    let outcome = scene.apply(note("new")).prune("shop").succeeds();
    outcome.has_actions(&[("ConfigMap/new", Created), ("ConfigMap/old", Deleted)]);
    assert!(!parents(&scene)[0].to_string().contains("Widget"));
}

#[test]
fn a_crash_at_any_step_leaves_nothing_that_the_next_call_cannot_find() {
    let scene = scene();
    let (crashing, tap) = scene.tapped();
    for step in 0.. {
        let set = format!("set-{step}");
        let [kept, old, new] =
            ["ConfigMap", "Secret", "ServiceAccount"].map(|kind| object("v1", kind, &set));
        scene.apply([&kept, &old]).prune(&set).gives(Created);

        // From this step on, nothing more reaches the cluster.
        let mut seen = 0;
        tap.intercept(move |_| {
            seen += 1;
            (seen > step).then(|| Reply::failure(403, "Forbidden", "cut off"))
        });
        let crashed = crashing.apply([&kept, &new]).prune(&set).send();

        scene.apply(&kept).prune(&set).succeeds();
        assert_eq!(
            [&kept, &old, &new].map(|object| scene.cluster.has(object)),
            [true, false, false],
            "{crashed}"
        );
        if tap.take().len() <= step {
            break;
        }
    }
}

#[test]
fn retain_takes_a_member_out_of_its_set_also_in_a_call_without_prune() {
    let scene = scene();
    scene
        .apply([note("a"), note("b")])
        .prune("main")
        .gives(Created);
    scene
        .apply(manifest(note("b")).retain().create_only())
        .gives(Configured);
    scene.apply(note("a")).prune("main").gives(Unchanged);
    assert_alive(&scene, &note("b"));
}

/// Clusters hold these names, so a change here orphans users' sets.
#[test]
fn the_parent_has_the_name_and_manager_of_format_v1() {
    let scene = scene();
    scene
        .apply(note("a"))
        .owner(&new_owner(&scene, "owner"))
        .prune("main")
        .gives(Created);
    let parent = scene.cluster.get(&object(
        "v1",
        "ConfigMap",
        "applyd-set-e4e2d276e78ec74407dbd08a",
    ));
    assert_eq!(
        parent["metadata"]["annotations"]["applyset.kubernetes.io/tooling"],
        "applyd/v1"
    );
    assert_eq!(
        parent["metadata"]["managedFields"][0]["manager"],
        "applyd-applyset"
    );
}
