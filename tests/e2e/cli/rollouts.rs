use super::shell::Shell;
use crate::prelude::*;

fn stream(objects: &[Value]) -> String {
    objects.iter().map(|it| format!("---\n{it}\n")).collect()
}

#[test]
fn an_object_waits_for_a_job_that_runs_once() {
    let scene = scene();
    let (shell, namespace) = (Shell::of(&scene), &scene.namespace);
    let app = stream(&[deployment("web"), job("migrate")]);
    let apply = || {
        let words = "apply --diff none --run-once job/migrate --after deploy/web=jobs/migrate";
        shell.pipe(&app, words).exits(0)
    };

    let expected = format!(
        "Job {namespace}/migrate created
Deployment {namespace}/web waiting: it waits for Job {namespace}/migrate: it has not completed
1 created, 1 waiting
"
    );
    assert_eq!(apply().stdout, expected);
    assert!(!scene.cluster.has(&deployment("web")));

    complete(&scene.cluster, &job("migrate"));
    apply().prints("web created");

    scene.cluster.delete_with(&job("migrate"), "Background");
    apply().prints("2 unchanged");
    assert!(!scene.cluster.has(&job("migrate")));
}

#[test]
fn with_a_wait_one_command_goes_through_every_step() {
    let scene = scene();
    let app = stream(&[job("migrate"), note("last")]);

    let run = thread::scope(|scope| {
        scope.spawn(|| {
            await_start(&scene.cluster, &job("migrate"));
            complete(&scene.cluster, &job("migrate"));
        });
        Shell::of(&scene).pipe(&app, "apply --after cm/last=Job/migrate --wait=1m")
    });

    let run = run.exits(0).prints("last created").prints("2 created\n");
    assert!(!run.stdout.contains("waiting"), "{run:#?}");
}

#[test]
fn a_dry_run_and_a_diff_show_what_waits_and_what_it_will_change() {
    let scene = scene();
    let shell = Shell::of(&scene);
    shell.pipe(settings("blue"), "apply").exits(0);
    let app = stream(&[job("migrate"), settings("green")]);
    let after = "--after cm/settings=Job/migrate";

    shell
        .pipe(&app, &format!("apply --dry-run {after}"))
        .exits(0)
        .prints("settings waiting (dry run): it waits for Job")
        .prints(r#"~ .data.colour: "blue" -> "green""#);

    let run = shell
        .pipe(&app, &format!("diff {after}"))
        .exits(1)
        .prints("+  colour: green")
        .complains("settings waiting (dry run): it waits for Job");
    assert!(!run.stdout.contains("waiting"), "{run:#?}");
}

#[test]
fn readiness_is_given_for_an_object_or_a_kind_and_json_has_the_condition() {
    let scene = scene();
    let shell = Shell::of(&scene);
    let (ready, failed) = ("self.data.colour=='green'", "self.data.colour=='red'");

    // The two spellings of a kind must make one rule.
    for (one, other) in [("cm/settings", "ConfigMap/settings"), ("cm", "configmap")] {
        let words =
            format!("apply -o json --ready-when {one}={ready} --failed-when {other}={failed}");

        for (colour, reason) in [
            ("amber", "Progressing"),
            ("green", "Ready"),
            ("red", "Failed"),
        ] {
            let events = shell.pipe(settings(colour), &words).exits(0).json_lines();
            let condition = &events.last().unwrap()["summary"]["condition"];
            assert_eq!(condition["reason"], reason, "{words}");
        }
    }
}

#[test]
fn a_changed_secret_restarts_the_pods() {
    let scene = scene();
    let shell = Shell::of(&scene);
    let apply = |password| {
        let app = stream(&[login(password), deployment("web"), deployment("other")]);
        shell.pipe(app, "apply --restart-on deploy/web=secret/login")
    };

    apply("first").exits(0);
    apply("first").exits(0).prints("3 unchanged");
    apply("second")
        .exits(0)
        .prints("web configured")
        .prints("other unchanged");
}

#[test]
fn a_renamed_set_is_pruned_once_the_new_is_ready() {
    let scene = scene();
    let shell = Shell::of(&scene);
    shell
        .pipe(note("old"), "apply --prune --set-name former")
        .exits(0);
    let run = |verb| {
        let flags = "--prune --set-name web --prune-previous set=former --prune-when-ready";
        shell.pipe(deployment("web"), &format!("{verb} {flags}"))
    };

    run("apply").exits(0).prints("old waiting: it is pruned");
    run("diff").exits(1).prints("old waiting (dry run): it is");
    assert!(scene.cluster.has(&note("old")));

    roll_out(&scene.cluster, &deployment("web"));
    run("apply").exits(0).prints("old pruned");
    run("diff").exits(0);
}

#[test]
fn one_object_is_adopted_and_its_owner_gets_events() {
    let scene = scene();
    let shell = Shell::of(&scene);
    let owner = scene.cluster.create("person", &note("parent"));
    let app = stream(&[note("ours"), note("theirs")]);
    shell.pipe(&app, "apply --field-manager person").exits(0);

    let words = "apply --owner cm/parent --adopt-one cm/ours --record-events";
    shell
        .pipe(&app, words)
        .exits(1)
        .prints("ours configured")
        .prints("theirs failed");

    let events = scene.cluster.list(&object("v1", "Event", "any"));
    let is_on_owner = |event: &Value| event["involvedObject"]["uid"] == owner.uid();
    assert!(events.iter().any(is_on_owner), "{events:#?}");
}

#[test]
fn a_helm_hook_runs_first() {
    let scene = scene();
    let hook = job("migrate").annotated("helm.sh/hook", "pre-install");

    Shell::of(&scene)
        .pipe(
            stream(&[deployment("web"), hook]),
            "apply --prune --set-name chart --helm-hooks",
        )
        .exits(0)
        .prints("migrate created")
        .prints("web waiting");
}

#[test]
fn a_file_that_is_taken_apart_keeps_its_values_its_lines_and_its_warnings() {
    let scene = scene();
    let shell = Shell::of(&scene);
    shell.write(
        "app.yaml",
        r#"# Two of the three are in a List.
apiVersion: v1
kind: ConfigMap
metadata: {name: first}
data: {text: "a\n---\n\u00e9\u2028", again: x, again: z}
---
kind: List
items:
- {apiVersion: v1, kind: ConfigMap, metadata: {name: second}, data: &shared {key: "007"}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: third}, data: *shared}
"#,
    );

    shell
        .run("apply -f app.yaml --after cm/second=cm/first")
        .exits(0)
        .prints("3 created")
        .complains(r#"app.yaml: the key "again" is repeated on line 5"#);
    shell.run("diff -f app.yaml").exits(0);

    let refused = shell.run("apply -f app.yaml --run-once cm/third").exits(1);
    assert!(refused.stderr.contains("app.yaml:10: "), "{refused:#?}");
}
