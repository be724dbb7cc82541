//! Refusals that only a real server gives, and what they are taken for.

use applyd_api::v1::patch_request::Patch;
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::prelude::*;

const PHRASE: &str = "correct horse battery staple, and enough more words to need a second line";

#[test]
fn a_denial_with_causes_is_a_denial_and_never_sets_off_a_recreate() {
    let scene = scene();
    let case = Case::new(&scene, "loss-webhook-denial-with-causes");
    let before = scene.cluster.apply(MANAGER, &case.object(1));
    let _webhook = Webhook::start(&scene, |request| {
        let denial = include_str!("../../cases/loss-webhook-denial-with-causes/3-denial.yaml");
        match request["operation"].as_str() {
            Some("UPDATE") => {
                Verdict::DenyWith(applyd_manifest::read_value(denial, Default::default()).unwrap())
            }
            _ => Verdict::Allow,
        }
    })
    .unwrap();

    for change in [manifest(case.text(2)), manifest(case.text(2)).recreate()] {
        let outcome = scene.apply(change).fails(AdmissionDenied);
        outcome.is_final().at(&[".data.colour"]);
        outcome
            .says(&scene.group)
            .says("may not change without approval");
    }
    assert_untouched(&scene, &before);

    let words = json!({"labels": {"a": r#"admission webhook "a" denied the request"#}});
    scene
        .apply(note("other").with_metadata(words))
        .fails(Invalid);
}

/// Denies a Secret with a `phrase`, and quotes that as it is stored, decoded, and in JSON.
fn quote_the_phrase(request: &Value) -> Verdict {
    let Some(encoded) = request["object"]["data"]["phrase"].as_str() else {
        return Verdict::Allow;
    };
    let decoded = String::from_utf8(BASE64_STANDARD.decode(encoded).unwrap()).unwrap();
    let in_json = json!(decoded).to_string();
    let in_json = in_json.replace('<', r"\u003c").replace('>', r"\u003e");

    Verdict::DenyWith(
        json!({"code": 400, "message": format!("[{encoded}] [{decoded}] [{in_json}]")}),
    )
}

fn wrapped(text: &str, width: usize, line_break: &str) -> String {
    let encoded = base64(text);
    let lines = encoded.as_bytes().chunks(width);
    lines
        .map(|line| format!("{}{line_break}", str::from_utf8(line).unwrap()))
        .collect()
}

#[test]
fn a_secret_is_masked_in_every_spelling_that_the_server_reads() {
    let scene = scene();
    let case = Case::new(&scene, "loss-wrapped-secret-in-error");
    let secret = scene
        .cluster
        .create("user", &object("v1", "Secret", "licence"));
    let _webhook = Webhook::start(&scene, quote_the_phrase).unwrap();

    let is_masked = |outcome: Outcome| {
        outcome.says(r#"[***] [***] ["***"]"#);
        outcome.hides("horse").hides(&base64(PHRASE)[..20]);
    };
    let patch = |patch| {
        let reply = scene.applyd.patch(patch_request(&scene, &secret, patch));
        is_masked(reply.unwrap_err().is(AdmissionDenied));
    };
    is_masked(scene.apply(case.text(1)).fails(AdmissionDenied));

    for spelling in [
        json!(wrapped(PHRASE, 76, "\n")),
        json!(wrapped(PHRASE, 64, "\r\n")),
        json!(wrapped(PHRASE, 3, "\n")),
        json!(wrapped(&format!("{PHRASE} <\"a\">\tb"), 76, "\n")),
        // The last digit has bits that stand for nothing.
        json!(base64(PHRASE).replace("Q==", "R==")),
        json!(PHRASE.as_bytes()),
    ] {
        let data = json!({"data": {"phrase": spelling}});
        let add = json!([{"op": "add", "path": "/data", "value": data["data"]}]);
        patch(Patch::MergePatch(data.to_string()));
        patch(Patch::JsonPatch(add.to_string()));

        if spelling.is_string() {
            let wanted = object("v1", "Secret", "licence").with(data.clone());
            is_masked(scene.apply(wanted).fails(AdmissionDenied));
            patch(Patch::StrategicMergePatch(data.to_string()));
        }
    }

    let log = scene.applyd.process.stderr();
    assert!(log.contains("***"), "{log}");
    assert!(
        !log.contains("horse") && !log.contains(&base64(PHRASE)[..20]),
        "{log}"
    );
}

#[test]
fn what_a_pod_may_not_change_is_immutable_in_any_words() {
    let scene = scene();
    let container = |name| json!({"name": name, "image": "example.invalid/app:1"});
    let toleration = |key| json!([{"key": key, "operator": "Exists"}]);
    let gates = |name| json!([{"name": name}]);
    let spec = json!({
        "containers": [container("a")], "tolerations": toleration("a"),
        "activeDeadlineSeconds": 100, "schedulingGates": gates("a"), "nodeSelector": {"zone": "a"},
    });

    for (name, change) in [
        (
            "containers",
            json!({"containers": [container("a"), container("b")]}),
        ),
        ("tolerations", json!({"tolerations": toleration("b")})),
        ("later", json!({"activeDeadlineSeconds": 200})),
        ("never", json!({"activeDeadlineSeconds": null})),
        ("gates", json!({"schedulingGates": gates("b")})),
        ("selector", json!({"nodeSelector": {"zone": "b"}})),
    ] {
        let pod = object("v1", "Pod", name).with_spec(spec.clone());
        scene.apply(&pod).gives(Created);

        let changed = pod.with_spec(change);
        scene.apply(&changed).fails(Immutable);
        scene.apply(manifest(&changed).recreate()).gives(Recreated);
    }
}

#[test]
fn the_completions_of_an_indexed_job_are_immutable_by_themselves() {
    let scene = scene();
    let spec = json!({"completionMode": "Indexed", "completions": 2, "parallelism": 2});
    let indexed = job("shards").with_spec(spec);
    scene.apply(&indexed).gives(Created);

    let more = indexed.with_spec(json!({"completions": 3}));
    scene
        .apply(&more)
        .fails(Immutable)
        .at(&[".spec.completions"])
        .says("in tandem");
    scene.apply(manifest(&more).recreate()).gives(Recreated);
}

#[test]
fn where_owner_references_take_the_right_to_delete_the_error_names_it() {
    let plugin = "--enable-admission-plugins=OwnerReferencesPermissionEnforcement";
    let options = PlaneOptions {
        api_server_flags: vec![plugin.into()],
        ..Default::default()
    };
    let plane = ControlPlane::start(&options).unwrap();
    let scene = Scene::real(crate::APPLYD, &plane);
    let owner = new_owner(&scene, "shop");
    let user = |name, verbs: Value| {
        let rules = json!([
            {"apiGroups": [""], "resources": ["configmaps"], "verbs": verbs},
            {"apiGroups": [""], "resources": ["serviceaccounts"], "verbs": ["get"]},
        ]);
        scene.as_user(name, &rules)
    };

    let lacking = user("lacking", json!(["get", "create", "patch"]));
    lacking.apply(note("new")).owner(&owner).gives(Created);
    lacking.apply(note("old")).gives(Created);
    let outcome = lacking.apply(note("old")).owner(&owner).fails(Forbidden);
    outcome.is_final().says("grant `delete`");

    // No right on the owner's finalizers is needed.
    let able = user("able", json!(["get", "create", "patch", "delete"]));
    able.apply(note("old")).owner(&owner).gives(Configured);
}
