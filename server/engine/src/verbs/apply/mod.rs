//! Apply.
//!
//! `call` has the steps of the whole call. `rollout` sees its objects through
//! their waits, by one `pass` over their waves after another. `object` takes one
//! of them from its manifest to its report, unless `skip` can answer from memory.
//! `attempt` follows the remedies for
//! one read of it, and `sender` makes the requests. `run` and `claims` put steps
//! of their own around `object`.

mod attempt;
mod baselines;
mod blockers;
mod bookkeeping;
mod call;
mod claims;
mod definition;
mod events;
mod follow_up;
mod intent;
mod migrate;
mod object;
mod ongoing;
mod pass;
mod previous;
mod progress;
mod prune;
mod reads;
mod record;
mod recreate;
mod release;
mod rollout;
mod rules;
mod run;
mod scale;
mod sender;
mod skip;
mod validate;
mod watched;

pub use call::apply;
pub(super) use object::apply_alone;
