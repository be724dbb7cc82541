//! Reading a request's text within the account of memory, and asking the
//! cluster where its objects go.

use std::sync::Arc;

use applyd_api::v1::patch_request::Patch;
use applyd_api::v1::{ApplyError, ErrorKind, Manifest, PatchRequest};
use applyd_decide::error::failure;
use applyd_decide::field_rules::FieldRules;
use applyd_decide::identity::{Kind, Subresource};
use applyd_decide::item::Item;
use applyd_decide::order::Outsiders;
use applyd_decide::plan;
use applyd_manifest::{Limits, Reader, weight};
use futures::{StreamExt, TryStreamExt, stream};

use super::context::Context;
use crate::account::{Shortage, Work};
use crate::cluster::Session;

/// Less text than this is read in well under a millisecond, and is not worth
/// another thread, unless its aliases expand past the memory that it may take.
const READ_INLINE_BYTES: usize = 32 << 10;
const READ_INLINE_MEMORY: usize = 8 << 20;
const PARALLEL_DISCOVERIES: usize = 8;

/// Without aliases, hardly any text grows more than this when it is parsed.
const MOST_GROWTH: usize = 128;
/// The names, the address and the like, of a call and of each of its objects.
const CALL_BYTES: usize = 16 << 10;
const ITEM_BYTES: usize = 2 << 10;

/// The objects to apply, with memory set aside for work on the largest.
pub async fn read(context: &Context, manifests: Vec<Manifest>) -> Result<Vec<Item>, ApplyError> {
    read_items(context, manifests, Work::least).await
}

/// The objects to delete, of which no copies are made.
pub async fn read_to_delete(
    context: &Context,
    manifests: Vec<Manifest>,
) -> Result<Vec<Item>, ApplyError> {
    read_items(context, manifests, |_| 0).await
}

/// Waits until there is room for a Patch, and returns the weight of its text.
pub async fn weigh_patch(
    context: &Context,
    request: &Arc<PatchRequest>,
) -> Result<usize, ApplyError> {
    let text_bytes = texts(request).iter().map(|text| text.len()).sum();
    let request = Arc::clone(request);

    let read = move |limits, memory: usize| {
        let mut weight = 0;
        for text in texts(&request) {
            let mut reader = Reader::within(limits, memory.saturating_sub(weight));

            // Any other fault is found again when the request is parsed.
            if reader.value(text).is_err() && reader.lacks_memory() {
                return Ok(None);
            }
            weight += reader.memory_spent();
        }

        Ok(Some(Parsed {
            value: weight,
            kept: CALL_BYTES,
            for_work: Work::least(weight),
        }))
    };
    read_in_room(context, text_bytes, read).await
}

fn texts(request: &PatchRequest) -> Vec<&str> {
    match &request.patch {
        Some(Patch::Edit(edit)) => vec![&edit.original, &edit.modified],
        Some(
            Patch::MergePatch(text) | Patch::JsonPatch(text) | Patch::StrategicMergePatch(text),
        ) => vec![text],
        None => Vec::new(),
    }
}

async fn read_items(
    context: &Context,
    manifests: Vec<Manifest>,
    for_work: fn(usize) -> usize,
) -> Result<Vec<Item>, ApplyError> {
    let text_bytes = manifests.iter().map(|it| it.content.len()).sum();
    let rules = manifests.iter().flat_map(|it| &it.rules);
    let watched = manifests.iter().flat_map(|it| &it.watch_fields);
    let watched = watched.map(|path| FieldRules::weight_of_path(path));
    let rules: usize = rules.map(FieldRules::weight).chain(watched).sum();

    let read = move |limits, memory: usize| {
        let Some(memory) = memory.checked_sub(rules) else {
            return Ok(None);
        };
        let mut reader = Reader::within(limits, memory);
        let items = match plan::read_with(&manifests, &mut reader) {
            Err(_) if reader.lacks_memory() => return Ok(None),
            items => items?,
        };

        let weights: Vec<_> = items.iter().map(|item| weight(&item.object)).collect();
        let beside = items.iter().map(|item| ITEM_BYTES + item.option_bytes);
        let objects = weights.iter().sum::<usize>() + beside.sum::<usize>();
        Ok(Some(Parsed {
            value: items,
            kept: CALL_BYTES + rules + objects,
            for_work: for_work(weights.into_iter().max().unwrap_or_default()),
        }))
    };
    read_in_room(context, text_bytes, read).await
}

/// What was read, and the memory that it needs from here on.
struct Parsed<T> {
    value: T,
    kept: usize,
    for_work: usize,
}

/// Only parsing tells how much memory a text takes. So `read` gets some, and
/// says None if that is too little. All is then dropped before the wait for
/// more, since a call that waits must hold nothing.
async fn read_in_room<T: Send + 'static>(
    context: &Context,
    text_bytes: usize,
    read: impl Fn(Limits, usize) -> Result<Option<Parsed<T>>, ApplyError> + Send + Sync + 'static,
) -> Result<T, ApplyError> {
    let (share, limits) = (context.session.share(), context.limits);
    let ceiling = share.account().most_for_one_call();
    let read = Arc::new(read);

    let mut least = ceiling.min(CALL_BYTES + text_bytes);
    let mut most = CALL_BYTES + MOST_GROWTH * text_bytes;
    loop {
        let hold = share.enter(least, most, context.session.deadline()).await?;
        let (memory, read) = (hold.bytes(), Arc::clone(&read));

        // The hold goes along, since the thread outlives a cancelled call.
        let read = move || (read(limits, memory), hold);
        let (parsed, hold) = if text_bytes < READ_INLINE_BYTES && memory < READ_INLINE_MEMORY {
            read()
        } else {
            let ended = tokio::task::spawn_blocking(read).await;
            ended.map_err(|_| failure(ErrorKind::Unavailable, "applyd is stopping"))?
        };

        (least, most) = match parsed? {
            Some(parsed) => match share.keep(hold, parsed.kept, parsed.for_work) {
                Ok(()) => return Ok(parsed.value),
                Err(Shortage::ForNow) => (memory.max(parsed.kept + parsed.for_work), 0),
                Err(shortage) => return Err(shortage.into()),
            },
            None if memory < ceiling => (ceiling.min(2 * memory), 16 * memory),
            None => return Err(Shortage::ForGood(ceiling).into()),
        };
    }
}

/// Finds each item's address, and puts the items in the order of work.
pub async fn arrange(
    session: &Session,
    items: Vec<Item>,
    namespace: &str,
    outsiders: Outsiders,
) -> Result<Vec<Item>, ApplyError> {
    let discover = |(kind, subresource): (Kind, Subresource)| async move {
        let resource = match session.resource(&kind, subresource).await {
            Ok(Some(resource)) => Ok(resource),
            Ok(None) => Err(session.unknown_kind(&kind).await),
            // With no cluster to talk to, one line says more than a failure for
            // each object.
            Err(it) if it.is_unanswered() || it.code == 401 => return Err(it.to_error()),
            Err(refusal) => Err(refusal.to_error()),
        };
        Ok((kind, resource))
    };

    let mut resources = plan::defined_resources(&items);
    let discovered: Vec<_> = stream::iter(plan::undiscovered(&items, &resources))
        .map(discover)
        .buffered(PARALLEL_DISCOVERIES)
        .try_collect()
        .await?;
    resources.extend(discovered);

    plan::arrange(items, &resources, namespace, outsiders)
}
