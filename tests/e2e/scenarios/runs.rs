//! Jobs and Pods that run once for each content.

use applyd_api::v1::Manifest;

use crate::prelude::*;

fn migration(version: u32) -> Manifest {
    let job = job("migrate").at_version(version);
    manifest(job.with_spec(json!({"ttlSecondsAfterFinished": 0}))).run_once()
}

fn live(scene: &Scene) -> Value {
    scene.cluster.get(&job("migrate"))
}

/// Runs a version to its end, and removes the Job as its TTL would.
fn run_through(scene: &Scene, version: u32) {
    let call = scene.apply(migration(version)).prune("shop");
    call.gives(Created);
    complete(&scene.cluster, &job("migrate"));
    call.gives(Configured);
    scene.cluster.delete(&job("migrate"));
}

#[test]
fn a_job_gets_its_ttl_once_its_success_is_noted_and_is_not_run_again() {
    let scene = scene();
    let created = scene.apply(migration(1)).gives(Created);
    created.is_pending().hides("applyd-run-");
    assert_eq!(live(&scene)["spec"]["suspend"], false);
    assert_eq!(live(&scene)["spec"]["ttlSecondsAfterFinished"], Value::Null);

    complete(&scene.cluster, &job("migrate"));
    scene.apply(migration(1)).gives(Configured).is_ready();
    assert_eq!(live(&scene)["spec"]["ttlSecondsAfterFinished"], 0);

    scene.cluster.delete(&job("migrate"));
    let (restarted, tap) = scene.tapped();
    restarted.apply(migration(1)).gives(Unchanged).is_ready();
    assert_eq!(tap.take_writes(), [""; 0]);
}

#[test]
fn each_content_runs_once_also_if_it_comes_back() {
    let scene = scene();
    run_through(&scene, 1);
    run_through(&scene, 2);

    scene
        .apply(migration(1))
        .prune("shop")
        .gives(Unchanged)
        .is_ready();
    assert!(!scene.cluster.has(&job("migrate")));
}

#[test]
fn a_failed_job_stays_until_it_is_deleted_or_changed() {
    let scene = scene();
    scene.apply(migration(1)).gives(Created);
    fail(&scene.cluster, &job("migrate"));
    scene
        .apply(migration(1))
        .gives(Unchanged)
        .has_condition("Failed", "BackoffLimitExceeded");
    assert_eq!(live(&scene)["spec"]["ttlSecondsAfterFinished"], Value::Null);

    scene.cluster.delete(&job("migrate"));
    scene.apply(migration(1)).gives(Created);
    fail(&scene.cluster, &job("migrate"));

    let failed = live(&scene);
    scene
        .apply(migration(2))
        .dry_run()
        .gives(Recreated)
        .is_pending();
    assert_untouched(&scene, &failed);
    scene
        .apply(migration(2))
        .gives(Recreated)
        .has_condition("Progressing", "migrate");
}

#[test]
fn a_run_that_is_at_work_is_not_cut_short_for_the_next() {
    let scene = scene();
    scene.apply(migration(1)).gives(Created);
    let at_work = json!({"active": 1, "ready": 1, "startTime": LONG_AGO});
    let running = scene.cluster.set_status(&job("migrate"), at_work);

    scene
        .apply(migration(2))
        .succeeds()
        .waits_for("earlier run");
    assert_untouched(&scene, &running);

    complete(&scene.cluster, &job("migrate"));
    scene.apply(migration(2)).gives(Recreated);
    scene.apply(migration(1)).gives(Unchanged).is_ready();
}

#[test]
fn a_job_is_not_deleted_for_an_invalid_one_or_if_it_is_anothers() {
    let scene = scene();
    scene.apply(migration(1)).prune("shop").gives(Created);
    let before = live(&scene);

    let invalid = job("migrate")
        .at_version(2)
        .with_spec(json!({"backoffLimit": -1}));
    scene
        .apply(manifest(invalid).run_once())
        .prune("shop")
        .fails(Invalid);
    scene.apply(migration(2)).prune("other").fails(NotOwned);
    assert_untouched(&scene, &before);
}

#[test]
fn a_job_from_before_the_option_counts_if_it_has_the_same_spec() {
    let scene = scene();
    scene.apply([job("migrate"), job("other")]).gives(Created);
    complete(&scene.cluster, &job("migrate"));

    let changed = manifest(job("other").at_version(2)).run_once();
    let outcome = scene
        .apply([manifest(job("migrate")).run_once(), changed])
        .succeeds();
    outcome
        .of("Job/migrate")
        .is(Configured)
        .has_readiness(ReadyState::Ready);
    outcome.of("Job/other").is(Recreated);

    scene.cluster.delete(&job("migrate"));
    scene
        .apply(manifest(job("migrate")).run_once())
        .gives(Unchanged);
}

#[test]
fn a_create_that_lands_after_the_run_starts_nothing() {
    let scene = scene();
    let (slow, tap) = scene.tapped();
    let mut create = tap.hold("patch jobs/migrate");

    thread::scope(|scope| {
        let late = scope.spawn(|| slow.apply(migration(1)).succeeds());
        create.wait();

        scene.apply(migration(1)).gives(Created);
        complete(&scene.cluster, &job("migrate"));
        scene.apply(migration(1)).gives(Configured);
        scene.cluster.delete(&job("migrate"));

        create.release();
        late.join().unwrap().is_ready().is(Unchanged);
    });

    let writes: Vec<_> = tap.take().into_iter().filter(Exchange::is_write).collect();
    assert!(writes[0].body.contains(r#""suspend":true"#), "{writes:?}");
    assert_eq!(writes[1].line(), "delete jobs/migrate");
    assert!(writes.len() == 2 && !scene.cluster.has(&job("migrate")));
}

#[test]
fn a_call_that_waits_notes_the_success_itself() {
    let scene = scene();
    thread::scope(|scope| {
        scope.spawn(|| {
            await_start(&scene.cluster, &job("migrate"));
            complete(&scene.cluster, &job("migrate"));
        });
        scene
            .apply(migration(1))
            .prune("shop")
            .wait(PATIENCE)
            .succeeds()
            .is_ready();
    });

    scene.cluster.delete(&job("migrate"));
    scene.apply(migration(1)).prune("shop").gives(Unchanged);
}

#[test]
fn the_record_moves_with_its_set_and_goes_with_its_job() {
    let scene = scene();
    run_through(&scene, 1);

    let renamed = scene.apply(migration(1)).by("renamed").prune("new");
    renamed
        .previously(MANAGER, "shop")
        .gives(Unchanged)
        .is_ready();

    scene
        .apply(service("other"))
        .by("renamed")
        .prune("new")
        .gives(Created);
    assert_eq!(names_of(&scene, &note("any")), [""; 0]);
}

#[test]
fn a_pod_is_ready_only_when_it_has_succeeded() {
    let scene = scene();
    scene
        .cluster
        .apply("admin", &object("v1", "ServiceAccount", "default"));
    let pod =
        object("v1", "Pod", "check").with_spec(job("any")["spec"]["template"]["spec"].clone());
    let call = scene.apply(manifest(&pod).run_once());
    call.gives(Created);

    let ready = json!([{"type": "Ready", "status": "True"}]);
    scene
        .cluster
        .set_status(&pod, json!({"phase": "Running", "conditions": ready}));
    call.succeeds().is_pending();

    scene
        .cluster
        .set_status(&pod, json!({"phase": "Succeeded"}));
    call.succeeds().is_ready();
    scene.cluster.delete(&pod);
    call.gives(Unchanged).is_ready();
}

#[test]
fn delete_forgets_what_has_run_so_that_a_new_install_runs_it() {
    let scene = scene();
    run_through(&scene, 1);

    scene.delete(migration(1)).dry_run().succeeds();
    scene.apply(migration(1)).prune("shop").gives(Unchanged);

    scene.delete(migration(1)).succeeds();
    scene.apply(migration(1)).prune("shop").gives(Created);
}

#[test]
fn the_next_run_waits_for_the_pods_of_one_that_is_not_ready() {
    let scene = scene();
    scene.apply(migration(1)).gives(Created);
    let starting = json!({"active": 1, "ready": 0, "startTime": LONG_AGO});
    scene.cluster.set_status(&job("migrate"), starting);

    let (scene, tap) = scene.tapped();
    scene.apply(migration(2)).succeeds().is_pending();
    let deletes = tap
        .take()
        .into_iter()
        .filter(|it| it.line() == "delete jobs/migrate");
    let policies: Vec<bool> = deletes.map(|it| it.body.contains("Foreground")).collect();
    assert_eq!(policies, [true]);
}

#[test]
fn the_record_moves_to_another_owner_with_its_job() {
    let scene = scene();
    let (old, new) = (new_owner(&scene, "old"), new_owner(&scene, "new"));
    scene.apply(migration(1)).owner(&old).gives(Created);
    complete(&scene.cluster, &job("migrate"));
    scene.apply(migration(1).retain()).owner(&old).succeeds();
    scene.cluster.delete(&job("migrate"));

    let adopted = Manifest {
        adopt: true,
        ..migration(1)
    };
    scene.apply(adopted).owner(&new).gives(Unchanged).is_ready();
}

#[test]
fn a_write_that_is_refused_as_the_job_succeeds_leaves_no_false_result() {
    let (scene, tap) = scene().tapped();
    let call = |job: Value| scene.apply(manifest(job).run_once()).prune("shop");
    call(job("migrate")).gives(Created);

    // The first write loses a race with the Job's controller, and the second is refused.
    let (cluster, mut writes) = (scene.cluster.clone(), 0);
    tap.intercept(move |request| {
        if request.line() != "patch jobs/migrate" {
            return None;
        }
        writes += 1;
        if writes == 1 {
            complete(&cluster, &job("migrate"));
        }
        (writes == 2).then(|| Reply::failure(403, "Forbidden", "no"))
    });

    let labelled = job("migrate").with_metadata(json!({"labels": {"tier": "db"}}));
    call(labelled).gives(Configured).is_ready();
}
