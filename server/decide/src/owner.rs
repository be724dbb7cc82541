//! The object on whose behalf a call applies.

use applyd_api::v1::{ApplyError, ObjectRef};
use serde_json::{Value, json};

use crate::error::invalid;
use crate::identity::Name;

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

    /// Empty if it is cluster-scoped.
    pub fn namespace(&self) -> &str {
        &self.name.namespace
    }

    /// Whether `object` can refer to it. The garbage collector looks for an
    /// owner only in the dependent's namespace and at cluster scope.
    pub(crate) fn reaches(&self, object: &Name) -> bool {
        self.namespace().is_empty() || self.namespace() == object.namespace
    }

    pub(crate) fn is_named_by(&self, reference: &Value) -> bool {
        reference["uid"] == self.uid
    }

    /// Its controller reference. This has no blockOwnerDeletion, which some
    /// clusters allow only with a right on the owner.
    pub fn reference(&self) -> Value {
        json!({
            "apiVersion": self.name.kind.api_version(),
            "kind": self.name.kind.name,
            "name": self.name.name,
            "uid": self.uid,
            "controller": true,
        })
    }
}
