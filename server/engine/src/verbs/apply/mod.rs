//! Apply.
//!
//! `call` has the steps of the whole call, and `pass` goes through its objects
//! wave by wave. `object` takes one of them from its manifest to its report,
//! `attempt` follows the remedies for one read of it, and `sender` makes the
//! requests.

mod attempt;
mod call;
mod definition;
mod follow_up;
mod migrate;
mod object;
mod pass;
mod prune;
mod reads;
mod record;
mod recreate;
mod rules;
mod scale;
mod sender;
mod validate;

pub use call::apply;
