//! Calls on one set that overlap, or that come out of order.

use crate::lifecycle::*;
use crate::prelude::*;

/// Long enough for a call that does not wait for its turn to do its harm.
const A_MOMENT: Duration = Duration::from_secs(1);

struct Shop {
    scene: Scene<'static>,
    tap: Tap,
    case: Case,
    owner: Value,
}

impl Shop {
    /// Its set has the Service `web-blue`.
    fn open() -> Self {
        let (scene, tap) = scene().tapped();
        let case = Case::new(&scene, "loss-overlapping-prunes");
        let owner = scene.cluster.create("user", &case.object(0));
        let shop = Self {
            scene,
            tap,
            case,
            owner,
        };
        shop.apply(1).gives(Created);
        shop
    }

    fn apply(&self, number: u32) -> Call<'_, ApplyRequest> {
        self.apply_through(&self.scene, number)
    }

    fn apply_through<'a>(&self, sidecar: &'a Scene, number: u32) -> Call<'a, ApplyRequest> {
        sidecar
            .apply(self.case.text(number))
            .owner(&self.owner)
            .prune("")
    }

    /// Starts a call, holds one of its requests, and applies 1 meanwhile. Gives whether each succeeded.
    fn cross(&self, number: u32, line: &str, sidecar: &Scene, head_start: Duration) -> [bool; 2] {
        let hold = self.tap.hold(line);
        let outcomes = thread::scope(|scope| {
            let first = scope.spawn(|| self.apply(number).send());
            let second = overlap(hold, &self.apply_through(sidecar, 1), head_start);
            [first.join().unwrap(), second]
        });

        outcomes.map(|outcome| {
            if outcome.failure.is_some() {
                outcome.has_error(Stale).is_retryable();
            }
            outcome.failure.is_none()
        })
    }

    fn services(&self) -> Vec<String> {
        let all = self.scene.cluster.list(&service("any"));
        all.iter().map(|live| reference(live).name).collect()
    }

    fn inventory(&self) -> String {
        let parent = self.scene.cluster.get(&note(&bookkeeping(&self.scene)[0]));
        parent["metadata"]["annotations"]["applyset.kubernetes.io/contains-group-kinds"].to_string()
    }
}

fn cross_a_delete(shop: &Shop, sidecar: &Scene, head_start: Duration) {
    let succeeded = shop.cross(2, "delete services/web-blue", sidecar, head_start);

    let services = shop.services();
    match succeeded {
        [true, true] => assert_eq!(services.len(), 1, "{services:?}"),
        [true, false] => assert_eq!(services, ["web-green"]),
        [false, true] => assert_eq!(services, ["web-blue"]),
        [false, false] => panic!("neither call had its turn"),
    }
}

fn cross_a_create(shop: &Shop, sidecar: &Scene, head_start: Duration) {
    let budget = object("policy/v1", "PodDisruptionBudget", "web");
    shop.cross(3, "patch poddisruptionbudgets/web", sidecar, head_start);
    if shop.scene.cluster.has(&budget) {
        assert!(shop.inventory().contains("PodDisruptionBudget"));
    }

    settle(&shop.apply_through(sidecar, 1));
    assert!(!shop.scene.cluster.has(&budget));
}

#[test]
fn a_slow_delete_does_not_take_what_the_next_call_wants() {
    let shop = Shop::open();
    cross_a_delete(&shop, &shop.scene, A_MOMENT);
}

#[test]
fn a_slow_delete_does_not_take_what_another_sidecar_wants() {
    let shop = Shop::open();
    cross_a_delete(&shop, &shop.scene.restarted(&[]), PATIENCE);
}

#[test]
fn a_slow_create_is_not_forgotten_by_the_next_call() {
    let shop = Shop::open();
    cross_a_create(&shop, &shop.scene, A_MOMENT);
}

#[test]
fn a_slow_create_is_not_forgotten_by_another_sidecar() {
    let shop = Shop::open();
    cross_a_create(&shop, &shop.scene.restarted(&[]), PATIENCE);
}

#[test]
fn a_killed_sidecar_does_not_keep_the_set_and_then_a_resync_writes_nothing() {
    let shop = Shop::open();
    let mut hold = shop.tap.hold("delete services/web-blue");
    thread::scope(|scope| {
        scope.spawn(|| shop.apply(2).send_unchecked());
        hold.wait();
        shop.scene.applyd.process.signal("KILL").unwrap();
    });

    let successor = shop.scene.restarted(&[]);
    let call = shop.apply_through(&successor, 1);
    call.clone().timeout(Duration::from_secs(30)).succeeds();
    assert_eq!(shop.services(), ["web-blue"]);

    shop.tap.take();
    call.gives(Unchanged);
    assert_eq!(shop.tap.take_writes(), [""; 0]);
}

#[test]
fn a_call_for_an_older_generation_of_the_owner_undoes_nothing() {
    let shop = Shop::open();
    shop.apply(2).owner_generation(5).succeeds();
    let lagging = shop.scene.restarted(&[]);
    shop.tap.take();

    for sidecar in [&shop.scene, &lagging] {
        let older = shop.apply_through(sidecar, 1).owner_generation(4);
        older.fails(Stale).says("generation");
    }
    assert_eq!(shop.tap.take_writes(), [""; 0]);

    shop.apply(1).owner_generation(5).succeeds();
    assert_eq!(shop.services(), ["web-blue"]);
}

#[test]
fn a_caller_that_gives_no_generation_is_never_too_old() {
    let shop = Shop::open();
    shop.apply(2).owner_generation(5).succeeds();

    shop.apply(1).succeeds();
    assert_eq!(shop.services(), ["web-blue"]);
}

#[test]
fn a_new_owner_with_the_same_name_counts_its_generations_anew() {
    let scene = scene_with_controllers();
    let old = new_owner(&scene, "shop");
    let blue = scene.apply(settings("blue")).owner(&old).prune("");
    blue.owner_generation(5).gives(Created);
    let_the_collector_see(&scene, &[&note("any")]);
    orphan(&scene, &old);

    let new = new_owner(&scene, "shop");
    let green = scene.apply(settings("green")).owner(&new).prune("");
    green.owner_generation(1).gives(Configured);
}
