//! The reads and writes of `helm_hooks`.

use applyd_api::v1::ApplyError;
use applyd_decide::applyset::ApplySet;
use applyd_decide::bookkeeping::release_of;
use applyd_decide::error::Detail;
use applyd_decide::intent::Pass;
use applyd_decide::item::Item;
use applyd_decide::object::Object;
use applyd_decide::release::Release;
use applyd_decide::request::ApplyOptions;
use applyd_decide::tenure::overtaken;

use super::bookkeeping;
use crate::cluster::Session;
use crate::verbs::context::Context;

/// The revision that `items` are of `set`.
pub async fn read(
    session: &Session,
    call: &ApplyOptions,
    set: &ApplySet,
    items: &[Item],
) -> Result<Release, ApplyError> {
    Release::check(call, items)?;

    let address = release_of(set);
    let stored = session.get(&address).await;
    let stored = stored.map_err(|it| it.to_error().about(address.to_name()))?;

    let revision = format!("{:016x}", fastrand::u64(..));
    let mut release = Release::of(items, address, stored, revision);
    if !release.may_be_upgrade() {
        return Ok(release);
    }

    for item in items {
        if Release::comes_with_install(call, item)
            && let Ok(address) = &item.address
            && let Some(live) = session.get(address).await?
            && release.note_existing(call, item, &live)
        {
            break;
        }
    }
    Ok(release)
}

/// To be called under the set's turn, before any hook runs. The record was read
/// before that, since it says what the set is to hold.
pub async fn begin(
    context: &Context,
    pass: &Pass,
    release: &mut Release,
) -> Result<(), ApplyError> {
    if release.is_new() || !release.is_marked(&pass.call) {
        return store(context, pass, release).await;
    }

    if !release.has_run() {
        let now = context.session.get(release.address()).await?;
        let versions =
            [now.as_ref(), release.stored()].map(|it| it.map(|it| it.resource_version()));
        if versions[0] != versions[1] {
            return Err(overtaken());
        }
    }
    Ok(())
}

pub async fn store(
    context: &Context,
    pass: &Pass,
    release: &mut Release,
) -> Result<(), ApplyError> {
    let stored = bookkeeping::store(context, pass, release.record()?, release.stored()).await?;

    release.stored_as(stored.ok_or_else(overtaken)?);
    Ok(())
}
