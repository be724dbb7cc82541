//! Damages one field of a valid object, and compares the verdicts of both servers on creating it.
//!
//! `APPLYD_DAMAGES` says how many damages of each kind are drawn, and `APPLYD_KIND` picks kinds by their start,
//! such as `v1 Pod`. `APPLYD_OBJECTS` names a folder whose
//! manifests take the place of ours, so that the fake also meets objects that it was not written against.

mod harms;

use std::collections::BTreeMap;
use std::path::Path;

use applyd_harness::{Cluster, ControlPlane, PlaneOptions, Reply};
use applyd_manifest::{Limits, Reader, read_value};
use http::Method;
use serde_json::{Value, json};

use crate::compare::{differences, essence};
use crate::served::Served;

const NAMESPACE: &str = "damaged-objects";

#[derive(Default)]
struct Tally {
    /// How many damages there are, of which some are sent.
    possible: usize,
    sent: usize,
    refused: usize,
    other_verdict: usize,
    /// Both have accepted it, and stored something else.
    other_object: usize,
}

#[test]
fn damaged_objects_get_the_real_servers_verdict() {
    let most = std::env::var("APPLYD_DAMAGES").map_or(60, |it| it.parse().unwrap());
    let api_server_flags = vec!["--audit-log-path=".to_owned()];
    let plane = ControlPlane::start(&PlaneOptions {
        api_server_flags,
        ..PlaneOptions::default()
    })
    .unwrap();
    let fake = Served::start();
    let servers = [&plane.admin().unwrap(), &fake.cluster].map(|server| {
        server
            .post(
                "/api/v1/namespaces",
                &json!({"metadata": {"name": NAMESPACE}}),
            )
            .ok();
        server.in_namespace(NAMESPACE)
    });

    let mut tallies = BTreeMap::new();
    let chosen = std::env::var("APPLYD_KIND").unwrap_or_default();
    for (kind, objects) in objects_by_kind()
        .into_iter()
        .filter(|(it, _)| it.starts_with(&chosen))
    {
        let valid = objects.iter().filter(|it| is_valid(&servers, it));
        let mut damages: Vec<_> = valid
            .flat_map(|it| harms::all(it).into_iter().map(move |harm| (it, harm)))
            .collect();
        fastrand::Rng::with_seed(17).shuffle(&mut damages);

        let tally: &mut Tally = tallies.entry(kind.clone()).or_default();
        tally.possible = damages.len();
        for (valid, damage) in damages.iter().take(most) {
            let how = match servers
                .each_ref()
                .map(|it| create(it, valid, &damage.apply_to(valid)))
            {
                [Some(real), Some(fake)] => tally.count(&[real, fake]),
                [None, Some(_)] => Some("not counted, since the real server panics".to_owned()),
                [_, None] => panic!("the fake does not answer"),
            };

            if let Some(how) = how {
                let value = damage
                    .value
                    .as_ref()
                    .map_or("left out".to_owned(), Value::to_string);
                println!("{kind} {} = {value:.40}: {how:.330}", damage.pointer);
            }
        }
    }
    judge(&tallies);
}

impl Tally {
    /// Says how the two differ, if they do.
    fn count(&mut self, [real, fake]: &[Reply; 2]) -> Option<String> {
        self.sent += 1;
        self.refused += usize::from(real.status >= 400);

        if real.status != fake.status {
            self.other_verdict += 1;
            let refusal = if real.status >= 400 { real } else { fake };
            return Some(format!(
                "real {}, fake {}: {}",
                real.status, fake.status, refusal.body["message"]
            ));
        }

        let lines = differences(&essence(real), &essence(fake));
        self.other_object += usize::from(!lines.is_empty());
        lines.into_iter().next()
    }
}

fn judge(tallies: &BTreeMap<String, Tally>) {
    let sum = |count: fn(&Tally) -> usize| tallies.values().map(count).sum::<usize>();
    println!(
        "{} kinds, {} damaged objects, {} refused by the real server, {} other verdicts, {} other objects",
        tallies.len(),
        sum(|it| it.sent),
        sum(|it| it.refused),
        sum(|it| it.other_verdict),
        sum(|it| it.other_object),
    );

    let differing = |it: &Tally| it.other_verdict + it.other_object;
    assert!(sum(differing) * 100 <= sum(|it| it.sent));

    for (kind, tally) in tallies {
        assert!(tally.refused > 0, "nothing harms a {kind}");
        assert!(
            differing(tally) * 100 <= tally.possible,
            "{kind}: {} of {} differ",
            differing(tally),
            tally.possible
        );
    }
}

/// All of ours are. Another's may need what the cluster lacks, and the fake then has to say so too.
fn is_valid(servers: &[Cluster; 2], object: &Value) -> bool {
    let [real, fake] = servers
        .each_ref()
        .map(|it| create(it, object, object).unwrap());
    let name = format!("{} {}", object["kind"], object["metadata"]["name"]);

    assert_eq!(
        real.status, fake.status,
        "{name}: {} {}",
        real.body["message"], fake.body["message"]
    );
    assert!(
        real.status == 201 || std::env::var("APPLYD_OBJECTS").is_ok(),
        "{name}: {}",
        real.body["message"]
    );
    real.status == 201
}

fn create(server: &Cluster, valid: &Value, object: &Value) -> Option<Reply> {
    let path = server.path(valid);
    let (collection, _) = path.rsplit_once('/').unwrap();
    let url = format!("{collection}?dryRun=All&fieldManager=test");

    server
        .request(
            Method::POST,
            &url,
            "application/json",
            object.to_string().into(),
        )
        .ok()
}

fn objects_by_kind() -> BTreeMap<String, Vec<Value>> {
    let ours =
        read_value(include_str!("objects.yaml"), Limits::default()).unwrap()["objects"].take();
    let ours: Vec<Value> = serde_json::from_value(ours).unwrap();
    let kind_of = |it: &Value| {
        format!(
            "{} {}",
            it["apiVersion"].as_str().unwrap_or(""),
            it["kind"].as_str().unwrap_or("")
        )
    };

    let mut by_kind = BTreeMap::<_, Vec<_>>::new();
    let objects = match std::env::var("APPLYD_OBJECTS") {
        Ok(folder) => objects_in(folder.as_ref()),
        Err(_) => ours.clone(),
    };
    for mut object in objects
        .into_iter()
        .filter(|it| ours.iter().any(|our| kind_of(our) == kind_of(it)))
    {
        object["metadata"]
            .as_object_mut()
            .unwrap()
            .remove("namespace");
        by_kind.entry(kind_of(&object)).or_default().push(object);
    }
    by_kind
}

fn objects_in(folder: &Path) -> Vec<Value> {
    let files = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .map(Result::unwrap);
    let files = files.filter(|it| it.path().extension().is_some_and(|it| it == "yaml"));

    let texts = files.map(|it| std::fs::read_to_string(it.path()).unwrap());
    let documents = texts.flat_map(|text| Reader::new(Limits::default()).objects(&text).unwrap());
    documents.map(|it| it.object).collect()
}
