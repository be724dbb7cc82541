//! Flags and their variables.

use std::fs;

use applyd_api::v1::Limits;
use applyd_harness::Sandbox;

use super::{applyd, complaint, one_line, serve};

#[test]
fn info_reports_the_limits_and_a_flag_beats_its_variable() {
    let server = serve()
        .env("APPLYD_FAKE", "1")
        .env("APPLYD_MAX_CALL_BYTES", "2Mi")
        .env("APPLYD_MAX_OBJECTS", "7");
    let info = server
        .args(["--max-objects", "9"])
        .start()
        .unwrap()
        .info()
        .unwrap();
    assert_eq!(
        info.limits,
        Some(Limits {
            max_call_bytes: 2 << 20,
            max_objects: 9,
            max_depth: 128
        })
    );
    assert_eq!(
        (info.version.as_str(), info.fake),
        (env!("CARGO_PKG_VERSION"), true)
    );
    assert!(
        info.kubernetes_version.starts_with("v1.34") && info.features.contains(&"prune".to_owned())
    );
}

#[test]
fn a_bad_setting_stops_the_start_and_says_why() {
    let sandbox = Sandbox::new().unwrap();
    for (flags, expected) in [
        (
            "--fake --max-call-bytes 64MB",
            "the unit must be KiB, MiB or GiB",
        ),
        ("--fake --request-timeout 30", "time unit needed"),
        ("--fake --default-deadline 0s", "must be more than 0s"),
        (
            "--fake --drain-timeout 99999999999years",
            "must be at most 30 days",
        ),
        ("--fake --concurrency 0", "0 is not in 1..=1024"),
        (
            "--fake --context prod",
            "--fake cannot be used with --kubeconfig or --context",
        ),
        ("--fake-kubeconfig f", "--fake-kubeconfig needs --fake"),
    ] {
        let said = complaint(
            applyd(&sandbox, &["serve", "--listen", "127.0.0.1:0"]).args(flags.split(' ')),
        );
        assert!(said.contains(expected), "{flags}: {said}");
    }
}

#[test]
fn the_fakes_kubeconfig_replaces_an_earlier_one_but_nobody_elses() {
    let sandbox = Sandbox::new().unwrap();
    let serve_to = |file| {
        applyd(
            &sandbox,
            &[
                "serve",
                "--listen=127.0.0.1:0",
                "--fake",
                "--fake-kubeconfig",
                file,
            ],
        )
    };
    for _ in 0..2 {
        assert!(
            serve_to("fake")
                .arg("--exit-with-stdin")
                .output()
                .unwrap()
                .status
                .success()
        );
    }
    let real = sandbox.write("real", "users: [{name: me}]").unwrap();
    assert!(one_line(&mut serve_to("real")).ends_with("a file that applyd did not write is there"));
    assert_eq!(fs::read_to_string(real).unwrap(), "users: [{name: me}]");
}
