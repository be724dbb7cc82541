//! The members that are due, and of a kind that can keep other objects out.

use applyd_api::v1::ApplyError;
use applyd_decide::blocker;
use applyd_decide::identity::Name;
use applyd_decide::item::Item;
use applyd_decide::live::Live;
use applyd_decide::prune::{Prune, Standing};
use applyd_decide::request::PruneOptions;

use super::ongoing::Call;
use super::previous;
use crate::verbs::set::Members;

#[derive(Default)]
pub struct Suspects(Vec<(Name, Live)>);

impl Suspects {
    /// In the call's set, and in its previous ones.
    pub async fn find(call: Call<'_>) -> Self {
        let (Some(options), Some(members)) = (&call.options.prune, call.members) else {
            return Self::default();
        };
        let mut suspects = among(call, members, options).unwrap_or_default();

        for options in options.of_previous_sets().collect::<Vec<_>>() {
            if let Some(members) = previous::read(call, &options).await {
                suspects.extend(among(call, &members, &options).unwrap_or_default());
            }
        }
        Self(suspects)
    }

    /// Those for whose sake `item` was refused with `error`.
    pub fn blocking(&self, item: &Item, error: &ApplyError) -> Vec<Name> {
        let blocks =
            |(name, live): &&(Name, Live)| blocker::blocks(name, live, &item.object, error);
        self.0
            .iter()
            .filter(blocks)
            .map(|(name, _)| name.clone())
            .collect()
    }
}

/// Whatever would stop the prune of a set leaves none.
fn among(call: Call<'_>, members: &Members, options: &PruneOptions) -> Option<Vec<(Name, Live)>> {
    let prune = Prune::new(call.options, options, call.items, []).ok()?;
    let mut suspects = Vec::new();

    for listing in members.listings().ok()? {
        let collection = listing.collection();
        if !blocker::can_block(&collection.resource.kind) {
            continue;
        }

        for address in listing.names().map(|name| collection.address(name)) {
            if !prune.has_applied(&address)
                && let Some(live) = listing.get(&address.name).ok()?
                && prune.standing(&address, &live) == Standing::Due
                && prune.objection(&address, &live).is_none()
            {
                suspects.push((address.to_name(), live));
            }
        }
    }
    Some(suspects)
}
