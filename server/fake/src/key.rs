//! Where an object is in the store.

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub collection: String,
    pub namespace: String,
    pub name: String,
}

impl Key {
    pub fn new(collection: &str, namespace: &str, name: &str) -> Self {
        Self {
            collection: collection.to_owned(),
            namespace: namespace.to_owned(),
            name: name.to_owned(),
        }
    }

    /// Whether it is in that collection and namespace. The empty namespace stands for all.
    pub fn is_in(&self, collection: &str, namespace: &str) -> bool {
        self.collection == collection && (namespace.is_empty() || self.namespace == namespace)
    }
}
