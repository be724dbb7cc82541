//! Many clients for a long time, with faults.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, thread};

use applyd_harness::{Scene, eventually};
use serde_json::Value;

use crate::proxy::Fate;
use crate::{config_map, is_healthy, memory, proxied};

const CLIENTS: u64 = 64;
const SAMPLES: u32 = 20;

#[derive(Debug, Default)]
struct Tally {
    succeeded: AtomicU64,
    failed_as_retryable: AtomicU64,
    abandoned: AtomicU64,
    objects_verified: AtomicU64,
}

/// Three of a client's five objects; which three, and their value, follow from the release.
fn objects(client: u64, release: u64) -> Vec<Value> {
    let name = |index| format!("client-{client}-{}", (release + index) % 5);
    (0..3)
        .map(|index| config_map(&name(index), &release.to_string()))
        .collect()
}

/// Reconciles as an operator does: mostly the same again, at times a new release, and again after a failure.
fn operate(scene: &Scene, client: u64, until: Instant, tally: &Tally) {
    let (mut random, mut release, mut settled) = (fastrand::Rng::with_seed(client), 0, false);
    while !settled || Instant::now() < until {
        thread::sleep(Duration::from_millis(random.u64(..1500)));
        release += u64::from(settled && random.u8(..4) == 0);
        let wanted = objects(client, release);
        let apply = scene.apply(&wanted).prune(&format!("client-{client}"));
        if random.u8(..20) == 0 {
            apply
                .clone()
                .timeout(Duration::from_millis(random.u64(1..100)))
                .send_unchecked();
            tally.abandoned.fetch_add(1, Relaxed);
        }
        let outcome = apply.send();
        settled = outcome.failure.is_none();
        if !settled {
            outcome.is_retryable();
            tally.failed_as_retryable.fetch_add(1, Relaxed);
            continue;
        }
        tally.succeeded.fetch_add(1, Relaxed);
        // Straight from the API server: what a successful call promised is there, and nothing else.
        for index in 0..5 {
            let name = format!("client-{client}-{index}");
            let live = scene.cluster.find(&config_map(&name, ""));
            let expected = wanted
                .iter()
                .find(|object| object["metadata"]["name"] == name);
            assert_eq!(
                live.as_ref().map(|live| &live["data"]),
                expected.map(|it| &it["data"]),
                "{name}:\n{outcome}"
            );
            tally.objects_verified.fetch_add(1, Relaxed);
        }
    }
}

#[test]
#[ignore = "it takes ten minutes: make soak"]
fn sixty_four_clients_under_faults_lose_no_write_and_memory_stays_flat() {
    let length = humantime::parse_duration(&env::var("SOAK").unwrap_or("10m".into())).unwrap();
    let (scene, proxy) = proxied(&["--request-timeout=5s", "--health-listen=127.0.0.1:0"]);
    let mut random = fastrand::Rng::with_seed(0);
    proxy.rule(move |_| match random.u8(..200) {
        0..2 => Fate::Throttle,
        2..4 => Fate::Unavailable,
        4..6 => Fate::DropRequest,
        6..8 => Fate::DropReply,
        8 => Fate::CutReply,
        9 => Fate::HoldReply,
        _ => Fate::Pass,
    });

    let (tally, until, mut requests) = (Tally::default(), Instant::now() + length, 0);
    let samples: Vec<f64> = thread::scope(|scope| {
        for client in 0..CLIENTS {
            let (scene, tally) = (&scene, &tally);
            scope.spawn(move || operate(scene, client, until, tally));
        }
        let sample = |_| {
            thread::sleep(length / SAMPLES);
            requests += proxy.take().len();
            memory::now(&scene.applyd.process)
        };
        (0..SAMPLES).map(sample).collect()
    });

    let peak = memory::peak(&scene.applyd.process);
    println!("{tally:#?}\n{requests} API requests\nresident MiB: {samples:.1?}, peak {peak:.1}");
    eventually("no request is left open", || proxy.open() == 0);
    assert!(
        is_healthy(&scene.applyd.endpoint) && !scene.applyd.process.stderr().contains("panicked")
    );
    let mean = |quarter: usize| samples.chunks(5).nth(quarter).unwrap().iter().sum::<f64>() / 5.0;
    assert!(
        mean(3) < mean(1) * 1.1,
        "memory grew from the second quarter to the last"
    );
}
