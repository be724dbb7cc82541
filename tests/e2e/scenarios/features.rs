//! `required_features`: a server refuses what it would otherwise ignore.

use applyd_api::v1::patch_request::Patch;

use crate::prelude::*;

const UNKNOWN: &str = "time_travel";

fn recolouring(scene: &Scene) -> applyd_api::v1::PatchRequest {
    let patch = Patch::MergePatch(r#"{"data": {"colour": "red"}}"#.into());
    patch_request(scene, &settings("blue"), patch)
}

#[test]
fn every_rpc_refuses_a_feature_that_the_server_lacks_before_any_request() {
    let (scene, tap) = scene().tapped();
    let owner = new_owner(&scene, "shop");
    let mut patch = recolouring(&scene);
    patch.required_features = vec![UNKNOWN.into()];
    let mut extract = extract_request(&scene, &settings("blue"));
    extract.required_features = vec!["required_features".into(), UNKNOWN.into()];

    let refusals = [
        scene
            .apply(settings("blue"))
            .requiring(UNKNOWN)
            .is_refused(Unsupported),
        scene
            .delete(settings("blue"))
            .requiring(UNKNOWN)
            .is_refused(Unsupported),
        scene
            .finalize(&owner)
            .requiring(UNKNOWN)
            .is_refused(Unsupported),
        scene.applyd.patch(patch).unwrap_err().is(Unsupported),
        scene.applyd.extract(extract).unwrap_err().is(Unsupported),
    ];
    for refusal in refusals {
        refusal.says(UNKNOWN).is_final();
    }
    assert_eq!(tap.take_lines(), [""; 0]);
}

#[test]
fn every_rpc_accepts_the_features_that_the_server_lists() {
    let scene = scene();
    let listed = scene.applyd.info().unwrap().features;
    for feature in ["required_features", "finalize", "owner_generation"] {
        assert!(listed.contains(&feature.into()), "{listed:?}");
    }

    let apply = scene.apply(settings("blue"));
    apply
        .with(|it| it.required_features = listed.clone())
        .gives(Created);

    let mut patch = recolouring(&scene);
    patch.required_features = listed.clone();
    scene.applyd.patch(patch).unwrap();

    let mut extract = extract_request(&scene, &settings("blue"));
    extract.required_features = listed.clone();
    scene.applyd.extract(extract).unwrap();

    let delete = scene.delete(settings("blue"));
    delete
        .with(|it| it.required_features = listed.clone())
        .gives(Deleted);

    let owner = new_owner(&scene, "shop");
    scene.cluster.delete(&owner);
    let finalize = scene.finalize(&owner);
    finalize
        .with(|it| it.required_features = listed)
        .succeeds()
        .is_ready();
}
