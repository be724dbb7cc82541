//! Holds the fake to a real API server, and to the clients that people use.

#![cfg(test)]

mod access;
mod admission;
mod clients;
mod compare;
mod damage;
mod differential;
mod kinds;
mod lifecycles;
mod protobuf;
mod requests;
mod schemas;
mod served;
mod tables;
mod testing;
