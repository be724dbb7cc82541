//! The account of memory, for all calls together.
//!
//! A call waits at the door, holding nothing, until there is room for its
//! manifests and for work on the largest of them. From then on it can always
//! work on one object at a time, and takes on more only while there is room.
//!
//! What it cannot know at the door is the size of live objects and lists. For
//! those, only one large call at a time may wait for other calls. A second is
//! refused, so no two wait for each other.

mod door;
mod hold;
mod ledger;
mod share;
mod shortage;
mod work;

pub use hold::Hold;
pub use ledger::{Account, Unsent};
pub use share::{Purpose, Share};
pub use shortage::Shortage;
pub use work::Work;

#[cfg(test)]
mod tests;
