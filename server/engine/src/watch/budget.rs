//! The memory for the text of watched objects.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytes::Bytes;

/// Clones share it.
#[derive(Clone)]
pub struct Budget {
    limit: usize,
    used: Arc<AtomicUsize>,
}

struct Counted {
    text: Box<[u8]>,
    used: Arc<AtomicUsize>,
}

impl Budget {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            used: Arc::default(),
        }
    }

    /// A copy that counts for as long as any clone of it lives. It is never
    /// refused, since a change has to be judged before it can be let go.
    pub fn copy(&self, text: &[u8]) -> Bytes {
        self.used.fetch_add(text.len(), Relaxed);

        Bytes::from_owner(Counted {
            text: text.into(),
            used: Arc::clone(&self.used),
        })
    }

    pub fn is_exceeded(&self) -> bool {
        self.used.load(Relaxed) > self.limit
    }
}

impl AsRef<[u8]> for Counted {
    fn as_ref(&self) -> &[u8] {
        &self.text
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.used.fetch_sub(self.text.len(), Relaxed);
    }
}
