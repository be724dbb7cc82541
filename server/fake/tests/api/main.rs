//! The fake through its public surface. What it shares with the real server is tested in tests/conformance.

#![cfg(test)]

mod client;
mod control;
mod left_out;
mod limits;
mod malformed;
mod protocol;
