//! What tests and benchmarks need around applyd: real control planes, `applyd serve` processes, and
//! clients for both.
//!
//! Everything blocks, so that a scenario reads as a list of steps. A [`Scene`] is the place to start.
//! All traffic stays on loopback, and no process or folder outlives the program that made it.

mod applyd;
mod audit;
mod call;
mod cluster;
mod dead_cluster;
mod listener;
mod manifests;
mod outcome;
mod plane;
mod programs;
mod protocol;
mod sandbox;
mod scene;
mod tap;
mod waiting;
mod webhook;

pub use applyd::{Applyd, Serve};
pub use audit::AuditEvent;
pub use call::Call;
pub use cluster::{Cluster, Reply};
pub use dead_cluster::dead_cluster;
pub use listener::Listener;
pub use manifests::{ManifestOptions, Manifests, manifest, reference};
pub use outcome::{Event, Failure, Outcome};
pub use plane::{ControlPlane, PlaneOptions};
pub use programs::program;
pub use sandbox::{Process, Sandbox};
pub use scene::{MANAGER, Scene};
pub use tap::{Exchange, Hold, Tap};
pub use waiting::{PATIENCE, block_on, eventually};
pub use webhook::{Verdict, Webhook};
