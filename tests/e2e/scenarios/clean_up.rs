//! The handler of an owner's finalizer, whether it calls Finalize or applies an empty list.

use crate::lifecycle::*;
use crate::prelude::*;

type CleanUp = fn(&Scene, &Value) -> Outcome;

const EVERY_WAY: [CleanUp; 3] = [by_empty_apply_with_wait, by_empty_apply, by_finalize];

fn by_finalize(scene: &Scene, owner: &Value) -> Outcome {
    scene.finalize(owner).succeeds()
}

fn by_empty_apply(scene: &Scene, owner: &Value) -> Outcome {
    let call = scene.apply(NO_OBJECTS).owner(owner).prune("");
    call.allow_empty().succeeds()
}

fn by_empty_apply_with_wait(scene: &Scene, owner: &Value) -> Outcome {
    let call = scene.apply(NO_OBJECTS).owner(owner).prune("");
    call.allow_empty().wait(Duration::from_millis(300)).send()
}

/// Gives an owner that has a finalizer, and a set with a ConfigMap and a PriorityClass.
fn open_shop(scene: &Scene) -> Value {
    let case = Case::new(scene, "loss-finalizer-clean-up");
    let owner = scene.cluster.create("user", &case.object(0));
    let members = case.text(1).replace("shop-high", &scene.namespace);
    scene.apply(members).owner(&owner).prune("").gives(Created);
    owner
}

#[test]
fn a_foreground_delete_does_not_leak_a_cluster_scoped_member() {
    for clean_up in EVERY_WAY {
        let scene = scene_with_controllers();
        let owner = open_shop(&scene);
        delete_in_the_foreground(&scene, &owner);

        until_ready(|| clean_up(&scene, &owner));
        assert!(!scene.cluster.has(&priority_class(&scene)));
        assert_eq!(bookkeeping(&scene), [""; 0]);
    }
}

#[test]
fn it_is_not_ready_until_the_members_are_gone() {
    for clean_up in EVERY_WAY {
        let scene = scene();
        let (owner, class) = (open_shop(&scene), priority_class(&scene));
        pin(&scene.cluster, &class);
        scene.cluster.delete(&owner);

        for _ in 0..3 {
            clean_up(&scene, &owner).is_pending();
        }
        assert_deleted(&scene, &class);

        unpin(&scene.cluster, &class);
        until_ready(|| clean_up(&scene, &owner));
        assert!(!scene.cluster.has(&settings("blue")));
        assert_eq!(bookkeeping(&scene), [""; 0]);
    }
}

#[test]
fn after_an_orphaning_delete_the_members_stay_and_the_finalizer_may_go() {
    for clean_up in EVERY_WAY {
        let scene = scene_with_controllers();
        let owner = open_shop(&scene);
        let_the_collector_see(&scene, &[&note("any")]);
        orphan(&scene, &owner);

        clean_up(&scene, &owner).is_ready();
        clean_up(&scene, &owner).is_ready();
        assert_unowned(&scene, &settings("blue"));
        assert_unowned(&scene, &priority_class(&scene));
    }
}

/// This real control plane has no garbage collector, so there the orphaning is still to come.
#[test]
fn the_members_also_stay_if_the_handler_is_faster_than_the_orphaning() {
    for clean_up in EVERY_WAY {
        let scene = scene();
        let owner = open_shop(&scene);
        scene.cluster.delete_with(&owner, "Orphan");

        clean_up(&scene, &owner).is_ready();
        assert_alive(&scene, &settings("blue"));
        assert_alive(&scene, &priority_class(&scene));
    }
}

#[test]
fn a_late_clean_up_spares_the_set_of_a_new_owner_with_the_same_name() {
    for clean_up in EVERY_WAY {
        let scene = scene();
        let old = new_owner(&scene, "shop");
        scene.cluster.delete(&old);
        let new = new_owner(&scene, "shop");
        let members = [settings("blue"), priority_class(&scene)];
        scene.apply(&members).owner(&new).prune("").gives(Created);

        clean_up(&scene, &old).is_ready().has_actions(&[]);

        let next = scene.apply(settings("blue")).owner(&new).prune("");
        let class = format!("PriorityClass/{}", scene.namespace);
        next.succeeds()
            .has_actions(&[("ConfigMap/settings", Unchanged), (&class, Deleted)]);
    }
}
