//! Log lines.

use applyd_api::v1::ResultAction::*;
use serde_json::{Value, json};

use super::{stop, with_env};
use crate::objects::config_map;
use crate::scene;

#[test]
fn each_write_has_one_line_and_a_no_op_or_dry_run_has_none() {
    let scene = with_env(scene(), &[("APPLYD_LOG_FORMAT", "json")]);
    let lines = || {
        let log = scene.applyd.process.stderr();
        log.lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .skip(1)
            .collect::<Vec<Value>>()
    };
    let (first, second) = (
        config_map("theme", json!({"a": "1"})),
        config_map("theme", json!({"a": "2"})),
    );
    scene.apply(&first).gives(Created);
    for _ in 0..3 {
        scene.apply(&first).gives(Unchanged);
    }
    scene.apply(&second).dry_run().gives(Configured);
    assert_eq!(lines().len(), 1, "{:#?}", lines());

    scene.apply(&second).gives(Configured);
    scene.delete(&second).gives(Deleted);
    assert_eq!(lines().len(), 3, "{:#?}", lines());
    for line in lines() {
        assert!(
            line["level"] == "INFO" && line["timestamp"].is_string(),
            "{line}"
        );
        assert!(
            line.to_string()
                .contains(&format!("ConfigMap {}/theme", scene.namespace)),
            "{line}"
        );
    }
}

#[test]
fn a_callers_text_cannot_start_a_line_or_steer_a_terminal() {
    const FORGERY: &str = "x\r\nFORGED \u{1b}[2J\u{85}FORGED \u{2028}FORGED";
    let mut scene = with_env(scene(), &[("APPLYD_LOG_LEVEL", "trace")]);
    // RBAC's kinds take nearly any name, so this one is written and logged.
    let role = json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": FORGERY}});
    for pointer in ["/metadata/name", "/kind", "/apiVersion"] {
        let mut object = role.clone();
        *object.pointer_mut(pointer).unwrap() = FORGERY.into();
        scene
            .apply(&object)
            .with(|call| call.manifests[0].source = FORGERY.into())
            .send();
    }
    scene.apply(&role).by(FORGERY).send();
    scene
        .apply(&role)
        .with(|call| call.namespace = FORGERY.into())
        .send();

    let log = stop(&mut scene);
    assert!(log.contains("FORGED"), "{log}");
    for line in log.split_terminator('\n') {
        assert!(
            line.starts_with("20") && !line.contains(|c: char| c.is_control() || c == '\u{2028}'),
            "{line:?}"
        );
    }
}
