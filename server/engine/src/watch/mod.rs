//! What an open Watch holds: the objects of one manager's sets, and what each
//! set's last call has seen of them.
//!
//! The copies may lag behind the cluster. That is safe because whatever arrives
//! late is compared with what the call saw, and triggers if it differs.
//!
//! This folder does no I/O. `state` has the value and its invariants. `intake`
//! feeds it, `visit` and `notes` are a call's access, `cases` hands changes out to be judged,
//! and `readers` and `news` hold what each stream is to hear. `hub` shares it.

mod budget;
mod cases;
mod entry;
mod hub;
mod intake;
mod news;
mod notes;
mod readers;
mod shelves;
mod state;
mod upkeep;
mod visit;
mod visiting;

pub use cases::{Case, Finding, Hearing, Verdict};
pub use entry::{Seen, Told};
pub use hub::{Hub, Subscription, Watches};
pub use news::Outgoing;
pub use notes::Ending;
pub use shelves::{Feed, FeedState};
pub use state::State;
pub use upkeep::Audit;
pub use visit::Visit;
