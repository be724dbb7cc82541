//! Whose an object is: checking that it is ours, marking it, and letting go of a retained one.

use applyd_api::v1::{ApplyError, ErrorKind};
use serde_json::{Value, json};

use super::{
    Work,
    attempt::{Attempt, Guard, Outcome, Setback},
    takeover::UNTRACKED,
};
use crate::{
    apply::{
        call::Call,
        owner::Owner,
        prune::{PART_OF, set_label, set_of},
    },
    cluster::{PatchType, Write},
    failure::{failure, invalid},
    identity::Subresource,
    object::{Object, Owners, pointer_to},
    plan::Item,
};

/// Fails unless `live` is ours or may become so. Returns the guard that this verdict needs.
pub fn check(work: &Work, live: Option<&Value>) -> Result<Guard, ApplyError> {
    let call = &work.call;
    if !call.governs(&work.item) {
        return Ok(Guard::None);
    }
    let Some(live) = live else {
        return Ok(Guard::Uid);
    };
    let not_owned = |message: String| Err(failure(ErrorKind::NotOwned, message));

    let is_in_our_set = call
        .set
        .as_ref()
        .is_some_and(|set| set_of(live) == Some(&set.id));
    let controller = live.controller();
    let is_controlled_by_us = controller
        .zip(call.owner.as_ref())
        .is_some_and(|(it, owner)| owner.is_named_by(it));
    if let Some(controller) = controller.filter(|_| !is_controlled_by_us)
        && (call.owner.is_some() || !is_in_our_set)
        && work
            .desired
            .controller()
            .is_none_or(|wanted| wanted["uid"] != controller["uid"])
    {
        let (kind, name, uid) = (
            controller["kind"].text(),
            controller["name"].text(),
            controller["uid"].text(),
        );
        return not_owned(format!(
            "it is controlled by {kind} {name} (uid {uid}); use another name"
        ));
    }
    if set_of(live).is_some() && !is_in_our_set && (call.set.is_some() || !is_controlled_by_us) {
        return not_owned(format!(
            "its label {PART_OF} puts it in another set; use another name"
        ));
    }
    if is_controlled_by_us || is_in_our_set {
        return Ok(Guard::Uid);
    }
    let options = &work.item.options;
    let owners = live.owners();
    // A retained object has no marks, and a manifest that only names it leaves no entry either.
    // Nothing is written to it, so it need not be shown to be ours.
    let says_nothing = work.desired == work.address.to_name().bare_manifest()
        && !owners
            .entries
            .iter()
            .any(|entry| call.migrates_from(&entry.manager.name))
        && (!owners.entries.is_empty() || !call.migrates_from(UNTRACKED));
    let is_left_alone = options.retain && (options.create_only || says_nothing);
    if !call.adopt && !is_left_alone && owners.entry(&work.manager).is_none() {
        return not_owned(
            "it exists and this manager did not apply it; set adopt to take it over".to_owned(),
        );
    }
    // Someone else may be marking it as theirs just now.
    Ok(if options.retain {
        Guard::Uid
    } else {
        Guard::Version
    })
}

/// The owner that the object should refer to, and the set that it should be in.
fn marks(work: &Work) -> (Option<&Owner>, Option<&str>) {
    let call = Some(&*work.call).filter(|call| call.is_member(&work.item));
    let owner = call
        .and_then(|call| call.owner.as_ref())
        .filter(|owner| owner.reaches(&work.item.name));
    (
        owner,
        call.and_then(|call| call.set.as_ref())
            .map(|set| set.id.as_str()),
    )
}

pub fn is_marked(work: &Work, live: &Value) -> bool {
    let (owner, set) = marks(work);
    owner.is_none_or(|owner| {
        live.controller()
            .is_some_and(|controller| owner.is_named_by(controller))
    }) && set.is_none_or(|set| set_of(live) == Some(set))
}

/// Gives the body our marks, or for a retained object takes them out.
pub fn mark(work: &Work, live: Option<&Value>, body: &mut Value) -> Result<(), ApplyError> {
    let call = &work.call;
    if !call.governs(&work.item) {
        return Ok(());
    }
    if call
        .set
        .as_ref()
        .zip(set_of(body))
        .is_some_and(|(ours, theirs)| ours.id != theirs)
    {
        return Err(invalid(format!(
            "the manifest's label {PART_OF} names another set; leave it out"
        )));
    }
    unmark(
        call.owner.as_ref(),
        call.set.as_ref().map(|set| set.id.as_str()),
        body,
    );
    let (owner, set) = marks(work);
    if let Some(owner) = owner {
        // A reference is atomic: spelt otherwise than a former manager spelt it, it would conflict.
        let present = live
            .and_then(Object::controller)
            .filter(|it| owner.is_named_by(it))
            .cloned();
        let metadata = body.map_at(&["metadata"]);
        let references = metadata.and_then(|it| {
            it.entry("ownerReferences")
                .or_insert(json!([]))
                .as_array_mut()
        });
        let references =
            references.ok_or_else(|| invalid(".metadata.ownerReferences must be a list"))?;
        references.push(present.unwrap_or_else(|| owner.reference()));
    }
    if let Some(set) = set {
        let labels = body
            .map_at(&["metadata", "labels"])
            .ok_or_else(|| invalid(".metadata.labels must be a map"))?;
        labels.insert(PART_OF.to_owned(), set.into());
    }
    Ok(())
}

/// Takes our marks off an object, and returns the JSON patch that does the same.
fn unmark(owner: Option<&Owner>, set: Option<&str>, object: &mut Value) -> Vec<Value> {
    let mut operations = Vec::new();
    let mut remove = |pointer: &str, test: &str, value: &str| {
        operations.push(json!({"op": "test", "path": format!("{pointer}{test}"), "value": value}));
        operations.push(json!({"op": "remove", "path": pointer}));
    };
    if let Some(owner) = owner
        && let Some(references) = object
            .pointer_mut("/metadata/ownerReferences")
            .and_then(Value::as_array_mut)
        && let Some(index) = references
            .iter()
            .position(|reference| owner.is_named_by(reference))
    {
        remove(
            &format!("/metadata/ownerReferences/{index}"),
            "/uid",
            &owner.uid,
        );
        references.remove(index);
        if references.is_empty() {
            object.take_at(&["metadata", "ownerReferences"]);
        }
    }
    if let Some(set) = set.filter(|set| set_of(object) == Some(set)) {
        remove(&pointer_to("/metadata/labels", PART_OF), "", set);
        object.take_at(&["metadata", "labels", PART_OF]);
        if object["metadata"]["labels"] == json!({}) {
            object.take_at(&["metadata", "labels"]);
        }
    }
    operations
}

pub fn unreachable_owner_warning(call: &Call, item: &Item) -> Option<String> {
    let owner = call
        .owner
        .as_ref()
        .filter(|owner| call.governs(item) && !owner.reaches(&item.name))?;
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

impl Attempt {
    /// Takes off a retained object the marks that an apply cannot, because another manager wrote them.
    /// This follows the apply, which leaves the entry by which the object is known to be ours.
    pub async fn release_if_retained(&mut self, mut outcome: Outcome) -> Result<Outcome, Setback> {
        let work = &self.work;
        let (call, options) = (&work.call, &work.item.options);
        if !options.retain || options.subresource != Subresource::None || call.is_owner(&work.item)
        {
            return Ok(outcome);
        }
        // A call without prune knows no set, but a label that its manager applied is its own.
        let has_applied_label = outcome
            .object
            .owners()
            .fields_of(&work.manager)
            .contains(&set_label());
        let applied = set_of(&outcome.object)
            .filter(|_| has_applied_label)
            .map(str::to_owned);
        let set = applied
            .as_deref()
            .or(call.set.as_ref().map(|set| set.id.as_str()));
        let operations = unmark(call.owner.as_ref(), set, &mut outcome.object);
        if let Some(controller) = outcome.object.controller() {
            let (kind, name) = (controller["kind"].text(), controller["name"].text());
            self.warnings.push(format!(
                "it still goes when {kind} {name} does; give that as the owner to retain it"
            ));
        }
        outcome.rewrote_owners |= !operations.is_empty();
        if operations.is_empty() || work.dry_run {
            return Ok(outcome);
        }
        let write = Write {
            manager: &work.manager.name,
            dry_run: false,
        };
        work.doubt_proofs();
        self.may_have_landed = true;
        match self
            .session
            .patch(&work.address, PatchType::Json, &operations.into(), write)
            .await
        {
            Ok(written) => Ok(Outcome {
                object: written.object,
                ..outcome
            }),
            Err(refusal) if refusal.is_misfit_patch() || refusal.may_have_landed => {
                Err(Setback::Raced)
            }
            Err(refusal) => Err(refusal.into()),
        }
    }
}
