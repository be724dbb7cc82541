//! What the command line makes of files, and what it does to its output. No cluster bears on these.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::cli::shell::{Run, Shell, config_map};

const EXAMPLE: &str = include_str!("../../examples/shop.yaml");

fn on_fake() -> Shell {
    Shell::new(&["--fake"])
}

fn named(name: &str) -> String {
    config_map(name, json!({})).to_string()
}

/// The names of the objects that an apply plans.
#[track_caller]
fn planned(shell: &Shell, flags: &str) -> Vec<String> {
    let events = shell
        .run(&format!("apply -o json {flags}"))
        .exits(0)
        .json_lines();
    let objects = events[0]["plan"]["objects"].as_array().unwrap();
    let mut names: Vec<_> = objects
        .iter()
        .map(|object| object["name"].as_str().unwrap().to_owned())
        .collect();
    names.sort();
    names
}

#[test]
fn the_example_applies_with_no_cluster_no_colour_and_no_secret() {
    let shell = on_fake();
    for (words, code) in [("apply", 0), ("apply -o json", 0), ("diff", 1)] {
        let run = shell.pipe(EXAMPLE, words).exits(code).prints("EUR");
        assert_eq!(run.stderr, "");
        for hidden in ["\u{1b}", "only-an-example", "b25seS1hbi1leGFtcGxl"] {
            assert!(!run.stdout.contains(hidden), "{run:#?}");
        }
    }
    shell
        .pipe(EXAMPLE, "apply")
        .prints("Deployment shop/web created\n")
        .prints("\n5 created\n");
}

#[test]
fn a_folder_gives_its_manifests_and_recursively_those_below() {
    let shell = on_fake();
    for (file, name) in [
        ("app/a.yaml", "a"),
        ("app/b.YML", "b"),
        ("app/sub/c.json", "c"),
        ("d.txt", "d"),
    ] {
        shell.write(file, named(name));
    }
    for clutter in [
        "app/README.md",
        "app/a.yaml~",
        "app/._a.yaml",
        "app/.git/config.json",
    ] {
        shell.write(clutter, "not a manifest");
    }
    symlink("nowhere", shell.sandbox.path("app/.#a.yaml")).unwrap();
    symlink("../d.txt", shell.sandbox.path("app/linked.yaml")).unwrap();

    assert_eq!(planned(&shell, "-f app"), ["a", "b", "d"]);
    assert_eq!(planned(&shell, "-R -f app/."), ["a", "b", "c", "d"]);
    assert_eq!(
        planned(&shell, "-f app/a.yaml d.txt -f app/sub"),
        ["a", "c", "d"]
    );
}

#[test]
fn a_file_from_powershell_is_read() {
    let shell = on_fake();
    let text = format!("\u{feff}{}\r\n", named("wide"));
    shell.write(
        "wide.json",
        text.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    assert_eq!(planned(&shell, "-f wide.json"), ["wide"]);
}

#[test]
fn bad_input_is_one_line_that_names_the_place_and_the_cause() {
    let shell = on_fake();
    shell.write("good.yaml", named("good"));
    shell.write("tabs.yaml", "kind: Secret\nstringData:\n\tpin: 1");
    shell.write("latin.yaml", b"kind: ConfigMap\n# caf\xe9\n");
    shell.write("comments.yaml", "# nothing\n");
    shell.write("outer/inner/a.yaml", named("a"));
    shell.write("broken/a.yaml", named("a"));
    symlink("nowhere", shell.sandbox.path("broken/b.yaml")).unwrap();
    fs::File::create(shell.sandbox.path("huge.yaml"))
        .unwrap()
        .set_len(1 << 30)
        .unwrap();

    for (files, message) in [
        (
            "good.yaml tabs.yaml",
            "error: tabs.yaml:3: invalid YAML: a line is indented with a tab",
        ),
        (
            "good.yaml latin.yaml",
            "error: latin.yaml:2: the file is not UTF-8",
        ),
        (
            "good.yaml absent.yaml",
            "error: cannot read absent.yaml: No such file",
        ),
        ("comments.yaml", "no objects"),
        (
            "outer",
            "error: outer has no .yaml, .yml or .json file; -R also reads",
        ),
        ("broken", "broken/b.yaml"),
        (
            "huge.yaml",
            "error: huge.yaml: the manifests exceed the limit",
        ),
    ] {
        assert_eq!(
            shell
                .run(&format!("apply -f {files}"))
                .exits(1)
                .complains(message)
                .stdout,
            ""
        );
    }
}

#[test]
fn a_missing_kubeconfig_is_one_line() {
    Shell::new(&["--kubeconfig", "absent"])
        .pipe(named("a"), "apply")
        .exits(1)
        .complains("absent");
}

#[test]
fn a_reader_that_has_left_is_no_failure_but_lost_output_is() {
    let shell = on_fake();
    shell.write("shop.yaml", EXAMPLE);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = Run::from(
        shell
            .command("apply -f shop.yaml")
            .stdout(writer)
            .output()
            .unwrap(),
    );
    assert_eq!(run.exits(0).stderr, "");

    if cfg!(target_os = "linux") {
        let full = fs::File::options().write(true).open("/dev/full").unwrap();
        let run = Run::from(
            shell
                .command("diff -f shop.yaml")
                .stdout(full)
                .output()
                .unwrap(),
        );
        run.exits(2).complains("cannot write the output");
    }
}
