//! The second day: what other managers and earlier versions leave in the way.

mod definitions;
mod versions;

use crate::prelude::*;

const BUNDLE: &str = ".spec.conversion.webhook.clientConfig.caBundle";
const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";

fn certificate(scene: &Scene) -> String {
    base64(&Case::new(scene, "crd-placeholder-ca-bundle").text(2))
}

fn with_bundle(bundle: &str) -> Value {
    json!({"spec": {"conversion": {"webhook": {"clientConfig": {"caBundle": bundle}}}}})
}

#[test]
fn a_bundle_that_outlives_its_conversion_webhook_is_named_and_then_migrated_away() {
    let scene = scene();
    let case = Case::new(&scene, "conversion-webhook-dropped");
    scene.apply(case.text(1)).gives(Created);
    let injection = with_bundle(&certificate(&scene));
    let before = scene.cluster.patch("injector", &case.object(1), injection);

    let call = scene.apply(case.text(2));
    for call in [call.clone().dry_run(), call.clone(), call.clone().force()] {
        call.fails(Invalid)
            .says(&format!(r#"{BUNDLE} is left over from "injector""#))
            .says("migrate_from")
            .at(&[
                ".spec.conversion.strategy",
                ".spec.conversion.webhook.clientConfig",
                BUNDLE,
            ])
            .is_final();
    }
    assert_eq!(scene.cluster.get(&before)["spec"], before["spec"]);

    call.migrate_from("injector").gives(Configured);
    assert_eq!(
        scene.cluster.get(&before)["spec"]["conversion"],
        json!({"strategy": "None"})
    );
}

#[test]
fn a_port_with_its_old_protocol_is_named_and_then_migrated_away() {
    let scene = scene();
    let case = Case::new(&scene, "protocol-change-blames-manifest");
    let named = case
        .object(1)
        .with_spec(json!({"ports": [{"name": "syslog", "port": 514}]}));

    // With a name on the old port, the server blames only the manifest's.
    for old in [case.object(1), named] {
        let before = scene.cluster.create("legacy", &old);
        let call = scene.apply(case.text(2));
        call.fails(Invalid)
            .says(r#".spec.ports[port=514,protocol="TCP"] is left over from "legacy""#)
            .says("migrate_from")
            .is_final();
        assert_untouched(&scene, &before);

        call.migrate_from("legacy").gives(Configured);
        assert_eq!(
            scene.cluster.get(&before)["spec"]["ports"],
            json!([{"port": 514, "protocol": "UDP", "targetPort": 514}])
        );
        scene.cluster.delete(&before);
    }
}

#[test]
fn a_fault_deep_in_a_container_that_only_another_manager_wants_names_the_container() {
    let scene = scene();
    let pod = |spec: Value| json!({"template": {"spec": spec}});
    let volumes = pod(json!({"volumes": [{"name": "logs", "emptyDir": {}}]}));
    let shop = deployment("shop");
    scene.apply(shop.with_spec(volumes)).gives(Created);

    let mounts = json!([{"name": "logs", "mountPath": "/logs"}]);
    let shipper = json!({"name": "shipper", "image": "example.invalid/s", "volumeMounts": mounts});
    let sidecar = pod(json!({"containers": [shipper]}));
    let sidecar = object("apps/v1", "Deployment", "shop").with_spec(sidecar);
    scene.cluster.apply("logging", &sidecar);

    scene
        .apply(shop)
        .fails(Invalid)
        .says(r#"containers[name="shipper"] is left over from "logging""#);
}

#[test]
fn a_blank_bundle_leaves_a_crd_to_its_injector() {
    let scene = scene();
    let case = Case::new(&scene, "crd-placeholder-ca-bundle");
    let call = scene.apply(case.text(1));
    call.gives(Created).warns(BUNDLE).is_ready();

    let injection = with_bundle(&certificate(&scene));
    let injected = scene.cluster.patch("injector", &case.object(1), injection);
    for call in [call.clone(), call.force()] {
        call.gives(Unchanged).warns(BUNDLE).has_conflicts(&[]);
    }
    assert_eq!(scene.cluster.get(&injected)["spec"], injected["spec"]);
}

#[test]
fn a_bundle_that_is_not_blank_is_sent_and_judged() {
    let scene = scene();
    let case = Case::new(&scene, "crd-placeholder-ca-bundle");
    let crd = |bundle: &str| case.object(1).with(with_bundle(bundle));
    let junk = base64("no certificate");

    // Before Kubernetes 1.31, the server takes any bundle.
    let version = scene.cluster.read("/version").ok();
    if version["minor"].as_str().unwrap().parse::<u32>().unwrap() < 31 {
        scene.apply(crd(&junk)).gives(Created).has_no_warnings();
        let stored = scene.cluster.get(&crd(&junk));
        let config = &stored["spec"]["conversion"]["webhook"]["clientConfig"];
        assert_eq!(config["caBundle"], junk);
        return;
    }

    scene.apply(crd(&junk)).fails(NotReady).says("CABundle");
    scene
        .apply(crd(&certificate(&scene)))
        .gives(Configured)
        .has_no_warnings()
        .is_ready();
    scene.apply(crd(&junk)).fails(Invalid).at(&[BUNDLE]);
}

#[test]
fn a_blank_bundle_leaves_an_admission_webhook_to_its_injector() {
    let scene = scene();
    let service = json!({"namespace": scene.namespace, "name": "absent"});

    // Without rules, it is never called.
    let webhook = json!({
        "name": "check.example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"],
        "clientConfig": {"service": service, "caBundle": "Cg=="},
    });
    for kind in [
        "MutatingWebhookConfiguration",
        "ValidatingWebhookConfiguration",
    ] {
        let configuration = object("admissionregistration.k8s.io/v1", kind, &scene.namespace)
            .with(json!({"webhooks": [webhook]}));
        let call = scene.apply(&configuration);
        call.gives(Created)
            .warns(r#".webhooks[name="check.example.com"].clientConfig.caBundle"#);

        let path = "/webhooks/0/clientConfig/caBundle";
        let injection = json!([{"op": "add", "path": path, "value": certificate(&scene)}]);
        let injected = scene.cluster.patch("injector", &configuration, injection);
        call.force().gives(Unchanged).has_conflicts(&[]);
        assert_eq!(
            scene.cluster.get(&injected)["webhooks"],
            injected["webhooks"]
        );
    }
}

#[test]
fn a_blank_bundle_is_left_out_of_an_api_service() {
    let scene = scene();
    let name = format!("v1.{}", scene.group);
    let api = object("apiregistration.k8s.io/v1", "APIService", &name).with_spec(json!({
        "group": scene.group, "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 100,
        "service": {"namespace": scene.namespace, "name": "absent"}, "caBundle": "Cg==",
    }));

    // A stored one would break discovery for the tests that share the cluster.
    let outcome = scene.apply(api).dry_run().return_objects().gives(Created);
    let spec = &outcome.warns(".spec.caBundle").object()["spec"];
    assert_eq!(
        (&spec["version"], spec.get("caBundle")),
        (&json!("v1"), None)
    );
}

#[test]
fn a_selector_whose_only_key_has_no_value_is_refused() {
    let scene = scene();
    let case = Case::new(&scene, "null-map-values");
    scene
        .apply(case.text(1))
        .fails(Invalid)
        .at(&[".spec.ingress[0].from[0].namespaceSelector.matchLabels.team"])
        .says("give a value, or write {} to mean all")
        .is_final();
    assert!(!scene.cluster.has(&case.object(1)));

    let mut front = service("front");
    front["spec"]["selector"] = json!({"app": null});
    scene
        .apply(&front)
        .fails(Invalid)
        .at(&[".spec.selector.app"]);

    front["spec"]["selector"]["tier"] = json!("web");
    scene
        .apply(front)
        .gives(Created)
        .warns(".spec.selector.app");
}

#[test]
fn any_other_key_without_a_value_is_left_out_with_a_warning() {
    let scene = scene();
    let case = Case::new(&scene, "null-map-values");
    scene
        .apply(case.text(2))
        .gives(Created)
        .warns(".data.suffix has no value");
    assert_eq!(
        scene.cluster.get(&case.object(2))["data"],
        json!({"colour": "blue"})
    );

    let mut serialized = settings("blue");
    serialized["binaryData"] = Value::Null;
    scene.apply(serialized).gives(Unchanged).has_no_warnings();
}

#[test]
fn a_prefix_does_not_undo_a_restart_and_the_full_name_does() {
    let scene = scene();
    let shop = Case::new(&scene, "rollout-restart-undone").object(1);
    let agent = shop.with(json!({"kind": "DaemonSet"}));

    for workload in [shop, agent, stateful_set("db")] {
        apply_client_side(&scene, &workload);
        let call = scene.apply(&workload).migrate_from("kubectl*");
        call.gives(Configured);

        let annotations = json!({"annotations": {RESTARTED_AT: LONG_AGO}});
        let restart = json!({"spec": {"template": {"metadata": annotations}}});
        let restarted = scene.cluster.patch("kubectl-rollout", &workload, restart);
        call.gives(Unchanged);
        assert_untouched(&scene, &restarted);

        let edit = json!({"spec": {"minReadySeconds": 5}});
        scene.cluster.patch("kubectl-edit", &workload, edit);
        call.gives(Configured)
            .has_changes(&["- .spec.minReadySeconds: 5"]);

        call.migrate_from("kubectl-rollout")
            .gives(Configured)
            .has_change("- .spec.template.metadata.annotations");
    }
}
