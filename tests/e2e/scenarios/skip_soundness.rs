//! Whenever applyd says UNCHANGED, a plain apply would have changed no value and no owner.

use fastrand::Rng;

use crate::prelude::*;

const SEEDS: u64 = 6;
const STEPS: usize = 40;

#[test]
fn unchanged_is_true_whatever_other_writers_do() {
    let scene = scene();
    let mut remembered = 0;
    for seed in 0..SEEDS {
        let (rng, name) = (&mut Rng::with_seed(seed), format!("seed-{seed}"));
        let (mut wanted, mut history) = (shop(&name, 1), Vec::new());
        scene.apply(&wanted).gives(Created);
        for _ in 0..STEPS {
            match rng.u32(..10) {
                0 => wanted = shop(&name, rng.u32(1..3)),
                1..=3 => history.push(disturb(&scene, &wanted, rng)),
                _ => history.push("rest"),
            }
            let before = scene.cluster.get(&wanted);
            let plain = scene
                .cluster
                .try_apply(MANAGER, &wanted, "dryRun=All&force=true")
                .ok();
            let hinted = if rng.bool() {
                manifest(&wanted).observed(&before)
            } else {
                manifest(&wanted)
            };
            let outcome = scene.apply(hinted).force().succeeds();

            let context = format!("seed {seed}, after {history:?}:\n{outcome}");
            assert_eq!(
                outcome.result().action() == Unchanged,
                plain.substance() == before.substance(),
                "{context}"
            );
            assert_eq!(
                scene.cluster.get(&wanted).substance(),
                plain.substance(),
                "{context}"
            );
            remembered += usize::from(outcome.result().basis() == Remembered);
        }
    }
    assert!(
        remembered > STEPS,
        "only {remembered} applies were skipped, which proves little"
    );
}

fn shop(name: &str, replicas: u32) -> Value {
    let steps =
        ["first", "second"].map(|name| json!({"name": name, "image": "example.invalid/step:1"}));
    let spec = json!({"replicas": replicas, "template": {"spec": {"initContainers": steps}}});
    deployment(name)
        .with_spec(spec)
        .with_metadata(json!({"labels": {"team": "blue"}}))
}

/// Does one thing that another writer might, and says which.
fn disturb(scene: &Scene, wanted: &Value, rng: &mut Rng) -> &'static str {
    let (cluster, n) = (&scene.cluster, rng.u32(1..4));
    let edit = |patch| drop(cluster.patch("person", wanted, patch));
    let steps = "/spec/template/spec/initContainers";
    let deeds: [(&str, &dyn Fn()); 10] = [
        ("edit of ours", &|| {
            edit(json!({"metadata": {"labels": {"team": "red"}}}))
        }),
        ("removal of ours", &|| {
            edit(json!({"metadata": {"labels": {"team": null}}}))
        }),
        ("edit elsewhere", &|| {
            edit(json!({"spec": {"minReadySeconds": n}}))
        }),
        ("reordering", &|| {
            edit(
                json!([{"op": "move", "from": format!("{steps}/0"), "path": format!("{steps}/1")}]),
            )
        }),
        ("reset of managedFields", &|| {
            edit(json!({"metadata": {"managedFields": [{}]}}))
        }),
        ("status write", &|| {
            drop(cluster.set_status(wanted, json!({"replicas": n})))
        }),
        ("scaling", &|| cluster.scale("autoscaler", wanted, n)),
        ("our manager's apply", &|| {
            drop(cluster.apply(MANAGER, &wanted.with_spec(json!({"paused": true}))))
        }),
        ("our manager's update", &|| {
            drop(cluster.patch(MANAGER, wanted, json!({"spec": {"replicas": n}})))
        }),
        ("delete and create", &|| {
            cluster.delete(wanted);
            cluster.create("person", wanted);
        }),
    ];
    let (name, deed) = rng.choice(deeds).unwrap();
    deed();
    name
}
