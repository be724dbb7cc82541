//! Making fields ours ahead of an apply, so that the apply can remove them.
//!
//! This serves `migrate_from`, `take_over`, `stringData` that was applied without
//! applyd, a default that blocks a change, and a CRD that has changed. It is a write
//! of its own, so it is previewed first, and undone if the apply then fails.

mod fields;
mod parts;
mod patches;
pub(crate) mod versions;

pub(crate) use fields::Blocker;
pub use fields::Migration;
pub use patches::{Undo, check_tracked, claim, empty, hand_back};
