//! What triggers, and what does not.

use applyd_api::v1::TriggerCause;

use crate::lifecycle::*;
use crate::prelude::*;

#[test]
fn an_edit_names_the_owner_the_member_its_paths_and_the_manager() {
    let scene = scene();
    let (owner, mut watch) = (new_owner(&scene, "owner"), scene.watch());
    let call = scene
        .apply(settings("blue"))
        .owner(&owner)
        .prune("main")
        .force();
    assert!(call.gives(Created).summary().watched);

    let edited = repaint(&scene, "red");
    let trigger = watch.trigger();
    assert_eq!(trigger.owner, Some(reference(&owner)));
    assert_eq!(
        (&*trigger.set_name, &trigger.namespace),
        ("main", &scene.namespace)
    );
    assert_eq!(trigger.cause(), TriggerCause::Drifted);
    assert_eq!(trigger.paths, [".data.colour"]);
    assert_eq!(trigger.managers[0].to_string(), r#""editor" (Update)"#);

    let member = trigger.member.unwrap();
    assert_eq!(
        (&*member.uid, &*member.resource_version),
        (edited.uid(), edited.version())
    );
    call.gives(Configured);
    assert_eq!(scene.cluster.get(&edited)["data"]["colour"], "blue");
}

#[test]
fn a_removed_field_a_deletion_and_its_beginning_each_trigger() {
    let scene = scene();
    let mut watch = scene.watch();
    let call = scene.apply(settings("blue")).prune("shop");

    call.gives(Created);
    scene
        .cluster
        .patch("editor", &settings("any"), json!({"data": null}));
    assert_eq!(
        watch.line(),
        "shop: ConfigMap settings drifted at .data.colour"
    );

    call.gives(Configured);
    scene.cluster.delete(&settings("any"));
    assert_eq!(watch.line(), "shop: ConfigMap settings deleted");

    call.gives(Created);
    pin(&scene.cluster, &settings("any"));
    scene.cluster.delete(&settings("any"));
    assert_eq!(watch.line(), "shop: ConfigMap settings deleted");

    call.succeeds().has_readiness(ReadyState::Terminating);
    unpin(&scene.cluster, &settings("any"));
    assert_eq!(watch.line(), "shop: ConfigMap settings deleted");
    call.gives(Created);
}

#[test]
fn a_label_that_is_removed_by_hand_is_drift_and_comes_back() {
    let scene = scene();
    let mut watch = scene.watch();
    let call = scene.apply(settings("blue")).prune("shop");
    call.gives(Created);

    let patch = json!({"metadata": {"labels": {SET_LABEL: null}}});
    let before = scene.cluster.patch("editor", &settings("any"), patch);
    assert_eq!(
        watch.line(),
        format!("shop: ConfigMap settings drifted at .metadata.labels[\"{SET_LABEL}\"]")
    );

    call.gives(Configured);
    assert_eq!(repaint(&scene, "red").uid(), before.uid());
    assert_eq!(
        watch.line(),
        "shop: ConfigMap settings drifted at .data.colour by editor"
    );
}

#[test]
fn a_secrets_drift_names_its_key_and_no_value() {
    let scene = scene();
    let mut watch = scene.watch();
    scene.apply(login("hunter2")).prune("shop").gives(Created);

    let patch = json!({"data": {"password": base64("letmein")}});
    scene.cluster.patch("editor", &login("any"), patch);
    let trigger = watch.trigger();
    assert_eq!(trigger.paths, [".data.password"]);

    let shown = format!("{trigger:?}");
    for value in ["hunter2", "letmein"] {
        assert!(
            !shown.contains(value) && !shown.contains(&base64(value)),
            "{shown}"
        );
    }
}

#[test]
fn no_write_of_applyds_own_triggers() {
    let scene = scene();
    let (owner, mut watch) = (new_owner(&scene, "owner"), scene.watch());
    let apply = |manifests| scene.apply(manifests).owner(&owner).prune("");
    let frozen = |colour| manifest(settings(colour).with(json!({"immutable": true}))).recreate();
    let shop = |version| manifest(deployment("shop").at_version(version));

    apply(vec![
        frozen("blue"),
        shop(1),
        manifest(note("a")),
        manifest(note("b")),
    ])
    .gives(Created);
    apply(vec![frozen("green"), shop(2), manifest(note("a")).retain()])
        .succeeds()
        .has_actions(&[
            ("ConfigMap/a", Configured),
            ("ConfigMap/settings", Recreated),
            ("Deployment/shop", Configured),
            ("ConfigMap/b", Deleted),
        ]);
    apply(vec![shop(3), manifest(note("a"))]).succeeds();
    assert_quiet(&scene, &mut watch, &[&note("any"), &deployment("any")]);

    scene.finalize(&owner).succeeds().is_ready();
    assert_quiet(&scene, &mut watch, &[&note("any"), &deployment("any")]);
}

#[test]
fn a_standby_knows_its_leaders_writes_by_their_manager() {
    let leader = scene();
    let standby = leader.restarted(&[]);
    leader.apply(settings("blue")).prune("shop").gives(Created);

    let mut watch = standby.watch();
    assert_eq!(watch.line(), "shop: resync");
    for colour in ["green", "yellow"] {
        leader
            .apply([settings(colour), note("new")])
            .prune("shop")
            .succeeds();
    }

    repaint(&leader, "red");
    assert_eq!(
        watch.line(),
        "shop: ConfigMap settings drifted at .data.colour by editor"
    );
}

#[test]
fn a_status_write_triggers_only_if_it_changes_readiness() {
    let scene = scene();
    let (shop, mut watch) = (deployment("shop"), scene.watch());
    let call = scene.apply(&shop).prune("shop");

    let summary = call.gives(Created).summary().clone();
    assert_eq!(
        (summary.ready, summary.watched, summary.retry_after),
        (false, true, None)
    );
    roll_out(&scene.cluster, &shop);
    assert_eq!(watch.line(), "shop: Deployment shop is Ready");
    call.gives(Unchanged).is_ready();

    scene
        .cluster
        .set_status(&shop, json!({"collisionCount": 1}));
    scene.cluster.patch(
        "labeller",
        &shop,
        json!({"metadata": {"labels": {"team": "a"}}}),
    );
    assert_quiet(&scene, &mut watch, &[&shop]);
}

#[test]
fn readiness_is_judged_by_the_calls_own_expression() {
    let scene = scene_with_widgets();
    let (sample, mut watch) = (widget(&scene, json!({"size": 1})), scene.watch());
    let call = scene
        .apply(manifest(&sample).ready_when("self.status.phase == 'Up'"))
        .prune("shop");
    call.gives(Created).has_readiness(ReadyState::InProgress);

    scene
        .cluster
        .set_status(&sample, json!({"phase": "Starting"}));
    scene.cluster.set_status(&sample, json!({"phase": "Up"}));
    assert_eq!(watch.line(), "shop: Widget sample is Ready");
}

#[test]
fn a_rollout_goes_on_by_triggers_alone() {
    let scene = scene();
    let mut watch = scene.watch();
    let migrate = manifest(job("migrate")).run_once();
    let call = scene
        .apply([migrate, manifest(note("app")).after("Job/migrate")])
        .prune("shop");

    let outcome = call.succeeds();
    outcome.of("ConfigMap/app").is(Waiting);
    assert_eq!(outcome.summary().retry_after, None);

    complete(&scene.cluster, &job("migrate"));
    assert_eq!(watch.line(), "shop: Job migrate is Ready");
    call.succeeds().is_ready().of("ConfigMap/app").is(Created);
    assert_quiet(&scene, &mut watch, &[&note("any"), &job("any")]);
}

#[test]
fn a_kept_value_triggers_when_it_goes_and_not_when_it_changes() {
    let scene = scene();
    let mut watch = scene.watch();
    let call = scene
        .apply(manifest(settings("blue")).rule(".data.colour", KeepLive))
        .prune("shop");
    call.gives(Created);

    repaint(&scene, "red");
    repaint(&scene, "green");
    assert_quiet(&scene, &mut watch, &[&note("any")]);

    scene
        .cluster
        .patch("editor", &settings("any"), json!({"data": null}));
    assert_eq!(watch.line(), "shop: ConfigMap settings drifted at .data");
    call.gives(Configured);
}

#[test]
fn the_end_of_a_conflict_triggers() {
    let scene = scene();
    let mut watch = scene.watch();
    let call = scene.apply(settings("blue")).prune("shop");
    call.gives(Created);
    repaint(&scene, "red");
    watch.trigger();

    call.fails(Conflict);
    assert_quiet(&scene, &mut watch, &[&note("any")]);
    repaint(&scene, "blue");
    assert_eq!(
        watch.line(),
        "shop: ConfigMap settings drifted at .data.colour by editor"
    );
    call.succeeds();
}

#[test]
fn a_key_that_another_adds_triggers_only_where_it_rolls_pods() {
    let scene = scene();
    let mut watch = scene.watch();
    let shop = manifest(deployment("shop")).restart_on("ConfigMap/settings");
    let call = scene
        .apply([manifest(note("plain")), manifest(settings("blue")), shop])
        .prune("shop");
    call.gives(Created);

    for object in [note("plain"), settings("any")] {
        scene
            .cluster
            .patch("editor", &object, json!({"data": {"extra": "1"}}));
    }
    assert_eq!(
        watch.line(),
        "shop: ConfigMap settings drifted at .data.extra by editor"
    );
    call.succeeds().of("Deployment/shop").is(Configured);
}

#[test]
fn retained_foreign_and_cluster_scoped_objects_are_covered() {
    let scene = scene();
    let (owner, mut watch) = (new_owner(&scene, "owner"), scene.watch());
    let elsewhere = format!("{}-elsewhere", scene.namespace);
    scene.cluster.create("admin", &namespace(&elsewhere));

    let far = note("far").with_metadata(json!({"namespace": elsewhere}));
    let objects = [settings("blue"), far, priority_class(&scene)];
    let manifests = [
        manifest(&objects[0]).retain(),
        manifest(&objects[1]),
        manifest(&objects[2]),
    ];
    let call = scene.apply(manifests).owner(&owner).prune("");

    for object in &objects {
        assert!(call.succeeds().summary().watched);
        scene.cluster.delete(object);

        let deleted = reference(object);
        assert_eq!(
            watch.line(),
            format!("owner: {} {} deleted", deleted.kind, deleted.name)
        );
    }
}

#[test]
fn a_change_of_the_status_that_was_applied_triggers_its_owner() {
    let scene = scene_with_widgets();
    let owner = scene
        .cluster
        .create("user", &widget(&scene, json!({"size": 1})));
    let mut watch = scene.watch();
    scene
        .apply(note("a"))
        .owner(&owner)
        .prune("")
        .gives(Created);
    scene.apply(status_of(&owner, "Up")).gives(Configured);

    scene
        .cluster
        .patch("user", &owner, json!({"spec": {"size": 2}}));
    scene.cluster.set_status(&owner, json!({"phase": "Down"}));
    assert!(
        watch
            .line()
            .starts_with("sample: Widget sample drifted at .status.phase by ")
    );
}

#[test]
fn a_deleted_parent_triggers_and_comes_back() {
    let scene = scene();
    let mut watch = scene.watch();
    let call = scene.apply(note("a")).prune("shop");
    call.gives(Created);

    let parent = bookkeeping(&scene).remove(0);
    scene.cluster.delete(&note(&parent));
    assert_eq!(watch.line(), format!("shop: ConfigMap {parent} deleted"));
    call.gives(Unchanged);
    assert_eq!(bookkeeping(&scene), [parent]);
}

#[test]
fn emptying_a_set_triggers_nothing_however_the_watch_lags() {
    let (scene, tap) = scene().tapped();
    let mut watch = scene.watch();
    scene.apply(note("a")).prune("shop").gives(Created);
    scene.apply(note("b")).prune("other").gives(Created);

    tap.set_lagging(true);
    let empty = scene.apply(NO_OBJECTS).prune("shop");
    empty.allow_empty().succeeds();
    tap.set_lagging(false);

    scene.cluster.delete(&note("b"));
    assert_eq!(watch.line(), "other: ConfigMap b deleted");
}

#[test]
fn a_retained_object_is_still_watched_once_the_last_member_is_pruned() {
    let (scene, tap) = scene().tapped();
    let mut watch = scene.watch();
    let kept = || manifest(note("kept")).retain();
    let both = scene.apply([kept(), manifest(note("a"))]).prune("shop");
    both.gives(Created);
    scene.apply(note("b")).prune("other").gives(Created);

    tap.set_lagging(true);
    assert!(
        scene
            .apply(kept())
            .prune("shop")
            .succeeds()
            .summary()
            .watched
    );
    tap.set_lagging(false);

    // By this trigger, the parent's deletion has arrived.
    scene.cluster.delete(&note(&bookkeeping(&scene)[0]));
    assert!(watch.line().starts_with("other: "));
    scene.cluster.delete(&note("kept"));
    assert_eq!(watch.line(), "shop: ConfigMap kept deleted");
}

#[test]
fn two_sets_that_retain_one_object_do_not_fight_over_it() {
    let scene = scene();
    let mut watch = scene.watch();
    let call = |colour| {
        let manifests = [manifest(settings(colour)).retain(), manifest(note(colour))];
        scene.apply(manifests).prune(colour)
    };

    for colour in ["blue", "red", "blue"] {
        call(colour).succeeds();
    }
    scene.cluster.delete(&note("red"));
    assert_eq!(watch.line(), "red: ConfigMap red deleted");
}

#[test]
fn a_foreign_object_in_a_members_place_is_not_said_to_be_watched() {
    let scene = scene();
    let _watch = scene.watch();
    scene.cluster.create("user", &note("a"));

    let outcome = scene.apply(note("a")).prune("shop").fails(NotOwned);
    assert!(!outcome.summary().watched);
}
