//! Sends the same seeded random sequences to the fake and to a real API server, and compares every reply.
//!
//! `APPLYD_SEEDS=17..18` chooses the sequences. A seed always gives the same one.

mod steps;
mod subjects;
mod template;

use std::collections::BTreeMap;
use std::ops::Range;

use applyd_harness::{Cluster, ControlPlane, PlaneOptions, Reply, eventually};
use fastrand::Rng;
use http::Method;
use serde_json::Value;

use crate::compare::{differences, essence};
use crate::served::Served;
use steps::{Generator, Step};
use subjects::Subjects;

const QUICK: Range<u64> = 0..200;
/// Each batch gets a new fake, so that it stays small, and a line of progress.
const BATCH: usize = 250;

/// How many steps of each sort got each status code.
type Tally = BTreeMap<(&'static str, u16), usize>;

#[test]
fn random_sequences_get_the_same_replies_from_both_servers() {
    let seeds: Vec<_> = std::env::var("APPLYD_SEEDS")
        .map_or(QUICK, |text| range(&text))
        .collect();
    let subjects = Subjects::load();
    // Nothing here reads the audit log or watches, and both cost the server much of its time.
    let api_server_flags = ["--audit-log-path=", "--watch-cache=false"]
        .map(str::to_owned)
        .into();
    let plane = ControlPlane::start(&PlaneOptions {
        api_server_flags,
        ..PlaneOptions::default()
    })
    .unwrap();
    let real = plane.admin().unwrap();
    prepare(&real, &subjects);

    let (mut tally, mut diverged) = (Tally::new(), Vec::new());
    for batch in seeds.chunks(BATCH) {
        let fake = Served::start();
        prepare(&fake.cluster, &subjects);
        for &seed in batch {
            if let Err(report) = run(seed, &subjects, [&real, &fake.cluster], &mut tally) {
                println!("seed {seed} diverges:\n{report}\n");
                diverged.push(seed);
            }
        }
        println!(
            "through seed {}: {} diverged",
            batch[batch.len() - 1],
            diverged.len()
        );
    }
    println!(
        "{} sequences, {} steps: {tally:?}",
        seeds.len(),
        tally.values().sum::<usize>()
    );
    assert!(diverged.is_empty(), "these seeds diverge: {diverged:?}");
    if seeds.len() >= QUICK.count() {
        for outcome in [
            ("apply", 200),
            ("apply", 201),
            ("apply", 409),
            ("apply", 422),
            ("scale", 200),
            ("status", 200),
        ] {
            assert!(
                tally.contains_key(&outcome),
                "the generator no longer reaches {outcome:?}"
            );
        }
    }
}

fn range(text: &str) -> Range<u64> {
    let (start, end) = text.split_once("..").expect("APPLYD_SEEDS is FIRST..END");
    start.parse().unwrap()..end.parse().unwrap()
}

fn prepare(cluster: &Cluster, subjects: &Subjects) {
    for fixture in &subjects.fixtures {
        cluster.post(&fixture.collection, &fixture.object).ok();
    }
    for subject in &subjects.subjects {
        eventually(&format!("{} is served", subject.collection), || {
            cluster.read(&subject.collection).status == 200
        });
    }
}

fn run(
    seed: u64,
    subjects: &Subjects,
    servers: [&Cluster; 2],
    tally: &mut Tally,
) -> Result<(), String> {
    let mut rng = Rng::with_seed(seed);
    let subject = subjects.draw(&mut rng);
    let mut generator = Generator {
        subject,
        name: format!("s{seed}"),
        rng,
    };
    let (path, identity) = (
        format!("{}/s{seed}", subject.collection),
        generator.identity(),
    );
    let read = || servers.map(|server| server.read(&path));
    let mut log = Vec::new();
    for step in generator.sequence() {
        if step.label == "status"
            && subject.created_by_status
            && servers[0].read(&path).status == 404
        {
            continue;
        }
        let [(body, real), (_, fake)] =
            servers.map(|it| send(it, &subject.collection, &path, &step, &identity));
        let Step {
            label,
            method,
            target,
            query,
            ..
        } = &step;
        log.push(format!(
            "{label}: {method} {target}?{query} {body} -> {}",
            real.status
        ));
        *tally.entry((label, real.status)).or_default() += 1;
        agree([real, fake], &log)?;
        if step.is_last {
            return Ok(());
        }
        // The replies of these do not show the object.
        if matches!(*label, "scale" | "delete") {
            agree(read(), &log)?;
        }
    }
    log.push("GET".to_owned());
    agree(read(), &log)?;
    if identity["kind"] == "Service" {
        release_node_ports(servers[0], &path);
    }
    Ok(())
}

fn send(
    server: &Cluster,
    collection: &str,
    path: &str,
    step: &Step,
    identity: &Value,
) -> (Value, Reply) {
    let live = || {
        Some(server.read(path))
            .filter(|reply| reply.status == 200)
            .map(|reply| reply.body)
    };
    let body = step.body.resolve(live, identity);
    let url = format!("{collection}{}?{}", step.target, step.query);
    let reply = server
        .request(
            step.method.clone(),
            &url,
            step.content_type,
            body.to_string().into(),
        )
        .unwrap();
    (body, reply)
}

fn agree([real, fake]: [Reply; 2], log: &[String]) -> Result<(), String> {
    let mut lines = differences(&essence(&real), &essence(&fake));
    if lines.is_empty() {
        return Ok(());
    }
    if real.status != fake.status {
        lines = [("real", real), ("fake", fake)]
            .map(|(who, it)| format!("{who}: {} {}", it.status, it.body["message"]))
            .into();
    }
    Err(format!("  {}\n! {}", log.join("\n  "), lines.join("\n! ")))
}

/// A cluster has fewer node ports than a long run has Services.
fn release_node_ports(server: &Cluster, path: &str) {
    let unfinalize = br#"{"metadata": {"finalizers": null}}"#.to_vec();
    server
        .request(
            Method::PATCH,
            path,
            "application/merge-patch+json",
            unfinalize,
        )
        .unwrap();
    server
        .request(Method::DELETE, path, "application/json", Vec::new())
        .unwrap();
}
