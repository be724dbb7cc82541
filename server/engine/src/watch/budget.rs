//! The memory for the text of watched objects.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytes::Bytes;
use lz4_flex::block::{compress_prepend_size, decompress_size_prepended};

/// Clones share it.
#[derive(Clone)]
pub struct Budget {
    limit: usize,
    used: Arc<AtomicUsize>,
}

/// An object's JSON, compressed: managedFields repeat most of its keys. It
/// counts for as long as any clone of it lives.
#[derive(Clone)]
pub struct Text(Arc<Counted>);

struct Counted {
    packed: Box<[u8]>,
    used: Arc<AtomicUsize>,
}

impl Budget {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            used: Arc::default(),
        }
    }

    /// It is never refused, since a change has to be judged before it can be let go.
    pub fn keep(&self, text: &[u8]) -> Text {
        // Shrinking the buffer would leave it its size in the allocator.
        let packed = Box::<[u8]>::from(compress_prepend_size(text).as_slice());
        self.used.fetch_add(packed.len(), Relaxed);

        Text(Arc::new(Counted {
            packed,
            used: Arc::clone(&self.used),
        }))
    }

    pub fn is_exceeded(&self) -> bool {
        self.used.load(Relaxed) > self.limit
    }
}

impl Text {
    pub fn unpack(&self) -> Bytes {
        let text = decompress_size_prepended(&self.0.packed);
        text.expect("it is as `keep` has compressed it").into()
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.used.fetch_sub(self.packed.len(), Relaxed);
    }
}
