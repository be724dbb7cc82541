//! `applyd watch`.

use super::shell::Shell;
use crate::prelude::*;

fn start(shell: &Shell, words: &str) -> Process {
    shell
        .sandbox
        .spawn("watch", &mut shell.command(words))
        .unwrap()
}

#[track_caller]
fn await_output(watch: &Process, text: &str) {
    eventually(&format!("it prints {text}"), || {
        watch.stdout().contains(text)
    });
}

#[test]
fn it_prints_a_line_for_each_trigger_until_it_is_stopped() {
    let scene = scene();
    let (shell, namespace) = (Shell::of(&scene), &scene.namespace);
    new_owner(&scene, "owner");
    let apply = "apply --prune --owner sa/owner --reads secret/login";
    shell.pipe(settings("blue"), apply).exits(0);

    let mut watch = start(&shell, "watch");
    await_output(&watch, "resync");
    shell.pipe(settings("blue"), apply).exits(0);
    repaint(&scene, "red");
    await_output(&watch, "drifted");
    scene.cluster.create("user", &login("hunter2"));
    await_output(&watch, "changed");

    watch.signal("TERM").unwrap();
    assert!(watch.wait().unwrap().success());
    let owner = format!("ServiceAccount {namespace}/owner:");
    assert_eq!(
        Vec::from_iter(watch.stdout().lines()),
        [
            "in sync".to_owned(),
            format!("{owner} resync"),
            format!(
                r#"{owner} ConfigMap {namespace}/settings drifted at .data.colour by "editor" (Update)"#
            ),
            format!("{owner} Secret {namespace}/login changed"),
        ]
    );
}

#[test]
fn only_with_reconciling_do_calls_rely_on_it() {
    let scene = scene();
    let shell = Shell::of(&scene);
    let is_watched = || {
        scene
            .apply(note("a"))
            .by("applyd")
            .prune("shop")
            .succeeds()
            .summary()
            .watched
    };

    let observer = start(&shell, "watch -o json --members");
    await_output(&observer, r#"{"synced":{}}"#);
    assert!(!is_watched());
    await_output(&observer, r#""objectJson":"#);

    let operator = start(&shell, "watch --reconciling");
    await_output(&operator, "in sync");
    assert!(is_watched());
}

#[test]
fn it_ends_well_at_its_timeout_and_with_an_error_when_the_service_stops() {
    let scene = scene().restarted(&["--drain-timeout", "1h"]);
    let shell = Shell::of(&scene);
    shell.run("watch --timeout 100ms").exits(0);
    shell.run("watch --members").exits(1).complains("-o json");

    let mut watch = start(&shell, "watch");
    await_output(&watch, "in sync");
    scene.applyd.process.signal("TERM").unwrap();
    assert_eq!(watch.wait().unwrap().code(), Some(1));
    assert!(
        watch.stderr().contains("shutting down"),
        "{}",
        watch.stderr()
    );
}
