//! The API server: its requests, and what it serves.
//!
//! A [`Session`] is one call's access. Its methods are spread over these files
//! by topic, each of which builds only on the ones before it: `transport`
//! with `listed`, then `discovery`, then `charges`,
//! then `reads`, `writes`, `watch` and `openapi`.

mod cache;
mod charges;
mod discovery;
mod header;
mod listed;
mod listing;
mod openapi;
mod poll;
mod reads;
mod reply;
mod request;
mod session;
mod transport;
mod vouching;
mod watch;
mod witness;
mod writes;

pub use cache::Freshness;
pub use charges::Sight;
pub use header::{Header, is_version, parse_object};
pub use listing::Listing;
pub use poll::Poll;
pub use reads::PAGE_SIZE;
pub use reply::{Answer, NoCredentials};
pub use session::{Cluster, Session};
pub use vouching::Voucher;
pub use watch::WatchEvent;
pub use witness::{Aftermath, Testimony, Witness};
pub use writes::Written;
