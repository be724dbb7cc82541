//! The command line, as a user runs it. These scenarios hold on the fake and on a real cluster.

mod applying;
mod finalizing;
mod inspecting;
pub mod rbac;
mod removing;
mod rollouts;
pub mod shell;
mod watching;
