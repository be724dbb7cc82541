//! What the steps of one Apply share.

use std::sync::Arc;

use applyd_api::v1::ApplyResponse;
use applyd_decide::item::Item;
use applyd_decide::request::ApplyOptions;

use crate::events::Stream;
use crate::verbs::context::Context;
use crate::verbs::set::Members;

/// An Apply whose stream has begun.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub context: &'a Context,
    pub options: &'a Arc<ApplyOptions>,
    /// In the order of work.
    pub items: &'a [Arc<Item>],
    pub stream: &'a Stream<ApplyResponse>,
    /// None if the call does not prune, or its set is to be left as it is.
    pub members: Option<&'a Members>,
}
