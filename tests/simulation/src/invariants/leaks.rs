//! The members that applyd does not promise to keep track of. Each takes a
//! deleted owner, and in each applyd leaves an object rather than risk its data.

use serde_json::Value;

use super::inventory::parent_history;
use crate::api::Object;
use crate::model::{Author, Change, Model};

/// Whether a recreate or an adoption was unfinished when its owner went. applyd
/// cannot tell then whether the object was to be orphaned, and lets it stay.
pub fn is_stranded(object: &Value, model: &Model) -> bool {
    let changes = model.changes.iter().rev();
    let mut own = changes.filter(|it| it.object().uid() == object.uid());
    let call = own.find_map(|it| it.author.call());
    let is_unfinished = object.is_provisional() || object.refers_to(object.uid());

    is_unfinished && call.is_none_or(|id| model.owner_of(&model.calls[id]).deleted.is_some())
}

/// Whether the collector took the parent while the call that made this object
/// was under way. What the parent said of late creates went with it.
pub fn has_outrun_parent(object: &Value, model: &Model) -> bool {
    let Some(birth) = model.birth(object.uid()) else {
        return false;
    };
    let Some(id) = birth.author.call() else {
        return false;
    };

    parent_history(model).any(|it| {
        it.author == Author::Collector
            && it.new.is_none()
            && (model.calls[id].started..birth.step).contains(&it.step)
    })
}

/// Whether an orphaning delete set it free, and no later owner has adopted it.
pub fn was_orphaned(object: &Value, model: &Model) -> bool {
    let is_stripped =
        |it: &Change| it.author == Author::Collector && it.object().uid() == object.uid();

    object.owners().next().is_none() && model.changes.iter().any(is_stripped)
}
