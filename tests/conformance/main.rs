//! Holds the fake to a real API server, and to the clients that people use.

#![cfg(test)]

mod clients;
mod compare;
mod differential;
mod kinds;
mod lifecycles;
mod protobuf;
mod requests;
mod schemas;
mod served;
mod tables;
