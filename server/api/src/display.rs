//! How the API's messages read in a sentence.

use std::fmt;

use crate::v1::{ApplyError, FieldManager, ObjectRef};

/// `Deployment shop/web`, or `Namespace shop` for a cluster-scoped object.
impl fmt::Display for ObjectRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => write!(f, "{} {}", self.kind, self.name),
            namespace => write!(f, "{} {namespace}/{}", self.kind, self.name),
        }
    }
}

/// `"hpa" (Update of scale)`.
impl fmt::Display for FieldManager {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.subresource.as_str() {
            "" => write!(f, "{:?} ({})", self.name, self.operation),
            subresource => write!(f, "{:?} ({} of {subresource})", self.name, self.operation),
        }
    }
}

impl fmt::Display for ApplyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for ApplyError {}
