//! Finding what a former operator has left outside the set.

use applyd_api::v1::ApplyError;
use applyd_decide::address::Collection;
use applyd_decide::cutoff::Cutoff;
use applyd_decide::error::Detail;
use applyd_decide::lease::Lease;
use applyd_decide::leftover_search::Search;
use applyd_decide::live::Live;
use applyd_decide::object::Object;

use crate::cluster::{Answer, Listing, Session};

/// What one search has found.
pub struct Found {
    /// The search's own.
    pub mark: String,
    /// For the set's parent to keep.
    pub cutoff: Cutoff,
    /// These are pruned with the set's members.
    pub listings: Vec<Listing>,
    /// For the kinds that could not be searched.
    pub warnings: Vec<String>,
}

pub async fn find(
    session: &Session,
    search: &Search,
    parent: Option<&Live>,
) -> Result<Found, ApplyError> {
    let cutoff = cutoff(session, search, parent).await?;
    let (mut named, mut warnings) = (Vec::new(), Vec::new());

    for (group, kind) in &search.kinds {
        match session.preferred_resource((group, kind)).await? {
            Some(resource) => named.push(resource),
            // Its CRD may be optional.
            None => warnings.push(format!(
                "take_over: the cluster serves no kind {kind} in the group {group:?}"
            )),
        }
    }

    let mut listings = Vec::new();
    for collection in search.collections(named) {
        let kind = &collection.resource.kind.name;
        let subject = format!("take_over cannot look for {kind} objects");

        let listing = list(session, search, cutoff.as_ref(), &collection).await;
        listings.push(listing.map_err(|it| it.to_error().about(subject))?);
    }

    Ok(Found {
        cutoff: match cutoff {
            Some(cutoff) => cutoff,
            None => Cutoff::of_first_search(uids(&listings)?),
        },
        mark: search.mark.clone(),
        listings,
        warnings,
    })
}

/// None if the set is yet to begin, under any of its names.
async fn cutoff(
    session: &Session,
    search: &Search,
    parent: Option<&Live>,
) -> Answer<Option<Cutoff>> {
    if let Some(parent) = parent {
        return Ok(Some(Lease::cutoff(parent)));
    }

    for address in &search.previous {
        if let Some(parent) = session.get(address).await? {
            return Ok(Some(Lease::cutoff(&parent)));
        }
    }
    Ok(None)
}

fn uids(listings: &[Listing]) -> Answer<Vec<String>> {
    let mut uids = Vec::new();

    for listing in listings {
        for name in listing.names() {
            uids.extend(listing.get(name)?.map(|it| it.uid().to_owned()));
        }
    }
    Ok(uids)
}

async fn list(
    session: &Session,
    search: &Search,
    cutoff: Option<&Cutoff>,
    collection: &Collection,
) -> Answer<Listing> {
    let is_leftover =
        |name: &str, live: &Live| search.finds(&collection.address(name), live, cutoff);

    session
        .list_by_metadata(collection, search.leftovers.owner_uid(), is_leftover)
        .await
}
