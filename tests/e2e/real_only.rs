//! The scenarios that need what the fake lacks: admission, RBAC, controllers, aggregation.

mod admission;
mod collectors;
mod controllers;
mod discovery;
mod evidence;
mod helm;
mod kubeconfigs;
mod life;
mod node;
mod printed_roles;
mod rights;
mod safeguards;
mod tls;
mod upgrade;
mod watching;
