//! Deletion: at once, or by marking an object that finalizers still hold.

use std::time::Duration;

use serde_json::{Value, json};

use super::request::is_dry_run;
use crate::catalog::Resource;
use crate::catalog::snapshot::meta_type;
use crate::causes::Causes;
use crate::clock;
use crate::go::{Decoder, Overflow};
use crate::json::Dotted;
use crate::key::Key;
use crate::kinds::plugins::add_finalizer;
use crate::kinds::{DEFINITION_CLEANUP, DEFINITIONS, NAMESPACES, PODS, lifecycle};
use crate::status::{Result, Status, subject};
use crate::store::Store;

pub const ORPHAN: &str = "orphan";
pub const FOREGROUND: &str = "foregroundDeletion";

#[derive(Clone, Copy, PartialEq)]
pub enum Propagation {
    Background,
    Foreground,
    Orphan,
}

/// A request's DeleteOptions.
#[derive(Default)]
pub struct Deletion {
    pub propagation: Option<Propagation>,
    pub dry_run: bool,
    /// All the options, as a webhook is shown them.
    pub as_sent: Value,
    /// How much later than now its mark is dated.
    pub delay: Duration,
}

pub enum Deleted {
    Gone(Value),
    /// Finalizers hold it, or would.
    Terminating(Value),
}

impl Deletion {
    pub fn from_options(mut options: Value) -> Result<Self> {
        decode_options(&mut options).map_err(Status::unclassified)?;
        let mut causes = Causes::default();
        let mut check = causes.at("", &options);
        check.one_of("propagationPolicy", &["Foreground", "Background", "Orphan"]);
        if options.has("propagationPolicy") && options.has("orphanDependents") {
            check.invalid("propagationPolicy", "does not go with orphanDependents");
        }
        causes.refuse("meta.k8s.io", "DeleteOptions", "")?;
        let propagation = match (
            options.text("propagationPolicy"),
            options.at("orphanDependents").as_bool(),
        ) {
            ("Orphan", _) | (_, Some(true)) => Some(Propagation::Orphan),
            ("Foreground", _) => Some(Propagation::Foreground),
            ("Background", _) | (_, Some(false)) => Some(Propagation::Background),
            _ => None,
        };
        let dry_run = is_dry_run("DeleteOptions", options.at("dryRun"))?;
        Ok(Self {
            propagation,
            dry_run,
            as_sent: options,
            delay: Duration::ZERO,
        })
    }

    /// Deletes as a request does, and gives the reply's body: a Status, or the object in its stored version.
    pub fn answer(&self, store: &mut Store, resource: &Resource, key: &Key) -> Result<Value> {
        let live = store
            .get(key)
            .ok_or_else(|| resource.not_found(&key.name))?;
        if key.collection == NAMESPACES
            && matches!(key.name.as_str(), "default" | "kube-system" | "kube-public")
        {
            return Err(resource.forbidden(&key.name, "every cluster needs this namespace"));
        }
        self.check_preconditions(resource, &live)?;

        let orphans_by_default = matches!(resource.builtin_kind(), "Job" | "ReplicationController");
        let default = orphans_by_default.then_some(Propagation::Orphan);
        match self.run(store, key, &live, default)? {
            Deleted::Gone(object) if !lifecycle::is_returned_by_delete(resource) => {
                let mut details = subject(&resource.group, &resource.plural, &key.name);
                details.copy_from(object.at("metadata"), "uid");
                Ok(
                    json!({"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success", "details": details}),
                )
            }
            Deleted::Gone(object) | Deleted::Terminating(object) => Ok(object),
        }
    }

    pub fn check_preconditions(&self, resource: &Resource, live: &Value) -> Result<()> {
        for field in ["uid", "resourceVersion"] {
            let (wanted, actual) = (
                self.as_sent.at("preconditions").at(field),
                live.at("metadata").at(field),
            );

            if !wanted.is_null() && wanted != actual {
                let why =
                    format!("its {field} is {actual}, and the precondition asks for {wanted}");
                return Err(Status::conflict(
                    &resource.group,
                    &resource.kind,
                    live.text("metadata.name"),
                    why,
                ));
            }
        }
        Ok(())
    }

    /// Deletes as a controller does.
    pub fn cascade(store: &mut Store, key: &Key, propagation: Propagation, delay: Duration) {
        if let Some(live) = store
            .get(key)
            .filter(|live| !live.has("metadata.deletionTimestamp"))
        {
            let is_chosen = live.lists("metadata.finalizers", ORPHAN)
                || live.lists("metadata.finalizers", FOREGROUND);
            let deletion = Self {
                propagation: (!is_chosen).then_some(propagation),
                delay,
                ..Self::default()
            };
            // An object that has no room for its mark stays, as it would for a real controller.
            let _ = deletion.run(store, key, &live, None);
        }
    }

    fn run(
        &self,
        store: &mut Store,
        key: &Key,
        live: &Value,
        default: Option<Propagation>,
    ) -> Result<Deleted> {
        let mut object = live.clone();
        set_propagation(&mut object, self.propagation, default);
        let is_first = !live.has("metadata.deletionTimestamp");
        if is_first && key.collection == DEFINITIONS {
            add_finalizer(&mut object, DEFINITION_CLEANUP);
        }
        let is_released = is_released(key, &object);
        // No kubelet will confirm that a Pod has stopped, so each gets a grace period of zero.
        if is_first && (!is_released || key.collection == PODS) {
            mark(key, &mut object, self.delay);
        }
        match (is_released, self.dry_run) {
            (true, false) => store.remove(key),
            (false, false) if object != *live => {
                object = store.put(key.clone(), object)?.into_value()
            }
            _ => {}
        }
        Ok(if is_released {
            Deleted::Gone(object)
        } else {
            Deleted::Terminating(object)
        })
    }
}

/// A mistyped option must not read as an absent one: it may be the dry run or the precondition.
fn decode_options(options: &mut Value) -> Result<(), String> {
    let go = meta_type("DeleteOptions").ok_or("the snapshot lacks DeleteOptions")?;
    Decoder::new(Overflow::Refuse).decode(go, "", options)?;
    match options.text("kind") {
        "" | "DeleteOptions" => Ok(()),
        kind => Err(format!(
            "the body's kind is {kind:?}, where \"DeleteOptions\" is expected"
        )),
    }
}

/// Whether no finalizer holds the object.
pub fn is_released(key: &Key, object: &Value) -> bool {
    let is_held_namespace = key.collection == NAMESPACES && object.has("spec.finalizers");
    !is_held_namespace && !object.has("metadata.finalizers")
}

/// The garbage collector learns the policy from a finalizer.
fn set_propagation(object: &mut Value, asked: Option<Propagation>, default: Option<Propagation>) {
    let current = [ORPHAN, FOREGROUND]
        .into_iter()
        .find(|it| object.lists("metadata.finalizers", it));
    let wanted = match asked.or(default.filter(|_| current.is_none())) {
        None => current,
        Some(Propagation::Background) => None,
        Some(Propagation::Foreground) => Some(FOREGROUND),
        Some(Propagation::Orphan) => Some(ORPHAN),
    };
    if wanted != current {
        object.retain("metadata.finalizers", |finalizer| {
            finalizer != ORPHAN && finalizer != FOREGROUND
        });
        wanted
            .into_iter()
            .for_each(|finalizer| add_finalizer(object, finalizer));
    }
}

fn mark(key: &Key, object: &mut Value, delay: Duration) {
    let time = clock::seconds(clock::timestamp() + delay);
    object.set("metadata.deletionTimestamp", time);
    match key.collection.as_str() {
        NAMESPACES => object.set("status.phase", "Terminating"),
        DEFINITIONS => {}
        _ => {
            object.set("metadata.deletionGracePeriodSeconds", 0);
            if object.has("metadata.generation") {
                lifecycle::next_generation(object);
            }
        }
    }
}
