use serde_json::json;

use super::shell::{Shell, config_map};
use crate::scene;

#[test]
fn apply_says_what_became_of_an_object_and_what_changed() {
    let scene = scene();
    let (shell, name) = (
        Shell::of(&scene),
        format!("ConfigMap {}/settings", scene.namespace),
    );
    let first = config_map(
        "settings",
        json!({"gone": "x", "mode": "a", "script": "1\n2\n3\n4\n5\n"}),
    );
    let second = config_map(
        "settings",
        json!({"mode": "b", "new": "y", "script": "1\n2\nthree\n4\n5\n"}),
    );

    shell
        .pipe(&first, "apply")
        .exits(0)
        .prints(&format!("{name} created\n"));
    assert_eq!(
        shell.pipe(&first, "apply").exits(0).stdout,
        format!("{name} unchanged\n")
    );
    let run = shell.pipe(&second, "apply").exits(0);

    let changes = "  - .data.gone: \"x\"
  ~ .data.mode: \"a\" -> \"b\"
  + .data.new: \"y\"
  ~ .data.script:
       2
      -3
      +three
       4
";
    assert_eq!(
        (run.stdout, run.stderr),
        (format!("{name} configured\n{changes}"), String::new())
    );
    let live = scene.cluster.get(&second);
    assert_eq!(live["data"], second["data"]);
    assert_eq!(live["metadata"]["managedFields"][0]["manager"], "applyd");
}

#[test]
fn with_a_kubeconfig_the_service_runs_inside_the_command() {
    let scene = scene();
    let shell = Shell::new(&[
        "--kubeconfig",
        scene.kubeconfig.to_str().unwrap(),
        "-n",
        &scene.namespace,
    ]);
    let settings = config_map("settings", json!({"mode": "a"}));
    shell.write("settings.json", settings.to_string());

    assert_eq!(
        shell
            .run("apply --server-side -f settings.json")
            .exits(0)
            .stderr,
        ""
    );
    assert!(scene.cluster.has(&settings));
}

#[test]
fn a_dry_run_says_so_and_writes_nothing() {
    let scene = scene();
    let settings = config_map("settings", json!({"mode": "a"}));
    for flag in ["--dry-run", "--dry-run=server"] {
        Shell::of(&scene)
            .pipe(&settings, &format!("apply {flag}"))
            .exits(0)
            .prints("created (dry run)");
    }
    assert!(!scene.cluster.has(&settings));
}

#[test]
fn a_conflict_shows_owner_and_values_until_it_is_settled() {
    let scene = scene();
    let shell = Shell::of(&scene);
    scene
        .cluster
        .apply("person", &config_map("settings", json!({"mode": "theirs"})));
    let ours = config_map("settings", json!({"mode": "ours"}));

    shell
        .pipe(&ours, "apply")
        .exits(1)
        .prints("failed\n  ! .data.mode: owned by \"person\" (Apply); live \"theirs\", wanted \"ours\"\n")
        .complains("--force-conflicts");
    shell
        .pipe(&ours, "apply --yield-field .data.mode")
        .exits(0)
        .prints("left to \"person\"");
    shell
        .pipe(&ours, "apply --force-conflicts")
        .exits(0)
        .prints("taken from \"person\"");
    assert_eq!(scene.cluster.get(&ours)["data"]["mode"], "ours");
}

#[test]
fn each_failed_object_gets_one_line_and_the_rest_apply() {
    let scene = scene();
    let [a, b] = ["a", "b"].map(|name| config_map(name, json!({"number": 1})));
    let run = Shell::of(&scene)
        .pipe(json!([a, b, config_map("c", json!({}))]), "apply")
        .exits(1);
    assert_eq!(
        run.prints("1 created, 2 failed\n").stderr.lines().count(),
        2
    );
}

#[test]
fn a_secret_shows_that_it_changes_and_not_how() {
    let scene = scene();
    let shell = Shell::of(&scene);
    let door = |pin| {
        format!(
            "{{apiVersion: v1, kind: Secret, metadata: {{name: door}}, stringData: {{pin: {pin}}}}}"
        )
    };
    shell.pipe(door("old"), "apply").exits(0);

    shell
        .pipe(door("new"), "apply")
        .exits(0)
        .prints("configured\n  ~ .data.pin: \"*** (before)\" -> \"*** (after)\"\n");
    let run = shell
        .pipe(door("424242"), "apply")
        .exits(1)
        .complains("quote");
    assert!(!format!("{run:?}").contains("424242"), "{run:#?}");
}

#[test]
fn drift_is_listed_with_its_manager() {
    let scene = scene();
    scene
        .cluster
        .apply("person", &config_map("settings", json!({"debug": "on"})));
    Shell::of(&scene)
        .pipe(
            config_map("settings", json!({"mode": "a"})),
            "apply --report-drift",
        )
        .exits(0)
        .prints("  ? .data.debug: added by \"person\" (Apply)\n");
}

#[test]
fn diff_exits_with_0_for_nothing_1_for_something_and_2_for_a_failure() {
    let scene = scene();
    let shell = Shell::of(&scene);
    let live = config_map("settings", json!({"mode": "a"}));
    shell.pipe(&live, "diff").exits(1).prints("+  mode: a\n");
    shell.pipe(&live, "apply").exits(0);
    let wanted = config_map("settings", json!({"mode": "b"}));

    assert_eq!(shell.pipe(&live, "diff").exits(0).stdout, "");
    assert_eq!(
        shell
            .pipe(&live, "diff --field-manager other")
            .exits(0)
            .stdout,
        ""
    );
    shell
        .pipe(&wanted, "diff")
        .exits(1)
        .prints("-  mode: a\n+  mode: b\n");
    shell
        .pipe(&wanted, "diff --diff none")
        .exits(1)
        .prints("configured");
    shell.pipe(&wanted, "diff -o json").exits(1);
    shell.pipe(&wanted, "diff --field-manager other").exits(2);
    shell
        .run("diff -f absent.yaml")
        .exits(2)
        .complains("cannot read absent.yaml");
    assert_eq!(scene.cluster.get(&live)["data"], live["data"]);
}

#[test]
fn json_output_is_one_canonical_event_on_each_line() {
    let scene = scene();
    let run = Shell::of(&scene)
        .pipe(
            config_map("settings", json!({"mode": "a"})),
            "apply -o json",
        )
        .exits(0);

    let [plan, diff, result, summary] = &run.json_lines()[..] else {
        panic!("{run:#?}")
    };
    assert_eq!(plan["plan"]["objects"][0]["apiVersion"], "v1");
    assert_eq!(diff["diff"]["changes"][0]["kind"], "CHANGE_KIND_ADDED");
    assert_eq!(result["result"]["action"], "RESULT_ACTION_CREATED");

    let condition = json!({"type": "Ready", "status": "True", "reason": "Ready"});
    let expected = json!({"created": 1, "ready": true, "condition": condition});
    assert_eq!(*summary, json!({"summary": expected}));
}

#[test]
fn a_wait_that_runs_out_is_a_failure_that_names_the_object() {
    let scene = scene();
    let job = "{apiVersion: batch/v1, kind: Job, metadata: {name: idle},
      spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: example.invalid/idle}]}}}}";
    Shell::of(&scene)
        .pipe(job, "apply --wait=300ms")
        .exits(1)
        .prints("idle created")
        .complains("idle");
}
