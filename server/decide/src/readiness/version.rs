//! Telling a late sighting of an object from news of it.

use serde_json::Value;

use crate::object::Object;

/// The version of an object that a call has written or last seen.
#[derive(Clone, Debug)]
pub struct Version {
    uid: String,
    generation: Option<i64>,
    /// None for an aggregated API whose resourceVersions are not numbers.
    revision: Option<u128>,
}

impl Version {
    /// That of `object`.
    pub fn of(object: &Value) -> Self {
        Self {
            uid: object.uid().to_owned(),
            generation: object["metadata"]["generation"].as_i64(),
            revision: object.resource_version().parse().ok(),
        }
    }

    /// The object's uid.
    pub fn uid(&self) -> &str {
        &self.uid
    }

    /// Its resourceVersion, if a watch can begin there.
    pub fn revision(&self) -> Option<String> {
        self.revision.map(|revision| revision.to_string())
    }

    /// Whether `sighting`, of an object of the same name, is from before this
    /// version. A watch can begin in a cache that lags.
    pub fn is_later_than(&self, sighting: &Value) -> bool {
        let seen = Self::of(sighting);
        let is_less = |seen: Option<i64>, known| seen.zip(known).is_some_and(|(a, b)| a < b);

        (seen.uid == self.uid && is_less(seen.generation, self.generation))
            || seen.revision.zip(self.revision).is_some_and(|(a, b)| a < b)
    }
}
