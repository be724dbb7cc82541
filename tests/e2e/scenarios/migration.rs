//! Moving to server-side apply from create, replace and client-side apply; and drift.

use crate::prelude::*;

#[test]
fn a_field_from_client_side_apply_goes_with_its_last_applied_copy() {
    let scene = scene();
    let case = Case::new(&scene, "client-side-apply-field-stays");
    let before = apply_client_side(&scene, &case.object(1));
    scene
        .apply(case.text(3))
        .fails(Conflict)
        .says("kubectl-client-side-apply")
        .says("migrate_from");

    let migration = scene
        .apply(case.text(2))
        .migrate_from("kubectl-client-side-apply");
    let preview = migration.clone().dry_run().gives(Configured);
    preview
        .has_basis(Simulated)
        .has_change(r#"- .data.retired: "1""#)
        .has_change("- .metadata.annotations");
    assert_untouched(&scene, &before);

    assert_eq!(
        migration.gives(Configured).has_basis(Server).changes(),
        preview.changes()
    );
    let after = scene.cluster.get(&before);
    assert_eq!(
        (&after["data"], &after["metadata"]["annotations"]),
        (&json!({"colour": "blue"}), &Value::Null)
    );
    assert_eq!(after.managers(), ["operator Apply"]);
    migration.gives(Unchanged);
    scene.apply(case.text(3)).gives(Configured);
}

#[test]
fn a_manager_stops_conflicting_with_its_former_self() {
    let scene = scene();
    let case = Case::new(&scene, "conflict-with-own-update");
    scene.cluster.create(MANAGER, &case.object(1));
    let blocked = [r#"Blocked .data.colour: "blue" -> "green", of operator (Update)"#];
    scene
        .apply(case.text(2))
        .fails(Conflict)
        .has_conflicts(&blocked)
        .says("migrate_from");

    let live = scene
        .apply(case.text(2))
        .migrate_from(MANAGER)
        .return_objects()
        .gives(Configured)
        .object();
    assert_eq!(live["data"], json!({"colour": "green"}));
}

#[test]
fn an_object_without_managed_fields_migrates_from_before_first_apply() {
    let scene = scene();
    let case = Case::new(&scene, "conflict-with-own-update");
    scene.cluster.create(MANAGER, &case.object(1));
    scene.cluster.patch(
        "admin",
        &case.object(1),
        json!({"metadata": {"managedFields": [{}]}}),
    );
    let blocked = [r#"Blocked .data.colour: "blue" -> "green", of before-first-apply (Update)"#];
    scene
        .apply(case.text(2))
        .fails(Conflict)
        .has_conflicts(&blocked);

    let migration = scene.apply(case.text(2)).migrate_from("before-first-apply");
    let changes = [
        r#".data.colour: "blue" -> "green""#,
        r#"- .data.retired: "1""#,
    ];
    migration
        .clone()
        .dry_run()
        .gives(Configured)
        .has_changes(&changes);
    migration.gives(Configured).has_changes(&changes);
}

#[test]
fn a_prefix_takes_several_managers_and_leaves_the_rest() {
    let scene = scene();
    scene.cluster.create("kubectl-create", &settings("blue"));
    for manager in ["kubectl-edit", "person"] {
        scene
            .cluster
            .patch(manager, &settings("blue"), json!({"data": {manager: "1"}}));
    }
    scene
        .cluster
        .apply("kubectl", &config_map("settings", json!({"applied": "1"})));
    scene
        .apply(settings("green"))
        .migrate_from("kubectl*")
        .gives(Configured);
    let live = scene.cluster.get(&settings("green"));
    assert_eq!(live["data"], json!({"colour": "green", "person": "1"}));
    assert_eq!(live.managers(), ["operator Apply", "person Update"]);
}

#[test]
fn a_leftover_that_makes_the_object_invalid_is_named_and_then_migrated_away() {
    let scene = scene();
    let case = Case::new(&scene, "leftover-makes-object-invalid");
    for (old, new, leftover) in [(1, 2, "httpGet"), (3, 4, "port=7000")] {
        let before = scene.cluster.create("legacy", &case.object(old));
        scene
            .apply(case.text(new))
            .force()
            .fails(Invalid)
            .says(leftover)
            .says("legacy")
            .is_final();

        let migration = scene.apply(case.text(new)).migrate_from("legacy");
        let preview = migration.clone().dry_run().gives(Configured);
        assert_untouched(&scene, &before);
        let removals = |outcome: &Outcome| {
            outcome
                .changes()
                .into_iter()
                .filter(|it| it.starts_with('-'))
                .collect::<Vec<_>>()
        };
        assert!(
            removals(preview.has_basis(Simulated))
                .concat()
                .contains(leftover),
            "{preview}"
        );
        assert_eq!(migration.gives(Configured).changes(), preview.changes());
    }
    assert_eq!(
        scene.cluster.get(&case.object(2)).container()["readinessProbe"]["httpGet"],
        Value::Null
    );
    assert_eq!(
        scene.cluster.get(&case.object(4))["spec"]["ports"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn a_migration_that_would_drop_an_immutable_field_leaves_ownership_as_it_was() {
    let scene = scene();
    let case = Case::new(&scene, "migration-drops-undeclared-fields");
    scene.cluster.create("legacy", &case.object(1));
    scene.apply(case.text(2)).gives(Configured);
    let before = scene.cluster.get(&case.object(1));

    let migration = scene.apply(case.text(2)).migrate_from("legacy");
    for call in [migration.clone().dry_run(), migration] {
        call.fails(Immutable)
            .at(&[".spec.volumeName"])
            .says("legacy");
        assert_eq!(scene.cluster.get(&before).substance(), before.substance());
    }
    scene.apply(case.text(2)).gives(Unchanged);

    let keeping = manifest(case.text(2)).rule(".spec.volumeName", KeepLive);
    scene
        .apply(keeping)
        .migrate_from("legacy")
        .gives(Configured)
        .has_changes(&[]);
}

#[test]
fn a_migration_is_undone_when_the_apply_fails_after_its_preview() {
    let (scene, tap) = scene().tapped();
    let before = scene.cluster.create(
        "legacy",
        &config_map("settings", json!({"colour": "blue", "retired": "1"})),
    );
    tap.intercept(|request| {
        (request.is_write() && request.body.contains("green"))
            .then(|| Reply::failure(403, "Forbidden", "no"))
    });
    scene
        .apply(settings("green"))
        .migrate_from("legacy")
        .fails(Forbidden);
    assert!(
        tap.take_writes().len() >= 3,
        "the entries should be folded, the apply tried, and the fold undone"
    );
    assert_eq!(scene.cluster.get(&before).substance(), before.substance());
}

#[test]
fn an_undone_migration_leaves_the_former_manager_what_it_has_written_since() {
    let scene = scene();
    let live = scene.cluster.create("legacy", &settings("blue"));

    let (refused, tap) = scene.tapped();
    let cluster = scene.cluster.clone();
    tap.intercept(move |request| {
        (request.is_write() && request.body.contains("green")).then(|| {
            cluster.patch("legacy", &live, json!({"data": {"late": "1"}}));
            Reply::failure(403, "Forbidden", "no")
        })
    });
    let migration = |scene: &Scene| scene.apply(settings("green")).migrate_from("legacy").send();
    assert!(migration(&refused).failure.is_some());

    assert!(migration(&scene).failure.is_none());
    let after = scene.cluster.get(&settings("any"));
    assert_eq!(after["data"], json!({"colour": "green"}));
}

#[test]
fn a_migration_that_may_have_landed_is_not_taken_for_done() {
    let (scene, tap) = scene().tapped();
    let old = config_map("settings", json!({"colour": "blue", "retired": "1"}));
    scene.cluster.create("legacy", &old);
    scene.apply(settings("blue")).succeeds();

    // After a timeout, even a refusal leaves the write's fate unknown.
    let mut replies = vec![
        Reply::failure(403, "Forbidden", "no"),
        Reply::failure(504, "Timeout", "it may yet land"),
    ];
    tap.intercept(move |request| request.is_write().then(|| replies.pop())?);
    let migration = scene.apply(settings("blue")).migrate_from("legacy");
    assert!(migration.send().failure.is_some());

    migration.gives(Configured);
    assert_eq!(scene.cluster.get(&old)["data"], json!({"colour": "blue"}));
}

#[test]
fn a_migration_that_cannot_succeed_writes_nothing() {
    let (scene, tap) = scene().tapped();
    scene.cluster.create("legacy", &settings("blue"));
    scene
        .cluster
        .patch("person", &settings("blue"), json!({"data": {"size": "1"}}));
    let migration = |change| {
        scene
            .apply(settings("green").with(change))
            .migrate_from("legacy")
    };

    for call in [
        migration(json!({"data": {"size": "2"}})),
        migration(json!({"data": {"size": "2"}})).dry_run(),
    ] {
        call.fails(Conflict)
            .has_conflicts(&[r#"Blocked .data.size: "1" -> "2", of person (Update)"#]);
    }
    migration(json!({"dta": {}})).fails(Invalid).at(&[".dta"]);
    migration(json!({"data": {"not a key": "1"}})).fails(Invalid);
    assert_eq!(tap.take_writes(), [""; 0]);
}

#[test]
fn a_field_that_someone_takes_during_the_migration_stays_theirs() {
    let (scene, tap) = scene().tapped();
    let live = scene.cluster.create(
        "legacy",
        &config_map("settings", json!({"colour": "blue", "size": "1"})),
    );
    let cluster = scene.cluster.clone();
    tap.before("patch configmaps/settings", move || {
        drop(cluster.patch("person", &live, json!({"data": {"size": "2"}})))
    });
    scene
        .apply(settings("blue"))
        .migrate_from("legacy")
        .gives(Configured);
    assert_eq!(
        scene.cluster.get(&settings("blue"))["data"],
        json!({"colour": "blue", "size": "2"})
    );
}

#[test]
fn migrate_from_never_makes_a_users_object_ours() {
    let scene = scene();
    let owner = new_owner(&scene, "owner");
    let users = scene.cluster.create(
        "OpenAPI-Generator",
        &config_map("settings", json!({"precious": "1"})),
    );
    let call = scene
        .apply(settings("blue"))
        .migrate_from("OpenAPI-Generator");
    call.clone().owner(&owner).fails(NotOwned);
    call.prune("shop").fails(NotOwned);
    assert_untouched(&scene, &users);
}

#[test]
fn only_the_entries_of_the_applied_subresource_are_folded() {
    let scene = scene_with_widgets();
    let sample = scene.cluster.create(
        "controller",
        &widget(&scene, json!({"size": 1, "colour": "red"})),
    );
    scene
        .cluster
        .set_status(&sample, json!({"phase": "Cold", "replicas": 1}));

    let status = widget(&scene, json!({})).with(json!({"spec": null, "status": {"phase": "Hot"}}));
    scene
        .apply(manifest(status).subresource("status"))
        .migrate_from("controller")
        .gives(Configured);
    let live = scene.cluster.get(&sample);
    assert_eq!(
        (&live["spec"], &live["status"]),
        (&sample["spec"], &json!({"phase": "Hot"}))
    );
    assert_eq!(
        live.managers(),
        ["controller Update", "operator Apply status"]
    );

    scene.cluster.set_status(&sample, json!({"replicas": 2}));
    scene
        .apply(widget(&scene, json!({"size": 1})))
        .migrate_from("controller")
        .gives(Configured);
    assert_eq!(
        scene.cluster.get(&sample).managers(),
        [
            "controller Update status",
            "operator Apply",
            "operator Apply status"
        ]
    );
}

#[test]
fn the_owners_own_spec_is_never_migrated_away() {
    let scene = scene_with_widgets();
    let owner = scene.cluster.create(
        "OpenAPI-Generator",
        &widget(&scene, json!({"size": 1, "colour": "red"})),
    );
    let finalizer = widget(&scene, json!({}))
        .with(json!({"spec": null, "metadata": {"finalizers": ["a.io/b"]}}));
    scene
        .apply(finalizer)
        .owner(&owner)
        .migrate_from("OpenAPI-Generator")
        .gives(Configured);
    let live = scene.cluster.get(&owner);
    assert_eq!(
        (&live["spec"], &live["metadata"]["ownerReferences"]),
        (&owner["spec"], &Value::Null)
    );
}

#[test]
fn an_entry_at_a_crd_version_that_is_gone_is_explained_and_can_be_moved() {
    let scene = scene();
    let case = Case::new(&scene, "removed-crd-version-blocks-apply");
    scene.apply([case.text(1), case.text(2)]).gives(Created);
    scene.apply(case.text(2)).prune("gadgets").gives(Configured);
    let old_path = scene.cluster.path(&case.object(2));
    scene.apply(case.text(3)).gives(Configured);
    eventually("the old version is gone", || {
        scene.cluster.read(&old_path).status == 404
    });

    let call = scene.apply(case.text(4)).prune("gadgets");
    call.fails(Invalid)
        .says("v1alpha1")
        .says("migrate_from")
        .is_final();
    call.migrate_from(MANAGER)
        .gives(Configured)
        .has_changes(&[".spec.size: 1 -> 2"]);
}

#[test]
fn drift_is_what_others_added_and_naming_them_removes_it() {
    let scene = scene();
    let shop = deployment("shop").with_spec(json!({"replicas": 2}));
    prove(&scene.apply(&shop).report_drift());
    scene
        .cluster
        .patch("person", &shop, json!({"spec": {"minReadySeconds": 5}}));
    scene.cluster.apply(
        "friend",
        &object("apps/v1", "Deployment", "shop").with_spec(json!({"replicas": 2})),
    );
    roll_out(&scene.cluster, &shop);

    scene.apply(&shop).gives(Unchanged).has_drift(&[]);
    for _ in 0..3 {
        scene
            .apply(&shop)
            .report_drift()
            .gives(Unchanged)
            .has_drift(&[".spec.minReadySeconds, of person (Update)"]);
    }
    scene
        .apply(&shop)
        .migrate_from("person")
        .gives(Configured)
        .has_changes(&["- .spec.minReadySeconds: 5"]);
    scene
        .apply(&shop)
        .report_drift()
        .gives(Unchanged)
        .has_drift(&[]);
}

#[test]
fn a_yield_rule_beats_a_migration() {
    let scene = scene();
    scene.cluster.create(
        "kubectl-edit",
        &config_map("settings", json!({"colour": "red", "retired": "1"})),
    );
    let call = scene
        .apply(manifest(settings("blue")).rule(".data.colour", Yield))
        .migrate_from("kubectl*");
    for action in [Configured, Unchanged] {
        call.gives(action)
            .has_conflicts(&[r#"Yielded .data.colour: "red" -> "blue", of kubectl-edit (Update)"#]);
    }
    assert_eq!(
        scene.cluster.get(&settings("blue"))["data"],
        json!({"colour": "red"})
    );
}

#[test]
fn a_current_resource_version_is_no_obstacle() {
    let scene = scene();
    let live = scene.cluster.create("legacy", &settings("blue"));
    let guarded = settings("green")
        .with_metadata(json!({"resourceVersion": live["metadata"]["resourceVersion"]}));
    scene
        .apply(guarded)
        .migrate_from("legacy")
        .gives(Configured);
}

#[test]
fn a_failed_apply_gives_back_what_was_emptied_for_it() {
    let (scene, tap) = scene().tapped();
    let case = Case::new(&scene, "emptied-object-becomes-null");
    install(&scene, &case.object(1));
    let before = scene.cluster.apply(MANAGER, &case.object(2));
    // The first apply shows what is in the way, and the second follows the emptying.
    let mut applies = 0;
    tap.intercept(move |request| {
        let is_apply = request.is_write() && request.body.contains("books");
        applies += usize::from(is_apply);
        (is_apply && applies == 2).then(|| Reply::failure(403, "Forbidden", "no"))
    });
    scene.apply(case.object(3)).fails(Forbidden);
    assert_eq!(scene.cluster.get(&before)["spec"], before["spec"]);
    assert_eq!(extract(&scene, &before)["spec"], before["spec"]);
}
