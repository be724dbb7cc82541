//! A recreate loses neither the kept values nor the dependents, whatever happens after its delete.

use applyd_api::v1::{Manifest, Recreate};

use crate::lifecycle::*;
use crate::prelude::*;

const KINDS: [&str; 2] = ["ConfigMap", "Secret"];

/// An immutable object in the zone `east`, whose `clusterId` is `first` and is to be kept.
struct Identity {
    scene: Scene<'static>,
    tap: Tap,
    owner: Value,
    kind: &'static str,
    /// As the tap names it.
    target: String,
}

impl Identity {
    fn create(kind: &'static str) -> Self {
        let (scene, tap) = scene().tapped();
        let owner = new_owner(&scene, "shop");
        let target = format!("{}s/identity", kind.to_lowercase());
        let identity = Self {
            scene,
            tap,
            owner,
            kind,
            target,
        };

        let call = identity.scene.apply(identity.manifest(1));
        call.owner(&identity.owner).gives(Created);
        identity
    }

    fn object(&self) -> Value {
        object("v1", self.kind, "identity")
    }

    fn manifest(&self, number: u32) -> Manifest {
        let mut object = Case::new(&self.scene, "loss-recreate-drops-kept-value").object(number);
        if self.kind == "Secret" {
            object =
                object.with(json!({"kind": "Secret", "data": null, "stringData": object["data"]}));
        }
        manifest(object)
            .recreate()
            .rule(".data.clusterId", KeepLive)
    }

    fn stored(&self, value: &str) -> String {
        if self.kind == "Secret" {
            base64(value)
        } else {
            value.into()
        }
    }

    /// The call that asks for the zone `west`, and offers the `clusterId` `second`.
    fn move_west<'a>(&self, sidecar: &'a Scene) -> Call<'a, ApplyRequest> {
        sidecar.apply(self.manifest(2)).owner(&self.owner)
    }

    /// Shows `hook` the requests for the object that follow its deletion.
    fn after_the_delete(&self, mut hook: impl FnMut(&Exchange) -> Option<Reply> + Send + 'static) {
        let (target, mut deleted) = (self.target.clone(), false);
        self.tap.intercept(move |request| {
            if request.target != target {
                return None;
            }
            if deleted {
                return hook(request);
            }
            deleted = request.verb == "delete" && request.is_write();
            None
        });
    }

    #[track_caller]
    fn assert_in(&self, zone: &str) {
        let live = self.scene.cluster.get(&self.object());
        let data = json!({"clusterId": self.stored("first"), "zone": self.stored(zone)});
        assert_eq!(live["data"], data);
    }

    /// A later call finishes the move and leaves nothing else behind.
    #[track_caller]
    fn assert_recovers(&self, sidecar: &Scene) {
        let outcome = settle(&self.move_west(sidecar));
        self.assert_in("west");
        assert_ne!(outcome.result().action(), Created, "{outcome}");
        self.move_west(sidecar).gives(Unchanged);

        let live = self.scene.cluster.get(&self.object());
        assert_eq!(owner_uids(&live), [self.owner.uid()]);
        assert_eq!(live["metadata"]["annotations"], Value::Null);
        assert_eq!(bookkeeping(&self.scene), [""; 0]);

        if self.kind == "Secret" {
            let mut writes = self.tap.take_writes();
            writes.retain(|line| !line.contains(" secrets"));
            assert_eq!(writes, [""; 0], "only a Secret may hold a Secret's values");
        }
    }
}

fn cross_the_create(identity: &Identity, sidecar: &Scene, head_start: Duration) {
    let (tap, target) = (&identity.tap, &identity.target);
    let outcomes = thread::scope(|scope| {
        let mut delete = tap.hold(&format!("delete {target}"));
        let first = scope.spawn(|| identity.move_west(&identity.scene).send());
        delete.wait();
        let create = tap.hold(&format!("patch {target}"));
        delete.release();

        let second = overlap(create, &identity.move_west(sidecar), head_start);
        [first.join().unwrap(), second]
    });

    identity.assert_in("west");
    let actions = outcomes.map(|outcome| outcome.result().action());
    assert!(
        actions.contains(&Recreated) && !actions.contains(&Created),
        "{actions:?}"
    );
    identity.assert_recovers(sidecar);
}

#[test]
fn a_second_call_in_the_gap_keeps_the_value() {
    for identity in KINDS.map(Identity::create) {
        cross_the_create(&identity, &identity.scene, Duration::from_secs(1));
    }
}

#[test]
fn another_sidecar_in_the_gap_keeps_the_value() {
    for identity in KINDS.map(Identity::create) {
        cross_the_create(&identity, &identity.scene.restarted(&[]), PATIENCE);
    }
}

#[test]
fn a_value_that_another_sidecar_saved_later_is_the_one_that_is_kept() {
    let scene = scene();
    let secret = |kind: &str| {
        let object = login("fake-one").with(json!({"type": kind}));
        manifest(object).rule(".data.password", KeepLive).recreate()
    };
    scene.apply(secret("Opaque")).gives(Created);
    let ((slow, slow_tap), (cut_off, tap)) = (scene.tapped(), scene.tapped());

    let mut delete = slow_tap.hold("delete secrets/login");
    thread::scope(|scope| {
        let first = scope.spawn(|| slow.apply(secret("example.com/other")).succeeds());
        delete.wait();

        let rotated = json!({"data": {"password": base64("fake-rotated")}});
        scene.cluster.patch("user", &login("any"), rotated);
        pin(&scene.cluster, &login("any"));

        // The second call deletes the later version, and gets no further.
        let mut second_delete = tap.hold("delete secrets/login");
        scope.spawn(|| cut_off.apply(secret("example.com/other")).send());
        second_delete.wait();
        let mut wait = tap.hold("get secrets/login");
        second_delete.release();
        wait.wait();

        // The first finds it terminating, and waits until it has gone.
        let mut read = slow_tap.hold("get secrets/login");
        delete.release();
        read.wait();
        let mut next_read = slow_tap.hold("get secrets/login");
        read.release();
        next_read.wait();
        unpin(&scene.cluster, &login("any"));
        next_read.release();
        first.join().unwrap();
    });

    let after = scene.cluster.get(&login("any"));
    assert_eq!(after["data"]["password"], base64("fake-rotated"));
}

fn refuse_one_create(refusal: &Reply) {
    for identity in KINDS.map(Identity::create) {
        let mut refusal = Some(refusal.clone());
        identity.after_the_delete(move |request| refusal.take_if(|_| request.is_write()));

        let outcome = identity.move_west(&identity.scene).send();
        assert!(
            [Recreated, Failed].contains(&outcome.result().action()),
            "{outcome}"
        );
        identity.assert_recovers(&identity.scene);
    }
}

#[test]
fn a_create_that_is_forbidden_once_keeps_the_value() {
    refuse_one_create(&Reply::failure(403, "Forbidden", "identity is forbidden"));
}

#[test]
fn a_create_that_a_webhook_denies_once_keeps_the_value() {
    let message = r#"admission webhook "policy.example.com" denied the request: not now"#;
    refuse_one_create(&Reply::failure(400, "", message));
}

#[test]
fn a_create_that_gets_a_plain_404_keeps_the_value() {
    let body = "404 page not found".into();
    refuse_one_create(&Reply { status: 404, body });
}

#[test]
fn a_create_that_meets_a_busy_quota_keeps_the_value() {
    let message = "Operation cannot be fulfilled on resourcequotas \"limits\": the object has been \
                   modified; please apply your changes to the latest version and try again";
    let mut busy = Reply::failure(409, "Conflict", message);
    busy.body["details"] = json!({"name": "limits", "kind": "resourcequotas"});
    refuse_one_create(&busy);
}

#[test]
fn a_failed_read_while_a_finalizer_holds_the_old_object_keeps_the_value() {
    for identity in KINDS.map(Identity::create) {
        let (cluster, object) = (identity.scene.cluster.clone(), identity.object());
        pin(&cluster, &object);
        let mut fault = Some(Reply::failure(500, "InternalError", "something broke"));
        identity.after_the_delete(move |request| {
            let fault = fault.take_if(|_| request.verb == "get")?;
            unpin(&cluster, &object);
            Some(fault)
        });

        identity.move_west(&identity.scene).send();
        identity.assert_recovers(&identity.scene);
    }
}

/// Kills applyd at the write after this many. Returns false if the recreate has no more than that.
fn kill_after(kind: &'static str, writes: usize) -> bool {
    let identity = Identity::create(kind);
    let (victim, mut seen) = (identity.scene.applyd.clone(), 0);
    identity.tap.intercept(move |request| {
        seen += usize::from(request.is_write());
        if seen <= writes {
            return None;
        }
        victim.process.signal("KILL").unwrap();
        Some(Reply::failure(503, "ServiceUnavailable", "too late"))
    });

    let outcome = identity.move_west(&identity.scene).send_unchecked();
    identity.tap.intercept(|_| None);
    identity.assert_recovers(&identity.scene.restarted(&[]));
    outcome.failure.is_some()
}

#[test]
fn a_kill_between_any_two_writes_keeps_the_value() {
    for kind in KINDS {
        let kills = (0..).take_while(|&writes| kill_after(kind, writes)).count();
        assert!(kills >= 2, "the delete and the create are writes: {kills}");
    }
}

#[test]
fn nothing_is_deleted_if_the_values_cannot_be_saved_just_now() {
    let refusals = [
        Reply::failure(500, "InternalError", "something broke"),
        Reply::failure(403, "Forbidden", "it is forbidden: exceeded quota: limits"),
    ];
    for (kind, refusal) in KINDS.into_iter().zip(refusals) {
        let identity = Identity::create(kind);
        let before = identity.scene.cluster.get(&identity.object());
        let target = identity.target.clone();
        identity.tap.intercept(move |request| {
            (request.is_write() && request.target != target).then(|| refusal.clone())
        });

        identity.move_west(&identity.scene).send().is(Failed);
        assert_untouched(&identity.scene, &before);
    }
}

#[test]
fn the_old_object_is_put_back_if_the_new_one_is_refused_for_good() {
    for identity in KINDS.map(Identity::create) {
        let west = identity.stored("west");
        identity.after_the_delete(move |request| {
            let message =
                r#"admission webhook "policy.example.com" denied the request: it is full"#;
            (request.is_write() && request.body.contains(&west))
                .then(|| Reply::failure(400, "", message))
        });

        identity
            .move_west(&identity.scene)
            .fails(AdmissionDenied)
            .says("it is full");
        identity.assert_in("east");
        let live = identity.scene.cluster.get(&identity.object());
        assert_eq!(owner_uids(&live), [identity.owner.uid()]);

        identity.tap.intercept(|_| None);
        identity.assert_recovers(&identity.scene);
    }
}

#[test]
fn what_a_custom_resource_owns_survives_unless_data_loss_is_allowed() {
    let scene = scene_with_controllers();
    let case = Case::new(&scene, "loss-recreate-cascades");
    install(&scene, &case.object(0));
    let create_with = |dependent: &Value| {
        let broker = scene.cluster.get(&case.object(1));
        scene
            .cluster
            .create("broker", &dependent.with_metadata(controlled_by(&broker)));
        let_the_collector_see(&scene, &[dependent, &case.object(1)]);
    };
    let (secret, store) = (login("fake-one"), claim("store", "1Gi"));
    scene.apply(case.text(1)).gives(Created);
    create_with(&secret);
    create_with(&store);

    scene
        .apply(manifest(case.text(2)).recreate())
        .gives(Recreated);
    assert_unowned(&scene, &secret);
    assert_unowned(&scene, &store);

    create_with(&note("scratch"));
    let consent = Recreate {
        enabled: true,
        allow_data_loss: true,
        ..Default::default()
    };
    scene
        .apply(manifest(case.text(1)).recreate_with(consent))
        .gives(Recreated);
    eventually("the dependent is collected", || {
        !scene.cluster.has(&note("scratch"))
    });
}
