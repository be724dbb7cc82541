//! An object as the cluster has it.

use std::any::Any;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use applyd_merge::{ManagedFields, Manager};
use serde_json::Value;

use crate::managers::{is_entry_of, raw_entries};

/// What a read found, or what a write left. Clones share it.
#[derive(Clone, Debug)]
pub struct Live(Arc<Shared>);

#[derive(Clone, Debug)]
struct Shared {
    object: Value,
    /// Parsed on first use, which most applies never get to.
    managed_fields: OnceLock<ManagedFields>,
    _companion: Option<Arc<dyn Any + Send + Sync>>,
}

impl Live {
    /// With something that lives as long as the object does, such as its entry
    /// in an account of memory.
    pub fn holding(object: Value, companion: impl Any + Send + Sync) -> Self {
        Self(Arc::new(Shared {
            object,
            managed_fields: OnceLock::new(),
            _companion: Some(Arc::new(companion)),
        }))
    }

    /// The object as JSON.
    pub fn object(&self) -> &Value {
        &self.0.object
    }

    /// The object, to be changed. It is copied only if it is shared.
    pub fn into_object(self) -> Value {
        Arc::unwrap_or_clone(self.0).object
    }

    /// Whether `manager` owns any of it. This parses no fields.
    pub fn has_entry_of(&self, manager: &Manager) -> bool {
        raw_entries(self).iter().any(|it| is_entry_of(it, manager))
    }

    /// Like the API server, this takes unreadable managedFields for none.
    pub fn managed_fields(&self) -> &ManagedFields {
        let parse = || ManagedFields::of(self.object()).unwrap_or_default();
        self.0.managed_fields.get_or_init(parse)
    }
}

impl From<Value> for Live {
    fn from(object: Value) -> Self {
        Self(Arc::new(Shared {
            object,
            managed_fields: OnceLock::new(),
            _companion: None,
        }))
    }
}

impl Deref for Live {
    type Target = Value;

    fn deref(&self) -> &Value {
        self.object()
    }
}

/// The managedFields of an object that may not exist.
pub(crate) fn managed_fields(live: Option<&Live>) -> &ManagedFields {
    static NONE: ManagedFields = ManagedFields {
        entries: Vec::new(),
    };

    live.map_or(&NONE, Live::managed_fields)
}
