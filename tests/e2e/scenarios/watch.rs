//! docs/watch.md.

mod costs;
mod gaps;
mod inputs;
mod streams;
mod triggers;
