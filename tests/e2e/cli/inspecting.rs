use serde_json::json;

use super::shell::{Shell, config_map};
use crate::scene;

#[test]
fn what_extract_prints_applies_without_a_change() {
    let scene = scene();
    let shell = Shell::of(&scene);
    let data = json!({"on": "no", "mode": "0644", "script": " one\n\ttwo\n", "raw": "\u{1b}[2J\u{9b}\r\n"});
    shell
        .pipe(config_map("settings", data.clone()), "apply")
        .exits(0);
    scene
        .cluster
        .apply("person", &config_map("settings", json!({"debug": "on"})));

    assert_eq!(
        shell
            .run("extract cm/settings -o json")
            .exits(0)
            .json_lines()[0]["data"],
        data
    );
    let yaml = shell
        .run("extract cm/settings")
        .exits(0)
        .prints("\nkind: ConfigMap\n")
        .stdout;
    shell.pipe(yaml, "apply").exits(0).prints("unchanged");
    shell
        .run("extract cm/settings --field-manager person")
        .exits(0)
        .prints("data:\n  debug: \"on\"\nkind");
}

#[test]
fn owners_lists_each_field_with_each_of_its_managers() {
    let scene = scene();
    let shell = Shell::of(&scene);
    let settings = config_map("settings", json!({"mode": "a"}));
    shell.pipe(&settings, "apply").exits(0);
    scene
        .cluster
        .patch("kubectl-edit", &settings, json!({"data": {"debug": "on"}}));

    let table = "\
MANAGER       OPERATION  FIELD
kubectl-edit  Update     .data.debug
applyd        Apply      .data.mode
";
    assert_eq!(
        shell.run("owners configmap/settings").exits(0).stdout,
        table
    );
    assert_eq!(
        shell
            .run("owners cm/settings -o json")
            .exits(0)
            .json_lines()[0]["owners"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    shell.run("owners cm/absent").exits(1).complains("absent");
}
