//! The object on whose behalf a call applies.

use applyd_api::v1::{ApplyError, ObjectRef};
use serde_json::{Value, json};

use crate::{
    cluster::{Freshness, Session},
    failure::invalid,
    identity::Name,
};

pub struct Owner {
    pub name: Name,
    pub uid: String,
}

impl Owner {
    pub fn parse(reference: ObjectRef) -> Result<Self, ApplyError> {
        let name = Name::from_reference(&reference)?;
        if reference.uid.is_empty() {
            return Err(invalid(
                "its uid is required; pass the object as the cluster has it",
            ));
        }
        Ok(Self {
            name,
            uid: reference.uid,
        })
    }

    pub fn namespace(&self) -> &str {
        &self.name.namespace
    }

    /// A namespaced owner must not pass for a cluster-scoped one: references to it from other
    /// namespaces would get their objects collected. An unserved kind, as in a unit test without
    /// its CRD, is taken at its word.
    pub async fn resolve_scope(&mut self, session: &Session) -> Result<(), ApplyError> {
        match session
            .resource_as_of(&self.name.kind, Freshness::Recent)
            .await?
        {
            Some(resource) if !resource.namespaced => self.name.namespace.clear(),
            _ if !self.namespace().is_empty() => {}
            _ => {
                let resource = session
                    .resource_as_of(&self.name.kind, session.this_call())
                    .await?;
                if resource.is_some_and(|resource| resource.namespaced) {
                    return Err(invalid(format!(
                        "owner: {} is namespaced; give its namespace",
                        self.name.kind
                    )));
                }
            }
        }
        Ok(())
    }

    pub fn reaches(&self, object: &Name) -> bool {
        self.namespace().is_empty() || self.namespace() == object.namespace
    }

    pub fn is_named_by(&self, reference: &Value) -> bool {
        reference["uid"] == self.uid
    }

    /// Without blockOwnerDeletion, which some clusters allow only with a right on the owner.
    pub fn reference(&self) -> Value {
        let Name { kind, name, .. } = &self.name;
        json!({"apiVersion": kind.api_version(), "kind": kind.name, "name": name, "uid": self.uid, "controller": true})
    }
}
