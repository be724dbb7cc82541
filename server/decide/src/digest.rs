//! Telling whether two values are the same, without keeping either.

use std::hash::{Hash, Hasher};

use serde_json::Value;
use sha2::{Digest as _, Sha256};

use crate::address::Address;
use crate::managers::raw_entries;
use crate::object::entries_except;

/// A collision-resistant hash, from which no secret can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Digest([u8; 32]);

impl Digest {
    /// It holds within one process, and is not to be stored.
    pub fn of(value: &impl Hash) -> Self {
        let mut hasher = Sha256Hasher(Sha256::new());
        value.hash(&mut hasher);
        Self(hasher.0.finalize().into())
    }

    /// All of a live object that bears on an apply to `address`: its values,
    /// and who owns them.
    pub fn of_live(live: &Value, address: &Address) -> Self {
        let without = |map, keys: &[&str]| -> Vec<_> { entries_except(map, keys).collect() };
        let ignores_status = address.ignores_status();

        let mut managers: Vec<Self> = raw_entries(live)
            .iter()
            .filter(|entry| !(ignores_status && entry["subresource"] == "status"))
            .map(|entry| Self::of(&without(entry, &["time"])))
            .collect();
        managers.sort_unstable();

        let content = if ignores_status {
            without(live, &["metadata", "status"])
        } else {
            without(live, &["metadata"])
        };
        let counters = ["resourceVersion", "generation", "managedFields"];
        let metadata = without(&live["metadata"], &counters);

        Self::of(&(content, metadata, managers))
    }

    /// Whether two reads of an object agree in all that [`Self::of_live`] covers.
    pub fn is_same(a: &Value, b: &Value, address: &Address) -> bool {
        Self::of_live(a, address) == Self::of_live(b, address)
    }
}

/// 24 hex digits for the name of an object. These stay the same in every release.
pub(crate) fn stable_hash(identity: &Value) -> String {
    let hash = Sha256::digest(identity.to_string());
    hash.iter().take(12).map(|it| format!("{it:02x}")).collect()
}

/// `value` without its nulls, which serializers write or leave out as they like.
pub(crate) fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        Value::Object(fields) => fields
            .iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key.clone(), without_nulls(value)))
            .collect(),
        scalar => scalar.clone(),
    }
}

struct Sha256Hasher(Sha256);

impl Hasher for Sha256Hasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        let hash = self.0.clone().finalize();
        hash.first_chunk().copied().map_or(0, u64::from_le_bytes)
    }
}
