//! The objects that a call names as only read.

use applyd_api::v1::{ApplyError, ObjectRef};

use crate::error::{Detail, invalid};
use crate::identity::Name;

const MOST: usize = 1000;
/// A caller that names an existing object without a version is told so this
/// often. Its cache may lag, or it may never give one.
const MOST_CORRECTIONS: u8 = 3;

/// One of a request's `reads`.
#[derive(Clone, Debug)]
pub struct Read {
    /// Its namespace is the call's if none was given.
    pub name: Name,
    /// The version that the caller has read. Empty if it has found no object.
    pub resource_version: String,
}

impl Read {
    pub(crate) fn parse_all(reads: &[ObjectRef], namespace: &str) -> Result<Vec<Self>, ApplyError> {
        if reads.len() > MOST {
            return Err(invalid(format!("reads takes at most {MOST} objects")));
        }

        let parse = |(index, reference): (usize, &ObjectRef)| {
            let name = Name::from_reference(reference);
            let mut name = name.map_err(|error| error.about(format!("reads[{index}]")))?;
            if name.namespace.is_empty() {
                namespace.clone_into(&mut name.namespace);
            }

            Ok(Self {
                name,
                resource_version: reference.resource_version.clone(),
            })
        };
        reads.iter().enumerate().map(parse).collect()
    }

    /// Whether the caller may have a later version than a watch that has shown
    /// the revision `seen`, or no object.
    pub fn may_be_ahead_of(&self, seen: Option<u64>) -> bool {
        self.revision().is_some_and(|read| seen < Some(read))
    }

    /// Whether the object has changed since the caller read it. That has already
    /// been said `corrections` times.
    pub fn is_outdated_by(&self, seen: Option<u64>, corrections: u8) -> bool {
        match self.revision() {
            Some(read) => seen.is_none_or(|seen| read < seen),
            None => seen.is_some() && corrections < MOST_CORRECTIONS,
        }
    }

    fn revision(&self) -> Option<u64> {
        self.resource_version.parse().ok()
    }
}
