//! Opening the sets that a call names as its former ones.

use std::sync::Arc;

use applyd_api::v1::ApplyError;
use applyd_decide::request::PruneOptions;
use applyd_decide::tenure::Whereabouts;

use super::ongoing::Call;
use crate::verbs::set::{Members, Opening};

/// Takes the turn of `previous` in place of the call's own. None if there is no
/// such set, or it is to be left as it is.
pub async fn open(
    call: Call<'_>,
    own: &Members,
    previous: &PruneOptions,
) -> Result<Option<Members>, ApplyError> {
    // With two turns at once, two calls could wait for each other.
    own.step_aside().await?;

    let dry_run = call.options.dry_run;
    // A set without members is not given a parent for the sake of a lease.
    let has_parent = own.fence.tenure().await.parent().is_some();
    let opening = Opening {
        successor: has_parent.then(|| Arc::clone(&own.fence)),
        ..opening(call, previous, dry_run)
    };
    let Some(members) = opening.open().await? else {
        return Ok(None);
    };
    if !members.fence.tenure().await.exists() {
        return Ok(None);
    }

    // A call that has come in meanwhile may want what this one would prune.
    if !dry_run && let Err(error) = own.fence.check_not_overtaken().await {
        members.fence.release(None).await?;
        return Err(error);
    }
    Ok(Some(members))
}

/// Only to read its members, which takes no turn.
pub async fn read(call: Call<'_>, previous: &PruneOptions) -> Option<Members> {
    opening(call, previous, true).open().await.ok()?
}

fn opening<'a>(call: Call<'a>, previous: &'a PruneOptions, dry_run: bool) -> Opening<'a> {
    // An object that waits is still a member, which a late delete must not hit.
    let named = call.items.iter().filter_map(|it| it.address.as_ref().ok());

    Opening {
        context: call.context,
        set: &previous.set,
        wanted: Whereabouts::default(),
        named: named.collect(),
        is_empty: true,
        dry_run,
        may_skip_lists: false,
        successor: None,
        search: None,
        noted: None,
    }
}
