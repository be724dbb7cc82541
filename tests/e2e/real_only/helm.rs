//! The output of `helm template`, with Helm itself as the judge.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::node::Node;
use crate::prelude::*;

const FIRST: &str = "tag=1";
const SECOND: &str = "tag=2,banner=false";

/// A namespace with a node, and tests/e2e/chart with an API group of its own.
struct Site {
    scene: Scene<'static>,
    node: Node,
    folder: TempDir,
    helm: PathBuf,
}

impl Site {
    fn new(helm: &str) -> Self {
        let scene = scene_with_controllers();
        let folder = TempDir::new().unwrap();
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/e2e/chart");

        for file in [
            "Chart.yaml",
            "values.yaml",
            "crds/crd.yaml",
            "templates/shop.yaml",
            "templates/hooks.yaml",
        ] {
            let (text, copy) = (
                fs::read_to_string(source.join(file)),
                folder.path().join("chart").join(file),
            );
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::write(copy, text.unwrap().replace("example.com", &scene.group)).unwrap();
        }
        Self {
            node: Node::start(&scene.cluster),
            scene,
            folder,
            helm: program(helm).unwrap(),
        }
    }

    fn helm(&self, arguments: &[&str]) -> String {
        let output = Command::new(&self.helm)
            .args(arguments)
            .args(["--namespace", &self.scene.namespace])
            .current_dir(self.folder.path())
            .env_clear()
            .env("HOME", self.folder.path())
            .env("KUBECONFIG", &self.scene.kubeconfig)
            .output()
            .unwrap();

        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    fn helm_upgrade(&self, values: &str) {
        self.helm(&[
            "upgrade",
            "--install",
            "shop",
            "./chart",
            "--wait",
            "--set",
            values,
        ]);
    }

    fn apply(&self, values: &str) -> Call<'_, ApplyRequest> {
        let rendered = self.helm(&[
            "template",
            "shop",
            "./chart",
            "--include-crds",
            "--set",
            values,
        ]);
        self.apply_text(&rendered)
    }

    fn apply_text(&self, text: &str) -> Call<'_, ApplyRequest> {
        self.scene
            .apply(text)
            .prune("shop")
            .helm_hooks()
            .wait(PATIENCE)
            .in_stages()
    }

    fn shelf(&self) -> Value {
        object(&format!("{}/v1", self.scene.group), "Shelf", "front")
    }

    /// The pods that have started since the last look, and the objects that there are.
    fn state(&self) -> (Vec<String>, Vec<String>) {
        let mut objects = Vec::new();

        // The Shelves can be listed only while their CRD is there.
        for like in [
            deployment("a"),
            service("a"),
            claim("a", "1"),
            note("a"),
            job("a"),
            self.shelf(),
        ] {
            let names = names_of(&self.scene, &like).into_iter();
            objects.extend(names.map(|name| format!("{}/{name}", like["kind"].as_str().unwrap())));
        }
        (self.node.take_started(), objects)
    }
}

#[test]
fn a_chart_installs_upgrades_and_is_removed_as_by_helm() {
    let (ours, helms) = (Site::new("helm4"), Site::new("helm4"));

    helms.helm_upgrade(FIRST);
    ours.apply(FIRST).succeeds().is_ready();
    let installed = ours.state();
    assert_eq!(installed, helms.state());
    assert_eq!(installed.0, ["migrate:1", "web:1", "seed:1"]);

    for values in [SECOND, FIRST] {
        helms.helm_upgrade(values);
        ours.apply(values).succeeds().is_ready();
        ours.apply(values).gives(Unchanged);
        assert_eq!(ours.state(), helms.state());
    }

    helms.helm(&["uninstall", "shop", "--wait"]);
    ours.apply_text("").allow_empty().succeeds().is_ready();
    let (_, left) = ours.state();
    assert_eq!(left, helms.state().1);
    assert_eq!(
        left,
        ["PersistentVolumeClaim/uploads", "Job/notify", "Job/seed"]
    );
}

#[test]
fn a_release_of_helm_3_or_4_is_taken_over_with_no_restart_and_no_leftover() {
    for helm in ["helm3", "helm4"] {
        let site = Site::new(helm);
        site.helm_upgrade(FIRST);
        site.node.take_started();
        let before = site.scene.cluster.get(&deployment("web"));

        site.apply(FIRST)
            .adopt()
            .migrate_from("helm*")
            .succeeds()
            .is_ready();
        assert_eq!(
            site.node.take_started(),
            ["migrate:1", "notify:1"],
            "{helm}"
        );
        assert_eq!(
            site.scene.cluster.get(&before)["spec"],
            before["spec"],
            "{helm}"
        );

        let banner = note("banner");
        for object in [
            before,
            service("web"),
            claim("uploads", "1"),
            banner,
            site.shelf(),
        ] {
            let live = site.scene.cluster.get(&object);
            let text = live.to_string();

            let leftovers = ["meta.helm.sh", "managed-by", r#""manager":"helm"#];
            assert!(
                !leftovers.iter().any(|it| text.contains(it)),
                "{helm}: {live:#}"
            );
        }
        site.apply(SECOND)
            .succeeds()
            .of("ConfigMap/banner")
            .is(Deleted);
    }
}
