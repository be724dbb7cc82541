//! A caller's text stays text in a request to the API server.

use applyd_api::v1::{
    DeleteRequest, ExtractRequest, ObjectRef, PatchRequest, patch_request::Patch,
};
use applyd_harness::{Call, Scene};
use percent_encoding::percent_decode_str;
use serde_json::json;

use crate::proxied;
use crate::proxy::Seen;

const AWKWARD: [&str; 9] = [
    "..",
    "../odd",
    "a/../../odd",
    "%2e%2e%2fodd",
    "a?odd=1",
    "a&odd=1",
    "a#odd",
    "a odd",
    "a\r\nodd: 1",
];

/// Sends every verb for a Role, a kind that takes nearly any name.
fn use_everywhere(scene: &Scene, object: &ObjectRef, manager: &str, subresource: &str) {
    let ObjectRef {
        api_version,
        kind,
        namespace,
        name,
        ..
    } = object;
    let role = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": namespace}});
    scene
        .apply(&role)
        .by(manager)
        .with(|call| call.manifests[0].subresource = subresource.into())
        .send();
    let (target, field_manager, subresource) = (
        Some(object.clone()),
        manager.to_owned(),
        subresource.to_owned(),
    );
    let extract = ExtractRequest {
        object: target,
        field_manager,
        subresource,
        ..Default::default()
    };
    let _ = scene.applyd.extract(extract.clone());
    let ExtractRequest {
        object: target,
        field_manager,
        subresource,
        ..
    } = extract;
    let patch = Some(Patch::MergePatch(
        r#"{"metadata": {"labels": {"a": "b"}}}"#.into(),
    ));
    let _ = scene.applyd.patch(PatchRequest {
        object: target,
        patch,
        field_manager,
        subresource,
        ..Default::default()
    });
    Call::new(
        &scene.applyd,
        DeleteRequest {
            objects: vec![object.clone()],
            ..Default::default()
        },
    )
    .send();
}

#[track_caller]
fn assert_is_text(seen: &Seen, text: &str, namespace: &str) {
    let decode = |segment| {
        percent_decode_str(segment)
            .decode_utf8()
            .unwrap()
            .into_owned()
    };
    let path: Vec<_> = seen.uri.path().split('/').skip(1).map(decode).collect();
    let is_one_of =
        |segment: &str, usual: &str| segment == usual || (segment == text && !text.contains(".."));
    let rbac = "rbac.authorization.k8s.io";
    let expected = match &path.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["apis", group, "v1", "namespaces", space, "roles", name] => {
            *group == rbac && is_one_of(space, namespace) && is_one_of(name, "plain")
        }
        ["api" | "apis"] | ["api", "v1"] | ["openapi", "v3"] => true,
        ["apis", group, version] | ["openapi", "v3", "apis", group, version] => {
            is_one_of(group, rbac) && is_one_of(version, "v1")
        }
        ["api", version] => *version == text,
        _ => false,
    };
    assert!(expected, "{text:?} led to {}", seen.uri);
    for (key, value) in form_urlencoded::parse(seen.uri.query().unwrap_or_default().as_bytes()) {
        assert!(
            key != "odd" && (key != "fieldManager" || value == "plain" || value == text),
            "{}",
            seen.uri
        );
    }
    assert!(
        !format!("{:?}", seen.headers).contains("odd"),
        "{:?}",
        seen.headers
    );
    assert_eq!(
        seen.headers["user-agent"],
        concat!("applyd/", env!("CARGO_PKG_VERSION"))
    );
}

#[test]
fn no_name_namespace_version_manager_or_subresource_alters_a_path_query_or_header() {
    let (scene, proxy) = proxied(&[]);
    let plain = ObjectRef {
        api_version: "rbac.authorization.k8s.io/v1".into(),
        kind: "Role".into(),
        namespace: scene.namespace.clone(),
        name: "plain".into(),
        ..Default::default()
    };
    let mut awkward_writes = 0;
    for text in AWKWARD {
        for object in [
            ObjectRef {
                name: text.into(),
                ..plain.clone()
            },
            ObjectRef {
                namespace: text.into(),
                ..plain.clone()
            },
            ObjectRef {
                api_version: format!("{text}/v1"),
                ..plain.clone()
            },
            ObjectRef {
                api_version: format!("rbac.authorization.k8s.io/{text}"),
                ..plain.clone()
            },
        ] {
            use_everywhere(&scene, &object, "plain", "");
        }
        use_everywhere(&scene, &plain, text, "");
        use_everywhere(&scene, &plain, "plain", text);
        for seen in proxy.take() {
            assert_is_text(&seen, text, &scene.namespace);
            awkward_writes += usize::from(seen.is_write() && seen.uri.to_string().contains("odd"));
        }
    }
    assert!(
        awkward_writes > 20,
        "most of these are legal as a name or a manager: {awkward_writes}"
    );
}
