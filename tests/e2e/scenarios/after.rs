//! Objects that wait for others to be ready, and members that wait to be pruned.

use applyd_api::v1::Manifest;

use crate::prelude::*;

fn chain() -> [Manifest; 3] {
    [
        manifest(note("last")).after("Deployment/web"),
        manifest(deployment("web").annotated("applyd.io/after", "job/migrate")),
        manifest(job("migrate")),
    ]
}

#[test]
fn each_call_goes_on_from_where_the_cluster_is() {
    let scene = scene();
    let first = scene.apply(chain()).succeeds();
    first
        .is_pending()
        .has_condition("Progressing", "migrate: it has not completed");
    first.of("Job/migrate").is(Created);
    first
        .of("Deployment/web")
        .waits_for("migrate: it has not completed");
    first
        .of("ConfigMap/last")
        .waits_for("web, which is not applied yet");
    assert!(!scene.cluster.has(&deployment("web")));

    complete(&scene.cluster, &job("migrate"));
    let other = scene.restarted(&[]);
    other.apply(chain()).succeeds().has_actions(&[
        ("Job/migrate", Unchanged),
        ("Deployment/web", Created),
        ("ConfigMap/last", Waiting),
    ]);

    roll_out(&scene.cluster, &deployment("web"));
    let last = scene.apply(chain()).succeeds();
    last.has_condition("Ready", "")
        .of("ConfigMap/last")
        .is(Created);
}

#[test]
fn with_a_wait_one_call_goes_through_all_of_it() {
    let scene = scene();
    scene.apply(note("old")).prune("shop").gives(Created);

    let outcome = thread::scope(|scope| {
        scope.spawn(|| {
            await_start(&scene.cluster, &job("migrate"));
            assert!(!scene.cluster.has(&deployment("web")));
            complete(&scene.cluster, &job("migrate"));

            eventually("web is there", || scene.cluster.has(&deployment("web")));
            assert!(scene.cluster.has(&note("old")) && !scene.cluster.has(&note("last")));
            roll_out(&scene.cluster, &deployment("web"));
        });
        scene
            .apply(chain())
            .prune("shop")
            .wait(PATIENCE)
            .in_stages()
            .succeeds()
    });
    outcome.has_condition("Ready", "").has_actions(&[
        ("Job/migrate", Created),
        ("Deployment/web", Created),
        ("ConfigMap/last", Created),
        ("ConfigMap/old", Deleted),
    ]);
}

#[test]
fn a_wait_that_runs_out_or_meets_a_failure_leaves_the_rest_waiting() {
    let scene = scene();
    let call = scene.apply(chain()).in_stages();

    let late = call
        .clone()
        .wait(Duration::from_millis(300))
        .fails(NotReady);
    late.is_retryable().has_condition("NotReady", "migrate");
    late.of("Deployment/web").is(Waiting);

    fail(&scene.cluster, &job("migrate"));
    let failed = call.clone().wait(PATIENCE).fails(NotReady);
    failed
        .is_final()
        .has_condition("Failed", "BackoffLimitExceeded");
    call.succeeds()
        .has_condition("Failed", "BackoffLimitExceeded");
    assert!(!scene.cluster.has(&deployment("web")));
}

#[test]
fn a_dry_run_shows_what_would_wait_and_what_it_would_become() {
    let scene = scene();
    scene.apply(note("old")).prune("shop").gives(Created);

    let outcome = scene.apply(chain()).prune("shop").dry_run().succeeds();
    outcome
        .of("Deployment/web")
        .waits_for("migrate")
        .has_change("+ .spec");
    outcome.of("ConfigMap/old").waits_for("migrate");
    assert!(!scene.cluster.has(&job("migrate")));
}

#[test]
fn a_preflight_also_judges_what_would_wait() {
    let scene = scene();
    let invalid = manifest(deployment("web").with_spec(json!({"replicas": -1})));

    let call = scene.apply([manifest(job("migrate")), invalid.after("Job/migrate")]);
    call.preflight()
        .fails(Invalid)
        .of("Job/migrate")
        .is(Skipped);
    assert!(!scene.cluster.has(&job("migrate")));
}

#[test]
fn the_old_stays_until_the_new_is_ready() {
    let scene = scene();
    scene.apply(deployment("blue")).prune("shop").gives(Created);

    let call = scene.apply(deployment("green")).prune("shop").when_ready();
    call.succeeds()
        .is_pending()
        .of("Deployment/blue")
        .waits_for("green");
    assert_alive(&scene, &deployment("blue"));

    roll_out(&scene.cluster, &deployment("green"));
    call.succeeds().is_ready().of("Deployment/blue").is(Deleted);
}

#[test]
fn a_faulty_option_is_refused_before_any_write_and_names_its_object() {
    let scene = scene();
    let placed = note("a").with(json!({"metadata": {"namespace": scene.namespace}}));
    let annotated = |key: &str, value| manifest(placed.annotated(key, value));

    for (faulty, words) in [
        (
            annotated("applyd.io/after", "Job/absent"),
            "not in this call",
        ),
        (annotated("applyd.io/after", "b"), "KIND/NAME"),
        (annotated("applyd.io/after", "ConfigMap/b"), "cycle"),
        (annotated("applyd.io/afer", "ConfigMap/b"), "unknown"),
        (annotated("applyd.io/adopt", "true"), "never an annotation"),
        (annotated("applyd.io/retain", "yes"), r#""true" or "false""#),
        (annotated("applyd.io/run-once", "true"), "Job or a Pod"),
        (
            annotated("applyd.io/ready-when", "self.data =="),
            "Syntax error",
        ),
        (
            annotated("applyd.io/ready-when", "status.ready"),
            "no variable",
        ),
        (
            manifest(note("a")).failed_when("self.data.sise() > 0"),
            "unknown function",
        ),
        (
            manifest(note("a")).restart_on("ConfigMap/c"),
            "pod template",
        ),
    ] {
        let others = [
            manifest(note("b")).after("ConfigMap/a"),
            manifest(note("c")),
        ];
        let refusal = scene
            .apply([[faulty].to_vec(), others.to_vec()])
            .is_refused(Invalid);
        refusal.says(words).says(&format!("{}/a", scene.namespace));
    }
    assert_eq!(names_of(&scene, &note("any")), [""; 0]);
}

#[test]
fn retain_create_only_and_keep_live_are_annotations_too() {
    let scene = scene();
    let objects = |value| {
        [
            login(value).annotated("applyd.io/keep-live", ".data.password"),
            settings(value).annotated("applyd.io/create-only", "true"),
            note("kept").annotated("applyd.io/retain", "true"),
        ]
    };
    scene.apply(objects("first")).prune("shop").gives(Created);
    scene
        .apply(objects("second"))
        .prune("shop")
        .gives(Unchanged);

    scene.apply(note("other")).prune("shop").succeeds();
    scene.delete(&objects("any")[2]).gives(Skipped);
    assert_eq!(names_of(&scene, &note("any")), ["kept", "other"]);
}

#[test]
fn a_webhook_waits_for_its_backend_and_for_nothing_else() {
    let scene = scene();
    let webhook = |name: &str| {
        let service = json!({"namespace": scene.namespace, "name": name});
        let webhook = json!({
            "name": "check.example.com", "clientConfig": {"service": service},
            "admissionReviewVersions": ["v1"], "sideEffects": "None",
        });
        let (version, name) = (
            "admissionregistration.k8s.io/v1",
            format!("{}-{name}", scene.namespace),
        );
        object(version, "ValidatingWebhookConfiguration", &name)
            .with(json!({"webhooks": [webhook]}))
    };
    let fronting = |name| service(name).with_spec(json!({"selector": {"app": name}}));

    let outcome = scene
        .apply([
            manifest(deployment("first")),
            manifest(deployment("second")).after("Deployment/first"),
            manifest(fronting("first")),
            manifest(fronting("second")),
            manifest(webhook("first")),
            manifest(webhook("second")),
        ])
        .succeeds();

    let of = |name| format!("ValidatingWebhookConfiguration/{}-{name}", scene.namespace);
    outcome.of(&of("first")).is(Created);
    outcome.of(&of("second")).waits_for("second");
}

#[test]
fn a_member_that_waits_to_be_retained_is_still_found_by_prune() {
    let scene = scene();
    scene.apply(service("front")).prune("shop").gives(Created);

    let retained = manifest(service("front")).retain().after("Job/migrate");
    let call = scene.apply([manifest(job("migrate")), retained]);
    let outcome = call.prune("shop").succeeds();
    outcome.of("Service/front").waits_for("migrate");

    let outcome = scene.apply(job("migrate")).prune("shop").succeeds();
    outcome.of("Service/front").is(Deleted);
}

#[test]
fn a_call_does_not_prune_by_lists_from_before_a_waiting_call_went_on() {
    let scene = scene();
    let (slow, tap) = scene.tapped();
    let objects = [
        manifest(job("migrate")),
        manifest(service("front")).after("Job/migrate"),
    ];
    let waiting = scene.apply(objects).prune("shop").wait(PATIENCE);

    thread::scope(|scope| {
        let waiting = scope.spawn(|| waiting.in_stages().succeeds());
        await_start(&scene.cluster, &job("migrate"));

        let mut hold = tap.hold("patch jobs/migrate (dry run)");
        let other = scope.spawn(|| slow.apply(job("migrate")).prune("shop").fails(Stale));
        hold.wait();

        complete(&scene.cluster, &job("migrate"));
        waiting.join().unwrap();
        hold.release();
        other.join().unwrap().is_retryable();
    });

    let outcome = scene.apply(job("migrate")).prune("shop").succeeds();
    outcome.of("Service/front").is(Deleted);
}
