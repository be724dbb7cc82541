//! A call that cannot get on neither wakes the operator for ever, nor holds up other calls.

use crate::lifecycle::*;
use crate::prelude::*;

fn denial(reason: &str) -> Reply {
    let message = format!(r#"admission webhook "policy.example.com" denied the request: {reason}"#);
    Reply::failure(400, "", &message)
}

fn refuse(tap: &Tap, refusal: Reply, applies_to: fn(&Exchange) -> bool) {
    tap.intercept(move |request| applies_to(request).then(|| refusal.clone()));
}

#[test]
fn a_set_of_retained_objects_has_no_parent_for_finalize_to_stick_on() {
    let (scene, tap) = scene_with_controllers().tapped();
    let owner = new_owner(&scene, "shop");
    pin(&scene.cluster, &owner);

    let call = scene.apply(manifest(login("fake-one")).retain());
    call.owner(&owner).prune("").gives(Created);
    assert_eq!(tap.take_writes(), ["patch secrets/login"]);

    orphan(&scene, &owner);
    scene.finalize(&owner).succeeds().is_ready();
    assert_unowned(&scene, &login("any"));
    assert_eq!(bookkeeping(&scene), [""; 0]);
}

#[test]
fn a_recreate_whose_delete_is_refused_writes_nothing() {
    let (scene, tap) = scene().tapped();
    let owner = new_owner(&scene, "shop");
    let call = |colour| {
        let frozen = manifest(settings(colour).with(json!({"immutable": true})));
        scene.apply(frozen.recreate()).owner(&owner).prune("")
    };
    call("blue").gives(Created);
    refuse(&tap, denial("it is protected"), |it| it.verb == "delete");
    tap.take();

    for _ in 0..2 {
        call("green").fails(AdmissionDenied).says("it is protected");
        assert_eq!(tap.take_writes(), [""; 0]);
    }
}

#[test]
fn a_service_whose_new_address_is_taken_is_not_deleted_a_third_time() {
    let (scene, tap) = scene().tapped();
    // Unlike a real server, the fake would notice the address in a dry run.
    if scene.plane.is_none() {
        let exists = Reply::failure(409, "AlreadyExists", "it already exists");
        refuse(&tap, exists, |it| it.line() == "create services (dry run)");
    }
    scene.apply([service("web"), service("api")]).gives(Created);
    let taken = scene.cluster.get(&service("api"))["spec"]["clusterIP"].clone();
    let moved = service("web").with_spec(json!({"clusterIP": taken}));
    let call = scene.apply(manifest(moved).recreate());

    for _ in 0..2 {
        call.fails(Invalid).says("put back");
    }
    let before = scene.cluster.get(&service("web"));

    call.fails(Immutable).says("ten minutes").is_retryable();
    assert_untouched(&scene, &before);
    assert_eq!(bookkeeping(&scene), [""; 0]);
}

#[test]
fn a_set_without_the_quota_for_its_copy_is_applied_and_comes_to_rest() {
    let (scene, tap) = scene().tapped();
    let owner = new_owner(&scene, "shop");
    let full = Reply::failure(403, "Forbidden", "it is forbidden: exceeded quota: limits");
    refuse(&tap, full, |it| {
        it.is_write() && it.target.ends_with("-copy")
    });

    let members = [login("fake-one"), priority_class(&scene)];
    let call = scene.apply(members).owner(&owner).prune("");
    call.gives(Created);
    assert!(tap.take_writes().iter().any(|it| it.ends_with("-copy")));

    call.gives(Unchanged);
    assert_eq!(tap.take_writes(), [""; 0]);
}

#[test]
fn a_prune_whose_delete_is_refused_comes_to_rest_and_the_member_can_be_named_again() {
    let (scene, tap) = scene().tapped();
    let both = scene.apply([note("stays"), note("old")]).prune("main");
    let one = scene.apply(note("stays")).prune("main");
    both.gives(Created);
    refuse(&tap, denial("it is protected"), |it| {
        it.verb == "delete" && it.target == "configmaps/old"
    });

    one.send().of("ConfigMap/old").has_error(AdmissionDenied);
    tap.take();
    one.send().of("ConfigMap/old").has_error(AdmissionDenied);
    assert_eq!(tap.take_writes(), [""; 0]);

    both.gives(Unchanged);
    assert_eq!(tap.take_writes(), [""; 0]);

    tap.intercept(|_| None);
    one.succeeds().of("ConfigMap/old").is(Deleted);
}

#[test]
fn a_denial_does_not_give_away_a_password_that_only_the_record_has() {
    let (scene, tap) = scene().tapped();
    scene.apply(login("fake-one")).gives(Created);
    let encoded = base64("fake-one");
    let quoting = denial(&format!("fake-one ({encoded}) is too weak"));
    refuse(&tap, quoting, |it| {
        it.target == "secrets/login" && it.body.contains("applyd.io/recreating")
    });

    let retyped = manifest(login("fake-two").with(json!({"type": "example.com/other"})));
    let call = scene.apply(retyped.rule(".data.password", KeepLive).recreate());
    for _ in 0..2 {
        let outcome = call.fails(AdmissionDenied);
        outcome.says("too weak").hides("fake-one").hides(&encoded);
        assert!(!scene.cluster.has(&login("any")));
    }
}

#[test]
fn a_call_that_waits_does_not_hold_up_the_next_on_its_set() {
    let scene = scene();
    let web = deployment("web");
    let call = scene.apply(&web).prune("main");
    let waiting = call.clone().wait(PATIENCE);

    thread::scope(|scope| {
        let first = scope.spawn(|| waiting.succeeds());
        eventually("the Deployment is applied", || scene.cluster.has(&web));

        // The first call can succeed only if this one ends before it.
        call.gives(Unchanged);
        roll_out(&scene.cluster, &web);
        first.join().unwrap().is_ready();
    });
}
