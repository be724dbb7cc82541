//! The requests that calls cost while a Watch is open.

use applyd_api::v1::Manifest;
use applyd_api::v1::patch_request::Patch;

use crate::prelude::*;

const NONE: [&str; 0] = [];

/// What an operator's resource typically has. The password is new each time.
fn children(name: &str) -> Vec<Manifest> {
    let named = |it: Value| it.with_metadata(json!({"name": name}));
    let password = format!("{:x}", fastrand::u64(..));
    let backend = json!({"service": {"name": name, "port": {"number": 7000}}});
    let ingress = object("networking.k8s.io/v1", "Ingress", name)
        .with_spec(json!({"defaultBackend": backend}));

    vec![
        manifest(note(name)),
        manifest(named(login(&password))).rule(".data.password", KeepLive),
        manifest(service(name)),
        manifest(deployment(name)),
        manifest(ingress),
    ]
}

fn new_widget(scene: &Scene, name: &str) -> Value {
    let named = widget(scene, json!({"size": 1})).with_metadata(json!({"name": name}));
    scene.cluster.create("user", &named)
}

fn reconcile(scene: &Scene, owner: &Value) -> [Outcome; 2] {
    let children = children(owner["metadata"]["name"].as_str().unwrap());

    [
        scene
            .apply(children)
            .owner(owner)
            .prune("")
            .force()
            .succeeds(),
        scene.apply(status_of(owner, "Up")).succeeds(),
    ]
}

#[track_caller]
fn assert_unchanged(outcome: &Outcome) {
    assert_eq!(
        outcome.summary().unchanged as usize,
        outcome.plan().len(),
        "{outcome}"
    );
}

fn watch_widgets(scene: &Scene) -> Listener {
    scene.watch_with(|it| it.owner_kind = format!("Widget.{}", scene.group))
}

#[test]
fn a_new_resource_costs_nine_requests_and_its_next_reconcile_none() {
    let (scene, tap) = scene_with_widgets().tapped();
    let [first, second] = ["first", "second"].map(|name| new_widget(&scene, name));
    let _watch = watch_widgets(&scene);
    reconcile(&scene, &first);
    tap.take();

    reconcile(&scene, &second);
    let mut requests = by_object(&tap);
    requests.sort();
    assert!(
        requests
            .remove(0)
            .starts_with("get secrets/applyd-recreate-")
    );
    assert_eq!(
        requests,
        [
            "patch configmaps/second",
            "patch deployments/second",
            "patch ingresses/second",
            "patch secrets/second",
            "patch services/second",
            "patch the parent",
            "patch the parent",
            "patch widgets/second/status",
        ]
    );

    for _ in 0..2 {
        for outcome in reconcile(&scene, &second) {
            assert_unchanged(&outcome);
        }
        assert_eq!(tap.take_lines(), NONE);
    }
}

#[test]
fn a_restart_costs_lists_and_nothing_by_the_object() {
    let scene = scene_with_widgets();
    let owners = ["a", "b", "c"].map(|name| new_widget(&scene, name));
    let kept = |scene: &Scene| {
        let yielding = deployment("scaled").with_spec(json!({"replicas": 1}));
        let manifests = [
            manifest(claim("data", "1Gi")).retain(),
            manifest(yielding).rule(".spec.replicas", Yield),
        ];
        scene
            .apply(manifests)
            .owner(&owners[0])
            .prune("more")
            .succeeds()
    };
    for owner in &owners {
        reconcile(&scene, owner);
    }
    kept(&scene);
    scene.cluster.scale("autoscaler", &deployment("scaled"), 3);

    let (scene, tap) = scene.tapped();
    let _watch = watch_widgets(&scene);
    for outcome in owners.iter().flat_map(|owner| reconcile(&scene, owner)) {
        assert_unchanged(&outcome);
    }
    let outcome = kept(&scene);
    assert_unchanged(&outcome);
    assert_eq!(outcome.conflicts().count(), 1);

    let requests = tap.take_lines();
    let lists = requests.iter().filter(|it| it.starts_with("list ")).count();
    let watches = requests
        .iter()
        .filter(|it| it.starts_with("watch "))
        .count();
    assert_eq!((lists, watches, requests.len()), (8, 8, 16), "{requests:?}");
}

#[test]
fn what_the_server_would_respell_takes_one_dry_run_after_a_restart() {
    let scene = scene();
    let template = object("v1", "PersistentVolumeClaim", "data")
        .with_spec(claim("data", "1Gi")["spec"].clone());
    let database = stateful_set("db").with_spec(json!({"volumeClaimTemplates": [template]}));
    scene.apply(&database).prune("shop").gives(Created);

    let (scene, tap) = scene.tapped();
    let _watch = scene.watch();
    for _ in 0..3 {
        scene.apply(&database).prune("shop").gives(Unchanged);
    }
    assert_eq!(by_object(&tap), ["patch statefulsets/db (dry run)"]);
}

#[test]
fn a_change_needs_no_read_and_a_prune_lists_before_it_deletes() {
    let (scene, tap) = scene().tapped();
    let _watch = scene.watch();
    scene
        .apply([settings("blue"), note("a")])
        .prune("shop")
        .gives(Created);
    tap.take();

    scene
        .apply([settings("green"), note("a")])
        .prune("shop")
        .succeeds();
    assert_eq!(
        by_object(&tap),
        [
            "patch the parent",
            "patch configmaps/settings",
            "patch the parent"
        ]
    );

    scene
        .apply(settings("green"))
        .prune("shop")
        .succeeds()
        .of("ConfigMap/a")
        .is(Deleted);
    assert_eq!(tap.take_lines()[0], "list configmaps");
}

#[test]
fn a_spared_member_and_a_job_that_has_run_cost_nothing_either() {
    let (scene, tap) = scene().tapped();
    let mut watch = scene.watch();
    let migrate = || manifest(job("migrate")).run_once();
    scene
        .apply([migrate(), manifest(claim("data", "1Gi"))])
        .prune("shop")
        .gives(Created);
    complete(&scene.cluster, &job("migrate"));
    watch.trigger();

    let call = scene.apply(migrate()).prune("shop");
    let is_free = || {
        call.succeeds()
            .is_ready()
            .of("PersistentVolumeClaim/data")
            .is(Skipped);
        tap.take().is_empty()
    };
    assert!((0..4).any(|_| is_free()));

    scene.cluster.delete_with(&job("migrate"), "Background");
    assert_eq!(watch.line(), "shop: Job migrate deleted");
    assert!((0..2).any(|_| is_free()));
    assert!(!scene.cluster.has(&job("migrate")));
}

#[test]
fn a_lost_reply_to_the_write_of_a_jobs_record_has_no_lasting_cost() {
    let (scene, tap) = scene().tapped();
    let mut watch = scene.watch();
    let call = scene.apply(manifest(job("migrate")).run_once());
    let call = call.prune("shop");
    call.gives(Created);
    complete(&scene.cluster, &job("migrate"));
    watch.trigger();

    let mut cluster = Some(scene.cluster.clone());
    tap.intercept(move |request| {
        let is_of_record = request.is_write() && request.target.contains("applyd-run-");
        let cluster = cluster.take_if(|_| is_of_record)?;

        cluster.apply(MANAGER, &serde_json::from_str(&request.body).unwrap());
        Some(Reply::failure(504, "Timeout", "it may have landed"))
    });
    call.succeeds().is_ready();
    let writes = tap.take_writes();
    let of_record = writes.iter().filter(|it| it.contains("applyd-run-"));
    assert_eq!(of_record.count(), 2, "{writes:?}");

    eventually("a call costs nothing", || {
        tap.take();
        call.succeeds().is_ready();
        tap.take().is_empty()
    });
}

#[test]
fn a_call_sees_every_write_of_its_sidecar_however_the_watch_lags() {
    let (scene, tap) = scene().tapped();
    let _watch = scene.watch();
    let apply = |colour| scene.apply(settings(colour)).prune("shop").force();
    apply("blue").gives(Created);
    tap.set_lagging(true);

    apply("green").gives(Configured);
    apply("blue").gives(Configured);
    apply("blue").gives(Unchanged);

    let red = Patch::MergePatch(json!({"data": {"colour": "red"}}).to_string());
    scene
        .applyd
        .patch(patch_request(&scene, &settings("any"), red))
        .unwrap();
    apply("blue").gives(Configured);

    scene.delete(settings("any")).gives(Deleted);
    apply("blue").gives(Created);
}

#[test]
fn a_wait_opens_no_watch_of_its_own_and_its_news_is_no_trigger() {
    let (scene, tap) = scene().tapped();
    let (shop, mut watch) = (deployment("shop"), scene.watch());
    scene.apply(&shop).prune("shop").gives(Created);
    tap.take();

    let call = scene.apply(shop.at_version(2)).prune("shop").wait(PATIENCE);
    thread::scope(|scope| {
        let waiting = scope.spawn(|| call.succeeds());
        eventually("it is applied", || {
            scene.cluster.get(&shop)["metadata"]["generation"] == 2
        });
        roll_out(&scene.cluster, &shop);
        waiting.join().unwrap().is_ready();
    });

    assert!(tap.take().iter().all(Exchange::is_write));
    assert_quiet(&scene, &mut watch, &[&shop]);
}

#[test]
fn past_its_memory_it_reads_and_still_triggers() {
    let (scene, tap) = scene().tapped_with(&["--watch-memory", "1"]);
    let (shop, mut watch) = (deployment("shop"), scene.watch());
    let call = scene
        .apply([settings("blue"), shop.clone()])
        .prune("shop")
        .force();
    call.gives(Created);
    eventually("a no-op reads", || {
        tap.take();
        call.gives(Unchanged);
        by_object(&tap).contains(&"get the parent".to_owned())
    });

    repaint(&scene, "red");
    assert!(watch.line().starts_with("shop: ConfigMap settings drifted"));
    call.succeeds().of("ConfigMap/settings").is(Configured);

    roll_out(&scene.cluster, &shop);
    assert_eq!(watch.line(), "shop: Deployment shop is Ready");
    call.gives(Unchanged).is_ready();
    scene
        .cluster
        .set_status(&shop, json!({"collisionCount": 1}));
    scene.cluster.delete(&shop);
    assert_eq!(watch.line(), "shop: Deployment shop deleted");
}

#[test]
fn an_old_proof_still_answers_and_is_checked_in_the_background() {
    let (scene, tap) = scene().tapped_with(&["--proof-ttl", "1ns"]);
    let mut watch = scene.watch();
    let call = scene.apply(settings("blue")).prune("shop");
    call.gives(Created);
    call.gives(Unchanged);

    let mut audit = tap.hold("patch configmaps/settings (dry run)");
    call.gives(Unchanged).has_basis(Remembered);
    audit.wait();
    tap.intercept(|it| {
        it.dry_run
            .then(|| Reply::failure(403, "Forbidden", "no more"))
    });
    audit.release();

    assert_eq!(watch.line(), "shop: resync");
    call.fails(Forbidden);
}

#[test]
fn an_observer_changes_nothing_about_calls() {
    let (scene, tap) = scene().tapped();
    let mut watch = scene.watch_with(|it| it.observe_only = true);
    let call = scene
        .apply([settings("blue"), deployment("shop")])
        .prune("shop")
        .force();
    let summary = call.gives(Created).summary().clone();
    assert!(!summary.watched && summary.retry_after.is_some());

    tap.set_lagging(true);
    repaint(&scene, "red");
    call.succeeds().of("ConfigMap/settings").is(Configured);
    tap.set_lagging(false);

    // It is not expected to answer, so it hears of each.
    scene.cluster.delete(&settings("any"));
    assert_eq!(watch.line(), "shop: ConfigMap settings deleted");
    scene.cluster.delete(&deployment("shop"));
    assert_eq!(watch.line(), "shop: Deployment shop deleted");
}

#[test]
fn once_the_watch_is_closed_a_call_reads_again() {
    let (scene, tap) = scene().tapped();
    let watch = scene.watch();
    let call = scene.apply(settings("blue")).prune("shop").force();
    call.gives(Created);

    drop(watch);
    eventually("the Watch is closed", || !call.succeeds().summary().watched);
    tap.set_lagging(true);
    repaint(&scene, "red");
    call.gives(Configured);
}

#[test]
fn a_failed_delete_has_no_lasting_cost() {
    let failures = [(504, "Timeout", Timeout), (403, "Forbidden", Forbidden)];

    for ((code, reason, kind), is_wanted_again) in failures
        .into_iter()
        .flat_map(|it| [(it, false), (it, true)])
    {
        let (scene, tap) = scene().tapped();
        let _watch = scene.watch();
        let both = scene.apply([note("kept"), note("dropped")]).prune("shop");
        let one = scene.apply(note("kept")).prune("shop");
        both.gives(Created);

        tap.intercept(move |it| (it.verb == "delete").then(|| Reply::failure(code, reason, "no")));
        one.fails(kind);
        if !is_wanted_again {
            scene.cluster.delete(&note("dropped"));
        }

        let call = if is_wanted_again { &both } else { &one };
        eventually("a call costs nothing", || {
            tap.take();
            call.send().summary().error.is_none() && tap.take_lines() == NONE
        });
    }
}
