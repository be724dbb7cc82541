//! Members that must stay, that must go first, or that something must release.

use crate::prelude::*;

const BRIEFLY: Duration = Duration::from_millis(500);

#[test]
fn prune_spares_what_is_marked_to_be_kept_and_delete_warns() {
    let scene = scene();
    let case = Case::new(&scene, "keep-annotation-ignored");
    let secret = object("v1", "Secret", "master-key");
    scene.apply(case.text(1)).prune("shop").gives(Created);

    let without = scene.apply(case.text(2)).prune("shop").allow_data_loss();
    without
        .succeeds()
        .of("Secret/master-key")
        .is(Skipped)
        .warns("helm.sh/resource-policy: keep");

    let delete = scene.delete(case.text(1));
    delete
        .clone()
        .dry_run()
        .gives(Deleted)
        .warns("helm.sh/resource-policy: keep");
    delete.gives(Deleted).warns("helm.sh/resource-policy: keep");
    assert!(!scene.cluster.has(&secret));
}

#[test]
fn a_keep_mark_counts_whoever_set_it_and_until_it_is_off() {
    let scene = scene();
    let owner = new_owner(&scene, "site");
    let annotate = |value: Value| {
        let annotations = json!({"annotations": {"argocd.argoproj.io/sync-options": value}});
        scene
            .cluster
            .patch("user", &note("a"), json!({"metadata": annotations}));
    };
    scene
        .apply([note("a"), note("b")])
        .owner(&owner)
        .prune("")
        .gives(Created);
    let without = scene.apply(note("b")).owner(&owner).prune("");

    annotate("Replace=true, Prune=false".into());
    without
        .succeeds()
        .of("ConfigMap/a")
        .is(Skipped)
        .warns("only retain lets it outlive");
    annotate("Replace=true".into());
    without.succeeds().of("ConfigMap/a").is(Deleted);

    let marked = note("c").annotated("helm.sh/resource-policy", "keep");
    scene
        .apply(marked)
        .owner(&owner)
        .gives(Created)
        .warns("only retain lets it outlive");
}

/// No other test has this port.
fn with_port(case: &Case, number: u32, port: u16) -> String {
    case.text(number).replace("30080", &port.to_string())
}

#[test]
fn a_member_that_holds_a_node_port_is_named_and_goes_first_on_request() {
    let scene = scene();
    let case = Case::new(&scene, "doomed-member-blocks-apply");
    scene
        .apply([with_port(&case, 1, 30081), note("old").to_string()])
        .prune("shop")
        .gives(Created);

    let renamed = scene.apply(with_port(&case, 2, 30081)).prune("shop");
    let refusal = renamed.fails(Invalid);
    refusal
        .says("front is in the way")
        .says("would have pruned")
        .says("blockers_first");

    let asked = renamed.blockers_first();
    let preview = asked.clone().dry_run().succeeds();
    preview.of("Service/front").is(Deleted);
    preview.of("Service/shop").waits_for("front to be pruned");

    let invalid = manifest(config_map("bad", json!({"bad key": "x"})));
    let failed = asked
        .clone()
        .with(|it| it.manifests.push(invalid))
        .fails(Invalid);
    failed.has_actions(&[("ConfigMap/bad", Failed), ("Service/shop", Failed)]);
    assert_alive(&scene, &case.object(1));

    asked.succeeds().has_actions(&[
        ("Service/front", Deleted),
        ("Service/shop", Created),
        ("ConfigMap/old", Deleted),
    ]);
}

#[test]
fn so_does_one_that_holds_an_address() {
    let scene = scene();
    scene.apply(service("front")).prune("shop").gives(Created);
    let address = &scene.cluster.get(&service("front"))["spec"]["clusterIP"];

    let renamed = scene
        .apply(service("shop").with_spec(json!({"clusterIP": address})))
        .prune("shop");
    renamed.fails(Invalid).says("front is in the way");
    renamed
        .blockers_first()
        .succeeds()
        .of("Service/shop")
        .is(Created);
}

#[test]
fn a_service_that_is_not_due_is_never_taken_for_a_blocker() {
    let scene = scene();
    let case = Case::new(&scene, "doomed-member-blocks-apply");
    scene
        .apply(with_port(&case, 1, 30082))
        .prune("theirs")
        .gives(Created);
    scene
        .apply(service("unrelated"))
        .prune("shop")
        .gives(Created);

    let call = scene
        .apply(with_port(&case, 2, 30082))
        .prune("shop")
        .blockers_first();
    call.fails(Invalid).hides("in the way");
    assert_eq!(names_of(&scene, &service("any")), ["front", "unrelated"]);
}

fn bucket(scene: &Scene) -> Value {
    object(&format!("{}/v1", scene.group), "Bucket", "photos")
}

fn release(scene: &Scene) {
    scene.cluster.patch(
        "operator",
        &bucket(scene),
        json!({"metadata": {"finalizers": null}}),
    );
}

#[track_caller]
fn assert_held_back(scene: &Scene, outcome: &Outcome) {
    outcome.is_retryable().says("photos").says("empty-first");
    outcome.of("Bucket/photos").is(Deleted);
    outcome.of("Deployment/bucket-operator").is(Skipped);

    assert_alive(scene, &deployment("bucket-operator"));
    assert_alive(scene, &object("v1", "ServiceAccount", "bucket-operator"));
}

#[test]
fn a_delete_that_waits_keeps_an_operator_until_its_objects_are_gone() {
    let scene = scene();
    let bundle = Case::new(&scene, "operator-removed-before-its-objects").text(1);
    scene.apply(&bundle).gives(Created);

    let delete = scene.delete(&bundle).in_stages();
    assert_held_back(&scene, &delete.clone().wait(BRIEFLY).fails(NotReady));

    release(&scene);
    delete
        .wait(PATIENCE)
        .succeeds()
        .is_ready()
        .of("Deployment/bucket-operator")
        .is(Deleted);
}

#[test]
fn so_does_a_prune_that_waits() {
    let scene = scene();
    let bundle = Case::new(&scene, "operator-removed-before-its-objects").text(1);
    scene.apply(&bundle).prune("shop").gives(Created);

    let call = scene
        .apply(note("other"))
        .prune("shop")
        .wait(BRIEFLY)
        .in_stages();
    assert_held_back(&scene, &call.fails(NotReady));

    release(&scene);
    call.succeeds().of("Deployment/bucket-operator").is(Deleted);
}

#[test]
fn without_a_wait_all_goes_at_once_with_a_warning() {
    for prunes in [false, true] {
        let scene = scene();
        let bundle = Case::new(&scene, "operator-removed-before-its-objects").text(1);
        scene.apply(&bundle).prune("shop").gives(Created);

        let outcome = if prunes {
            scene.apply(note("other")).prune("shop").succeeds()
        } else {
            scene.delete(&bundle).succeeds()
        };
        outcome.of("Bucket/photos").is(Deleted).warns("empty-first");
        outcome.of("Deployment/bucket-operator").is(Deleted);
    }
}

#[test]
fn an_operator_that_needs_a_custom_resource_still_outlasts_the_others() {
    let scene = scene();
    let own = object(&format!("{}/v1", scene.group), "Bucket", "own");
    let name = "  name: bucket-operator\nspec:";
    let needing = format!("  annotations: {{applyd.io/after: Bucket/own}}\n{name}");

    let bundle = Case::new(&scene, "operator-removed-before-its-objects").text(1);
    let objects = [bundle.replace(name, &needing), own.to_string()];
    scene.apply(objects.clone()).gives(Created);

    let delete = scene.delete(objects).in_stages().wait(BRIEFLY);
    assert_held_back(&scene, &delete.fails(NotReady));
    assert_alive(&scene, &own);
}

#[test]
fn an_operator_stays_while_its_object_cannot_be_deleted() {
    for prunes in [false, true] {
        let (scene, tap) = scene().tapped();
        let bundle = Case::new(&scene, "operator-removed-before-its-objects").text(1);
        scene.apply(&bundle).prune("shop").gives(Created);
        tap.intercept(|request| {
            let is_refused = request.line() == "delete buckets/photos";
            is_refused.then(|| Reply::failure(403, "Forbidden", "no right"))
        });

        let outcome = if prunes {
            let call = scene.apply(note("other")).prune("shop");
            call.wait(PATIENCE).in_stages().fails(Forbidden)
        } else {
            scene
                .delete(&bundle)
                .wait(PATIENCE)
                .in_stages()
                .fails(Forbidden)
        };
        outcome.of("Deployment/bucket-operator").is(Skipped);
        assert_alive(&scene, &deployment("bucket-operator"));
    }
}

#[test]
fn no_member_goes_for_a_service_that_is_invalid_anyway() {
    let scene = scene();
    let case = Case::new(&scene, "doomed-member-blocks-apply");
    scene
        .apply(with_port(&case, 1, 30083))
        .prune("shop")
        .gives(Created);

    let ports = json!([{"port": 70000, "nodePort": 30083}]);
    let invalid = service("shop").with_spec(json!({"type": "NodePort", "ports": ports}));
    scene
        .apply(invalid)
        .prune("shop")
        .blockers_first()
        .fails(Invalid)
        .says("70000");
    assert_alive(&scene, &case.object(1));
}
