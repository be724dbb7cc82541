//! Reading a call's owner.

use std::sync::Arc;

use applyd_api::v1::{ApplyError, ErrorKind};
use applyd_decide::address::{Address, Collection, Resource};
use applyd_decide::error::Detail;
use applyd_decide::identity::Subresource;
use applyd_decide::owner::{Owner, OwnerState};

use crate::cluster::{Answer, Freshness, Session};

/// What tells the owner's scope. None if its kind is not served, as in a unit
/// test without its CRD; it is then taken at its word.
pub async fn resource(session: &Session, owner: &Owner) -> Answer<Option<Arc<Resource>>> {
    let kind = &owner.name.kind;
    let cached = session.resource_as_of(kind, Freshness::Recent).await?;

    // An owner without a namespace is not judged by an old answer that doubts it.
    if owner.namespace().is_empty() && cached.as_ref().is_none_or(|it| it.namespaced) {
        return session.resource_as_of(kind, session.this_call()).await;
    }
    Ok(cached)
}

/// None if its kind is not served.
pub async fn address(session: &Session, owner: &Owner) -> Answer<Option<Address>> {
    let resource = session.resource(&owner.name.kind, Subresource::None);
    let address = |it| Collection::new(it, owner.namespace()).address(&owner.name.name);

    Ok(resource.await?.map(address))
}

pub async fn read(session: &Session, owner: &Owner) -> Result<OwnerState, ApplyError> {
    let Some(address) = address(session, owner).await? else {
        return Ok(OwnerState::MadeUp);
    };

    let refusal = match session.get_existing(&address).await {
        Ok(live) => return Ok(owner.state_of(&live)),
        Err(refusal) => refusal,
    };
    let error = refusal.to_error();

    match error.kind() {
        ErrorKind::NotFound if refusal.never_existed => Ok(OwnerState::MadeUp),
        ErrorKind::NotFound => Ok(OwnerState::Gone),
        ErrorKind::Forbidden if !error.retryable => Ok(OwnerState::Forbidden),
        _ => Err(error.about(format!("the owner {}", owner.name))),
    }
}
