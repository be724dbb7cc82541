//! Taking turns with a sidecar of the released ef18861, as in a rolling update.

use std::{env, fs};

use applyd_api::v1::Manifest;

use crate::lifecycle::*;
use crate::prelude::*;
use crate::released::{self, PARENT, RECORDING, abroad};

fn released_sidecar(scene: &Scene<'static>) -> Scene<'static> {
    let binary = env::var_os("APPLYD_RELEASED_BIN");
    scene.with_first_release(binary.expect("APPLYD_RELEASED_BIN names the released applyd"))
}

/// Members of four kinds and three scopes. Each release has three of them.
fn optional_members(scene: &Scene) -> [Value; 5] {
    let account = object("v1", "ServiceAccount", "web");
    [
        service("web"),
        priority_class(scene),
        account,
        abroad(scene),
        note("extra"),
    ]
}

fn is_wanted(index: usize, release: usize) -> bool {
    (index + release) % 5 < 3
}

fn intent(scene: &Scene, release: usize) -> Vec<Manifest> {
    let secret = login(&format!("fake-{release}"))
        .with(json!({"immutable": true, "stringData": {"zone": release.to_string()}}));
    let mut manifests = vec![
        manifest(secret).recreate().rule(".data.password", KeepLive),
        manifest(claim("store", "1Gi")).retain(),
    ];
    for (index, member) in optional_members(scene).iter().enumerate() {
        if is_wanted(index, release) {
            manifests.push(manifest(member));
        }
    }
    manifests
}

/// Applies one release through each of these sidecars in turn, and gives the owner.
fn take_turns(sidecars: &[&Scene]) -> Value {
    let scene = sidecars[0];
    let owner = new_owner(scene, "shop");
    pin(&scene.cluster, &owner);
    let mut claims = Vec::new();

    for (release, sidecar) in sidecars.iter().enumerate() {
        let generation = i64::try_from(release).unwrap() + 1;
        let call = sidecar
            .apply(intent(scene, release))
            .owner(&owner)
            .prune("");
        let call = call.owner_generation(generation);
        let outcome = call.succeeds();
        call.gives(Unchanged);

        for (index, member) in optional_members(scene).iter().enumerate() {
            assert_eq!(
                scene.cluster.has(member),
                is_wanted(index, release),
                "{member}\n{outcome}"
            );
        }
        let data = json!({"password": base64("fake-0"), "zone": base64(&release.to_string())});
        assert_eq!(scene.cluster.get(&login("any"))["data"], data);
        claims.push(scene.cluster.get(&claim("store", "1Gi")).uid().to_owned());
    }

    claims.dedup();
    assert_eq!(claims.len(), 1);
    owner
}

#[track_caller]
fn assert_only_the_claim_is_left(scene: &Scene) {
    for member in optional_members(scene).iter().chain([&login("any")]) {
        assert_eq!(scene.cluster.find(member), None);
    }
    assert_unowned(scene, &claim("store", "1Gi"));
}

#[test]
#[ignore = "it needs the released binary: make test-upgrade"]
fn a_set_that_both_have_written_is_finalized() {
    let new = scene_with_controllers();
    let old = released_sidecar(&new);
    let owner = take_turns(&[
        &old, &new, &old, &new, &old, &new, &old, &new, &new, &old, &old,
    ]);
    new.cluster.delete(&owner);

    until_ready(|| new.finalize(&owner).succeeds());
    assert_only_the_claim_is_left(&new);
    assert_eq!(bookkeeping(&new), [""; 0]);
}

#[test]
#[ignore = "it needs the released binary: make test-upgrade"]
fn after_a_rollback_the_released_sidecar_cleans_up_the_members() {
    let new = scene_with_controllers();
    let old = released_sidecar(&new);
    let owner = take_turns(&[&new, &old, &new, &old, &new]);
    new.cluster.delete(&owner);

    let empty = old.apply(NO_OBJECTS).owner(&owner).prune("");
    empty.allow_empty().gives(Deleted);
    assert_only_the_claim_is_left(&new);

    new.finalize(&owner).succeeds().is_ready();
    assert_eq!(bookkeeping(&new), [""; 0]);
}

#[test]
#[ignore = "it needs the released binary: make test-upgrade"]
fn resyncs_in_turn_leave_the_members_as_they_are() {
    let new = scene_with_controllers();
    let old = released_sidecar(&new);
    let owner = take_turns(&[&new]);
    let members =
        [login("any"), service("web"), priority_class(&new)].map(|member| new.cluster.get(&member));

    for sidecar in [&old, &new, &old, &new] {
        sidecar
            .apply(intent(&new, 0))
            .owner(&owner)
            .prune("")
            .succeeds();
        for member in &members {
            assert_untouched(&new, member);
        }
        assert_unowned(&new, &claim("store", "1Gi"));
    }
}

#[test]
#[ignore = "it needs the released binary: make test-upgrade"]
fn the_released_sidecar_goes_on_where_a_new_one_was_killed() {
    let (new, tap) = scene_with_controllers().tapped();
    let old = released_sidecar(&new);
    let owner = new_owner(&new, "shop");
    let apply = |sidecar: &Scene, member: Value| {
        sidecar
            .apply(member)
            .owner(&owner)
            .prune("")
            .send_unchecked()
    };
    apply(&old, service("blue")).is(Created);

    let mut hold = tap.hold("delete services/blue");
    thread::scope(|scope| {
        scope.spawn(|| apply(&new, note("green")));
        hold.wait();
        new.applyd.process.signal("KILL").unwrap();
    });

    apply(&old, service("blue"))
        .has_actions(&[("Service/blue", Unchanged), ("ConfigMap/green", Deleted)]);
    apply(&new.restarted(&[]), note("green"))
        .has_actions(&[("ConfigMap/green", Created), ("Service/blue", Deleted)]);
}

/// To record anew, delete the file and run this.
#[test]
#[ignore = "it needs the released binary: make test-upgrade"]
fn the_recording_is_what_the_released_binary_writes() {
    let (new, tap) = scene().tapped();
    let (old, owner) = (released_sidecar(&new), new_owner(&new, "shop"));
    old.apply(released::intent(&old))
        .owner(&owner)
        .prune("")
        .gives(Created);
    assert_eq!(bookkeeping(&old), [PARENT]);

    let mut writes = tap.take();
    writes.retain(Exchange::is_write);
    writes.sort_by(|a, b| a.target.cmp(&b.target));
    let entry = |write: &Exchange| {
        let applied: Value = serde_json::from_str(&write.body).unwrap();
        let stored = released::lasting_metadata(&old.cluster.get(&applied));
        json!({"applied": applied, "stored": stored})
    };
    let mut text = format!("{:#}\n", writes.iter().map(entry).collect::<Value>());
    for (placeholder, value) in released::placeholders(&old, &owner) {
        text = text.replace(&value, placeholder);
    }

    if !fs::exists(RECORDING).unwrap() {
        fs::write(RECORDING, &text).unwrap();
        panic!("there was no recording, and now there is one to review");
    }
    assert_eq!(fs::read_to_string(RECORDING).unwrap(), text);
}
