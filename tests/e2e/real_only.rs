//! The scenarios that need what the fake lacks: admission, RBAC, controllers, aggregation.

mod admission;
mod controllers;
mod discovery;
mod evidence;
mod helm;
mod life;
mod node;
mod rights;
mod safeguards;
mod upgrade;
mod watching;
