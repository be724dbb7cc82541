//! Steering the fake over gRPC.

use applyd_api::fake::v1::{
    BindClaimRequest, FailRequestsRequest, MarkFailedRequest, MarkReadyRequest, ResetRequest,
};
use applyd_api::v1::{Basis, ErrorKind, ReadyState, ResultAction::*};
use applyd_harness::{Failure, block_on, reference};
use serde_json::json;

use crate::objects::{config_map, deployment};
use crate::scene;

#[test]
fn reset_empties_the_cluster_and_what_applyd_remembers_of_it() {
    let scene = scene();
    let apply = scene
        .apply(config_map("settings", json!({"a": "1"})))
        .with(|call| call.namespace.clear());
    let version = apply
        .gives(Created)
        .result()
        .object
        .clone()
        .unwrap()
        .resource_version;
    let apply = apply.with(|call| call.manifests[0].observed_resource_version = version);
    apply.gives(Unchanged);
    apply.gives(Unchanged).has_basis(Basis::Remembered);

    block_on(scene.applyd.fake_client().reset(ResetRequest {})).unwrap();
    apply.gives(Created);
}

#[test]
fn an_object_is_marked_ready_or_failed_and_its_namespace_defaults() {
    let scene = scene();
    let (web, mut fake) = (deployment("web"), scene.applyd.fake_client());
    let (apply, object) = (
        scene.apply(&web).with(|call| call.namespace.clear()),
        Some(reference(&web)),
    );
    apply.gives(Created).has_readiness(ReadyState::InProgress);

    block_on(fake.mark_ready(MarkReadyRequest {
        object: object.clone(),
    }))
    .unwrap();
    apply.gives(Unchanged).has_readiness(ReadyState::Ready);
    block_on(fake.mark_failed(MarkFailedRequest {
        object,
        message: "no such image".into(),
    }))
    .unwrap();
    apply.gives(Unchanged).has_readiness(ReadyState::Failed);
}

#[test]
fn a_claim_is_bound_to_the_volume_that_the_reply_names() {
    let scene = scene();
    let claim = json!({
        "apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"},
        "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
    });
    let request = BindClaimRequest {
        namespace: scene.namespace.clone(),
        name: "data".into(),
    };
    let bind = || block_on(scene.applyd.fake_client().bind_claim(request.clone()));
    Failure::from(bind().unwrap_err()).is(ErrorKind::NotFound);

    scene.apply(&claim).gives(Created);
    let volume = bind().unwrap().into_inner().volume_name;
    assert_eq!(scene.cluster.get(&claim)["spec"]["volumeName"], volume);
}

#[test]
fn the_next_matching_request_fails_as_asked() {
    let scene = scene();
    let (verb, name, message) = ("patch".into(), "b".into(), "over quota".into());
    let fault = FailRequestsRequest {
        count: 1,
        http_status: 403,
        verb,
        name,
        message,
        ..Default::default()
    };
    block_on(scene.applyd.fake_client().fail_requests(fault)).unwrap();

    scene.apply(config_map("a", json!({}))).gives(Created);
    scene
        .apply(config_map("b", json!({})))
        .fails(ErrorKind::Forbidden)
        .says("over quota");
    scene.apply(config_map("b", json!({}))).gives(Created);
}

#[test]
fn a_request_that_makes_no_sense_is_invalid() {
    let scene = scene();
    let mut fake = scene.applyd.fake_client();
    for (count, http_status, verb) in [
        (0, 500, ""),
        (1, 0, ""),
        (1, 200, ""),
        (1, 66_036, ""),
        (1, 500, "eat"),
    ] {
        let fault = FailRequestsRequest {
            count,
            http_status,
            verb: verb.into(),
            ..Default::default()
        };
        Failure::from(block_on(fake.fail_requests(fault)).unwrap_err()).is(ErrorKind::Invalid);
    }
    let refusal = block_on(fake.mark_ready(MarkReadyRequest::default())).unwrap_err();
    Failure::from(refusal)
        .is(ErrorKind::Invalid)
        .says("object is required");
}
