//! The members that applyd does not promise to keep track of. Each takes a
//! deleted owner, and in each applyd leaves an object rather than risk its data.

use std::ops::Range;

use serde_json::Value;

use super::inventory::{is_of, parent_history, parents};
use crate::api::Object;
use crate::model::{Author, Change, Ending, Model, Purpose, Step};

/// All that the parent knew goes with it: the kinds, and the lease.
pub fn was_parent_collected(during: Range<Step>, model: &Model) -> bool {
    parent_history(model)
        .any(|it| it.author == Author::Collector && it.new.is_none() && during.contains(&it.step))
}

/// Whether the only parent that knew of this member has gone with its owner.
pub fn is_forgotten(object: &Value, model: &Model) -> bool {
    let birth = model.birth(object.uid()).map_or(0, |it| it.step);
    let was_left = is_stranded(object, model) || was_orphaned(object, model);

    has_outrun_parent(object, model) || (was_left && was_parent_collected(birth..Step::MAX, model))
}

/// Whether the copy was made only after the call that made the present parent
/// had begun, and by another call, whose parent was collected.
pub fn has_missed_copy(model: &Model) -> bool {
    let birth = |is_copy: bool| {
        let mut parents = parents(model).filter(|it| is_of(it, model.set));
        let parent = parents.find(|it| it.name().ends_with("-copy") == is_copy)?;
        let birth = model.birth(parent.uid())?;
        Some((birth.step, birth.author.call()?))
    };
    let Some(((_, maker), (copied, copier))) = birth(false).zip(birth(true)) else {
        return false;
    };

    let started = model.calls[maker].started;
    maker != copier && started < copied && was_parent_collected(started..Step::MAX, model)
}

/// Whether a recreate or an adoption was unfinished when its owner went. applyd
/// cannot tell then whether the object was to be orphaned, and lets it stay.
pub fn is_stranded(object: &Value, model: &Model) -> bool {
    let is_unfinished = |it: &Value| it.is_provisional() || it.refers_to(it.uid());

    // A later owner's call may have written to it, and not yet adopted it.
    let changes = model.changes.iter().rev();
    let own = changes.filter(|it| it.object().uid() == object.uid());
    let mut calls = own
        .take_while(|it| is_unfinished(it.object()))
        .filter_map(|it| it.author.call());

    is_unfinished(object) && calls.any(|id| model.owner_of(&model.calls[id]).deleted.is_some())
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

    was_parent_collected(model.calls[id].started..birth.step, model)
}

/// Whether the call that made this object first wrote after its owner's clean-up
/// had ended.
pub fn is_after_clean_up(object: &Value, model: &Model) -> bool {
    let Some(id) = model.birth(object.uid()).and_then(|it| it.author.call()) else {
        return false;
    };
    let maker = &model.calls[id];

    model.calls.iter().any(|call| {
        call.purpose == Purpose::CleanUp
            && call.view.owner == maker.view.owner
            && matches!(call.ended, Some((_, Ending::Succeeded { is_ready: true })))
            && maker
                .first_write
                .is_some_and(|it| call.has_ended_before(it))
    })
}

/// Whether an orphaning delete set it free, and no later owner has adopted it.
fn was_orphaned(object: &Value, model: &Model) -> bool {
    let is_stripped =
        |it: &Change| it.author == Author::Collector && it.object().uid() == object.uid();

    object.owners().next().is_none() && model.changes.iter().any(is_stripped)
}
