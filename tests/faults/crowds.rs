//! Calls that are each inside the limits, and together would fill the memory.

use std::thread;
use std::time::Duration;

use applyd_api::v1::ErrorKind::{TooLarge, Unavailable};
use applyd_api::v1::ResultAction::Created;
use applyd_api::v1::{DiffDetail, PatchRequest, patch_request::Patch};
use applyd_harness::{Failure, Manifests, Scene};
use serde_json::{Value, json};

use crate::case::Case;
use crate::proxy::{Fate, Proxy};
use crate::{config_map, config_maps, is_healthy, memory, proxied};

/// What `deploy/` allows, in MiB.
const LIMIT: f64 = 512.0;
const PATIENCE: Duration = Duration::from_secs(900);

/// A scene whose cluster serves Tables.
struct Tables {
    scene: Scene<'static>,
    proxy: Proxy,
    table: Value,
}

impl Tables {
    fn new(flags: &[&str]) -> Self {
        let (scene, proxy) = proxied(flags);
        let case = Case::new(&scene, "bound-memory-inside-limits");
        scene.cluster.create("installer", &case.object(1));
        scene.cluster.wait_until_served(&case.object(1));

        let table = case.object(2);
        scene.apply(&table).dry_run().gives(Created);
        Self {
            scene,
            proxy,
            table,
        }
    }

    fn named(&self, name: &str) -> Value {
        let mut table = self.table.clone();
        table["metadata"]["name"] = name.into();
        table
    }

    fn with_rows(&self, name: &str, rows: usize) -> Value {
        let mut table = self.named(name);
        table["spec"]["rows"] = vec![table["spec"]["rows"][0].clone(); rows].into();
        table
    }

    fn many(&self, count: usize, rows: usize) -> Vec<String> {
        let table = |index| self.with_rows(&format!("table-{index}"), rows).to_string();
        (0..count).map(table).collect()
    }

    /// Tables of a hundred times `rows` rows, nearly all of them aliases.
    fn aliased(&self, count: usize, rows: usize) -> String {
        let (version, rows) = (&self.table["apiVersion"], "{id: 1}, ".repeat(rows));
        let aliases = "*a, ".repeat(99);

        let table = |index| {
            format!(
                "---\napiVersion: {version}\nkind: Table\nmetadata: {{name: table-{index}}}\n\
                 spec: {{rows: [&a [{rows}], {aliases}]}}\n"
            )
        };
        (0..count).map(table).collect()
    }

    fn dry_run(&self, manifests: impl Manifests) -> Option<Failure> {
        let call = self.scene.apply(manifests).dry_run();
        call.diff(DiffDetail::None).timeout(PATIENCE).send().failure
    }

    fn within(&self, limit: f64, what: &str, calls: impl FnOnce()) {
        let applyd = &self.scene.applyd;
        memory::limited(&applyd.process, limit, calls);

        let peak = memory::peak(&applyd.process);
        println!("{what}: a peak of {peak:.0} MiB, of {limit:.0} allowed");
        assert!(is_healthy(&applyd.endpoint));
    }
}

/// ConfigMaps whose aliases expand to 600 KB each.
fn aliased_texts(count: usize) -> String {
    let text = "x".repeat(6000);
    let aliases: String = (1..100).map(|key| format!(", k{key}: *a")).collect();

    let object = |index| {
        format!(
            "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: item-{index}}}\n\
             data: {{k0: &a {text}{aliases}}}\n"
        )
    };
    (0..count).map(object).collect()
}

/// Makes the calls at once, and returns how many got their results. The others must have been told
/// to come back.
fn at_once(callers: usize, call: impl Fn(usize) -> Option<Failure> + Sync) -> usize {
    let (mut served, call) = (0, &call);

    thread::scope(|scope| {
        let spawn = |caller| scope.spawn(move || call(caller));
        for caller in Vec::from_iter((0..callers).map(spawn)) {
            match caller.join().unwrap() {
                Some(failure) => drop(failure.is(Unavailable).is_retryable().says("--max-")),
                None => served += 1,
            }
        }
    });
    served
}

#[test]
fn tables_that_can_never_fit_are_too_large() {
    let tables = Tables::new(&[]);

    tables.within(LIMIT, "cases A and B", || {
        for call in [tables.many(1, 300_000), tables.many(16, 20_000)] {
            let outcome = tables.dry_run(call).unwrap().is(TooLarge);
            outcome.is_final().says("--max-memory");
        }
    });
}

#[test]
#[ignore = "it is slow in a debug build: make crowd"]
fn three_calls_of_tables_behind_a_slow_server_take_turns() {
    let tables = Tables::new(&[]);
    let call = tables.many(8, 20_000);
    let slow = Fate::Delay(Duration::from_millis(300));
    tables.proxy.rule(move |_| slow.clone());

    tables.within(LIMIT, "case C", || {
        assert!(at_once(3, |_| tables.dry_run(&call)) > 0);
    });
}

#[test]
#[ignore = "it is slow in a debug build: make crowd"]
fn fourteen_calls_whose_aliases_expand_to_54_mb_take_turns() {
    let (tables, call) = (Tables::new(&[]), aliased_texts(90));

    tables.within(LIMIT, "case D", || {
        assert!(at_once(14, |_| tables.dry_run(&call)) > 0);
    });
}

#[test]
fn a_live_object_that_can_never_fit_is_too_large_for_every_verb() {
    let tables = Tables::new(&["--max-memory=8MiB"]);
    let (scene, small) = (&tables.scene, tables.named("large"));
    scene
        .cluster
        .create("someone", &tables.with_rows("large", 8000));

    let outcomes = [
        scene.apply(&small).fails(TooLarge),
        scene.delete(&small).fails(TooLarge),
        patch(scene, &small).unwrap().is(TooLarge),
    ];
    for outcome in outcomes {
        outcome.is_final().says("--max-memory");
    }
}

#[test]
fn a_set_whose_list_can_never_fit_is_not_pruned() {
    let (scene, _proxy) = proxied(&[]);
    let members = config_maps(6, &"x".repeat(500_000));
    scene.apply(&members).prune("set").gives(Created);

    let short = scene.restarted(&["--max-memory=4MiB"]);
    let call = short.apply(config_map("other", "1")).prune("set");
    call.fails(TooLarge).says("--max-memory");
    assert!(members.iter().all(|member| scene.cluster.has(member)));
}

#[test]
fn a_set_that_would_not_fit_once_parsed_is_still_pruned() {
    let tables = Tables::new(&[]);
    let members = tables.scene.apply(tables.many(8, 2000));
    members.prune("set").gives(Created);

    let short = tables.scene.restarted(&["--max-memory=8MiB"]);
    short.apply(config_map("a", "1")).prune("set").succeeds();
    assert!(short.cluster.list(&tables.table).is_empty());
}

fn patch(scene: &Scene, object: &Value) -> Option<Failure> {
    let request = PatchRequest {
        object: Some(scene.reference(object)),
        patch: Some(Patch::MergePatch(json!({"spec": {"a": 1}}).to_string())),
        field_manager: "patcher".into(),
        dry_run: true,
        ..Default::default()
    };
    scene.applyd.patch(request).err()
}

/// 32 callers with eight sorts of call, each a `fraction` of the largest of its sort.
fn crowd(tables: &Tables, fraction: usize, limit: f64) {
    let scene = &tables.scene;
    let mut live: Vec<_> = (0..4)
        .map(|it| tables.named(&format!("live-{it}")))
        .collect();
    for (index, table) in live.iter_mut().enumerate() {
        let large = tables.with_rows(&format!("live-{index}"), 40_000 / fraction);
        scene.cluster.create("someone", &large);
        table["spec"] = json!({"a": 1});
    }

    // Another applyd writes the set, so that this one has no part of it in memory yet.
    let member = |index| config_map(&format!("member-{index}"), &"x".repeat(600_000));
    let members: Vec<_> = (0..80 / fraction).map(member).collect();
    let writer = scene.restarted(&[]);
    let write = writer.apply(members).prune("set").diff(DiffDetail::None);
    write.timeout(PATIENCE).gives(Created);

    let manifests = [
        config_maps(110 / fraction, &"x".repeat(600_000)).manifests(),
        config_maps(10_000 / fraction, &"x".repeat(6000)).manifests(),
        tables.many(8, 20_000 / fraction).manifests(),
        aliased_texts(108 / fraction).manifests(),
        tables.aliased(8, 200 / fraction).manifests(),
        live.manifests(),
    ];
    let call = |caller: usize| match caller % 8 {
        6 => patch(scene, &live[0]),
        7 => {
            let prune = scene.apply(config_map("other", "1")).prune("set");
            prune.dry_run().timeout(PATIENCE).send().failure
        }
        sort => tables.dry_run(&manifests[sort]),
    };

    tables.within(limit, "32 callers", || {
        let served = at_once(32, call);
        println!("{served} of 32 callers got results, and the rest retryable refusals");
        assert!(served > 0);

        // So each is allowed, and all memory has been given back.
        for sort in 0..8 {
            assert_eq!(at_once(1, |_| call(sort)), 1, "sort {sort} passes alone");
        }
    });
}

#[test]
fn thirty_two_callers_need_less_memory_with_an_eighth_of_the_limits() {
    let tables = Tables::new(&[
        "--max-call-bytes=8MiB",
        "--max-bytes-in-flight=10MiB",
        "--max-memory=32MiB",
    ]);

    // The program, its threads and its connections do not shrink with the limits.
    let fixed = memory::now(&tables.scene.applyd.process) + 64.0;
    crowd(&tables, 8, fixed + LIMIT / 8.0);
}

#[test]
#[ignore = "it is slow in a debug build: make crowd"]
fn thirty_two_callers_with_the_largest_calls_stay_within_the_sidecars_memory_limit() {
    crowd(&Tables::new(&[]), 1, LIMIT);
}
