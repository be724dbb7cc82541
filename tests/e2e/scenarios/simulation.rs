//! Dry runs that the API server cannot judge, because they depend on a write that must not be made.

use crate::prelude::*;

#[test]
fn a_dry_run_of_a_bundle_with_its_own_namespace_and_crd_reports_four_creations() {
    let (scene, tap) = scene().tapped();
    let bundle = Case::new(&scene, "dry-run-new-namespace-and-crd").text(1);
    let outcome = scene.apply(bundle).dry_run().gives(Created);
    outcome.of("Namespace/orchard").has_basis(Server);
    outcome
        .of(&format!("CustomResourceDefinition/trees.{}", scene.group))
        .has_basis(Server);
    outcome.of("ConfigMap/settings").has_basis(Simulated);
    outcome.of("Tree/sample").has_basis(Simulated);
    assert_eq!(tap.take_writes(), [""; 0]);
}

#[test]
fn a_custom_resource_is_checked_against_a_crd_that_does_not_exist_yet() {
    let scene = scene();
    let dry_run = |spec| {
        scene
            .apply([widget_crd(&scene), widget(&scene, spec)])
            .dry_run()
    };
    dry_run(json!({"sise": 1}))
        .fails(Invalid)
        .at(&[".spec.sise"]);
    dry_run(json!({"size": "big"}))
        .fails(Invalid)
        .at(&[".spec.size"]);
    dry_run(json!({"size": 101}))
        .fails(Invalid)
        .at(&[".spec.size"]);
    dry_run(json!({"size": 13}))
        .fails(Invalid)
        .says("unlucky size");
    dry_run(json!({"tags": ["a", "a"]}))
        .fails(Invalid)
        .at(&[r#".spec.tags[="a"]"#]);
}

#[test]
fn a_simulated_object_is_what_the_server_then_stores() {
    let scene = scene();
    let mut sample = widget(&scene, json!({"size": 1, "parts": [{"name": "bolt"}]}));
    sample["spec"]["colour"] = Value::Null;
    let call = scene.apply([widget_crd(&scene), sample]).return_objects();
    let simulated = call
        .clone()
        .dry_run()
        .gives(Created)
        .of("Widget/sample")
        .has_basis(Simulated)
        .object();
    assert_eq!(simulated["spec"]["finish"], "matt");
    assert_eq!(
        simulated["spec"],
        call.gives(Created).of("Widget/sample").object()["spec"]
    );
}

#[test]
fn a_typo_in_a_built_in_object_is_caught_before_its_namespace_exists() {
    let scene = scene();
    let typo = deployment("shop")
        .with_metadata(json!({"namespace": "unborn"}))
        .with_spec(json!({"replica": 2}));
    scene
        .apply([namespace("unborn"), typo])
        .dry_run()
        .fails(Invalid)
        .at(&[".spec.replica"]);
}

#[test]
fn a_kind_or_version_that_the_bundles_crd_does_not_bring_is_still_unknown() {
    let scene = scene();
    for (version, kind) in [("v1", "Gizmo"), ("v2", "Widget")] {
        let stranger = object(&format!("{}/{version}", scene.group), kind, "sample");
        scene
            .apply([widget_crd(&scene), stranger])
            .dry_run()
            .fails(UnknownKind);
    }
}

#[test]
fn the_server_judges_when_the_bundles_namespace_and_crd_already_exist() {
    let scene = scene();
    let bundle = |size| {
        [
            namespace(&scene.namespace),
            widget_crd(&scene),
            widget(&scene, json!({"size": size})),
        ]
    };
    scene.apply(bundle(1)).succeeds();
    let outcome = scene.apply(bundle(2)).dry_run().succeeds();
    outcome
        .of("Widget/sample")
        .has_basis(Server)
        .has_changes(&[".spec.size: 1 -> 2"]);
}

#[test]
fn a_dry_run_leaves_no_trace_in_what_applyd_knows_of_the_cluster() {
    let scene = scene();
    let sample = widget(&scene, json!({"size": 1}));
    scene
        .apply([&widget_crd(&scene), &sample])
        .dry_run()
        .gives(Created);
    scene.apply(&sample).dry_run().fails(UnknownKind);
}
