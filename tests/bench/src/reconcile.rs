//! A Page's reconcile through applyd, with the calls that the Java operator makes.

use std::{
    sync::atomic::{AtomicUsize, Ordering},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use applyd_api::v1::{ApplyRequest, FieldPolicy, Manifest, Prune, Summary};
use applyd_harness::{Applyd, ManifestOptions, eventually, manifest, reference};
use serde_json::{Value, json};

use crate::{
    measure::in_parallel,
    page_manifests::{CHILDREN, OWNER_KIND, children},
    pages::Pages,
    peers::{request, summarize},
    rollout,
    streams::Watch,
};

pub struct Reconciled {
    /// Of the Apply of the children, without the status apply.
    pub time: Duration,
    pub children: Summary,
    status: Summary,
}

pub fn reconcile(applyd: &Applyd, page: &Value) -> Result<Reconciled> {
    let (time, children) = summarize(applyd, children_request(page))?;
    let (_, status) = summarize(applyd, status_request(page, &children)?)?;
    Ok(Reconciled {
        time,
        children,
        status,
    })
}

/// A reconcile that must change nothing.
pub fn no_op(applyd: &Applyd, page: &Value) -> Result<Reconciled> {
    let reconciled = reconcile(applyd, page)?;
    let Reconciled {
        children, status, ..
    } = &reconciled;
    ensure!(
        children.unchanged as usize == CHILDREN && status.unchanged == 1,
        "it was no no-op: {children:?}, {status:?}"
    );
    Ok(reconciled)
}

pub fn prune(set_name: &str) -> Option<Prune> {
    Some(Prune {
        enabled: true,
        set_name: set_name.to_owned(),
        ..Prune::default()
    })
}

fn children_request(page: &Value) -> ApplyRequest {
    ApplyRequest {
        manifests: children(page).into_iter().map(child_manifest).collect(),
        owner: Some(reference(page)),
        owner_generation: page["metadata"]["generation"].as_i64().unwrap_or_default(),
        prune: prune(""),
        force: true,
        ..request([])
    }
}

/// As in an operator, each call has a new password, and only the first is stored.
fn child_manifest(mut child: Value) -> Manifest {
    static PASSWORDS: AtomicUsize = AtomicUsize::new(0);
    if child["kind"] != "Secret" {
        return manifest(child);
    }

    let password = format!("password-{}", PASSWORDS.fetch_add(1, Ordering::Relaxed));
    child["stringData"] = json!({"password": password});
    manifest(child).rule(".data.password", FieldPolicy::KeepLive)
}

fn status_request(page: &Value, children: &Summary) -> Result<ApplyRequest> {
    let ready = children.condition.as_ref().context("no Ready condition")?;
    let metadata = &page["metadata"];
    let status = json!({
        "apiVersion": page["apiVersion"], "kind": page["kind"],
        "metadata": {"namespace": metadata["namespace"], "name": metadata["name"], "uid": metadata["uid"]},
        "status": {"conditions": [{
            "type": ready.r#type, "status": ready.status, "reason": ready.reason, "message": ready.message,
            "observedGeneration": metadata["generation"],
        }]},
    });

    let mut request = request([status.to_string()]);
    request.manifests[0].subresource = "status".to_owned();
    Ok(request)
}

/// Creates `count` Pages, and reconciles them until they are ready.
pub fn seed(pages: &Pages, count: usize) -> Result<Vec<Value>> {
    // With a Watch, since prune's lists would otherwise make this quadratic.
    let applyd = pages.serve()?;
    let _watch = Watch::open(&applyd, &pages.namespace, OWNER_KIND)?;

    let created = pages.create(0..count)?;
    rollout::during(pages, count, || {
        in_parallel(&created, |page| summarize(&applyd, children_request(page)))
    })?;
    in_parallel(&created, |page| {
        eventually("the Page is ready", || {
            let reconciled = reconcile(&applyd, page).expect("the reconcile succeeds");
            reconciled.children.ready
        });
        Ok(())
    })?;

    pages.verify(count)?;
    Ok(created)
}
