//! The body of one apply, with the preconditions that it rests on.
//!
//! `state` has the value and the requests that it makes, `compose` the ways to
//! get one, and `revise` what a refusal or a reply makes of one.

mod compose;
mod revise;
mod state;

pub use state::{Draft, Purpose};
