//! Members that prune must neither forget nor take too early.

use crate::prelude::*;

#[test]
fn a_member_that_was_named_only_by_a_subresource_is_pruned_later() {
    for subresource in ["scale", "status"] {
        let scene = scene();
        let case = Case::new(&scene, "loss-subresource-member-orphaned");
        scene.apply(case.text(1)).prune("shop").gives(Created);

        let mut part = case.object(3);
        if subresource == "status" {
            part = part.with(json!({"spec": null, "status": {"replicas": 1}}));
        }
        let both = [
            manifest(case.text(2)),
            manifest(&part).subresource(subresource),
        ];
        scene.apply(both).prune("shop").force().succeeds();
        assert_alive(&scene, &part);

        let outcome = scene.apply(case.text(2)).prune("shop").succeeds();
        outcome.of("Deployment/web").is(Deleted);
    }
}

#[test]
fn two_calls_with_a_set_name_each_keep_each_others_objects() {
    let scene = scene();
    let case = Case::new(&scene, "loss-two-calls-one-set");
    let owner = scene.cluster.create("user", &case.object(0));
    let storage = scene
        .apply(case.text(1))
        .owner(&owner)
        .prune("storage")
        .wait(PATIENCE);
    let web = scene.apply(case.text(2)).owner(&owner).prune("web");

    for action in [Created, Unchanged] {
        storage.succeeds().has_actions(&[("Secret/login", action)]);
        web.succeeds().has_actions(&[("Deployment/web", action)]);
    }
}

/// The first event of a watch that is served from a cache which lags.
fn stale_event(live: &Value) -> Reply {
    let body = json!({"type": "ADDED", "object": live});
    Reply { status: 200, body }
}

#[test]
fn a_ready_sighting_from_before_the_write_ends_no_wait_and_prunes_nothing() {
    let (scene, tap) = scene().tapped();
    let (case, web) = (
        Case::new(&scene, "loss-wait-on-stale-event"),
        deployment("web"),
    );
    scene.apply(case.text(1)).prune("shop").gives(Created);
    roll_out(&scene.cluster, &web);

    let mut stale = Some(stale_event(&scene.cluster.get(&web)));
    tap.intercept(move |request| stale.take_if(|_| request.verb == "watch"));
    let update = scene.apply(case.text(2)).prune("shop");
    update.clone().wait(Duration::from_secs(1)).fails(NotReady);
    assert!(tap.take_lines().contains(&"watch deployments".into()));
    assert_alive(&scene, &note("settings-1"));

    roll_out(&scene.cluster, &web);
    let outcome = update.wait(PATIENCE).succeeds();
    outcome.is_ready().of("ConfigMap/settings-1").is(Deleted);
}

#[test]
fn a_failed_sighting_from_before_the_write_fails_no_wait() {
    let (scene, tap) = scene().tapped();
    let (case, web) = (
        Case::new(&scene, "loss-wait-on-stale-event"),
        deployment("web"),
    );
    scene.apply(case.text(1)).prune("shop").gives(Created);
    let stuck =
        json!({"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"});
    let status = json!({"observedGeneration": 1, "conditions": [stuck]});
    let mut stale = Some(stale_event(&scene.cluster.set_status(&web, status)));

    let cluster = scene.cluster.clone();
    tap.intercept(move |request| {
        if request.verb != "watch" {
            return None;
        }
        if stale.is_none() {
            roll_out(&cluster, &web);
        }
        stale.take()
    });
    let outcome = scene
        .apply(case.text(2))
        .prune("shop")
        .wait(PATIENCE)
        .succeeds();
    outcome.is_ready().of("ConfigMap/settings-1").is(Deleted);
}
