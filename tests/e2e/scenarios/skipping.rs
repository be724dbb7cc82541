//! Answering from memory, and what it costs the cluster.

use crate::prelude::*;

fn notes(count: usize) -> Vec<Value> {
    (0..count).map(|n| note(&format!("ours-{n}"))).collect()
}

#[test]
fn a_manifest_is_applied_then_proven_by_a_dry_run_then_only_read() {
    let (scene, tap) = scene().tapped();
    let call = scene.apply(deployment("shop"));
    call.gives(Created).has_basis(Server);
    assert_eq!(
        tap.take_lines(),
        ["get deployments/shop", "patch deployments/shop"]
    );
    call.gives(Unchanged).has_basis(Server);
    assert_eq!(
        tap.take_lines(),
        ["get deployments/shop", "patch deployments/shop (dry run)"]
    );
    call.gives(Unchanged).has_basis(Remembered);
    assert_eq!(tap.take_lines(), ["get deployments/shop"]);

    roll_out(&scene.cluster, &deployment("shop"));
    call.gives(Unchanged).has_basis(Remembered);
    assert_eq!(tap.take_lines(), ["get deployments/shop"]);

    scene
        .apply(deployment("shop").with_spec(json!({"replicas": 2})))
        .gives(Configured);
    assert_eq!(
        tap.take_lines(),
        ["get deployments/shop", "patch deployments/shop"]
    );
}

#[test]
fn the_observed_resource_version_saves_even_the_read() {
    let (scene, tap) = scene().tapped();
    prove(&scene.apply(deployment("shop")));
    let live = scene.cluster.get(&deployment("shop"));
    let call = scene.apply(manifest(deployment("shop")).observed(&live));
    tap.take();

    let outcome = call.gives(Unchanged);
    outcome
        .has_basis(Remembered)
        .has_readiness(ReadyState::InProgress);
    assert_eq!(outcome.result().object.as_ref().unwrap().uid, live.uid());
    assert_eq!(tap.take_lines(), [""; 0]);

    assert_eq!(
        call.return_objects().gives(Unchanged).object()["spec"],
        live["spec"]
    );
    assert_eq!(tap.take_writes(), [""; 0]);
}

#[test]
fn the_observed_resource_version_is_a_hint_and_no_precondition() {
    let scene = scene();
    let first = scene
        .apply(settings("blue"))
        .return_objects()
        .gives(Created)
        .object();
    prove(&scene.apply(settings("blue")).force());
    let edited = scene
        .cluster
        .patch("person", &first, json!({"data": {"colour": "red"}}));
    scene
        .apply(manifest(settings("blue")).observed(&edited))
        .force()
        .gives(Configured);
    scene
        .apply(manifest(settings("green")).observed(&first))
        .force()
        .gives(Configured);
}

#[test]
fn always_send_sends() {
    let (scene, tap) = scene().tapped();
    prove(&scene.apply(settings("blue")));
    let live = scene.cluster.get(&settings("blue"));
    tap.take();
    for _ in 0..2 {
        scene
            .apply(manifest(settings("blue")).observed(&live))
            .always_send()
            .gives(Unchanged)
            .has_basis(Server);
        assert_eq!(tap.take_writes(), ["patch configmaps/settings"]);
    }
}

#[test]
fn a_proof_holds_only_for_the_manager_and_the_options_that_earned_it() {
    let scene = scene();
    let owner = new_owner(&scene, "owner");
    let proven = |name| {
        prove(&scene.apply(note(name)));
        scene.apply(manifest(note(name)).observed(&scene.cluster.get(&note(name))))
    };
    proven("manager").by("other").gives(Configured);
    proven("owner").owner(&owner).gives(Configured);
    proven("set").prune("shop").gives(Configured);
    scene.cluster.create(
        "legacy",
        &note("migration").with(json!({"data": {"old": "1"}})),
    );
    proven("migration").migrate_from("legacy").gives(Configured);
}

#[test]
fn any_write_through_applyd_drops_the_proof_even_if_the_callers_cache_lags() {
    let scene = scene();
    let lagging = || {
        prove(&scene.apply(settings("blue")).force());
        scene
            .apply(manifest(settings("blue")).observed(&scene.cluster.get(&settings("blue"))))
            .force()
    };

    let call = lagging();
    scene
        .apply(settings("green"))
        .by("other")
        .force()
        .gives(Configured);
    call.gives(Configured);

    let call = lagging();
    let patch = applyd_api::v1::patch_request::Patch::MergePatch("data: {colour: green}".into());
    scene
        .applyd
        .patch(patch_request(&scene, &settings("blue"), patch))
        .unwrap();
    call.gives(Configured);

    let call = lagging();
    scene.delete(settings("blue")).gives(Deleted);
    call.gives(Created);
}

#[test]
fn a_proof_expires_however_often_it_is_used() {
    let scene = scene().restarted(&["--proof-ttl", "3s"]);
    let call = scene.apply(settings("blue"));
    call.gives(Created);
    eventually("the proof is used", || {
        call.gives(Unchanged).result().basis() == Remembered
    });
    eventually("the proof expires", || {
        call.gives(Unchanged).result().basis() == Server
    });
}

#[test]
fn a_stateful_set_is_not_written_again_after_a_neighbours_apply() {
    let scene = scene();
    let case = Case::new(&scene, "statefulset-never-unchanged");
    scene.apply(case.text(1)).gives(Created);
    let_the_clock_tick();
    scene.apply(case.text(1)).gives(Unchanged);
    scene.apply(case.text(2)).by("other").gives(Configured);
    let before = scene.cluster.get(&case.object(1));

    let_the_clock_tick();
    for _ in 0..2 {
        scene.apply(case.text(1)).gives(Unchanged).has_changes(&[]);
    }
    assert_untouched(&scene, &before);
}

#[test]
fn two_appliers_of_empty_values_do_not_wake_each_other() {
    let scene = scene();
    let case = Case::new(&scene, "empty-values-never-unchanged");
    // Each operator has a sidecar of its own.
    let neighbour = scene.restarted(&[]);
    let (ours, theirs) = (
        scene.apply([case.text(1), case.text(3)]),
        neighbour.apply(case.text(2)).by("other"),
    );
    ours.gives(Created);
    theirs.gives(Configured);
    let before = scene.cluster.get(&case.object(1));

    for call in [&ours, &theirs, &ours, &theirs] {
        let_the_clock_tick();
        call.gives(Unchanged);
    }
    assert_untouched(&scene, &before);
}

#[test]
fn six_unchanged_objects_of_five_kinds_with_prune_take_a_read_each_and_one_of_the_parent() {
    let (scene, tap) = scene().tapped();
    let objects = [
        stateful_set("db"),
        service("db"),
        claim("db", "1Gi"),
        login("fake-one"),
        note("a"),
        note("b"),
    ];
    let call = scene
        .apply(objects)
        .owner(&new_owner(&scene, "owner"))
        .prune("");
    prove(&call);
    tap.take();

    call.gives(Unchanged).has_basis(Remembered);
    let requests = tap.take_lines();
    let reads = requests.iter().filter(|line| line.starts_with("get "));
    assert_eq!((reads.count(), requests.len()), (7, 7), "{requests:#?}");
}

#[test]
fn one_list_serves_many_objects_and_still_notices_each_change() {
    let (scene, tap) = scene().tapped();
    let call = scene.apply(notes(40)).force();
    prove(&call);
    tap.take();
    call.gives(Unchanged).has_basis(Remembered);
    // A first one may ask how large the collection is.
    let requests = tap.take_lines();
    assert!(
        requests.len() <= 2 && requests.iter().all(|line| line == "list configmaps"),
        "{requests:?}"
    );

    scene.cluster.patch(
        "person",
        &note("ours-7"),
        json!({"data": {"text": "edited"}}),
    );
    scene.cluster.delete(&note("ours-8"));
    let outcome = call.succeeds();
    outcome.of("ConfigMap/ours-7").is(Configured);
    outcome.of("ConfigMap/ours-8").is(Created);
    assert_eq!(outcome.summary().unchanged, 38);
}

#[test]
fn a_huge_collection_is_not_read_for_the_sake_of_a_few_objects() {
    let (scene, tap) = scene().tapped();
    let (others, bytes_each) = (400, 2000);
    for n in 0..others {
        scene.cluster.create(
            "user",
            &config_map(
                &format!("another-{n}"),
                json!({"text": "a".repeat(bytes_each)}),
            ),
        );
    }
    let call = scene.apply(notes(10));
    for action in [Created, Unchanged, Unchanged] {
        call.gives(action);
        let read: usize = tap.take().iter().map(|exchange| exchange.reply_bytes).sum();
        assert!(read < others * bytes_each / 3, "{read} bytes");
    }
}
