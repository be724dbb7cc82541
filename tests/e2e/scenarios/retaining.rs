//! A retained object stays with the owner that retained it.

use crate::lifecycle::*;
use crate::prelude::*;

/// Gives the owners `shop` and `blog`, and a Secret that `shop` has retained.
fn arrange(scene: &Scene) -> [Value; 3] {
    let case = Case::new(scene, "loss-retained-object-captured");
    let [shop, blog] = [0, 2].map(|number| scene.cluster.create("user", &case.object(number)));
    scene
        .apply(manifest(case.text(1)).retain())
        .owner(&shop)
        .gives(Created);
    [shop, blog, case.object(1)]
}

#[test]
fn another_owner_cannot_capture_it() {
    let scene = scene_with_controllers();
    let [shop, blog, secret] = arrange(&scene);

    let capture = scene.apply(&secret).owner(&blog);
    capture.fails(NotOwned).says("adopt").is_final();
    capture.prune("").force().fails(NotOwned);
    scene.cluster.delete(&blog);
    let_the_collector_see(&scene, &[&secret]);
    assert_unowned(&scene, &secret);

    scene
        .apply(manifest(&secret).retain())
        .owner(&shop)
        .gives(Unchanged);
    scene.apply(&secret).owner(&shop).gives(Configured);
    assert_eq!(owner_uids(&scene.cluster.get(&secret)), [shop.uid()]);
}

#[test]
fn another_owner_can_adopt_it() {
    let scene = scene();
    let [_, blog, secret] = arrange(&scene);

    scene.apply(&secret).owner(&blog).adopt().gives(Configured);
    assert_eq!(owner_uids(&scene.cluster.get(&secret)), [blog.uid()]);
}

#[test]
fn a_later_owner_of_the_same_name_goes_on_with_it() {
    let scene = scene();
    let [old, _, secret] = arrange(&scene);
    scene.cluster.delete(&old);
    let shop = scene.cluster.create("user", &note("shop"));

    scene
        .apply(manifest(&secret).retain())
        .owner(&shop)
        .gives(Unchanged);
    scene.apply(&secret).owner(&shop).gives(Configured);
    assert_eq!(owner_uids(&scene.cluster.get(&secret)), [shop.uid()]);
}

#[test]
fn two_owners_can_both_retain_it_and_then_neither_can_capture_it() {
    let scene = scene();
    let [shop, blog, secret] = arrange(&scene);
    let retained = manifest(&secret).retain();
    scene.apply(&retained).owner(&blog).succeeds();

    for owner in [&shop, &blog] {
        scene.apply(&retained).owner(owner).gives(Unchanged);
        scene.apply(&secret).owner(owner).fails(NotOwned);
    }
}
