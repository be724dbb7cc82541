//! Helm's hook annotations.

use crate::prelude::*;

fn hook(object: Value, events: &str) -> Value {
    object.annotated("helm.sh/hook", events)
}

fn chart(colour: &str) -> Vec<Value> {
    let tidy = |object: Value| {
        object.annotated(
            "helm.sh/hook-delete-policy",
            "before-hook-creation,hook-succeeded",
        )
    };

    vec![
        settings(colour),
        tidy(hook(job("migrate"), "post-install, pre-upgrade")),
        tidy(
            hook(note("script"), "pre-install,pre-upgrade").annotated("helm.sh/hook-weight", "-5"),
        ),
        hook(job("seed"), "pre-install"),
        hook(job("check"), "test"),
        hook(job("farewell"), "pre-delete"),
    ]
}

fn apply<'a>(scene: &'a Scene, colour: &str) -> Call<'a, ApplyRequest> {
    scene.apply(chart(colour)).prune("release").helm_hooks()
}

fn install(scene: &Scene) {
    apply(scene, "blue").succeeds().has_actions(&[
        ("ConfigMap/script", Created),
        ("Job/seed", Created),
        ("ConfigMap/settings", Waiting),
        ("Job/migrate", Waiting),
    ]);

    complete(&scene.cluster, &job("seed"));
    apply(scene, "blue")
        .succeeds()
        .is_pending()
        .of("Job/migrate")
        .is(Created);
    complete(&scene.cluster, &job("migrate"));
    apply(scene, "blue").succeeds().is_ready();
}

#[test]
fn hooks_run_in_helms_order_and_then_cost_no_write() {
    let scene = scene();
    install(&scene);
    assert_eq!(names_of(&scene, &job("any")), ["seed"]);
    assert_eq!(names_of(&scene, &note("any")), ["settings"]);

    let (restarted, tap) = scene.tapped();
    apply(&restarted, "blue")
        .succeeds()
        .is_ready()
        .has_actions(&[("ConfigMap/settings", Unchanged)]);
    assert_eq!(tap.take_writes(), [""; 0]);
}

#[test]
fn each_change_is_an_upgrade_which_a_failed_hook_stops() {
    let scene = scene();
    install(&scene);

    for colour in ["green", "blue"] {
        apply(&scene, colour).succeeds().has_actions(&[
            ("ConfigMap/script", Created),
            ("Job/migrate", Created),
            ("ConfigMap/settings", Waiting),
        ]);
        complete(&scene.cluster, &job("migrate"));
        apply(&scene, colour)
            .succeeds()
            .is_ready()
            .of("ConfigMap/settings")
            .is(Configured);
    }

    apply(&scene, "red").succeeds();
    fail(&scene.cluster, &job("migrate"));
    apply(&scene, "red")
        .succeeds()
        .has_condition("Failed", "migrate");
    assert_eq!(
        scene.cluster.get(&settings("any"))["data"]["colour"],
        "blue"
    );
    apply(&scene, "pink")
        .succeeds()
        .of("Job/migrate")
        .is(Recreated);
}

#[test]
fn a_dry_run_shows_them_and_without_the_option_they_are_ordinary_objects() {
    let scene = scene();
    let preview = apply(&scene, "blue").dry_run().succeeds();
    preview.of("ConfigMap/settings").waits_for("seed");
    assert_eq!(scene.cluster.list(&note("any")).len(), 0);

    scene
        .apply(chart("blue"))
        .helm_hooks()
        .is_refused(Invalid)
        .says("needs prune");
    assert_eq!(
        scene.apply(chart("blue")).gives(Created).results().count(),
        6
    );
}

#[test]
fn an_install_stays_one_until_its_hooks_have_run() {
    let scene = scene();
    let apply = |colour| {
        let objects = [
            deployment("web"),
            settings(colour),
            hook(job("seed"), "post-install"),
        ];
        scene
            .apply(objects)
            .prune("release")
            .helm_hooks()
            .succeeds()
    };

    apply("blue").of("Job/seed").waits_for("web");
    apply("green").of("Job/seed").waits_for("web");
    roll_out(&scene.cluster, &deployment("web"));
    apply("green").of("Job/seed").is(Created);
}

#[test]
fn what_would_be_another_call_without_its_hooks_is_refused() {
    let scene = scene();
    let apply = |objects| scene.apply(objects).prune("release").helm_hooks();
    let script = manifest(hook(note("script"), "pre-install"));

    apply(vec![script.clone()])
        .is_refused(Invalid)
        .says("an object that is no hook");

    let web = manifest(deployment("web")).restart_on("ConfigMap/script");
    apply(vec![script, web])
        .is_refused(Invalid)
        .says("restart_on cannot name it");
}
