//! Whose an object is: checking that it is ours, marking it with the owner's
//! reference and the set's label, and letting go of a retained one.

use applyd_api::v1::{ApplyError, ErrorKind};
use json_patch::PatchOperation;
use serde_json::{Value, json};

use crate::address::{Address, Collection};
use crate::applyset::{ApplySet, PART_OF, set_label, set_of};
use crate::error::{Detail, failure, invalid};
use crate::identity::{SERVICE_ACCOUNT, Subresource};
use crate::intent::Intent;
use crate::item::Item;
use crate::live::Live;
use crate::managers::{Managers, UNTRACKED, applier};
use crate::object::Object;
use crate::operation::{in_metadata, remove, test};
use crate::owner::Owner;
use crate::precondition::Precondition;
use crate::request::ApplyOptions;
use crate::{adoption, keep_mark, retention, take_over, write};

const BLOCKS: &str = "blockOwnerDeletion";
const HOW_TO_MOVE: &str = "use another name. To move it, first apply it with retain where it is, \
    since the prune there would delete it";

/// Refuses an object that nothing would ever clean up. The garbage collector
/// deletes one that refers to an owner in another namespace, so it can have no
/// reference.
pub fn check_reach(call: &ApplyOptions, items: &[Item]) -> Result<(), ApplyError> {
    let (Some(owner), None) = (&call.owner, &call.prune) else {
        return Ok(());
    };

    for item in items.iter().filter(|item| item.address.is_ok()) {
        if call.is_member(item) && !owner.reaches(&item.name) {
            let problem = format!(
                "{} cannot refer to its owner {}, which is in another \
                 namespace; turn on prune to track it, or retain it",
                item.name, owner.name
            );
            return Err(invalid(problem).about(&item.origin));
        }
    }
    Ok(())
}

/// For an object that is accepted although it cannot refer to its owner.
pub fn reach_warning(intent: &Intent) -> Option<String> {
    let (call, item) = (intent.call(), intent.item());
    let owner = call.owner.as_ref()?;
    if !call.governs(item) || owner.reaches(&item.name) {
        return None;
    }

    let fate = if item.options.retain {
        "nothing deletes it"
    } else {
        "only prune deletes it"
    };
    Some(format!(
        "it cannot refer to its owner {}, which is in another namespace, so {fate}",
        owner.name
    ))
}

/// For an object that is marked to be kept, and gets its owner's reference.
pub fn keep_warning(intent: &Intent) -> Option<String> {
    controller(intent)?;
    let mark = keep_mark::of(intent.manifest())?;

    Some(format!("it has {mark}, but {}", keep_mark::GOES_WITH_OWNER))
}

/// For the account that a controller puts in each new Namespace: that
/// Namespace. If [`is_callers`] holds of it, the account needs no `adopt`.
pub fn home_of_default_account(item: &Item) -> Option<Address> {
    let name = &item.name;
    let is_default = name.kind.group_kind() == SERVICE_ACCOUNT && name.name == "default";

    is_default.then(|| Collection::namespaces().address(&name.namespace))
}

/// Whether the call's owner controls `live`, or it is in the call's set.
pub fn is_callers(call: &ApplyOptions, live: &Value) -> bool {
    is_in_our_set(call, live) || call.owner.as_ref().is_some_and(|it| it.controls(live))
}

/// Whether `live` is to be a member, and has no set's label.
pub(crate) fn lacks_label(intent: &Intent, live: &Value) -> bool {
    marks(intent.call(), intent.item()).1.is_some() && set_of(live).is_none()
}

/// Whether `live` is to be a member, and has another set's label or none.
pub fn is_outside_set(intent: &Intent, live: &Value) -> bool {
    let set = marks(intent.call(), intent.item()).1;
    set.is_some_and(|it| !is_in(it, live))
}

/// The same item, accepted if it belongs to nobody.
pub fn adopting(item: &Item) -> Item {
    item.with_options(|options| options.adopt = true)
}

fn may_adopt(intent: &Intent) -> bool {
    intent.call().adopt || intent.options().adopt
}

/// Fails unless `live` is ours or may become so. Returns the precondition that
/// this verdict needs.
pub(crate) fn check(intent: &Intent, live: Option<&Live>) -> Result<Precondition, ApplyError> {
    let call = intent.call();
    if !call.governs(intent.item()) {
        return Ok(Precondition::None);
    }
    let Some(live) = live else {
        return Ok(Precondition::Uid);
    };

    if !check_marks(intent, live)? && !may_adopt(intent) {
        check_entry(intent, live)?;
        check_retainer(intent, live)?;
    }

    // The marks can change at any time. A write that landed after an orphaning
    // would hand the object back to the garbage collector.
    Ok(Precondition::ResourceVersion)
}

/// The same for the object in a record, which only our manager can have stored.
/// Another owner must not come by its values.
pub(crate) fn check_recorded(intent: &Intent, old: &Live) -> Result<(), ApplyError> {
    let call = intent.call();

    if call.governs(intent.item()) && !check_marks(intent, old)? && !may_adopt(intent) {
        check_retainer(intent, old)?;
    }
    Ok(())
}

/// Fails if the marks of `live` are another's. Says whether any is ours.
fn check_marks(intent: &Intent, live: &Live) -> Result<bool, ApplyError> {
    let call = intent.call();
    let is_in_our_set = is_in_our_set(call, live);
    let is_ours = call.owner.as_ref().is_some_and(|it| it.controls(live));

    // A manifest may bring a controller of its own, and so may a member of a
    // set that has no owner.
    if let Some(controller) = live.controller()
        && !is_ours
        && (call.owner.is_some() || !is_in_our_set)
        && intent.manifest().controller().map(|it| &it["uid"]) != Some(&controller["uid"])
    {
        let [kind, name, uid] = ["kind", "name", "uid"].map(|it| controller[it].text());
        return Err(not_owned(format!(
            "it is controlled by {kind} {name} (uid {uid}); {HOW_TO_MOVE}"
        )));
    }

    // A call without prune cannot tell which of its owner's sets a label means.
    let is_in_another_set = set_of(live).is_some() && !is_in_our_set;
    if is_in_another_set && (call.prune.is_some() || !is_ours) {
        return Err(not_owned(format!(
            "its label {PART_OF} puts it in another set; {HOW_TO_MOVE}"
        )));
    }

    Ok(is_ours || is_in_our_set)
}

fn check_entry(intent: &Intent, live: &Live) -> Result<(), ApplyError> {
    let has_entry = |name: &str| {
        let manager = applier(name, Subresource::None);
        live.managed_fields().entry(&manager).is_some()
    };

    let call = intent.call();
    let has_our_entry = has_entry(&call.manager) || call.previous_managers().any(has_entry);
    if !has_our_entry && !is_left_alone(intent, live) && !take_over::is_inherited(call, live) {
        return Err(not_owned(
            "it exists and this manager did not apply it; set adopt to take it over",
        ));
    }

    Ok(())
}

fn check_retainer(intent: &Intent, live: &Live) -> Result<(), ApplyError> {
    match retention::by_another(intent, live) {
        Some(retainer) if !intent.options().retain => Err(not_owned(format!(
            "it is retained by {retainer}; use another name, or set adopt to take it over"
        ))),
        _ => Ok(()),
    }
}

/// A retained object has no marks, and a manifest that only names it leaves no
/// entry either. Nothing is written to it, so it need not be shown to be ours.
fn is_left_alone(intent: &Intent, live: &Live) -> bool {
    let (call, options) = (intent.call(), intent.options());

    let is_migrated = match live.managed_fields().entries.as_slice() {
        [] => call.migrates_from(UNTRACKED),
        entries => entries
            .iter()
            .any(|it| call.migrates_from(&it.manager.name)),
    };

    options.retain && (options.create_only || (intent.only_names_it() && !is_migrated))
}

fn is_retained(intent: &Intent) -> bool {
    intent.options().retain && intent.address().is_object() && !intent.is_owner()
}

/// The annotation that says who retains the object. One that we have never
/// written to stays without.
fn retainer(intent: &Intent, live: Option<&Live>) -> Option<String> {
    let options = intent.options();
    if !is_retained(intent) || intent.only_names_it() {
        return None;
    }

    let is_foreign = |live: &Live| live.managed_fields().entry(intent.manager()).is_none();
    if options.create_only && live.is_some_and(is_foreign) {
        return None;
    }
    retention::wanted(intent, live)
}

fn not_owned(message: impl Into<String>) -> ApplyError {
    failure(ErrorKind::NotOwned, message)
}

fn is_in(set: &ApplySet, object: &Value) -> bool {
    set_of(object) == Some(set.id())
}

/// Under its present name or a former one.
fn is_in_our_set(call: &ApplyOptions, object: &Value) -> bool {
    let mut sets = call.set().into_iter().chain(call.previous_sets());
    sets.any(|set| is_in(set, object))
}

/// The owner that the object should refer to, and the set that it should be in.
fn marks<'a>(call: &'a ApplyOptions, item: &Item) -> (Option<&'a Owner>, Option<&'a ApplySet>) {
    if !call.is_member(item) {
        return (None, None);
    }

    let owner = call.owner.as_ref().filter(|it| it.reaches(&item.name));
    (owner, call.set())
}

/// The owner that the object should refer to.
pub(crate) fn controller(intent: &Intent) -> Option<&Owner> {
    marks(intent.call(), intent.item()).0
}

/// The owner, if `object` is about to join the call's set, live or from a record.
/// The set's parent does not show an orphaning that came before it was made.
pub fn owner_of_new_set<'a>(intent: &'a Intent, object: &Value) -> Option<&'a Owner> {
    let owner = intent.call().owner.as_ref();
    owner.filter(|_| is_outside_set(intent, object))
}

/// Whether `live` has the reference and the label that `item` should have.
pub(crate) fn has_marks(call: &ApplyOptions, item: &Item, live: &Value) -> bool {
    let (owner, set) = marks(call, item);
    let is_captive = item.options.retain && is_callers(call, live);
    let blocks = live.controller().is_some_and(|it| it[BLOCKS] == true);
    let is_referred_to =
        |owner| !adoption::is_needed(owner, live) && (blocks || !call.block_owner_deletion);

    owner.is_none_or(is_referred_to) && set.is_none_or(|set| is_in(set, live)) && !is_captive
}

pub(crate) fn is_marked(intent: &Intent, live: &Live) -> bool {
    let retainer = retainer(intent, Some(live));

    (intent.options().retain || has_marks(intent.call(), intent.item(), live))
        && retainer.is_none_or(|it| retention::retainer(live) == Some(&it))
}

/// Gives the body our marks, or for a retained object takes them out.
pub(crate) fn mark(
    intent: &Intent,
    live: Option<&Live>,
    body: &mut Value,
) -> Result<(), ApplyError> {
    let call = intent.call();
    if is_retained(intent) || call.governs(intent.item()) {
        retention::mark(body, retainer(intent, live));
    }

    if !call.governs(intent.item()) {
        return Ok(());
    }
    if set_of(body).is_some() && call.set().is_some_and(|set| !is_in(set, body)) {
        return Err(invalid(format!(
            "the manifest's label {PART_OF} names another set; leave it out"
        )));
    }

    if let Some(live) = live {
        adoption::drop_hold(body, live);
    }
    unmark(call.owner.as_ref(), call.set().map(ApplySet::id), body);

    let (owner, set) = marks(call, intent.item());
    if let Some(owner) = owner {
        // A reference is atomic. Spelt otherwise than a former manager spelt
        // it, it would conflict.
        let mut reference = match live.and_then(|live| live.controller()) {
            Some(present) if owner.is_named_by(present) => present.clone(),
            _ => owner.reference(),
        };
        if call.block_owner_deletion {
            reference.set(BLOCKS, true);
        }
        owner_references(body)
            .ok_or_else(|| invalid(".metadata.ownerReferences must be a list"))?
            .push(reference);
    }
    if let Some(set) = set {
        body.map_at(&["metadata", "labels"])
            .ok_or_else(|| invalid(".metadata.labels must be a map"))?
            .insert(PART_OF.to_owned(), set.id().into());
    }
    Ok(())
}

/// Takes the owner's reference out of a body.
pub(crate) fn drop_reference(intent: &Intent, body: &mut Value) {
    unmark(controller(intent), None, body);
}

/// For an object that comes back from a record, which may be older than its
/// owner and its set's name. It is then adopted like any other.
pub(crate) fn renew_marks(intent: &Intent, body: &mut Value) {
    let call = intent.call();
    let in_manifest = intent.manifest()["metadata"]["ownerReferences"].items();

    if call.owner.is_some()
        && let Some(controller) = body.controller().cloned()
        && !in_manifest.iter().any(|it| it["uid"] == controller["uid"])
        && let Some(references) = owner_references(body)
    {
        references.retain(|it| *it != controller);
        if references.is_empty() {
            body.take_at(&["metadata", "ownerReferences"]);
        }
    }
    drop_reference(intent, body);

    if call.previous_sets().iter().any(|set| is_in(set, body)) {
        body.take_at(&["metadata", "labels", PART_OF]);

        if let (_, Some(set)) = marks(call, intent.item())
            && let Some(labels) = body.map_at(&["metadata", "labels"])
        {
            labels.insert(PART_OF.to_owned(), set.id().into());
        }
    }
}

pub(crate) fn owner_references(body: &mut Value) -> Option<&mut Vec<Value>> {
    let metadata = body.map_at(&["metadata"])?;
    let references = metadata.entry("ownerReferences").or_insert(json!([]));
    references.as_array_mut()
}

/// Takes our marks off an object. Returns the JSON patch that does the same.
fn unmark(owner: Option<&Owner>, set: Option<&str>, object: &mut Value) -> Vec<PatchOperation> {
    let mut operations = Vec::new();

    if let Some(owner) = owner
        && let Some(Value::Array(references)) = object.pointer_mut("/metadata/ownerReferences")
        && let Some(index) = references.iter().position(|it| owner.is_named_by(it))
    {
        let reference = in_metadata("ownerReferences").with_trailing_token(index);
        let uid = reference.with_trailing_token("uid");
        operations.extend([test(&uid, owner.uid.as_str()), remove(&reference)]);

        references.remove(index);
        if references.is_empty() {
            object.take_at(&["metadata", "ownerReferences"]);
        }
    }

    if let Some(set) = set
        && set_of(object) == Some(set)
    {
        let label = in_metadata("labels").with_trailing_token(PART_OF);
        operations.extend([test(&label, set), remove(&label)]);

        object.take_at(&["metadata", "labels", PART_OF]);
        if object["metadata"]["labels"] == json!({}) {
            object.take_at(&["metadata", "labels"]);
        }
    }
    operations
}

/// Taking off a retained object the marks that an apply cannot, because
/// another manager wrote them.
#[derive(Debug)]
#[non_exhaustive]
pub struct Release {
    /// The object without the marks.
    pub released: Live,
    /// None if it has none.
    pub patch: Option<write::Patch>,
    /// Set if something else would still delete the object.
    pub warning: Option<String>,
}

/// None unless the object is retained. This follows the apply, which leaves the
/// entry by which the object is known to be ours.
pub fn release(intent: &Intent, applied: &Live) -> Option<Release> {
    let (call, manager) = (intent.call(), intent.manager());
    if !is_retained(intent) {
        return None;
    }

    // A call without prune knows no set, but a label that its manager applied
    // is its own.
    let ours = applied.managed_fields().fields_of(manager);
    let set = match set_of(applied) {
        Some(id) if ours.contains(&set_label()) || is_in_our_set(call, applied) => Some(id),
        _ => call.set().map(ApplySet::id),
    };

    let mut released = applied.object().clone();
    let operations = unmark(call.owner.as_ref(), set, &mut released);
    let patch = || write::Patch::json(intent.address(), &manager.name, &operations);

    let warning = released.controller().map(|controller| {
        let [kind, name] = ["kind", "name"].map(|it| controller[it].text());
        format!("it still goes when {kind} {name} does; give that as the owner to retain it")
    });
    Some(Release {
        released: released.into(),
        patch: (!operations.is_empty()).then(patch),
        warning,
    })
}
