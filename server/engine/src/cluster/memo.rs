//! A bounded cache in which concurrent askers share one fetch.

use std::{hash::Hash, num::NonZeroUsize, sync::Arc, time::Duration};

use lru::LruCache;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::{Answer, Refusal};

/// Bounds how long a change that nothing else reveals, such as a new list key, goes unnoticed.
const MAX_AGE: Duration = Duration::from_secs(5 * 60);
const CAPACITY: NonZeroUsize = NonZeroUsize::new(1024).unwrap();

/// How old a remembered answer may be.
#[derive(Clone, Copy)]
pub enum Freshness {
    Recent,
    Since(Instant),
}

type Slot<V> = Arc<tokio::sync::Mutex<Option<(Instant, V)>>>;

pub struct Memo<K, V>(Mutex<LruCache<K, Slot<V>>>);

impl<K: Hash + Eq, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(CAPACITY)))
    }
}

impl<K: Hash + Eq + Clone, V: Clone> Memo<K, V> {
    /// The remembered value, or else that of `fetch`. A failure is not remembered.
    pub async fn get<F: Future<Output = Answer<V>>>(
        &self,
        key: &K,
        freshness: Freshness,
        deadline: Instant,
        fetch: impl FnOnce() -> F,
    ) -> Answer<V> {
        let slot = Arc::clone(self.0.lock().get_or_insert_ref(key, Slot::default));
        // Another call, with a later deadline, may be the one that is fetching.
        let mut slot = tokio::time::timeout_at(deadline, slot.lock())
            .await
            .map_err(|_| Refusal::out_of_time())?;
        if let Some((fetched, value)) = &*slot
            && fetched.elapsed() < MAX_AGE
            && !matches!(freshness, Freshness::Since(moment) if *fetched < moment)
        {
            return Ok(value.clone());
        }
        let asked = Instant::now();
        let value = Box::pin(fetch()).await?;
        *slot = Some((asked, value.clone()));
        Ok(value)
    }

    pub fn insert(&self, key: K, value: V) {
        self.0
            .lock()
            .put(key, Arc::new(Some((Instant::now(), value)).into()));
    }

    pub fn remove(&self, key: &K) {
        self.0.lock().pop(key);
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }
}
