//! Sharing single fields with other writers: KEEP_LIVE, YIELD and FORCE.

use std::collections::HashSet;
use std::sync::Barrier;

use applyd_api::v1::Manifest;

use crate::prelude::*;

const REPLICAS: &str = ".spec.replicas";

fn generated(password: &str) -> Manifest {
    manifest(login(password)).rule(".stringData.password", KeepLive)
}

fn password(scene: &Scene) -> Value {
    scene.cluster.get(&login(""))["data"]["password"].clone()
}

#[test]
fn dropping_the_replicas_shows_their_fall_and_keep_live_prevents_it() {
    let scene = scene();
    let case = Case::new(&scene, "replicas-handover");
    scene.apply(case.text(1)).gives(Created);
    scene
        .apply(case.text(2))
        .dry_run()
        .gives(Configured)
        .has_changes(&[".spec.replicas: 4 -> 1"]);
    scene
        .apply(manifest(case.text(2)).rule(REPLICAS, KeepLive))
        .succeeds()
        .has_changes(&[]);
    assert_eq!(scene.cluster.get(&case.object(1))["spec"]["replicas"], 4);
}

#[test]
fn a_migration_shows_the_fall_of_the_replicas_and_keep_live_prevents_it() {
    let scene = scene();
    let case = Case::new(&scene, "replicas-handover");
    scene.cluster.create("legacy", &case.object(1));
    scene
        .apply(case.text(2))
        .migrate_from("legacy")
        .dry_run()
        .succeeds()
        .has_changes(&[".spec.replicas: 4 -> 1"]);
    scene
        .apply(manifest(case.text(2)).rule(REPLICAS, KeepLive))
        .migrate_from("legacy")
        .succeeds()
        .has_changes(&[]);
    assert_eq!(scene.cluster.get(&case.object(1))["spec"]["replicas"], 4);
}

#[test]
fn yield_leaves_the_replicas_to_the_autoscaler_and_applies_the_rest() {
    let scene = scene();
    let shop = Case::new(&scene, "replicas-handover").object(1);
    scene
        .apply(manifest(&shop).rule(REPLICAS, Yield))
        .gives(Created);
    scene.cluster.scale("autoscaler", &shop, 6);
    let conflict = ".spec.replicas: 6 -> 4, of autoscaler (Update of scale)";
    scene
        .apply(&shop)
        .fails(Conflict)
        .has_conflicts(&[&format!("Blocked {conflict}")]);

    let next = manifest(shop.with_spec(json!({"minReadySeconds": 5}))).rule(REPLICAS, Yield);
    let outcome = scene.apply(next).gives(Configured);
    outcome
        .has_conflicts(&[&format!("Yielded {conflict}")])
        .has_changes(&["+ .spec.minReadySeconds: 5"]);
}

#[test]
fn yield_changes_a_field_that_nobody_else_wants() {
    let scene = scene();
    scene
        .apply(manifest(settings("blue")).rule(".data.colour", Yield))
        .gives(Created);
    let outcome = scene
        .apply(manifest(settings("green")).rule(".data.colour", Yield))
        .gives(Configured);
    outcome
        .has_conflicts(&[])
        .has_changes(&[r#".data.colour: "blue" -> "green""#]);
}

#[test]
fn yield_leaves_an_item_of_a_list_that_became_keyed_since_applyd_read_the_schema() {
    let scene = scene();
    let parts = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/parts";
    let mut atomic = widget_crd(&scene);
    let list = atomic.pointer_mut(parts).unwrap();
    *list =
        list.with(json!({"x-kubernetes-list-type": "atomic", "x-kubernetes-list-map-keys": null}));
    install(&scene, &atomic);
    scene
        .apply(widget(&scene, json!({"size": 1})))
        .gives(Created);

    install(&scene, &widget_crd(&scene));
    let with_count = |count| widget(&scene, json!({"parts": [{"name": "bolt", "count": count}]}));
    applyd_harness::eventually("the list is keyed", || {
        scene
            .cluster
            .try_apply("other", &with_count(1), "dryRun=All")
            .body
            .to_string()
            .contains("k:{")
    });
    scene.cluster.apply("other", &with_count(1));
    let outcome = scene
        .apply(manifest(with_count(2)).rule(".spec.parts", Yield))
        .gives(Configured);
    outcome.has_conflicts(&[r#"Yielded .spec.parts[name="bolt"].count: 1 -> 2, of other (Apply)"#]);
    assert_eq!(
        scene.cluster.get(&with_count(2))["spec"]["parts"][0]["count"],
        1
    );
}

#[test]
fn a_force_rule_takes_its_field_and_no_other() {
    let scene = scene();
    let both = |value: &str| config_map("settings", json!({"a": value, "b": value}));
    let before = scene.cluster.apply("other", &both("old"));
    scene
        .apply(manifest(both("new")).rule(".data.a", Force))
        .fails(Conflict)
        .at(&[".data.b"]);
    assert_untouched(&scene, &before);

    let only_a = manifest(config_map("settings", json!({"a": "new"}))).rule(".data.a", Force);
    scene
        .apply(only_a)
        .gives(Configured)
        .has_conflicts(&[r#"Forced .data.a: "old" -> "new", of other (Apply)"#]);
}

#[test]
fn the_longest_path_wins_and_a_rule_beats_force() {
    let scene = scene();
    let all = |value: &str| {
        config_map("settings", json!({"a": value, "b": value, "c": value}))
            .with_metadata(json!({"labels": {"d": value}}))
    };
    scene.cluster.apply("other", &all("old"));
    let rules = manifest(all("new"))
        .rule(".data.b", Force)
        .rule(".data", Yield)
        .rule(".data.c", KeepLive);
    let live = scene
        .apply(rules)
        .force()
        .return_objects()
        .gives(Configured)
        .object();
    assert_eq!(live["data"], json!({"a": "old", "b": "new", "c": "old"}));
    assert_eq!(live["metadata"]["labels"]["d"], "new");
}

#[test]
fn a_path_from_a_conflict_or_with_a_wildcard_works_as_a_rule() {
    let scene = scene();
    let image = |tag| json!({"image": format!("example.invalid/app:{tag}")});
    scene
        .cluster
        .apply("updater", &deployment("shop").with_container(image(2)));
    let blocked = scene.apply(deployment("shop")).fails(Conflict);

    for path in [
        &blocked.error().paths[0],
        ".spec.template.spec.containers[*].image",
    ] {
        for policy in [Yield, KeepLive] {
            scene
                .apply(manifest(deployment("shop")).rule(path, policy))
                .succeeds()
                .has_changes(&[]);
        }
    }
}

#[test]
fn a_rule_for_a_path_that_the_schema_lacks_is_invalid() {
    let scene = scene();
    let call = scene.apply(manifest(deployment("shop")).rule(".spec.replica", KeepLive));
    call.fails(Invalid).says(".spec.replica");
    assert!(!scene.cluster.has(&deployment("shop")));
}

#[test]
fn a_generated_password_is_set_once_and_kept_whoever_changes_it() {
    let scene = scene();
    scene.apply(generated("fake-one")).gives(Created);
    scene.apply(generated("fake-two")).force().gives(Unchanged);
    assert_eq!(password(&scene), base64("fake-one"));

    scene.cluster.patch(
        "person",
        &login(""),
        json!({"data": {"password": base64("fake-own")}}),
    );
    scene
        .apply(generated("fake-three"))
        .force()
        .succeeds()
        .has_changes(&[])
        .has_conflicts(&[]);
    assert_eq!(password(&scene), base64("fake-own"));
}

#[test]
fn keep_live_keeps_a_value_that_the_manifest_omits_or_that_nobody_owns() {
    let scene = scene();
    scene.apply(generated("fake-one")).gives(Created);
    scene
        .apply(manifest(object("v1", "Secret", "login")).rule(".data.password", KeepLive))
        .succeeds();
    assert_eq!(password(&scene), base64("fake-one"));

    scene.apply(deployment("shop")).gives(Created);
    let three =
        manifest(deployment("shop").with_spec(json!({"replicas": 3}))).rule(REPLICAS, KeepLive);
    scene.apply(three).succeeds().has_changes(&[]);
}

#[test]
fn keep_live_on_a_map_keeps_its_live_keys_and_adds_new_ones() {
    let scene = scene();
    scene.apply(settings("blue")).gives(Created);
    let more = manifest(config_map(
        "settings",
        json!({"colour": "green", "size": "2"}),
    ))
    .rule(".data", KeepLive);
    scene
        .apply(more)
        .gives(Configured)
        .has_changes(&[r#"+ .data.size: "2""#]);
}

#[test]
fn sixteen_first_applies_at_once_all_get_the_same_password() {
    let scene = scene();
    scene.apply(note("warm-up")).gives(Created);
    let start = Barrier::new(16);
    let outcomes: Vec<_> = thread::scope(|threads| {
        let reconcile = |n| {
            let (call, start) = (
                scene
                    .apply(generated(&format!("fake-{n}")))
                    .return_objects(),
                &start,
            );
            threads.spawn(move || {
                start.wait();
                call.succeeds()
            })
        };
        let running: Vec<_> = (0..16).map(reconcile).collect();
        running
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    });
    let returned: HashSet<_> = outcomes
        .iter()
        .map(|outcome| outcome.object()["data"]["password"].clone())
        .collect();
    assert_eq!(returned, HashSet::from([password(&scene)]));
    assert_eq!(
        outcomes
            .iter()
            .map(|outcome| outcome.summary().created)
            .sum::<u32>(),
        1
    );
}

#[test]
fn kept_replicas_still_apply_under_an_autoscaler_while_the_status_never_rests() {
    let (scene, tap) = scene().tapped();
    let shop = deployment("shop").with_spec(json!({"replicas": 2}));
    scene
        .apply(manifest(&shop).rule(REPLICAS, KeepLive))
        .gives(Created);
    scene.cluster.scale("autoscaler", &shop, 6);
    // Worse than any rate: the status changes between every two of applyd's requests.
    let (cluster, mut count) = (scene.cluster.clone(), 0);
    tap.intercept(move |_| {
        count += 1;
        cluster.set_status(&deployment("shop"), json!({"replicas": count}));
        None
    });

    for tag in 2..6 {
        let next = shop.with_container(json!({"image": format!("example.invalid/app:{tag}")}));
        let outcome = scene
            .apply(manifest(next).rule(REPLICAS, KeepLive))
            .return_objects()
            .gives(Configured);
        assert_eq!(outcome.has_conflicts(&[]).object()["spec"]["replicas"], 6);
    }
}

#[test]
fn a_password_rotated_between_our_read_and_our_write_is_not_put_back() {
    let (scene, tap) = scene().tapped();
    scene.apply(generated("fake-one")).gives(Created);
    let cluster = scene.cluster.clone();
    tap.before("patch secrets/login", move || {
        cluster.patch(
            "person",
            &login(""),
            json!({"data": {"password": base64("fake-own")}}),
        );
    });
    let labelled = manifest(login("fake-two").with_metadata(json!({"labels": {"a": "b"}})));
    scene
        .apply(labelled.rule(".data.password", KeepLive))
        .force()
        .gives(Configured);
    assert_eq!(password(&scene), base64("fake-own"));
}

#[test]
fn a_password_deleted_between_our_read_and_our_write_does_not_come_back() {
    let (scene, tap) = scene().tapped();
    scene.apply(generated("fake-one")).gives(Created);
    let cluster = scene.cluster.clone();
    tap.before("patch secrets/login", move || cluster.delete(&login("")));
    let labelled = manifest(login("fake-two").with_metadata(json!({"labels": {"a": "b"}})));
    scene
        .apply(labelled.rule(".data.password", KeepLive))
        .gives(Created);
    assert_eq!(password(&scene), base64("fake-two"));
}

#[test]
fn a_race_that_is_lost_every_time_ends_as_retryable_stale() {
    let (scene, tap) = scene().tapped();
    scene.apply(settings("0")).gives(Created);
    let (cluster, mut count) = (scene.cluster.clone(), 0);
    tap.intercept(move |_| {
        count += 1;
        cluster.apply(MANAGER, &settings(&count.to_string()));
        None
    });
    let more = manifest(config_map(
        "settings",
        json!({"colour": "ours", "size": "2"}),
    ));
    scene
        .apply(more.rule(".data.colour", KeepLive))
        .fails(Stale)
        .is_retryable();
}

#[test]
fn a_misspelt_key_of_a_secret_never_rotates_the_password() {
    let scene = scene();
    let before = scene.cluster.apply(MANAGER, &login("fake-one"));
    let misspelt = manifest(login("fake-two")).rule(".data.pasword", KeepLive);
    scene
        .apply(misspelt)
        .is_refused(Invalid)
        .at(&[".data.pasword"]);
    assert_untouched(&scene, &before);
}

#[test]
fn a_rule_for_part_of_an_atomic_value_is_refused_with_the_path_to_use() {
    let scene = scene();
    for policy in [Yield, Force] {
        let partial = manifest(service("shop")).rule(".spec.selector.role", policy);
        scene
            .apply(partial)
            .force()
            .is_refused(Invalid)
            .says("within .spec.selector,");
    }
}
