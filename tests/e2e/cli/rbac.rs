use applyd_manifest::{Limits, Reader};
use serde_json::{Value, json};

use super::shell::{Shell, config_map};

const SITE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/site");

/// The roles that `applyd rbac` prints for `input`.
#[track_caller]
pub fn roles(input: impl ToString, flags: &str) -> Vec<Value> {
    let shell = Shell::new(&[]);
    shell.write(
        "crd.yaml",
        std::fs::read(format!("{SITE}/crd.yaml")).unwrap(),
    );

    let run = shell.pipe(input, &format!("rbac {flags}")).exits(0);
    let roles = Reader::new(Limits::default()).objects(&run.stdout).unwrap();
    roles.into_iter().map(|it| it.object).collect()
}

#[test]
fn a_role_names_its_namespace_only_if_there_is_one_to_name() {
    let settings = config_map("settings", json!({}));
    let role = |kind, metadata| {
        let rule = json!({"apiGroups": [""], "resources": ["configmaps"], "verbs": ["create", "get", "patch"]});
        json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": kind, "metadata": metadata, "rules": [rule]})
    };

    #[rustfmt::skip]
    let rows = [
        ("", role("Role", json!({"name": "applyd"}))),
        ("-n shop --field-manager me", role("Role", json!({"name": "me", "namespace": "shop"}))),
        ("-A --name all", role("ClusterRole", json!({"name": "all"}))),
    ];
    for (flags, expected) in rows {
        assert_eq!(roles(&settings, flags), [expected]);
    }
}

#[test]
fn the_owner_is_a_file_a_kind_or_an_object() {
    let children = std::fs::read_to_string(format!("{SITE}/children.yaml")).unwrap();
    let with_owner = |owner| roles(&children, &format!("--prune --status --owner {owner}"));

    let printed = with_owner("crd.yaml");
    let status =
        json!({"apiGroups": ["example.com"], "resources": ["sites/status"], "verbs": ["patch"]});
    assert!(printed[0]["rules"].as_array().unwrap().contains(&status));

    assert_eq!(with_owner("Site.example.com --crd crd.yaml"), printed);
    assert_eq!(
        with_owner("example.com/v1/Site/shop --crd crd.yaml"),
        printed
    );
}

#[test]
fn a_crd_among_the_files_is_applied_and_tells_its_kind() {
    let files =
        ["crd", "shop"].map(|it| std::fs::read_to_string(format!("{SITE}/{it}.yaml")).unwrap());
    let printed = roles(files.join("\n---\n"), "");

    let resources = printed
        .iter()
        .map(|it| json!([it["kind"], it["rules"][0]["resources"]]));
    assert_eq!(
        Value::from_iter(resources),
        json!([
            ["ClusterRole", ["customresourcedefinitions"]],
            ["Role", ["sites"]]
        ])
    );
}

#[test]
fn what_it_cannot_know_is_refused() {
    let shell = Shell::new(&[]);
    let lamp = json!({"apiVersion": "example.com/v1", "kind": "Lamp", "metadata": {"name": "a"}});
    let settings = config_map("settings", json!({}));

    for (input, flags, words) in [
        (
            &lamp,
            "",
            "Lamp.example.com is not built in; pass its CRD with --crd",
        ),
        (
            &settings,
            "--owner Site.example.com",
            "pass its CRD with --crd",
        ),
        (
            &settings,
            "--owner missing.yaml",
            "there is no missing.yaml",
        ),
        (
            &settings,
            "--owner stdin",
            "holds no CustomResourceDefinition",
        ),
        (&settings, "--prune", "prune needs an owner or a set_name"),
    ] {
        let run = shell.pipe(input, &format!("rbac {flags}"));
        run.exits(1).complains(words);
    }
}
