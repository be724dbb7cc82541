//! Input that is too large is refused.

use applyd_fake::Fake;
use serde_json::{Value, json};

use crate::client::*;

const LAMPS: &str = "/apis/example.com/v1/lamps";

#[tokio::test]
async fn a_body_and_a_stored_object_have_the_real_servers_limits() {
    let fake = Fake::new();
    assert_eq!(
        open(&fake, "POST", MAPS, &[], vec![b' '; 3 * 1024 * 1024 + 1])
            .await
            .status(),
        413
    );
    define_lamps(&fake, anything()).await;
    let mut large = lamp("a");
    large["text"] = "x".repeat(1600 * 1024).into();
    let (status, refusal) = send(&fake, "POST", LAMPS, "application/json", &large).await;
    assert_eq!(status, 500);
    assert!(
        refusal["message"]
            .to_string()
            .contains("request is too large")
    );
}

#[tokio::test]
async fn a_json_patch_cannot_grow_an_object_without_bound() {
    let fake = Fake::new();
    define_lamps(&fake, anything()).await;
    let mut seed = lamp("a");
    seed["spec"] = json!({"text": "x".repeat(1024)});
    create(&fake, LAMPS, seed).await;
    let wider =
        (0..64).map(|step| json!({"op": "copy", "from": "/spec", "path": format!("/spec/{step}")}));
    let deeper =
        (0..200).map(|step| json!({"op": "add", "path": "/a".repeat(step + 1), "value": {}}));
    for patch in [wider.collect::<Value>(), deeper.collect()] {
        assert_eq!(
            send(
                &fake,
                "PATCH",
                &format!("{LAMPS}/a"),
                "application/json-patch+json",
                &patch
            )
            .await
            .0,
            422
        );
    }
}

#[tokio::test]
async fn a_watch_from_before_the_history_is_told_to_start_again() {
    let fake = Fake::new();
    create(&fake, MAPS, named("a")).await;
    fake.snapshot("one");
    for _ in 0..2048 {
        fake.reset();
        fake.restore("one").unwrap();
    }
    let mut watch = open(
        &fake,
        "GET",
        &format!("{MAPS}?watch=true&resourceVersion=1"),
        &[],
        Vec::new(),
    )
    .await;
    let event = next_event(&mut watch).await;
    assert_eq!(
        (&event["type"], &event["object"]["code"]),
        (&json!("ERROR"), &json!(410))
    );
}

#[tokio::test]
async fn large_objects_shorten_the_history() {
    let fake = Fake::new();
    for round in 0..70 {
        let data = json!({"text": "x".repeat(1_000_000), "round": round.to_string()});
        let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": data});
        let url = format!("{MAPS}/a?fieldManager=test");
        assert!(
            send(&fake, "PATCH", &url, "application/apply-patch+yaml", &map)
                .await
                .0
                < 300
        );
    }
    let mut watch = open(
        &fake,
        "GET",
        &format!("{MAPS}?watch=true&resourceVersion=5"),
        &[],
        Vec::new(),
    )
    .await;
    assert_eq!(next_event(&mut watch).await["object"]["code"], 410);
}

#[tokio::test]
async fn a_role_with_billions_of_rights_is_not_gone_through() {
    let fake = Fake::new();
    let many = Vec::from_iter((0..3000).map(|it| format!("a{it}")));
    let rule = json!({"verbs": many, "apiGroups": many, "resources": many});

    let roles = "/apis/rbac.authorization.k8s.io/v1/clusterroles";
    create(
        &fake,
        roles,
        json!({"metadata": {"name": "a"}, "rules": [rule]}),
    )
    .await;
    let used = fake.take_rights().into_iter().map(|it| it.verb);
    assert_eq!(Vec::from_iter(used), ["create", "escalate"]);
}
