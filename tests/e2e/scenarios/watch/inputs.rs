//! What a call asks to hear of: `reads` and `watch_fields`.

use crate::prelude::*;

#[test]
fn a_load_balancers_address_triggers_if_the_call_asks_for_it() {
    let scene = scene();
    let balanced = |name| service(name).with_spec(json!({"type": "LoadBalancer"}));
    let asked = manifest(balanced("asked")).watch_field(".status.loadBalancer");
    let call = scene
        .apply([manifest(balanced("plain")), asked])
        .prune("shop");
    let assign = |ip| {
        for name in ["plain", "asked"] {
            let status = json!({"loadBalancer": {"ingress": [{"ip": ip}]}});
            scene.cluster.set_status(&balanced(name), status);
        }
    };
    call.gives(Created);
    assign("192.0.2.1");

    let mut watch = scene.watch();
    assert_eq!(watch.line(), "shop: resync");
    call.gives(Unchanged).is_ready();
    assign("192.0.2.2");
    assert!(
        watch
            .line()
            .starts_with("shop: Service asked changed at .status.loadBalancer by ")
    );
}

#[test]
fn a_watched_field_can_be_an_annotation_and_a_misspelt_one_is_refused() {
    let scene = scene();
    let mut watch = scene.watch();
    let annotated = settings("blue").annotated("applyd.io/watch-fields", ".data.extra");
    scene.apply(annotated).prune("shop").gives(Created);

    scene
        .cluster
        .patch("editor", &settings("any"), json!({"data": {"extra": "1"}}));
    assert_eq!(
        watch.line(),
        "shop: ConfigMap settings changed at .data.extra by editor"
    );

    let misspelt = manifest(service("shop")).watch_field(".status.loadbalancer");
    scene
        .apply(misspelt)
        .prune("shop")
        .is_refused(Invalid)
        .at(&[".status.loadbalancer"]);
}

#[test]
fn an_object_that_is_only_read_triggers_each_reader_and_is_never_written() {
    let scene = scene();
    let secret = scene.cluster.create("user", &login("first"));
    let mut watch = scene.watch();
    for set in ["a", "b"] {
        scene
            .apply(note(set))
            .prune(set)
            .reading(&secret)
            .gives(Created);
    }
    assert_untouched(&scene, &secret);
    assert_quiet(&scene, &mut watch, &[&note("any")]);

    // No Apply follows, as when the operator finds the Secret unusable.
    for password in ["second", "third"] {
        scene.cluster.patch(
            "user",
            &secret,
            json!({"data": {"password": base64(password)}}),
        );

        let mut lines = [watch.line(), watch.line()];
        lines.sort();
        assert_eq!(
            lines,
            ["a", "b"].map(|it| format!("{it}: Secret login changed at .data.password by user"))
        );
    }
}

#[test]
fn its_coming_and_going_trigger_until_the_call_leaves_it_out() {
    let scene = scene();
    let mut watch = scene.watch();
    let call = scene.apply(note("a")).prune("shop");

    call.clone().reading(&settings("any")).gives(Created);
    let live = scene.cluster.create("user", &settings("blue"));
    assert_eq!(watch.line(), "shop: ConfigMap settings changed");

    call.clone().reading(&live).gives(Unchanged);
    scene.cluster.delete(&live);
    assert_eq!(watch.line(), "shop: ConfigMap settings changed");

    call.gives(Unchanged);
    let other = scene
        .apply(note("b"))
        .prune("other")
        .reading(&note("later"));
    other.gives(Created);
    scene.cluster.create("user", &settings("green"));
    scene.cluster.create("user", &note("later"));
    assert_eq!(watch.line(), "other: ConfigMap later changed");
}

#[test]
fn a_change_between_the_callers_read_and_its_call_triggers() {
    let scene = scene();
    let mut watch = scene.watch();
    let outdated = scene.cluster.create("user", &settings("blue"));
    repaint(&scene, "red");

    // The caller's own cache may lag for more than one reconcile.
    for _ in 0..2 {
        scene
            .apply(note("a"))
            .prune("shop")
            .reading(&outdated)
            .succeeds();
        assert_eq!(watch.line(), "shop: ConfigMap settings changed");
    }

    for _ in 0..2 {
        scene
            .apply(note("b"))
            .prune("absent")
            .reading(&settings("not found"))
            .succeeds();
        assert_eq!(watch.line(), "absent: ConfigMap settings changed");
    }
}

#[test]
fn reads_need_prune_and_fail_no_call() {
    let (scene, tap) = scene().tapped();
    let call = scene.apply(note("a")).reading(&widget(&scene, json!({})));
    call.is_refused(Invalid).says("reads needs prune");

    let call = call.prune("shop").reading(&login("any"));
    assert!(!call.gives(Created).summary().watched);
    assert!(!tap.take_lines().iter().any(|it| it.contains("secrets")));

    let _watch = scene.watch();
    let summary = call.gives(Unchanged).summary().clone();
    assert!(!summary.watched);
    assert!(
        summary.warnings[0].contains("is not watched"),
        "{summary:?}"
    );
}
