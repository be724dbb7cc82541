//! Input past each default limit.

use std::time::{Duration, Instant};

use applyd_api::v1::{ErrorKind, PatchRequest, ResultAction::Created, patch_request::Patch};
use applyd_harness::Manifests;

use crate::{config_map, config_maps, memory, proxied};

const HEAD: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";

/// Asserts a refusal that reaches no cluster and needs less than 512 MiB, and that the next call works.
#[track_caller]
fn is_refused(what: &str, input: impl Manifests) {
    let (scene, proxy) = proxied(&[]);
    let (call, started) = (scene.apply(input), Instant::now());
    call.is_refused(ErrorKind::TooLarge).is_final();
    let (elapsed, peak) = (started.elapsed(), memory::peak(&scene.applyd.process));
    println!("{what}: refused in {elapsed:.0?} at a peak of {peak:.0} MiB");
    assert!(peak < 512.0 && proxy.take().iter().all(|seen| !seen.is_write()));
    scene.apply(config_map("next", "1")).gives(Created);
}

#[test]
fn too_many_bytes() {
    is_refused("64 MiB and a byte", "#".repeat((64 << 20) + 1));
    is_refused("200 MiB", "#".repeat(200 << 20));
}

#[test]
fn text_within_the_limit_whose_values_would_fill_the_memory() {
    is_refused(
        "63 MiB of tiny maps",
        format!(r#"{{"a":[{}0]}}"#, r#"{"":0},"#.repeat(9 << 20)),
    );
}

#[test]
fn too_many_objects() {
    let objects = config_maps(10_001, "1");
    is_refused("10,001 manifests", &objects);
    is_refused("200,000 manifests", vec!["{}"; 200_000]);
    is_refused(
        "10,001 documents",
        objects
            .iter()
            .map(|object| format!("---\n{object}\n"))
            .collect::<String>(),
    );
    is_refused(
        "a List of 10,001",
        serde_json::json!({"apiVersion": "v1", "kind": "List", "items": objects}),
    );
}

#[test]
fn too_deep() {
    is_refused(
        "129 levels",
        format!("{HEAD}data: {}{}", "[".repeat(128), "]".repeat(128)),
    );
    is_refused(
        "a million levels of YAML",
        format!("{HEAD}data:\n{}x", "- ".repeat(1_000_000)),
    );
    is_refused("a million levels of JSON", r#"{"a":"#.repeat(1_000_000));
}

#[test]
fn an_alias_bomb() {
    let level = |n: u32| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9));
    is_refused(
        "nested aliases",
        format!(
            "{HEAD}a0: &a0 lol\n{}",
            (1..30).map(level).collect::<String>()
        ),
    );
    is_refused(
        "a long text aliased",
        format!(
            "{HEAD}a: &a {}\nb: [{}]",
            "x".repeat(1 << 20),
            "*a,".repeat(10_000)
        ),
    );
}

#[test]
fn a_patch_is_held_to_the_same_limits() {
    let (scene, _proxy) = proxied(&["--max-call-bytes=1KiB", "--max-depth=8"]);
    scene.apply(config_map("a", "1")).gives(Created);
    let value = |length| config_map("a", &"x".repeat(length)).to_string();
    for text in [
        value(2000),
        value(3 << 20),
        format!("{}1{}", r#"{"a":"#.repeat(9), "}".repeat(9)),
    ] {
        let object = Some(scene.reference(&config_map("a", "")));
        let request = PatchRequest {
            object,
            patch: Some(Patch::MergePatch(text)),
            field_manager: "a".into(),
            ..Default::default()
        };
        scene
            .applyd
            .patch(request)
            .unwrap_err()
            .is(ErrorKind::TooLarge);
    }
}

#[test]
#[ignore = "it is slow in a debug build: make soak"]
fn the_largest_calls_that_are_allowed_fit_in_the_sidecars_memory_limit() {
    for (what, objects) in [
        (
            "10,000 objects of 6 KB",
            config_maps(10_000, &"x".repeat(6000)),
        ),
        (
            "100 objects of 600 KB",
            config_maps(100, &"x".repeat(600_000)),
        ),
    ] {
        let scene = crate::scene();
        let process = &scene.applyd.process;
        let idle = memory::now(process);
        scene
            .apply(objects)
            .dry_run()
            .timeout(Duration::from_secs(600))
            .gives(Created);
        let (peak, after) = (memory::peak(process), memory::now(process));
        println!("{what}: {idle:.0} MiB before, {peak:.0} at the peak, {after:.0} after");
        assert!(peak < 512.0);
    }
}
