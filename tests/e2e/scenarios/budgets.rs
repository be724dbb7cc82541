//! The exact requests that common calls cost the cluster.

use crate::prelude::*;

const READ: &str = "get configmaps/settings";
const WRITE: &str = "patch configmaps/settings";
const DRY_RUN: &str = "patch configmaps/settings (dry run)";

#[test]
fn a_create_is_one_read_and_one_write() {
    let (scene, tap) = scene().tapped();

    scene.apply(settings("blue")).gives(Created);
    assert_eq!(tap.take_lines(), [READ, WRITE]);
}

#[test]
fn a_change_by_a_new_process_is_one_read_and_one_write() {
    let (scene, tap) = scene().tapped();
    scene.cluster.apply("ours", &settings("blue"));

    scene.apply(settings("green")).by("ours").gives(Configured);
    assert_eq!(tap.take_lines(), [READ, WRITE]);
}

#[test]
fn a_forced_conflict_adds_the_refused_write_and_no_read() {
    let (scene, tap) = scene().tapped();
    scene.cluster.apply("other", &settings("blue"));

    scene.apply(settings("green")).force().gives(Configured);
    assert_eq!(tap.take_lines(), [READ, WRITE, WRITE]);
}

#[test]
fn a_migration_adds_a_preview_and_a_write_of_managed_fields() {
    let (scene, tap) = scene().tapped();
    scene.cluster.create("legacy", &settings("blue"));

    let call = scene.apply(settings("green")).migrate_from("legacy");
    call.gives(Configured);
    assert_eq!(tap.take_lines(), [READ, DRY_RUN, WRITE, WRITE]);
}

#[test]
fn a_scale_is_one_write_between_reads() {
    let (scene, tap) = scene().tapped();
    let shop = deployment("shop");
    scene.cluster.apply("other", &shop);
    scene.cluster.scale("scaler", &shop, 2);

    let wanted = object("apps/v1", "Deployment", "shop").with_spec(json!({"replicas": 2}));
    let call = scene.apply(manifest(wanted).subresource("scale"));
    call.gives(Configured);
    assert_eq!(
        tap.take_lines(),
        [
            "get deployments/shop",
            "get deployments/shop/scale",
            "patch deployments/shop/scale",
            "get deployments/shop",
        ]
    );
}

#[test]
fn a_delete_is_one_read_and_one_write() {
    let (scene, tap) = scene().tapped();
    scene.cluster.apply("other", &settings("blue"));

    scene.delete(settings("blue")).gives(Deleted);
    assert_eq!(tap.take_lines(), [READ, "delete configmaps/settings"]);
}

#[test]
fn a_settled_resync_with_prune_lists_each_kind_only_while_the_set_may_have_other_members() {
    let (scene, tap) = scene().tapped();
    let owner = new_owner(&scene, "owner");
    let call = scene
        .apply([note("a"), note("b"), deployment("shop")])
        .owner(&owner)
        .prune("");
    prove(&call);
    tap.take();

    call.gives(Unchanged).has_basis(Remembered);

    // Requests for one wave are sent in parallel.
    let sorted = || {
        let mut requests = tap.take_lines();
        assert!(requests.remove(0).starts_with("get configmaps/applyd-set-"));
        requests.sort();
        requests
    };
    assert_eq!(
        sorted(),
        [
            "get configmaps/a",
            "get configmaps/b",
            "get deployments/shop"
        ]
    );

    let other = scene.restarted(&[]);
    let more = [note("a"), note("b"), note("c"), deployment("shop")];
    other.apply(more).owner(&owner).prune("").succeeds();
    tap.take();

    call.clone()
        .dry_run()
        .succeeds()
        .of("ConfigMap/c")
        .is(Deleted);
    assert_eq!(
        sorted(),
        [
            "delete configmaps/c (dry run)",
            "list configmaps",
            "list deployments"
        ]
    );
    call.succeeds().of("ConfigMap/c").is(Deleted);
}
