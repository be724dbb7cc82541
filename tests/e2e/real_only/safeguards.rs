//! The safeguards against loss, where they meet RBAC and the allocation of addresses.

use crate::lifecycle::*;
use crate::prelude::*;

fn all_verbs_on(group: &str, resources: &[&str]) -> Value {
    let verbs = ["get", "list", "watch", "create", "patch", "delete"];
    json!([{"apiGroups": [group], "resources": resources, "verbs": verbs}])
}

#[test]
fn a_service_that_cannot_get_its_new_address_keeps_its_old_one() {
    let scene = scene();
    let case = Case::new(&scene, "loss-recreate-cannot-create");
    scene.apply(case.text(1)).gives(Created);
    let address = |name| {
        let live = scene.cluster.get(&service(name));
        live["spec"]["clusterIP"].as_str().unwrap().to_owned()
    };
    let (old, taken) = (address("web"), address("api"));

    let moved = manifest(case.text(2).replace("ADDRESS-OF-API", &taken));
    let call = scene.apply(moved.recreate());
    for _ in 0..2 {
        call.fails(Invalid).says(&taken);
        assert_eq!(address("web"), old);
    }

    scene.apply(case.text(1)).succeeds();
    scene.apply(case.text(1)).gives(Unchanged);
    assert_eq!(address("web"), old);
    assert_eq!(bookkeeping(&scene), [""; 0]);
}

#[test]
fn without_the_right_to_save_the_values_a_recreate_goes_on_and_warns() {
    let scene = scene().as_user("writer", &all_verbs_on("apps", &["statefulsets"]));
    let db = |service: &str, replicas: u32| {
        let spec = json!({"serviceName": service, "replicas": replicas});
        manifest(stateful_set("db").with_spec(spec))
            .recreate()
            .rule(".spec.replicas", KeepLive)
    };
    scene.apply(db("old", 3)).gives(Created);

    scene
        .apply(db("new", 1))
        .gives(Recreated)
        .warns("create, patch and delete on secrets");
    let live = scene.cluster.get(&stateful_set("db"));
    assert_eq!(live["spec"]["replicas"], 3);
    scene.apply(db("new", 1)).gives(Unchanged);
}

#[test]
fn without_the_right_to_read_the_owner_an_adoption_goes_on_and_warns() {
    let scene = scene().as_user("writer", &all_verbs_on("", &["configmaps", "secrets"]));
    let (owner, secret) = (new_owner(&scene, "shop"), login("fake-one"));
    scene.cluster.create("user", &secret);

    let call = scene.apply(&secret).owner(&owner).prune("").adopt();
    call.gives(Configured)
        .warns("ServiceAccount")
        .warns("grant get");
    assert_eq!(owner_uids(&scene.cluster.get(&secret)), [owner.uid()]);
    call.gives(Unchanged);
}

#[test]
fn without_the_right_to_read_the_owner_a_renamed_set_finishes_a_recreate_and_warns() {
    let scene = scene().as_user("writer", &all_verbs_on("", &["configmaps", "secrets"]));
    let owner = new_owner(&scene, "shop");
    let secret = |kind: &str| manifest(login("fake-one").with(json!({"type": kind}))).recreate();
    let first = scene.apply(secret("Opaque"));
    first.owner(&owner).prune("old").gives(Created);

    let (cut_off, tap) = scene.tapped();
    refuse_the_create(&tap, "secrets/login");
    let recreate = cut_off.apply(secret("example.com/other")).owner(&owner);
    recreate.prune("old").fails(Forbidden);

    let renamed = scene.apply(secret("example.com/other")).owner(&owner);
    let renamed = renamed.prune("new").previously("", "old");
    renamed.gives(Recreated).warns("grant get on that kind");
}

#[test]
fn without_the_right_to_read_the_owner_a_clean_up_still_works() {
    let scene = scene().as_user("writer", &all_verbs_on("", &["configmaps"]));
    let owner = new_owner(&scene, "shop");
    pin(&scene.cluster, &owner);
    for set in ["first", "second"] {
        scene
            .apply(note(set))
            .owner(&owner)
            .prune(set)
            .gives(Created);
    }
    scene.cluster.delete(&owner);

    let empty = scene.apply(NO_OBJECTS).owner(&owner).prune("first");
    empty.allow_empty().gives(Deleted);
    until_ready(|| scene.finalize(&owner).succeeds());
    assert!(scene.cluster.list(&note("any")).is_empty());
}
