//! Extract: one manager's part of an object, as a manifest.

use applyd_api::v1::{ApplyError, ExtractRequest, ExtractResponse};
use applyd_decide::address::Address;
use applyd_decide::diff::content;
use applyd_decide::error::{Detail, absent};
use applyd_decide::extract::{self, Extraction};
use applyd_decide::identity::Subresource;
use applyd_decide::live::Live;
use applyd_decide::scale;
use applyd_merge::Manager;
use serde_json::Value;

use crate::cluster::{Freshness, Session};
use crate::events::extract_response;

pub async fn extract(
    session: &Session,
    request: ExtractRequest,
) -> Result<ExtractResponse, ApplyError> {
    let (name, subresource, manager) = extract::parse(request)?;
    let address = session.locate(&name, subresource).await;
    let address = address.map_err(|error| error.about(&name))?;

    let response = respond(session, address.clone(), &manager).await;
    response.map_err(|error| error.about(address.to_name()))
}

async fn respond(
    session: &Session,
    mut address: Address,
    manager: &Manager,
) -> Result<ExtractResponse, ApplyError> {
    let mut live = read(session, &address.object()).await?;

    if let Some(kind) = Extraction::new(manager, &address, &live).other_version()
        && let Some(resource) = session.resource(&kind, address.subresource).await?
    {
        address.collection.resource = resource;
        live = read(session, &address.object()).await?;
    }

    let manifest = manifest(session, Extraction::new(manager, &address, &live)).await?;
    let object_json = if manager.name.is_empty() {
        String::new()
    } else {
        manifest.to_string()
    };
    extract_response(object_json, extract::owned_fields(&live))
}

async fn manifest(session: &Session, extraction: Extraction<'_>) -> Result<Value, ApplyError> {
    let Extraction { address, live, .. } = extraction;
    if !extraction.has_entry() {
        return Ok(extraction.naming());
    }
    if address.subresource == Subresource::Scale {
        let scale = read(session, address).await?;
        return Ok(scale::with_replicas(extraction.naming(), &scale));
    }

    // What an outdated schema drops, an apply would remove.
    let mut schema = session.schema(address.kind(), Freshness::Recent).await?;
    if !address.kind().is_built_in(&schema) {
        schema = session.schema(address.kind(), session.this_call()).await?;
    }
    let manifest = extraction.manifest(&schema);

    if let Some(dry_run) = extraction.with_empty_values(&schema, &manifest)
        && let Ok(reply) = session.apply(&dry_run).await
        && content(&reply.object, address) == content(live, address)
    {
        return Ok(dry_run.body.into_owned());
    }
    Ok(manifest)
}

async fn read(session: &Session, address: &Address) -> Result<Live, ApplyError> {
    session.get(address).await?.ok_or_else(absent)
}
