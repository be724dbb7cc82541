//! Reading a request's manifests, and asking the cluster where they go.

use applyd_api::v1::{ApplyError, ErrorKind, Manifest};
use applyd_decide::error::failure;
use applyd_decide::identity::{Kind, Subresource};
use applyd_decide::item::Item;
use applyd_decide::order::Outsiders;
use applyd_decide::plan;
use applyd_manifest::Limits;
use futures::{StreamExt, TryStreamExt, stream};

use crate::cluster::Session;

/// Less text than this is read in well under a millisecond, and is not worth
/// another thread.
const READ_INLINE_BYTES: usize = 32 << 10;
const PARALLEL_DISCOVERIES: usize = 8;

pub async fn read(manifests: Vec<Manifest>, limits: Limits) -> Result<Vec<Item>, ApplyError> {
    let bytes: usize = manifests.iter().map(|it| it.content.len()).sum();
    if bytes < READ_INLINE_BYTES {
        return plan::read(manifests, limits);
    }

    tokio::task::spawn_blocking(move || plan::read(manifests, limits))
        .await
        .map_err(|_| failure(ErrorKind::Unavailable, "applyd is stopping"))?
}

/// Finds each item's address, and puts the items in the order of work.
pub async fn arrange(
    session: &Session,
    items: Vec<Item>,
    namespace: &str,
    outsiders: Outsiders,
) -> Result<Vec<Item>, ApplyError> {
    let discover = |(kind, subresource): (Kind, Subresource)| async move {
        let resource = match session.resource(&kind, subresource).await {
            Ok(Some(resource)) => Ok(resource),
            Ok(None) => Err(session.unknown_kind(&kind).await),
            // With no cluster to talk to, one line says more than a failure for
            // each object.
            Err(it) if it.is_unanswered() || it.code == 401 => return Err(it.to_error()),
            Err(refusal) => Err(refusal.to_error()),
        };
        Ok((kind, resource))
    };

    let mut resources = plan::defined_resources(&items);
    let discovered: Vec<_> = stream::iter(plan::undiscovered(&items, &resources))
        .map(discover)
        .buffered(PARALLEL_DISCOVERIES)
        .try_collect()
        .await?;
    resources.extend(discovered);

    plan::arrange(items, &resources, namespace, outsiders)
}
