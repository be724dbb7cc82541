//! Watch: which changes call for another Apply, and when that is said.
//!
//! A [`Concern`] says what of one object matters to one set. It reduces each
//! version to a [`Gist`], and two of those give the cause of a trigger. An
//! [`Outbox`] holds what one reader has yet to hear.

mod concern;
mod gist;
mod outbox;
mod subject;
mod trail;

pub use concern::{Concern, Role, Selection};
pub use gist::Gist;
pub use outbox::{News, Outbox, REMINDER};
pub use subject::Subject;
pub use trail::Trail;
