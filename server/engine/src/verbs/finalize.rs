//! Finalize: removing an owner's sets, without ever waiting for a member to go.

use std::collections::{BTreeMap, BTreeSet};

use applyd_api::v1::{ApplyError, FinalizeRequest, FinalizeResponse, ReadyState};
use applyd_decide::applyset::{self, Inventory};
use applyd_decide::error::Detail;
use applyd_decide::prune::{Prune, Step};
use applyd_decide::request::{FinalizeOptions, PruneOptions};
use applyd_decide::tenure::Whereabouts;

use super::awaited::shortfall;
use super::context::Context;
use super::finalizer::Noted;
use super::set::{Opening, Sweep};
use super::{finalizer, owner};
use crate::cluster::Session;
use crate::events::{Outlet, Stream, Writer};

pub async fn finalize(
    context: &Context,
    request: FinalizeRequest,
    events: Outlet<FinalizeResponse>,
) -> Result<(), ApplyError> {
    let session = &context.session;
    let mut options = FinalizeOptions::parse(request, session.default_namespace())?;
    if let Some(resource) = owner::resource(session, &options.owner).await? {
        options.owner.scope(&resource)?;
    }

    let noted = finalizer::notes(context, &options).await?;
    let mut sets = Vec::new();
    for (prune, inventory) in find_sets(session, &options, &noted).await?.into_values() {
        let opening = Opening {
            context,
            set: &prune.set,
            wanted: Whereabouts::default(),
            named: Vec::new(),
            is_empty: true,
            dry_run: options.dry_run,
            may_skip_lists: false,
            successor: None,
            search: None,
            noted: inventory,
        };
        if !options.dry_run {
            context.watches.retire(&prune.set);
        }
        if let Some(members) = opening.open().await? {
            sets.push((members, prune));
        }
    }

    let mut sweeps = Vec::new();
    for (members, prune) in &sets {
        let prune = Prune::of_whole_set(prune, options.dry_run);
        sweeps.push(Sweep::new(context, members, prune)?);
    }

    let steps: BTreeSet<Step> = sweeps.iter().flat_map(Sweep::steps).collect();
    let mut names = Vec::new();
    for &step in &steps {
        names.extend(sweeps.iter().flat_map(|sweep| sweep.names(step)));
    }
    let writer = Writer {
        manager: options.manager.clone(),
        dry_run: options.dry_run,
    };
    let stream = Stream::start(events, writer, names.iter().collect()).await;

    let mut not_ready = remove_in_steps(&mut sweeps, steps, &stream).await;
    let mut ended = Ok(());
    for sweep in sweeps {
        match sweep.finish().await {
            Ok(unsettled) => not_ready = not_ready.or(unsettled),
            Err(error) => ended = ended.and(Err(error)),
        }
    }

    let is_ready = ended.is_ok() && not_ready.is_none() && !stream.has_failures();
    if is_ready && (options.finalizer.is_some() || !noted.notes.is_empty()) {
        ended = finalizer::remove(context, &options, &noted.notes).await;
    }
    stream.finish(ended, not_ready).await
}

/// By their ids. All calls take their turns in that order, so none can deadlock.
async fn find_sets(
    session: &Session,
    options: &FinalizeOptions,
    noted: &Noted,
) -> Result<BTreeMap<String, (PruneOptions, Option<Inventory>)>, ApplyError> {
    let config_maps = options.unnamed_set().parent().collection.clone();
    let parents = session.list(&config_maps, applyset::ID, usize::MAX).await;
    let parents = parents.map_err(|it| it.to_error().about("cannot look for the owner's sets"))?;

    let mut sets = BTreeMap::new();
    for name in parents.names() {
        if let Some(parent) = parents.get(name)?
            && let Some(prune) = options.set_of(&parent)
        {
            sets.insert(prune.set.id().to_owned(), (prune, None));
        }
    }
    for (prune, inventory) in options.noted_sets(&noted.notes) {
        let inventory = noted.can_stand_in.then_some(inventory);
        sets.insert(prune.set.id().to_owned(), (prune, inventory));
    }
    Ok(sets)
}

/// A step begins only once the one before is gone, in every set. Returns what
/// is still there.
async fn remove_in_steps(
    sweeps: &mut [Sweep<'_>],
    steps: BTreeSet<Step>,
    stream: &Stream<FinalizeResponse>,
) -> Option<String> {
    let mut obstacle: Option<String> = None;

    for step in steps {
        if let Some(obstacle) = &obstacle {
            let reason = format!("it has to wait. {obstacle}");
            for sweep in sweeps.iter_mut() {
                sweep
                    .hold_back(step, stream, |it| it.skipped(&reason))
                    .await;
            }
            continue;
        }

        let mut terminating = Vec::new();
        for sweep in sweeps.iter_mut() {
            let left = sweep.delete(step, stream).await;
            sweep.track(&left);
            terminating.extend(left);
        }

        if stream.has_failures() {
            obstacle = Some("A member that goes first could not be deleted".to_owned());
        } else if !sweeps.iter().any(Sweep::is_dry_run) {
            obstacle = shortfall(&terminating, ReadyState::Gone);
        }
    }
    obstacle
}
