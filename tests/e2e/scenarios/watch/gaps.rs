//! Watches that lag, end and are refused.

use applyd_api::v1::WatchState;
use applyd_api::v1::watch_response::Event;

use crate::lifecycle::*;
use crate::prelude::*;

const DRIFT: &str = "shop: ConfigMap settings drifted at .data.colour by editor";

#[test]
fn what_a_lagging_watch_has_hidden_from_a_call_triggers_when_it_arrives() {
    let (scene, tap) = scene().tapped();
    let mut watch = scene.watch();
    let call = scene.apply(settings("blue")).prune("shop").force();
    call.gives(Created);

    tap.set_lagging(true);
    repaint(&scene, "red");
    call.gives(Unchanged);
    tap.set_lagging(false);

    assert_eq!(watch.line(), DRIFT);
    call.gives(Configured);
}

#[test]
fn so_does_what_another_sidecar_has_written_under_the_same_manager() {
    let other = scene();
    let (scene, tap) = other.tapped();
    let mut watch = scene.watch();
    let call = scene.apply(settings("blue")).prune("shop");
    call.gives(Created);

    tap.set_lagging(true);
    other
        .apply([settings("green"), service("extra")])
        .prune("shop")
        .succeeds();
    call.gives(Unchanged);
    tap.set_lagging(false);

    while scene.cluster.has(&service("extra")) {
        watch.trigger();
        call.send();
    }
    assert_eq!(
        scene.cluster.get(&settings("any"))["data"]["colour"],
        "blue"
    );
}

#[test]
fn a_lagging_watch_makes_prune_forget_no_member() {
    let other = scene();
    let (scene, tap) = other.tapped();
    let _watch = scene.watch();
    scene
        .apply([note("a"), service("first")])
        .prune("shop")
        .gives(Created);

    tap.set_lagging(true);
    other
        .apply([note("a"), service("first"), service("second")])
        .prune("shop")
        .succeeds();
    settle(&scene.apply(note("a")).prune("shop"));
    assert_eq!(names_of(&scene, &service("any")), [""; 0]);
}

#[test]
fn a_failure_is_never_decided_by_an_outdated_copy() {
    let (scene, tap) = scene().tapped();
    let (owner, _watch) = (new_owner(&scene, "owner"), scene.watch());
    let call = scene
        .apply([settings("blue"), note("theirs")])
        .owner(&owner)
        .prune("");
    scene.cluster.create("user", &note("theirs"));

    // An object without the label is absent to the watch.
    for _ in 0..2 {
        call.fails(NotOwned)
            .of("ConfigMap/theirs")
            .has_error(NotOwned);
    }
    assert_eq!(
        scene.cluster.get(&note("theirs")).managers(),
        ["user Update"]
    );

    tap.set_lagging(true);
    scene.cluster.delete(&note("theirs"));
    call.succeeds().of("ConfigMap/theirs").is(Created);
}

#[test]
fn a_watch_that_is_cut_goes_on_where_it_was() {
    let (scene, tap) = scene().tapped();
    let mut watch = scene.watch();
    scene.apply(settings("blue")).prune("shop").gives(Created);
    tap.take();

    tap.set_lagging(true);
    repaint(&scene, "red");
    tap.cut_watches();
    tap.set_lagging(false);

    assert_eq!(watch.line(), DRIFT);
    assert!(tap.take().iter().all(|it| it.verb == "watch"));
}

#[test]
fn a_gap_shows_in_health_is_bridged_by_reads_and_ends_in_triggers_for_what_differs() {
    let (scene, tap) = scene().tapped();
    let mut watch = scene.watch();
    let (shop, same) = (deployment("shop"), scene.apply(note("same")).prune("same"));
    scene.apply(settings("blue")).prune("shop").gives(Created);
    scene.apply(note("lost")).prune("lost").gives(Created);
    let repaired = scene.apply([note("repaired"), shop]).prune("repaired");
    repaired.gives(Created);
    same.gives(Created);

    let expired =
        |it: &Exchange| (it.verb == "watch").then(|| Reply::failure(410, "Expired", "too old"));
    let mut list = tap.hold("list deployments");
    tap.set_lagging(true);
    tap.intercept(expired);
    repaint(&scene, "red");
    scene.cluster.delete(&note("lost"));
    tap.cut_watches();
    list.wait();

    let mut lines = Vec::new();
    watch.until("ill health", |event| match event {
        Event::Trigger(trigger) => {
            lines.push(trigger.set_name);
            None
        }
        Event::Health(health) => {
            let kind = health
                .kinds
                .into_iter()
                .find(|it| it.kind == "Deployment")?;
            (!health.healthy && kind.state() == WatchState::Reconnecting).then_some(())
        }
        _ => None,
    });
    scene.cluster.delete(&deployment("shop"));
    let outcome = repaired.succeeds();
    assert!(!outcome.summary().watched && outcome.summary().retry_after.is_some());
    outcome.of("Deployment/shop").is(Created);

    tap.intercept(|_| None);
    tap.set_lagging(false);
    list.release();
    watch.until("the end of the gap", |event| match event {
        Event::Trigger(trigger) => {
            lines.push(trigger.set_name);
            None
        }
        event => matches!(event, Event::Synced(_)).then_some(()),
    });
    while lines.len() < 2 {
        lines.push(watch.trigger().set_name);
    }
    lines.sort();
    assert_eq!(lines, ["lost", "shop"]);
    assert_quiet(&scene, &mut watch, &[&note("any"), &deployment("any")]);
}

#[test]
fn a_changed_schema_ends_the_proofs_of_its_kind() {
    let (scene, tap) = scene_with_widgets().tapped();
    let mut watch = scene.watch();
    let call = scene
        .apply(widget(&scene, json!({"size": 50, "colour": "red"})))
        .prune("shop");
    call.gives(Created);
    call.gives(Unchanged).has_basis(Remembered);

    let mut crd = widget_crd(&scene);
    let spec = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties";
    crd.pointer_mut(spec)
        .unwrap()
        .as_object_mut()
        .unwrap()
        .remove("colour");
    scene.cluster.apply("installer", &crd);

    watch.trigger();
    tap.take();
    call.fails(Invalid).says("colour");
}

#[test]
fn a_kind_that_comes_and_goes_with_its_crd_leaves_the_watch_healthy() {
    let scene = scene();
    let mut watch = scene.watch();
    let sample = widget(&scene, json!({"size": 1}));
    let call = scene
        .apply([widget_crd(&scene), sample.clone()])
        .prune("shop");
    call.gives(Created);

    watch.health(|it| it.healthy && it.kinds.iter().any(|it| it.kind == "Widget"));
    scene
        .cluster
        .patch("editor", &sample, json!({"spec": {"size": 2}}));
    while watch.trigger().paths != [".spec.size"] {}

    scene.cluster.delete(&widget_crd(&scene));
    watch.health(|it| it.healthy && it.kinds.iter().all(|it| it.kind != "Widget"));
}

#[test]
fn a_dry_runs_reply_is_never_taken_for_the_object() {
    let (scene, tap) = scene().tapped();
    let mut watch = scene.watch();
    let call = scene.apply(settings("blue")).prune("shop");
    call.gives(Created);

    // The reply has the field again, at the version that lacks it.
    let cluster = scene.cluster.clone();
    tap.set_lagging(true);
    tap.before("patch configmaps/settings (dry run)", move || {
        let edit = json!({"data": {"colour": null, "shape": "round"}});
        cluster.patch("editor", &settings("blue"), edit);
    });
    call.clone()
        .with(|it| it.always_send = true)
        .gives(Unchanged);
    tap.set_lagging(false);

    assert_eq!(
        watch.line(),
        "shop: ConfigMap settings drifted at .data.colour"
    );
    call.gives(Configured);
}

#[test]
fn an_unseen_member_of_the_previous_set_is_not_reported_as_created_after_a_lost_reply() {
    let base = scene();
    let (scene, tap) = base.tapped();
    let _watch = scene.watch();
    scene.apply(note("first")).prune("other").gives(Created);

    tap.set_lagging(true);
    base.apply(settings("blue")).prune("old").gives(Created);
    let mut reply = Some(Reply::failure(504, "Timeout", "it may have landed"));
    tap.intercept(move |it| reply.take_if(|_| it.line() == "patch configmaps/settings"));

    let renamed = scene.apply(settings("green")).prune("new");
    renamed.previously("", "old").gives(Configured);
}
