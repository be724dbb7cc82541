//! The Dockerfile's last stage, built and run by buildah.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::{env, path::Path};

use applyd_harness::{ControlPlane, Sandbox, eventually, program};
use serde_json::{Value, json};

use crate::{run, source};

const ENDPOINT: &str = "APPLYD_ENDPOINT=unix:///run/applyd/applyd.sock";

/// A folder of the sandbox with this mode.
fn folder(sandbox: &Sandbox, name: &str, mode: u32) {
    fs::create_dir(sandbox.path(name)).unwrap();
    fs::set_permissions(sandbox.path(name), Permissions::from_mode(mode)).unwrap();
}

#[test]
#[ignore = "it needs buildah, root and the static binary: make image-test"]
fn the_image_is_small_and_applies_as_the_pods_service_account_for_another_user() {
    let (sandbox, plane) = (Sandbox::new().unwrap(), ControlPlane::shared());
    let binary = env::var("APPLYD_BIN").expect("APPLYD_BIN names the static binary");
    let buildah = || {
        let mut command = sandbox.command(program("buildah").unwrap());
        command
            .args(["--storage-driver=vfs", "--root=storage", "--runroot=state"])
            .env("BUILDAH_ISOLATION", "chroot");
        command
    };

    // A folder with the binary stands in for the stage that compiles it.
    folder(&sandbox, "build", 0o755);
    fs::copy(&binary, sandbox.path("build/applyd")).unwrap();
    let flags = [
        "build",
        "--pull-never",
        "--build-context=build=build",
        "--tag=applyd",
        "--file",
    ];
    run(buildah().args(flags).arg(source("Dockerfile")).arg("build"));
    let container = run(buildah().args(["from", "--pull-never", "applyd"]))
        .trim()
        .to_owned();
    let image: Value =
        serde_json::from_str(&run(buildah().args(["inspect", "--type=image", "applyd"]))).unwrap();
    let config = &image["OCIv1"]["config"];
    assert_eq!(
        [&config["Entrypoint"][0], &config["Cmd"][0], &config["User"]],
        ["/applyd", "serve", "65532:65532"]
    );
    let root = run(buildah().args(["mount", &container]));
    let files: Vec<_> = fs::read_dir(Path::new(root.trim()))
        .unwrap()
        .map(|file| file.unwrap())
        .collect();
    let megabytes = files[0].metadata().unwrap().len() as f64 / 1e6;
    println!("the image holds {} file of {megabytes:.1} MB", files.len());
    assert_eq!(files.len(), 1);

    // What the kubelet gives a pod.
    let rules = json!([{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get", "create", "patch"]}]);
    plane.user("kube-public", "operator", &rules).unwrap();
    folder(&sandbox, "socket", 0o777);
    folder(&sandbox, "account", 0o755);
    sandbox
        .write(
            "account/token",
            plane
                .service_account_token("kube-public", "operator")
                .unwrap(),
        )
        .unwrap();
    sandbox.write("account/namespace", "kube-public").unwrap();
    sandbox
        .write("account/ca.crt", fs::read(plane.certificate()).unwrap())
        .unwrap();
    let in_pod = |flags: &[&str]| {
        let mut command = buildah();
        command.args([
            "run",
            "--cap-drop=all",
            "--env",
            ENDPOINT,
            "--env=KUBERNETES_SERVICE_HOST=127.0.0.1",
        ]);
        command.arg(format!(
            "--env=KUBERNETES_SERVICE_PORT={}",
            plane.url().rsplit(':').next().unwrap()
        ));
        for (name, place) in [
            ("socket", "/run/applyd"),
            (
                "account",
                "/var/run/secrets/kubernetes.io/serviceaccount:ro",
            ),
        ] {
            command.arg(format!("--volume={}:{place}", sandbox.path(name).display()));
        }
        command.args(flags).args([&container, "--", "/applyd"]);
        command
    };

    let mut sidecar = sandbox
        .spawn("sidecar", in_pod(&[]).args(["serve", "--exit-with-stdin"]))
        .unwrap();
    eventually("applyd listens or complains", || {
        !sidecar.stdout().is_empty() || sidecar.stderr().contains("rror")
    });
    assert!(
        sidecar.stdout().contains("applyd.sock"),
        "{}",
        sidecar.stderr()
    );
    let socket = fs::metadata(sandbox.path("socket/applyd.sock")).unwrap();
    assert_eq!(
        (socket.uid(), socket.gid(), socket.mode() & 0o777),
        (65532, 65532, 0o660)
    );
    run(in_pod(&[]).arg("health"));

    let object =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "from-the-image"}});
    sandbox
        .write("socket/object.json", object.to_string())
        .unwrap();
    let apply = |user| {
        in_pod(&[user])
            .args(["apply", "-f", "/run/applyd/object.json"])
            .output()
            .unwrap()
    };
    assert!(
        String::from_utf8_lossy(&apply("--user=1000:1000").stderr).contains("Permission denied")
    );
    assert!(apply("--user=1000:65532").status.success());
    assert!(
        plane
            .admin()
            .unwrap()
            .in_namespace("kube-public")
            .has(&object)
    );

    sidecar.close_stdin();
    assert!(sidecar.wait().unwrap().success() && !sandbox.path("socket/applyd.sock").exists());
    assert!(megabytes < 25.0, "the image has {megabytes:.1} MB");
}
