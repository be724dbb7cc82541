//! The steps of one Apply: plan, the objects wave by wave, wait, prune.

use std::mem::take;
use std::sync::Arc;

use applyd_api::v1::{ApplyError, ApplyRequest, ApplyResponse, ReadyState};
use applyd_decide::item::Item;
use applyd_decide::order::{Outsiders, waves};
use applyd_decide::ownership;
use applyd_decide::request::ApplyOptions;
use tokio::sync::mpsc;

use super::members::Members;
use super::pass::{Call, Mode, Pass};
use super::{prune, rules};
use crate::cluster::{Freshness, Session};
use crate::events::{Stream, Writer};
use crate::verbs::context::Context;
use crate::verbs::plan;
use crate::verbs::wait::{Awaited, shortfall, wait};

pub async fn apply(
    context: &Context,
    request: ApplyRequest,
    events: mpsc::Sender<ApplyResponse>,
) -> Result<(), ApplyError> {
    let (options, items) = prepare(context, request).await?;
    let members = match &options.prune {
        Some(prune) => Some(Members::list(context, &options, prune, &items).await?),
        None => None,
    };

    let writer = Writer {
        manager: options.manager.clone(),
        dry_run: options.dry_run,
    };
    let names = items.iter().map(|item| &item.name).collect();
    let stream = Stream::start(events, writer, names).await;

    let call = Call {
        context,
        options: &options,
        items: &items,
        stream: &stream,
    };
    let mut applied = Vec::new();
    let ended = carry_out(call, members, &mut applied).await;

    stream
        .finish(ended, shortfall(&applied, ReadyState::Ready))
        .await
}

/// All that can refuse the call as a whole, before anything is written.
async fn prepare(
    context: &Context,
    mut request: ApplyRequest,
) -> Result<(Arc<ApplyOptions>, Vec<Arc<Item>>), ApplyError> {
    let session = &context.session;
    let manifests = take(&mut request.manifests);
    let mut options = ApplyOptions::parse(request, session.default_namespace())?;

    let items = plan::read(context, manifests).await?;
    scope_owner(session, &mut options).await?;
    let items = plan::arrange(session, items, &options.namespace, Outsiders::Refuse).await?;

    rules::check_paths(session, &items).await?;
    ownership::check_reach(&options, &items)?;

    Ok((Arc::new(options), items.into_iter().map(Arc::new).collect()))
}

/// An owner of a kind that is not served, as in a unit test without its CRD, is
/// taken at its word.
async fn scope_owner(session: &Session, options: &mut ApplyOptions) -> Result<(), ApplyError> {
    let Some(owner) = &options.owner else {
        return Ok(());
    };
    let kind = &owner.name.kind;
    let mut resource = session.resource_as_of(kind, Freshness::Recent).await?;

    // An owner without a namespace is not judged by an old answer that doubts it.
    if owner.namespace().is_empty() && resource.as_ref().is_none_or(|it| it.namespaced) {
        resource = session.resource_as_of(kind, session.this_call()).await?;
    }

    match resource {
        Some(resource) => options.scope_owner(&resource),
        None => Ok(()),
    }
}

/// The error is one of the call as a whole. Those of single objects go to the
/// stream.
async fn carry_out(
    call: Call<'_>,
    mut members: Option<Members<'_>>,
    applied: &mut Vec<Awaited>,
) -> Result<(), ApplyError> {
    let (options, session) = (call.options, &call.context.session);

    if options.preflight && !options.dry_run && !preflight(call, members.as_ref()).await {
        return Ok(());
    }

    *applied = apply_objects(call, &mut members).await?;
    if call.stream.has_failures() {
        return Ok(());
    }

    if let Some(limit) = options.wait {
        wait(session, call.stream, applied, ReadyState::Ready, limit).await?;
    }
    match members {
        Some(members) => prune::prune(call, members, applied).await,
        None => Ok(()),
    }
}

/// Says whether every object passed.
async fn preflight(call: Call<'_>, members: Option<&Members<'_>>) -> bool {
    let mut pass = Pass::new(call, Mode::Preflight);
    pass.run(&waves(call.items), members).await;

    if pass.has_failures() {
        let reason = "another object failed the preflight, so nothing was written";
        pass.skip_rest(reason).await;
        return false;
    }
    true
}

async fn apply_objects(
    call: Call<'_>,
    members: &mut Option<Members<'_>>,
) -> Result<Vec<Awaited>, ApplyError> {
    let mut pass = Pass::new(call, Mode::Reported);
    let waves = waves(call.items);
    let Some(members) = members else {
        pass.run(&waves, None).await;
        return Ok(pass.into_applied());
    };

    let (early, late) = waves.split_at(members.waves_before_parent(call.items, &waves));
    pass.run(early, Some(members)).await;

    if !call.options.dry_run
        && let Err(error) = members.record_new_kinds().await
    {
        let reason = "it is not applied, because prune could not record its kind";
        pass.skip_rest(reason).await;
        return Err(error);
    }

    pass.run(late, Some(members)).await;
    Ok(pass.into_applied())
}
