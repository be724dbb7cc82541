//! One call at a time with a Watch open, against direct PATCHes and a direct watch.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use applyd_api::v1::{ApplyRequest, TriggerCause};
use applyd_harness::{Applyd, eventually};
use serde_json::{Value, json};

use crate::{
    Bench,
    measure::{ROUNDS, compare, medians, note, row, settled, shown},
    page_manifests::{OWNER_KIND, children},
    pages::Pages,
    peers::{Direct, Peer, request, summarize},
    reconcile::{no_op, prune, reconcile, seed},
    streams::Watch,
    workload::deployments,
};

const DRIFTS: usize = 101;
const WARM_UPS: usize = 50;

pub fn measure(bench: &Bench) -> Result<()> {
    let pages = Pages::new(bench)?;
    let page = seed(&pages, 1)?.remove(0);
    let applyd = pages.serve()?;
    let watch = Watch::open(&applyd, &pages.namespace, OWNER_KIND)?;
    let (_, first) = watch.next_trigger()?;
    ensure!(
        first.cause() == TriggerCause::Resync,
        "{first:?} came first"
    );

    unchanged(bench, &pages, &applyd, &page)?;
    triggers(&pages, &applyd, &watch, &page)?;
    changed(bench, "a member of a set", false)?;
    changed(bench, "retained, in a set with no members", true)
}

fn unchanged(bench: &Bench, pages: &Pages, applyd: &Applyd, page: &Value) -> Result<()> {
    let theirs = Pages::new(bench)?;
    let mut direct = Direct::connect(&theirs.kubeconfig)?;
    let mut twins = children(&theirs.create(0..1)?[0]);
    twins[1]["data"] = json!({"password": "cGFzc3dvcmQ="});
    let mut patch_each =
        || -> Result<Duration> { twins.chunks(1).map(|twin| direct.apply(twin)).sum() };

    for _ in 0..WARM_UPS {
        no_op(applyd, page)?;
        patch_each()?;
    }
    ensure!(
        no_op(applyd, page)?.children.watched,
        "the children are not watched"
    );

    let (our_requests, their_requests) = (pages.count_requests()?, theirs.count_requests()?);
    let [ours, patches] = medians(ROUNDS, |_| {
        Ok([
            settled(|| Ok(no_op(applyd, page)?.time))?,
            settled(&mut patch_each)?,
        ])
    })?;
    compare(
        "No-op of five children, Watch open",
        ours,
        ("five PATCHes", patches),
    );

    let calls = 2 * ROUNDS;
    row(
        &format!("Requests for {calls} of those, with a status apply each"),
        &our_requests.read()?.each(calls),
        &format!("PATCHes {}", their_requests.read()?.each(calls)),
        "",
    );
    Ok(())
}

fn triggers(pages: &Pages, applyd: &Applyd, watch: &Watch, page: &Value) -> Result<()> {
    let [config_map, _, _, deployment, _] = children(page);
    let repair = || reconcile(applyd, page).map(|reconciled| reconciled.children);

    let direct = pages.watch("/api/v1", "configmaps")?;
    let deletions = (0..DRIFTS).map(|_| {
        let start = Instant::now();
        pages.admin.delete(&config_map);
        let (seen, _) = direct.next("DELETED")?;
        let triggered = trigger_for(watch, &config_map, TriggerCause::Deleted)?;

        ensure!(repair()?.created == 1, "the ConfigMap was not repaired");
        Ok([triggered - start, seen - start])
    });
    print_delays("A ConfigMap deleted", deletions.collect::<Result<_>>()?)?;

    let direct = pages.watch("/apis/apps/v1", "deployments")?;
    let image = "/spec/template/spec/containers/0/image";
    let edit = json!([{"op": "replace", "path": image, "value": "example.invalid/other:1"}]);
    let edits = (0..DRIFTS).map(|_| {
        let start = Instant::now();
        let edited = pages.admin.patch("kubectl-edit", &deployment, edit.clone());
        let (seen, event) = direct.next("MODIFIED")?;
        ensure!(
            event["metadata"]["resourceVersion"] == edited["metadata"]["resourceVersion"],
            "the direct watch saw another change"
        );
        let triggered = trigger_for(watch, &deployment, TriggerCause::Drifted)?;

        ensure!(repair()?.configured == 1, "the Deployment was not repaired");
        direct.next("MODIFIED")?;
        Ok([triggered - start, seen - start])
    });
    print_delays("A Deployment edited", edits.collect::<Result<_>>()?)
}

/// When the next trigger arrived, which must be this one.
fn trigger_for(watch: &Watch, child: &Value, cause: TriggerCause) -> Result<Instant> {
    let (time, trigger) = watch.next_trigger()?;
    let is_for_child = (trigger.member.iter()).any(|member| child["kind"] == member.kind.as_str());
    ensure!(
        is_for_child && trigger.cause() == cause,
        "{trigger:?} came in place of {cause:?}"
    );
    Ok(time)
}

/// Each round has the times from sending the write to the trigger, and to the direct watch's event.
fn print_delays(work: &str, rounds: Vec<[Duration; 2]>) -> Result<()> {
    let delay = |[triggered, seen]: [Duration; 2]| triggered.saturating_sub(seen);
    let [triggered, seen, usual] = medians(rounds.len(), |round| {
        let [triggered, seen] = rounds[round];
        Ok([triggered, seen, delay(rounds[round])])
    })?;
    let worst = rounds.into_iter().map(delay).max().unwrap_or_default();

    row(
        &format!("{work}, to its trigger"),
        &shown(triggered),
        &format!("a direct watch {}", shown(seen)),
        &format!("{} more, at worst {}", shown(usual), shown(worst)),
    );
    Ok(())
}

/// The Deployment is that of the row without a Watch.
fn changed(bench: &Bench, what: &str, retain: bool) -> Result<()> {
    let (ours, theirs) = (Pages::new(bench)?, Pages::new(bench)?);
    let (applyd, mut direct) = (ours.serve()?, Direct::connect(&theirs.kubeconfig)?);
    let _watch = Watch::open(&applyd, &ours.namespace, "")?;

    let apply = |revision| {
        let objects = deployments(&ours.namespace, 1, revision);
        let mut request = ApplyRequest {
            namespace: ours.namespace.clone(),
            prune: prune("shop"),
            ..request(objects.iter().map(Value::to_string))
        };
        request.manifests[0].retain = retain;
        summarize(&applyd, request)
    };
    eventually("the Deployment is watched", || {
        apply(0).expect("the apply succeeds").1.watched
    });

    let mut round = |revision| {
        let (time, summary) = apply(revision)?;
        ensure!(summary.configured == 1, "nothing changed: {summary:?}");
        let twin = deployments(&theirs.namespace, 1, revision);
        Ok([time, direct.apply(&twin)?])
    };
    medians(WARM_UPS, |index| round(1 + index))?;

    let requests = ours.count_requests()?;
    let [time, patch] = medians(ROUNDS, |index| round(1 + WARM_UPS + index))?;
    compare(
        &format!("One changed object, Watch open: {what}"),
        time,
        ("PATCH", patch),
    );
    note(
        &format!("Requests for {ROUNDS} of those"),
        &requests.read()?.each(ROUNDS),
    );
    Ok(())
}
