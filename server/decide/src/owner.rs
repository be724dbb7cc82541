//! The object on whose behalf a call applies.

use applyd_api::v1::{ApplyError, ErrorKind, ObjectRef};
use applyd_merge::{Path, Step};
use serde_json::{Value, json};

use crate::address::Resource;
use crate::error::{failure, invalid};
use crate::identity::Name;
use crate::object::Object;

/// Usually an operator's custom resource.
#[derive(Clone, Debug)]
pub struct Owner {
    /// Its kind, namespace and name.
    pub name: Name,
    /// What tells it from an earlier or later object of that name.
    pub uid: String,
    /// The generation that the manifests were made from. Zero if it is unknown.
    pub generation: i64,
}

/// What a read of the owner finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OwnerState {
    /// It exists, and is not being deleted.
    Alive,
    /// It is being deleted, and its dependents go too or are already orphaned.
    Terminating,
    /// It is being deleted, and its dependents are about to be orphaned.
    Orphaning,
    /// Nothing has its name.
    Gone,
    /// An object with another uid has its name.
    Replaced,
    /// A test has made it up, or its kind is not served. The garbage collector
    /// leaves its dependents alone.
    MadeUp,
    /// applyd may not read it.
    Forbidden,
}

impl Owner {
    pub(crate) fn parse(reference: ObjectRef, generation: i64) -> Result<Self, ApplyError> {
        let name = Name::from_reference(&reference)?;
        if reference.uid.is_empty() {
            return Err(invalid(
                "its uid is required; pass the object as the cluster has it",
            ));
        }

        Ok(Self {
            name,
            uid: reference.uid,
            generation,
        })
    }

    /// Settles its scope by its resource.
    ///
    /// A namespaced owner must not pass for a cluster-scoped one: references to
    /// it from other namespaces would get their objects collected.
    pub fn scope(&mut self, resource: &Resource) -> Result<(), ApplyError> {
        if !resource.namespaced {
            self.name.namespace.clear();
        } else if self.namespace().is_empty() {
            return Err(invalid(format!(
                "owner: {} is namespaced; give its namespace",
                self.name.kind
            )));
        }
        Ok(())
    }

    /// Empty if it is cluster-scoped.
    pub fn namespace(&self) -> &str {
        &self.name.namespace
    }

    /// Its controller reference. This has no blockOwnerDeletion, which some
    /// clusters allow only with a right on the owner, so a call has to ask for it.
    pub fn reference(&self) -> Value {
        json!({
            "apiVersion": self.name.kind.api_version(),
            "kind": self.name.kind.name,
            "name": self.name.name,
            "uid": self.uid,
            "controller": true,
        })
    }

    /// Its state, given the object that has its name.
    pub fn state_of(&self, live: &Value) -> OwnerState {
        let finalizers = live["metadata"]["finalizers"].items();

        if live.uid() != self.uid {
            OwnerState::Replaced
        } else if !live.is_terminating() {
            OwnerState::Alive
        } else if finalizers.iter().any(|it| it == "orphan") {
            OwnerState::Orphaning
        } else {
            OwnerState::Terminating
        }
    }

    /// Fails unless an existing object may gain a reference to it. The garbage
    /// collector would delete one that did otherwise.
    pub fn check_adopts(&self, state: OwnerState) -> Result<(), ApplyError> {
        let problem = match state {
            OwnerState::Alive | OwnerState::MadeUp | OwnerState::Forbidden => return Ok(()),
            OwnerState::Terminating | OwnerState::Orphaning => "is being deleted",
            OwnerState::Gone => "is gone",
            OwnerState::Replaced => "has another uid by now",
        };

        let message = format!(
            "the owner {} {problem}, so nothing is handed to it; read it again",
            self.name
        );
        Err(failure(ErrorKind::Stale, message))
    }

    /// For an object that gains the reference without that check.
    pub fn unchecked_warning(&self) -> String {
        format!(
            "its owner {} is not checked for being deleted; grant get on that kind",
            self.name
        )
    }

    /// Whether `object` can refer to it. The garbage collector looks for an
    /// owner only in the dependent's namespace and at cluster scope.
    pub(crate) fn reaches(&self, object: &Name) -> bool {
        self.namespace().is_empty() || self.namespace() == object.namespace
    }

    pub(crate) fn is_named_by(&self, reference: &Value) -> bool {
        reference["uid"] == self.uid
    }

    pub(crate) fn controls(&self, object: &Value) -> bool {
        object.controller().is_some_and(|it| self.is_named_by(it))
    }
}

/// The path of an object's reference to the owner with this uid.
pub(crate) fn reference_path(uid: &str) -> Path {
    let key = Step::Key(vec![("uid".to_owned(), uid.into())]);
    Path::fields(["metadata", "ownerReferences"]).child(key)
}
