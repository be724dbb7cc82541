//! What a test can make the fake do.

use std::time::Duration;

use applyd_fake::{ControlError, Fake, Fault, ObjectKey};
use http::StatusCode;
use serde_json::{Value, json};

use crate::client::*;

fn key(api_version: &str, kind: &str) -> ObjectKey {
    ObjectKey {
        api_version: api_version.into(),
        kind: kind.into(),
        namespace: String::new(),
        name: "web".into(),
    }
}

fn conditions(object: &Value) -> Vec<String> {
    let all = object["status"]["conditions"]
        .as_array()
        .into_iter()
        .flatten();
    all.map(|it| format!("{}={}", it["type"], it["status"]).replace('"', ""))
        .collect()
}

fn fault(count: u32, verb: &str, name: &str) -> Fault {
    Fault {
        count,
        status: StatusCode::TOO_MANY_REQUESTS,
        verb: verb.into(),
        kind: "ConfigMap".into(),
        namespace: String::new(),
        name: name.into(),
        message: "slow down".into(),
        retry_after: Some(Duration::from_secs(2)),
    }
}

#[tokio::test]
async fn each_workload_can_fail_and_then_become_ready() {
    let mut job = workload("web");
    job["spec"] = json!({"template": {"spec": job["spec"]["template"]["spec"]}});
    job["spec"]["template"]["spec"]["restartPolicy"] = "Never".into();
    let pod = json!({"metadata": {"name": "web"}, "spec": job["spec"]["template"]["spec"]});
    for (api_version, kind, manifest, failure, success) in [
        (
            "apps/v1",
            "Deployment",
            workload("web"),
            "Progressing=False",
            "/status/availableReplicas",
        ),
        (
            "apps/v1",
            "StatefulSet",
            workload("web"),
            "Stalled=True",
            "/status/currentReplicas",
        ),
        (
            "apps/v1",
            "ReplicaSet",
            workload("web"),
            "Stalled=True",
            "/status/fullyLabeledReplicas",
        ),
        (
            "apps/v1",
            "DaemonSet",
            workload("web"),
            "Stalled=True",
            "/status/numberAvailable",
        ),
        ("batch/v1", "Job", job, "Failed=True", "/status/succeeded"),
        (
            "v1",
            "Pod",
            pod,
            "Ready=False",
            "/status/observedGeneration",
        ),
    ] {
        let (fake, key) = (Fake::new(), key(api_version, kind));
        let root = if api_version == "v1" { "api" } else { "apis" };
        let collection = format!(
            "/{root}/{api_version}/namespaces/default/{}s",
            kind.to_lowercase()
        );
        create(&fake, &collection, manifest).await;

        fake.mark_failed(&key, "out of luck").unwrap();
        let (_, failed) = get(&fake, &format!("{collection}/web")).await;
        assert!(
            conditions(&failed).contains(&failure.to_owned()),
            "{failed}"
        );
        assert!(
            failed["status"].to_string().contains("out of luck"),
            "{failed}"
        );

        fake.mark_ready(&key).unwrap();
        let (_, ready) = get(&fake, &format!("{collection}/web")).await;
        assert!(!conditions(&ready).contains(&failure.to_owned()), "{ready}");
        assert_eq!(ready.pointer(success), Some(&json!(1)), "{ready}");
        assert_eq!(ready["metadata"]["generation"], 1);
    }
}

#[tokio::test]
async fn a_custom_resource_is_marked_by_its_conditions() {
    let (fake, key) = (Fake::new(), key("example.com/v1", "Lamp"));
    define_lamps(&fake, anything()).await;
    create(&fake, "/apis/example.com/v1/lamps", lamp("web")).await;
    fake.mark_failed(&key, "no bulb").unwrap();
    assert_eq!(
        conditions(&get(&fake, "/apis/example.com/v1/lamps/web").await.1),
        ["Ready=False", "Stalled=True"]
    );
    fake.mark_ready(&key).unwrap();
    assert_eq!(
        conditions(&get(&fake, "/apis/example.com/v1/lamps/web").await.1),
        ["Ready=True"]
    );
}

#[tokio::test]
async fn a_custom_resource_without_a_status_subresource_observes_its_generation_too() {
    let fake = Fake::new();
    define_lamps(&fake, anything()).await;
    let patch = json!([{"op": "remove", "path": "/spec/versions/0/subresources"}]);
    send(
        &fake,
        "PATCH",
        &format!("{DEFINITIONS}/lamps.example.com"),
        "application/json-patch+json",
        &patch,
    )
    .await;
    create(&fake, "/apis/example.com/v1/lamps", lamp("web")).await;
    fake.mark_ready(&key("example.com/v1", "Lamp")).unwrap();
    let (_, lamp) = get(&fake, "/apis/example.com/v1/lamps/web").await;
    assert_eq!(
        [
            &lamp["metadata"]["generation"],
            &lamp["status"]["observedGeneration"]
        ],
        [2, 2]
    );
}

#[tokio::test]
async fn what_cannot_be_marked_is_refused() {
    let fake = Fake::new();
    assert!(matches!(
        fake.mark_ready(&key("v1", "ConfigMap")),
        Err(ControlError::NotFound(_))
    ));
    assert!(matches!(
        fake.mark_ready(&key("example.com/v1", "Lamp")),
        Err(ControlError::NotFound(_))
    ));
    create(&fake, MAPS, named("web")).await;
    define_lamps(&fake, json!({"type": "object"})).await;
    create(&fake, "/apis/example.com/v1/lamps", lamp("web")).await;
    assert_eq!(fake.mark_ready(&key("v1", "ConfigMap")), Ok(()));
    assert!(matches!(
        fake.mark_ready(&key("example.com/v1", "Lamp")),
        Err(ControlError::Unsupported(_))
    ));
    for key in [key("v1", "ConfigMap"), key("example.com/v1", "Lamp")] {
        assert!(matches!(
            fake.mark_failed(&key, ""),
            Err(ControlError::Unsupported(_))
        ));
    }
}

#[tokio::test]
async fn a_custom_resource_without_conditions_can_only_observe_its_generation() {
    let (fake, key, path) = (
        Fake::new(),
        key("example.com/v1", "Lamp"),
        "/apis/example.com/v1/lamps/web",
    );
    let status =
        json!({"type": "object", "properties": {"observedGeneration": {"type": "integer"}}});
    define_lamps(
        &fake,
        json!({"type": "object", "properties": {"status": status}}),
    )
    .await;
    let created = create(&fake, "/apis/example.com/v1/lamps", lamp("web")).await;
    assert!(fake.mark_failed(&key, "").is_err());
    assert_eq!(get(&fake, path).await.1, created);
    fake.mark_ready(&key).unwrap();
    assert_eq!(
        get(&fake, path).await.1["status"],
        json!({"observedGeneration": 1})
    );
}

#[tokio::test]
async fn each_running_pod_keeps_an_address_of_its_own() {
    let (fake, pods) = (Fake::new(), "/api/v1/namespaces/default/pods");
    let address = async |name: &str| {
        fake.mark_ready(&ObjectKey {
            name: name.into(),
            ..key("v1", "Pod")
        })
        .unwrap();
        get(&fake, &format!("{pods}/{name}")).await.1["status"]["podIP"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    for name in ["a", "b"] {
        let spec = &workload(name)["spec"]["template"]["spec"];
        create(
            &fake,
            pods,
            json!({"metadata": {"name": name}, "spec": spec}),
        )
        .await;
    }
    let first = address("a").await;
    assert_ne!(address("b").await, first);
    assert_eq!(address("a").await, first);
}

#[tokio::test]
async fn a_volume_grows_with_its_claim_and_is_held_until_that_goes() {
    let (fake, claims) = (
        Fake::new(),
        "/api/v1/namespaces/default/persistentvolumeclaims",
    );
    let class = json!({"metadata": {"name": "fast"}, "provisioner": "example.com/disks", "allowVolumeExpansion": true});
    create(&fake, "/apis/storage.k8s.io/v1/storageclasses", class).await;
    let sized = |size| {
        let resources = json!({"requests": {"storage": size}});
        let spec = json!({"accessModes": ["ReadWriteOnce"], "storageClassName": "fast", "resources": resources});
        json!({"metadata": {"name": "web"}, "spec": spec})
    };
    create(&fake, claims, sized("1Gi")).await;
    let volume = format!(
        "/api/v1/persistentvolumes/{}",
        fake.bind_claim("", "web").unwrap()
    );
    send(
        &fake,
        "PATCH",
        &format!("{claims}/web"),
        "application/merge-patch+json",
        &sized("2Gi"),
    )
    .await;
    fake.bind_claim("", "web").unwrap();
    assert_eq!(
        get(&fake, &volume).await.1["spec"]["capacity"]["storage"],
        "2Gi"
    );

    send(&fake, "DELETE", &volume, "", &json!({})).await;
    assert_eq!(get(&fake, &volume).await.1["status"]["phase"], "Bound");
    send(&fake, "DELETE", &format!("{claims}/web"), "", &json!({})).await;
    assert_eq!(get(&fake, &volume).await.0, 404);
}

#[tokio::test]
async fn a_bound_claim_has_a_volume_and_can_still_be_deleted() {
    let (fake, claims) = (
        Fake::new(),
        "/api/v1/namespaces/default/persistentvolumeclaims",
    );
    let spec =
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    create(
        &fake,
        claims,
        json!({"metadata": {"name": "web"}, "spec": spec}),
    )
    .await;
    let volume = fake.bind_claim("", "web").unwrap();
    assert_eq!(fake.bind_claim("default", "web").as_ref(), Ok(&volume));

    let (_, claim) = get(&fake, &format!("{claims}/web")).await;
    assert_eq!(
        (&claim["spec"]["volumeName"], &claim["status"]["phase"]),
        (&json!(volume), &json!("Bound"))
    );
    assert_eq!(
        get(&fake, &format!("/api/v1/persistentvolumes/{volume}"))
            .await
            .1["spec"]["claimRef"]["name"],
        "web"
    );
    send(&fake, "DELETE", &format!("{claims}/web"), "", &json!({})).await;
    assert_eq!(get(&fake, &format!("{claims}/web")).await.0, 404);
    assert_eq!(
        get(&fake, &format!("/api/v1/persistentvolumes/{volume}"))
            .await
            .1["status"]["phase"],
        "Released"
    );
}

#[tokio::test]
async fn a_fault_finds_the_name_in_the_body_of_a_create_and_in_a_field_selector() {
    let fake = Fake::new();
    fake.fail_requests(Fault {
        status: StatusCode::CONFLICT,
        ..fault(1, "create", "a")
    })
    .unwrap();
    fake.fail_requests(fault(1, "list", "a")).unwrap();
    create(&fake, MAPS, named("b")).await;
    let (status, refusal) = send(&fake, "POST", MAPS, "application/json", &named("a")).await;
    assert_eq!((status, &refusal["reason"]), (409, &json!("AlreadyExists")));
    create(&fake, MAPS, named("a")).await;
    assert_eq!(
        get(&fake, &format!("{MAPS}?fieldSelector=metadata.name!=a"))
            .await
            .0,
        200
    );
    assert_eq!(
        get(&fake, &format!("{MAPS}?fieldSelector=metadata.name=a"))
            .await
            .0,
        429
    );
}

#[tokio::test]
async fn only_the_next_matching_requests_fail() {
    let (fake, path) = (Fake::new(), format!("{MAPS}/a"));
    fake.fail_requests(fault(2, "get", "a")).unwrap();
    create(&fake, MAPS, named("a")).await;
    assert_eq!(get(&fake, &format!("{MAPS}/b")).await.0, 404);
    assert_eq!(
        open(&fake, "GET", &path, &[], Vec::new()).await.headers()["retry-after"],
        "2"
    );
    let (status, refusal) = get(&fake, &path).await;
    assert_eq!((status, &refusal["message"]), (429, &json!("slow down")));
    assert_eq!(get(&fake, &path).await.0, 200);
}

#[test]
fn a_fault_that_could_never_happen_is_refused() {
    let of_kind = |kind: &str| Fault {
        kind: kind.into(),
        namespace: "default".into(),
        ..fault(1, "", "")
    };
    assert_eq!(Fake::new().fail_requests(of_kind("NotYetDefined")), Ok(()));
    for fault in [
        fault(0, "", ""),
        fault(1, "apply", ""),
        Fault {
            status: StatusCode::OK,
            ..fault(1, "", "")
        },
        of_kind("configmaps"),
        of_kind("Configmap"),
        of_kind("ClusterRole"),
    ] {
        assert!(matches!(
            Fake::new().fail_requests(fault),
            Err(ControlError::Unsupported(_))
        ));
    }
}

#[tokio::test]
async fn a_reset_empties_the_cluster_in_sight_of_its_watches() {
    let fake = Fake::new();
    define_lamps(&fake, anything()).await;
    create(
        &fake,
        MAPS,
        json!({"metadata": {"name": "held", "finalizers": ["example.com/hold"]}}),
    )
    .await;
    let mut watch = open(&fake, "GET", &format!("{MAPS}?watch=true"), &[], Vec::new()).await;
    fake.fail_requests(fault(1, "", "")).unwrap();
    fake.reset();
    assert_eq!(next_event(&mut watch).await["type"], "ADDED");
    assert_eq!(next_event(&mut watch).await["type"], "DELETED");
    assert_eq!(get(&fake, MAPS).await.1["items"], json!([]));
    assert_eq!(get(&fake, "/apis/example.com/v1/lamps").await.0, 404);
    assert_eq!(get(&fake, "/api/v1/namespaces/default").await.0, 200);
}

#[tokio::test]
async fn a_stepped_collector_strips_every_dependent_before_an_orphaning_owner_goes() {
    let fake = Fake::stepped();
    let uid = &create(&fake, MAPS, named("owner")).await["metadata"]["uid"];
    let owner = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": uid});
    for name in ["a", "b"] {
        let dependent = json!({"metadata": {"name": name, "ownerReferences": [owner]}});
        create(&fake, MAPS, dependent).await;
    }

    let uri = format!("{MAPS}/owner?propagationPolicy=Orphan");
    open(&fake, "DELETE", &uri, &[], Vec::new()).await;
    assert_eq!(fake.take_transitions().len(), 4);

    let mut steps = Vec::new();
    while fake.collect_one() {
        let [step] = fake.take_transitions().try_into().unwrap();
        steps.push(step.new.map(|it| it["metadata"]["ownerReferences"].clone()));
    }
    assert_eq!(steps, [Some(Value::Null), Some(Value::Null), None]);
}

#[tokio::test]
async fn a_seed_and_a_clock_decide_uids_and_times() {
    applyd_fake::set_thread_clock(|| jiff::Timestamp::UNIX_EPOCH);
    let created = async |seed| {
        fastrand::seed(seed);
        create(&Fake::new(), MAPS, named("web")).await
    };

    let first = created(1).await;
    let time = &first["metadata"]["creationTimestamp"];
    assert_eq!(time, "1970-01-01T00:00:00Z");
    assert_eq!(first, created(1).await);
    assert_ne!(first, created(2).await);
}
