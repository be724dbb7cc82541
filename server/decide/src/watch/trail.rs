//! Which fields a trigger is about, and who wrote them.

use std::collections::{BTreeSet, HashMap};

use applyd_api::v1::{FieldManager, TriggerCause};
use applyd_merge::{Path, Schema};
use serde_json::Value;

use super::concern::{Concern, Role};
use super::gist::{places, watched};
use crate::address::Address;
use crate::diff::content;
use crate::error::shortened;
use crate::identity::Subresource;
use crate::live::Live;
use crate::managers::{Managers, api_manager, applier};
use crate::object::ancestors;

const MOST_PATHS: usize = 100;

/// What a change has left behind. It has no values.
#[derive(Debug, Default)]
pub struct Trail {
    /// The fields.
    pub paths: Vec<String>,
    /// Those who have them now.
    pub managers: Vec<FieldManager>,
}

impl Trail {
    /// That of the step from `old` to `new`, which has this cause.
    pub fn new(
        concern: &Concern,
        manager: &str,
        (address, schema): (&Address, &Schema),
        [old, new]: [&Live; 2],
        cause: TriggerCause,
    ) -> Self {
        let address = address.with(concern.subresource());
        let step = Step {
            concern,
            schema,
            old,
            new,
        };

        let mut paths = match (cause, concern.role) {
            (TriggerCause::Changed, Role::Read) => {
                let parts = [address.object(), address.with(Subresource::Status)];
                parts.iter().flat_map(|it| step.in_content(it)).collect()
            }
            (TriggerCause::Changed, _) => step.in_watched_fields(),
            (TriggerCause::Drifted, _) => step.in_our_fields(manager, &address),
            _ => BTreeSet::new(),
        };
        paths = paths.into_iter().take(MOST_PATHS).collect();

        let ours = applier(manager, address.subresource);
        let entries = new.managed_fields().entries.iter();
        let writers = entries.filter(|entry| {
            // Within an atomic value, only the whole has an owner.
            let holds_whole = |it: Path| entry.fields.has_leaf(&it);
            let has = |path| entry.fields.touches(path) || ancestors(path).any(holds_whole);
            entry.manager != ours && paths.iter().any(has)
        });

        Self {
            managers: writers.map(|entry| api_manager(&entry.manager)).collect(),
            paths: paths.iter().map(|it| shortened(it.to_string())).collect(),
        }
    }
}

struct Step<'a> {
    concern: &'a Concern,
    schema: &'a Schema,
    old: &'a Live,
    new: &'a Live,
}

impl Step<'_> {
    fn between(&self, [old, new]: [Value; 2]) -> BTreeSet<Path> {
        let changes = self.schema.diff(&old, &new);
        changes.into_iter().map(|change| change.path).collect()
    }

    fn in_content(&self, address: &Address) -> BTreeSet<Path> {
        self.between([self.old, self.new].map(|it| content(it, address)))
    }

    fn in_watched_fields(&self) -> BTreeSet<Path> {
        let [old, new] = [self.old, self.new]
            .map(|it| HashMap::<_, _>::from_iter(watched(self.concern, self.schema, it)));

        let paths = old.keys().chain(new.keys());
        let changed = paths.filter(|path| old.get(*path) != new.get(*path));
        changed.cloned().collect()
    }

    /// The values that were ours and have changed. Where none has, what else did.
    fn in_our_fields(&self, manager: &str, address: &Address) -> BTreeSet<Path> {
        let manager = applier(manager, address.subresource);
        let [had, has] = [self.old, self.new].map(|it| it.managed_fields().fields_of(&manager));
        let had = had.outside(&places(self.schema, self.old, &self.concern.kept));

        // A map that has lost its last key would be named in place of that key.
        let [old, new] = [self.old, self.new].map(|it| self.schema.finder(it));
        let mut paths = had.leaves();
        paths.retain(|path| old.get(path) != new.get(path));
        if !paths.is_empty() {
            return paths.into_iter().collect();
        }

        let mut paths = self.in_content(address);
        if paths.is_empty() {
            paths.extend(had.difference(&has).leaves());
        }
        paths
    }
}
