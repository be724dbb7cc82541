//! Calls that are refused whole, before anything is written.

use applyd_api::v1::{FieldPolicy, Manifest};

use crate::prelude::*;

const GOOD: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: good}\n";

/// A file in which the given document starts on line 5.
fn after_a_good_object(document: &str) -> Manifest {
    manifest(format!("{GOOD}---\n{document}")).source("shop.yaml")
}

#[test]
fn a_faulty_document_is_named_by_source_and_line_and_its_neighbours_are_not_written() {
    let (scene, tap) = scene().tapped();
    let faults = [
        ("data: a: b\n", "shop.yaml:5"),
        ("just words\n", "shop.yaml:5"),
        ("{apiVersion: v1, metadata: {name: a}}", "kind"),
        ("{kind: ConfigMap, metadata: {name: a}}", "apiVersion"),
        ("{apiVersion: v1, kind: ConfigMap}", "name"),
        (
            "{apiVersion: v1, kind: ConfigMap, metadata: {generateName: a-}}",
            "name",
        ),
        (
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: good}, data: {a: b}}",
            "good",
        ),
    ];
    for (document, word) in faults {
        scene
            .apply(after_a_good_object(document))
            .is_refused(Invalid)
            .says("shop.yaml:5")
            .says(word)
            .is_final();
    }
    assert_eq!(tap.take_writes(), [""; 0]);
}

#[test]
fn one_object_under_two_spellings_is_still_given_twice() {
    let scene = scene();
    let with_namespace = settings("green").with_metadata(json!({"namespace": scene.namespace}));
    scene
        .apply([settings("blue"), with_namespace])
        .is_refused(Invalid)
        .says("settings");

    let scaler = |version| {
        object(
            &format!("autoscaling/{version}"),
            "HorizontalPodAutoscaler",
            "shop",
        )
    };
    scene
        .apply([scaler("v1"), scaler("v2")])
        .is_refused(Invalid)
        .says("shop");
}

#[test]
fn a_name_that_would_point_at_another_path_never_reaches_the_cluster() {
    let (scene, tap) = scene().tapped();
    scene
        .apply(Case::new(&scene, "rbac-odd-names").text(3))
        .is_refused(Invalid)
        .says("name");
    for name in ["..", ".", "a%2Fb"] {
        scene.apply(object(RBAC, "Role", name)).is_refused(Invalid);
        scene.delete(object(RBAC, "Role", name)).is_refused(Invalid);
        scene
            .applyd
            .extract(extract_request(&scene, &object(RBAC, "Role", name)))
            .unwrap_err()
            .is(Invalid);
    }
    scene
        .apply(note("a").with_metadata(json!({"namespace": "default/secrets"})))
        .is_refused(Invalid);
    scene
        .apply(object("v1/../v1", "ConfigMap", "a"))
        .is_refused(Invalid);
    assert_eq!(tap.take_lines(), [""; 0]);
}

#[test]
fn the_field_manager_must_be_there_short_and_printable() {
    let scene = scene();
    for manager in ["", "tab\there", &"é".repeat(65)] {
        scene
            .apply(GOOD)
            .by(manager)
            .is_refused(Invalid)
            .says("field_manager");
    }
    scene.apply(GOOD).by(&"é".repeat(64)).gives(Created);
}

#[test]
fn a_bad_option_refuses_the_call() {
    let (scene, tap) = scene().tapped();
    let two_objects = after_a_good_object(&note("second").to_string());
    scene
        .apply(manifest(GOOD).subresource("exec"))
        .is_refused(Invalid)
        .says("subresource");
    scene
        .apply(manifest(GOOD).rule(".data[", KeepLive))
        .is_refused(Invalid)
        .says(".data[");
    scene
        .apply(manifest(GOOD).rule(".data", FieldPolicy::Unspecified))
        .is_refused(Invalid)
        .says("policy");
    scene
        .apply(Manifest {
            observed_resource_version: "7".into(),
            ..two_objects
        })
        .is_refused(Invalid);
    scene
        .apply(GOOD)
        .prune("")
        .is_refused(Invalid)
        .says("set_name");
    scene
        .apply(GOOD)
        .owner(&note("owner-without-uid"))
        .is_refused(Invalid)
        .says("uid");
    let negative = |request: &mut ApplyRequest| request.wait.get_or_insert_default().seconds = -1;
    scene
        .apply(GOOD)
        .with(negative)
        .is_refused(Invalid)
        .says("wait");
    assert_eq!(tap.take_writes(), [""; 0]);
}

#[test]
fn input_past_a_limit_is_too_large() {
    let scene = scene();
    let many: String = (0..10_001)
        .map(|n| format!("---\n{}\n", note(&format!("n{n}"))))
        .collect();
    scene.apply(many).is_refused(TooLarge).is_final();

    scene
        .apply(format!(
            "{GOOD}data: {}{}",
            "[".repeat(200),
            "]".repeat(200)
        ))
        .is_refused(TooLarge);

    let doubling: String = (1..40)
        .map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1))
        .collect();
    scene
        .apply(format!("{GOOD}a0: &a0 {}\n{doubling}", "x".repeat(1000)))
        .is_refused(TooLarge);
}
