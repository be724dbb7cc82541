//! Watch.
//!
//! `stream` serves one caller. `driver` runs all that a manager's streams share:
//! a `feed` for each watch of the API server, the `judge` of what those report,
//! and the `audit` of old proofs.

mod audit;
mod driver;
mod feed;
mod judge;
mod stream;

pub use stream::watch;
