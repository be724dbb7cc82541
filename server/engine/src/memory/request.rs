//! Telling a repeated request for one object from a new one.

use std::hash::Hash;

use applyd_decide::applyset::ApplySet;
use applyd_decide::digest::Digest;
use applyd_decide::intent::Intent;
use applyd_decide::item::Item;
use applyd_decide::keep_live;
use applyd_decide::request::ApplyOptions;

/// Of the manifest as the caller wrote it, which needs no schema.
pub fn as_given(call: &ApplyOptions, item: &Item) -> Digest {
    with_options(call, item, &item.object)
}

/// Of all that decides what is sent for a given live object.
pub fn as_sent(intent: &Intent) -> Digest {
    // A caller may generate a password on every reconcile. While the live one
    // stands, that is still the same request.
    let manifest = keep_live::without_kept_values(intent);

    with_options(intent.call(), intent.item(), &manifest)
}

fn with_options(call: &ApplyOptions, item: &Item, manifest: &impl Hash) -> Digest {
    let options = (&item.options, call.force, call.adopt, &call.migrate_from);
    let owning = (call.block_owner_deletion, &call.take_over);
    let owner = call
        .owner
        .as_ref()
        .map(|it| (&it.name.kind, &it.name.namespace, &it.name.name, &it.uid));

    // A proof holds the readiness too, which a rule for the kind may decide.
    Digest::of(&(
        manifest,
        options,
        owner,
        owning,
        call.set().map(ApplySet::id),
        &item.criteria,
    ))
}
