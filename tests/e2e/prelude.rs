//! The words that scenarios are written in.

pub use std::thread;
pub use std::time::Duration;

pub use applyd_api::v1::Basis::*;
pub use applyd_api::v1::ErrorKind::*;
pub use applyd_api::v1::FieldPolicy::*;
pub use applyd_api::v1::ResultAction::*;
pub use applyd_api::v1::{ApplyRequest, ReadyState};
pub use applyd_harness::*;
pub use serde_json::{Value, json};

pub use crate::case::Case;
pub use crate::objects::*;
pub use crate::steps::*;
pub use crate::watching::*;
pub(crate) use crate::{scene, scene_with_controllers};
