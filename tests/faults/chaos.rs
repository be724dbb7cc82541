//! Two sidecars on the same sets, with faults and kills, beside the garbage collector.

mod passwords;
mod shop;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, thread};

use applyd_api::v1::ResultAction::{Deleted, Recreated};
use applyd_harness::{ControlPlane, Outcome, Scene};
use parking_lot::Mutex;

use self::passwords::Passwords;
use self::shop::Shop;
use crate::binary;
use crate::proxy::{Fate, Proxy};

const CALLERS_OF_EACH: u64 = 16;
const SHOPS: usize = 8;
const FLAGS: [&str; 1] = ["--request-timeout=2s"];

/// A sidecar that is started again whenever it is killed.
struct Sidecar(Mutex<Arc<Scene<'static>>>);

impl Sidecar {
    fn current(&self) -> Arc<Scene<'static>> {
        self.0.lock().clone()
    }

    /// Callers wait meanwhile, as clients wait for a sidecar that is starting.
    fn kill_and_restart(&self) {
        let mut scene = self.0.lock();
        scene.applyd.process.signal("KILL").unwrap();
        let log = scene.applyd.process.stderr();
        assert!(!log.contains("panicked"), "{log}");
        *scene = Arc::new(scene.restarted(&FLAGS));
    }
}

#[derive(Default)]
struct Tally(Mutex<BTreeMap<String, usize>>);

impl Tally {
    fn add(&self, what: &str, count: usize) {
        *self.0.lock().entry(what.into()).or_default() += count;
    }

    fn get(&self, what: &str) -> usize {
        self.0.lock().get(what).copied().unwrap_or_default()
    }

    /// Counts a call, and asserts that a failure is one that an operator gets over.
    fn record(&self, outcome: &Outcome, was_superseded: bool) {
        let with = |action| outcome.results().filter(|it| it.action() == action).count();
        self.add("objects recreated", with(Recreated));
        self.add("objects pruned", with(Deleted));
        self.add("calls", 1);

        let Some(failure) = &outcome.failure else {
            return self.add("calls that succeeded", 1);
        };
        let Some(error) = &failure.error else {
            return self.add("calls that were cut off", 1);
        };
        assert!(error.retryable, "{outcome}");
        if was_superseded && error.message.contains("generation") {
            return self.add("calls for an older generation", 1);
        }
        self.add(&format!("calls that failed as {:?}", error.kind()), 1);
    }
}

/// One request in twenty meets a fault.
fn inject_faults(proxy: &Proxy, tally: Arc<Tally>) {
    let mut random = fastrand::Rng::new();
    proxy.rule(move |_| {
        let fate = match random.u8(..200) {
            0 => Fate::Throttle,
            1..3 => Fate::Unavailable,
            3..5 => Fate::DropRequest,
            5..7 => Fate::DropReply,
            7 => Fate::CutReply,
            8 => Fate::HoldReply,
            9 => Fate::Delay(Duration::from_millis(random.u64(..1500))),
            _ => Fate::Pass,
        };
        tally.add("requests", 1);
        tally.add(
            "requests with a fault",
            usize::from(!matches!(fate, Fate::Pass)),
        );
        fate
    });
}

/// Reconciles one shop after another, at times after a change to its spec.
fn operate(sidecar: &Sidecar, shops: &[Shop], until: Instant, tally: &Tally) {
    while Instant::now() < until {
        let shop = &shops[fastrand::usize(..shops.len())];
        if fastrand::u8(..8) == 0 {
            shop.change_spec();
        }
        // What it has read may be out of date by the time of its call.
        let generation = shop.generation();
        thread::sleep(Duration::from_millis(fastrand::u64(..2000)));

        let scene = sidecar.current();
        let outcome = shop.reconcile(&scene, generation).send_unchecked();
        tally.record(&outcome, generation < shop.generation());
    }
}

fn kill_now_and_then(sidecars: &[Sidecar], until: Instant, tally: &Tally) {
    while Instant::now() < until {
        thread::sleep(Duration::from_millis(fastrand::u64(2000..6000)));
        sidecars[fastrand::usize(..sidecars.len())].kill_and_restart();
        tally.add("kills", 1);
    }
}

#[test]
#[ignore = "it takes ten minutes: make chaos"]
fn two_sidecars_under_faults_and_kills_lose_nothing_and_converge() {
    let length = humantime::parse_duration(&env::var("CHAOS").unwrap_or("10m".into())).unwrap();
    let mut scene = Scene::real(binary(), ControlPlane::shared_with_controllers());
    let shops: Vec<_> = (0..SHOPS).map(|index| Shop::open(&scene, index)).collect();
    let mut passwords = Passwords::watch(&scene);

    let proxy = Proxy::start(&scene.kubeconfig);
    scene.kubeconfig = proxy.kubeconfig();
    let sidecars = [(); 2].map(|()| Sidecar(Mutex::new(Arc::new(scene.restarted(&FLAGS)))));
    let (tally, until) = (Arc::new(Tally::default()), Instant::now() + length);
    inject_faults(&proxy, tally.clone());

    thread::scope(|scope| {
        for sidecar in &sidecars {
            for _ in 0..CALLERS_OF_EACH {
                scope.spawn(|| operate(sidecar, &shops, until, &tally));
            }
        }
        scope.spawn(|| kill_now_and_then(&sidecars, until, &tally));
        scope.spawn(|| {
            while Instant::now() < until {
                tally.add("versions of Secrets checked", passwords.check_news());
            }
        });

        while Instant::now() < until {
            thread::sleep(Duration::from_secs(1));
            tally.add("members checked", shop::check_all(&shops));
            proxy.take();
        }
    });
    println!("{:#?}", tally.0.lock());

    proxy.rule(|_| Fate::Pass);
    let survivor = sidecars[0].current();
    for shop in &shops {
        shop.assert_converges(&survivor, &proxy);
    }
    passwords.check_news();
    shop::check_all(&shops);
    println!(
        "versions that showed another password while being recreated: {}",
        passwords.interim
    );
    shop::close_all(&survivor, &shops);

    assert!(
        tally.get("calls that succeeded") * 4 >= tally.get("calls"),
        "too few calls succeeded"
    );
    for event in ["objects recreated", "objects pruned", "kills"] {
        assert!(tally.get(event) > 0, "no {event}");
    }
}
