//! The merge crate through its public interface. Expected objects, owners and messages are those
//! of kube-apiserver 1.34.
#![cfg(test)]

mod apply;
mod coercion;
mod lists;
mod openapi;
mod owners;
mod properties;
mod quantities;
mod reading;
mod scenario;
