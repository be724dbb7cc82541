//! The API server: its requests, and what it serves.
//!
//! A [`Session`] is one call's access. Its methods are spread over these files
//! by topic, each of which builds only on the ones before it: `transport`
//! with `listed`, then `discovery`, then `charges`,
//! then `reads`, `writes`, `watch` and `openapi`.

mod cache;
mod charges;
mod discovery;
mod listed;
mod listing;
mod openapi;
mod poll;
mod reads;
mod reply;
mod request;
mod session;
mod transport;
mod watch;
mod writes;

pub use cache::Freshness;
pub use listing::Listing;
pub use poll::Poll;
pub use reply::Answer;
pub use session::{Cluster, Session};
pub use watch::WatchEvent;
pub use writes::Written;
