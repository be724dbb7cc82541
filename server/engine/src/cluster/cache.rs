//! A bounded cache in which concurrent askers share one fetch.

use std::hash::Hash;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use applyd_decide::refusal::Refusal;
use lru::LruCache;
use parking_lot::Mutex;
use tokio::time::{Instant, timeout_at};

use super::reply::Answer;

/// Bounds how long a change that nothing else reveals, such as a new list key,
/// goes unnoticed.
const MAX_AGE: Duration = Duration::from_secs(5 * 60);
const CAPACITY: NonZeroUsize = NonZeroUsize::new(1024).unwrap();

/// How old a cached answer may be.
#[derive(Clone, Copy)]
pub enum Freshness {
    Any,
    Recent,
    Since(Instant),
}

impl Freshness {
    fn allows(self, fetched: Instant) -> bool {
        match self {
            Self::Any => true,
            Self::Since(moment) if fetched < moment => false,
            _ => fetched.elapsed() < MAX_AGE,
        }
    }
}

type Slot<V> = Arc<tokio::sync::Mutex<Option<(Instant, V)>>>;

pub struct Cache<K, V>(Mutex<LruCache<K, Slot<V>>>);

impl<K: Hash + Eq, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(CAPACITY)))
    }
}

impl<K: Hash + Eq + Clone, V: Clone> Cache<K, V> {
    /// The cached value, or else that of `fetch`. A failure is not cached.
    pub async fn get<F: Future<Output = Answer<V>>>(
        &self,
        key: &K,
        freshness: Freshness,
        deadline: Instant,
        fetch: impl FnOnce() -> F,
    ) -> Answer<V> {
        let slot = Arc::clone(self.0.lock().get_or_insert_ref(key, Slot::default));

        // Another call, with a later deadline, may be the one that is fetching.
        let Ok(mut slot) = timeout_at(deadline, slot.lock()).await else {
            return Err(Refusal::out_of_time().into());
        };
        if let Some((fetched, value)) = &*slot
            && freshness.allows(*fetched)
        {
            return Ok(value.clone());
        }

        let asked = Instant::now();
        let value = Box::pin(fetch()).await?;
        *slot = Some((asked, value.clone()));
        Ok(value)
    }

    pub fn insert(&self, key: K, value: V) {
        let slot = Some((Instant::now(), value));
        self.0.lock().put(key, Arc::new(slot.into()));
    }

    pub fn remove(&self, key: &K) {
        self.0.lock().pop(key);
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }
}
