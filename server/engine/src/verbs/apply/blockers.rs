//! The members that are due, and of a kind that can keep other objects out.

use std::sync::Arc;

use applyd_api::v1::ApplyError;
use applyd_decide::blocker;
use applyd_decide::identity::Name;
use applyd_decide::item::Item;
use applyd_decide::live::Live;
use applyd_decide::prune::{Prune, Standing};
use applyd_decide::request::ApplyOptions;

use crate::verbs::set::Members;

#[derive(Default)]
pub struct Suspects(Vec<(Name, Live)>);

impl Suspects {
    /// Whatever would stop the prune leaves none.
    pub fn among(members: &Members, call: &ApplyOptions, items: &[Arc<Item>]) -> Option<Self> {
        let prune = Prune::new(call, call.prune.as_ref()?, items, []).ok()?;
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
        Some(Self(suspects))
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
