//! The order of work: stages, depends-on and preflight.

use crate::prelude::*;

fn depending_on(object: Value, scene: &Scene, config_map: &str) -> Value {
    let target = format!("/namespaces/{}/ConfigMap/{config_map}", scene.namespace);
    object.with_metadata(json!({"annotations": {"config.kubernetes.io/depends-on": target}}))
}

fn invalid(name: &str) -> Value {
    config_map(name, json!({"not a key": "1"}))
}

#[test]
fn a_bundle_with_its_own_namespace_and_crd_applies_in_one_call_in_any_order() {
    let scene = scene();
    let bundle = Case::new(&scene, "dry-run-new-namespace-and-crd").text(1);
    let bundle = bundle.replace("orchard", &format!("{}-orchard", scene.namespace));
    let backwards: Vec<_> = bundle.rsplit("---\n").collect();
    assert_eq!(scene.apply(&backwards).gives(Created).summary().created, 4);
    scene.apply(bundle.as_str()).gives(Unchanged);
}

#[test]
fn what_others_refer_to_comes_first_and_what_can_block_requests_last() {
    let scene = scene();
    let hooks = object(
        "admissionregistration.k8s.io/v1",
        "ValidatingWebhookConfiguration",
        &scene.namespace,
    );
    let own = format!("{}-own", scene.namespace);
    let outcome = scene
        .apply([hooks, deployment("shop"), settings("blue"), namespace(&own)])
        .gives(Created);

    let kinds = [
        "Namespace",
        "ConfigMap",
        "Deployment",
        "ValidatingWebhookConfiguration",
    ];
    assert!(
        outcome
            .plan()
            .iter()
            .map(|name| name.split('/').next().unwrap())
            .eq(kinds),
        "{outcome}"
    );
    assert!(
        outcome
            .results()
            .map(|result| &result.object.as_ref().unwrap().kind)
            .eq(kinds),
        "{outcome}"
    );
}

#[test]
fn a_crd_that_appears_later_is_noticed() {
    let scene = scene();
    let sample = widget(&scene, json!({"size": 1}));
    scene.apply(&sample).fails(UnknownKind);
    install(&scene, &widget_crd(&scene));
    scene.apply(&sample).gives(Created);
}

#[test]
fn a_field_that_a_crd_gains_can_be_used_in_the_same_call() {
    let scene = scene_with_widgets();
    scene
        .apply(widget(&scene, json!({"size": 1})))
        .gives(Created);
    let mut crd = widget_crd(&scene);
    let schema = &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
    schema["properties"]["spec"]["properties"]["weight"] = json!({"type": "integer"});

    let outcome = scene
        .apply([widget(&scene, json!({"size": 1, "weight": 2})), crd])
        .force()
        .gives(Configured);
    outcome
        .of("Widget/sample")
        .has_changes(&["+ .spec.weight: 2"]);
}

#[test]
fn a_failed_namespace_or_crd_stops_only_what_needs_it() {
    let scene = scene();
    let own = format!("{}-own", scene.namespace);
    let bad_label = json!({"labels": {"not a key": "1"}});
    let objects = [
        namespace(&own).with_metadata(bad_label.clone()),
        widget_crd(&scene).with_metadata(bad_label),
        note("inside").with_metadata(json!({"namespace": own})),
        widget(&scene, json!({})),
        note("outside"),
    ];
    let outcome = scene.apply(objects).fails(Invalid);
    outcome
        .of("ConfigMap/inside")
        .has_error(DependencyFailed)
        .says(&own);
    outcome.of("Widget/sample").has_error(DependencyFailed);
    outcome.of("ConfigMap/outside").is(Created);
    assert_eq!(outcome.summary().error.as_ref().unwrap().kind(), Invalid);
}

#[test]
fn depends_on_orders_objects_within_a_stage() {
    let (scene, tap) = scene().tapped();
    let chain = [
        depending_on(note("a"), &scene, "b"),
        depending_on(note("b"), &scene, "c"),
        note("c"),
    ];
    assert_eq!(
        scene.apply(chain).gives(Created).plan(),
        ["ConfigMap/c", "ConfigMap/b", "ConfigMap/a"]
    );
    assert_eq!(
        tap.take_writes(),
        [
            "patch configmaps/c",
            "patch configmaps/b",
            "patch configmaps/a"
        ]
    );
}

#[test]
fn depends_on_overrides_the_stages() {
    let scene = scene();
    let target = format!("apps/namespaces/{}/Deployment/shop", scene.namespace);
    let late = note("late")
        .with_metadata(json!({"annotations": {"config.kubernetes.io/depends-on": target}}));
    assert_eq!(
        scene
            .apply([late, deployment("shop")])
            .gives(Created)
            .plan(),
        ["Deployment/shop", "ConfigMap/late"]
    );
}

#[test]
fn a_failure_passes_down_a_chain_of_dependencies() {
    let scene = scene();
    let chain = [
        depending_on(note("a"), &scene, "b"),
        depending_on(note("b"), &scene, "c"),
        invalid("c"),
    ];
    let outcome = scene.apply(chain).fails(Invalid);
    outcome.of("ConfigMap/a").has_error(DependencyFailed);
    outcome.of("ConfigMap/b").has_error(DependencyFailed);
    assert!(scene.cluster.list(&note("a")).is_empty());
}

#[test]
fn a_cycle_or_an_unreadable_dependency_is_refused() {
    let scene = scene();
    let (a, b) = (
        depending_on(note("a"), &scene, "b"),
        depending_on(note("b"), &scene, "a"),
    );
    scene
        .apply([a, b, note("free")])
        .is_refused(Invalid)
        .says("cycle");
    scene
        .apply(depending_on(note("a"), &scene, "a"))
        .is_refused(Invalid);
    scene
        .apply(depending_on(note("a"), &scene, "too/many/parts"))
        .is_refused(Invalid)
        .says("depends-on");
    assert!(scene.cluster.list(&note("a")).is_empty());
}

#[test]
fn preflight_writes_nothing_unless_everything_passes() {
    let (scene, tap) = scene().tapped();
    let broken = deployment("shop").with_container(json!({"image": null}));
    let outcome = scene
        .apply([settings("blue"), broken])
        .preflight()
        .prune("shop")
        .fails(Invalid);
    assert_eq!(outcome.summary().created, 0);
    assert_eq!(tap.take_writes(), [""; 0]);

    scene
        .apply([settings("blue"), deployment("shop")])
        .preflight()
        .prune("shop")
        .gives(Created);
    assert!(scene.cluster.has(&deployment("shop")));
}

#[test]
fn preflight_passes_a_bundle_that_brings_its_own_crd_and_stops_at_a_typo_in_it() {
    let scene = scene();
    scene
        .apply([widget_crd(&scene), widget(&scene, json!({"sise": 1}))])
        .preflight()
        .fails(Invalid);
    assert!(!scene.cluster.has(&widget_crd(&scene)));
    scene
        .apply([widget_crd(&scene), widget(&scene, json!({"size": 1}))])
        .preflight()
        .gives(Created)
        .has_basis(Server);
}

#[test]
fn a_token_follows_its_account_and_is_not_written_without_it() {
    let scene = scene();
    let text = Case::new(&scene, "token-secret-before-account").text(1);

    let failed = scene
        .apply(format!("{text}automountServiceAccountToken: 3\n"))
        .fails(Invalid);
    failed.of("Secret/robot-token").has_error(DependencyFailed);

    let plan = scene.apply(&text).gives(Created).plan();
    assert_eq!(plan, ["ServiceAccount/robot", "Secret/robot-token"]);
}
