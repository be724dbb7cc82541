//! Rolling pods when a ConfigMap or Secret changes.

use applyd_api::v1::Manifest;

use crate::prelude::*;

fn web() -> Manifest {
    manifest(
        deployment("web").annotated("applyd.io/restart-on", "Secret/login, ConfigMap/settings"),
    )
}

fn mark(scene: &Scene) -> String {
    let template = &scene.cluster.get(&deployment("web"))["spec"]["template"];
    template["metadata"]["annotations"]["applyd.io/restart-mark"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn a_change_of_data_rolls_the_pods_once_and_one_of_metadata_does_not() {
    let scene = scene();
    let apply =
        |secret: Value, colour| scene.apply([web(), manifest(secret), manifest(settings(colour))]);
    prove(&apply(login("first"), "blue"));

    let labelled = login("first").with_metadata(json!({"labels": {"tier": "gold"}}));
    apply(labelled, "blue")
        .succeeds()
        .of("Deployment/web")
        .is(Unchanged);

    for (password, colour) in [("second", "blue"), ("second", "green")] {
        let call = apply(login(password), colour);
        call.clone()
            .dry_run()
            .succeeds()
            .of("Deployment/web")
            .is(Configured);
        call.succeeds().of("Deployment/web").is(Configured);
        call.gives(Unchanged);
    }
}

#[test]
fn it_goes_by_what_is_stored_and_not_by_the_manifest() {
    let scene = scene();
    let apply = |generated| {
        let secret = manifest(login(generated)).rule(".data.password", KeepLive);
        scene.apply([web(), secret, manifest(settings("blue"))])
    };
    apply("first").gives(Created);
    apply("second").gives(Unchanged);

    let rotated = json!({"data": {"password": base64("rotated")}});
    scene.cluster.patch("admin", &login("any"), rotated);
    apply("third")
        .succeeds()
        .of("Deployment/web")
        .is(Configured);
}

#[test]
fn a_users_secret_is_followed_without_being_written() {
    let scene = scene();
    let owner = new_owner(&scene, "site");
    let before = scene.cluster.create("user", &login("first"));

    let named = manifest(object("v1", "Secret", "login"))
        .retain()
        .create_only();
    let call = scene
        .apply([web(), named.observed(&before), manifest(settings("blue"))])
        .owner(&owner);
    call.succeeds();
    call.gives(Unchanged);
    call.gives(Unchanged);
    assert_untouched(&scene, &before);

    scene.cluster.patch(
        "user",
        &before,
        json!({"data": {"password": base64("second")}}),
    );
    call.succeeds().of("Deployment/web").is(Configured);
}

#[test]
fn the_mark_cannot_be_worked_out_from_a_guess() {
    let marks = [scene(), scene()].map(|scene| {
        scene
            .apply([web(), manifest(login("same")), manifest(settings("blue"))])
            .gives(Created);
        mark(&scene)
    });

    assert_ne!(marks[0], marks[1]);
}

#[test]
fn the_pods_do_not_roll_if_the_change_is_refused() {
    let scene = scene();
    scene
        .apply([web(), manifest(login("first")), manifest(settings("blue"))])
        .gives(Created);
    let before = mark(&scene);

    let invalid = config_map("settings", json!({"bad key": "x"}));
    let outcome = scene
        .apply([web(), manifest(login("second")), manifest(invalid)])
        .fails(Invalid);
    outcome.of("Deployment/web").has_error(DependencyFailed);
    assert_eq!(mark(&scene), before);
}

#[test]
fn two_sources_that_swap_their_data_roll_the_pods() {
    let scene = scene();
    let apply = |a, b| {
        let web = manifest(deployment("web"))
            .restart_on("ConfigMap/a")
            .restart_on("ConfigMap/b");
        let source = |name, on: &str| manifest(config_map(name, json!({"on": on})));
        scene
            .apply([web, source("a", a), source("b", b)])
            .succeeds()
    };

    apply("1", "0");
    apply("0", "1").of("Deployment/web").is(Configured);
}
