//! A set in the cluster, for Apply and Finalize alike. `members` opens and
//! lists it, and `sweep` deletes what is due.

mod fence_off;
mod members;
mod sweep;

pub use members::{Members, Opening};
pub use sweep::Sweep;
