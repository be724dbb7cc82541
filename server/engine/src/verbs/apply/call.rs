//! The steps of one Apply: plan, the objects wave by wave, wait, prune.

use std::mem::take;
use std::sync::Arc;

use applyd_api::v1::{ApplyError, ApplyRequest, ApplyResponse, ReadyState};
use applyd_decide::item::Item;
use applyd_decide::order::{Outsiders, waves};
use applyd_decide::ownership;
use applyd_decide::prune::{is_empty, wanted, waves_before_parent};
use applyd_decide::request::ApplyOptions;
use tokio::sync::mpsc;

use super::pass::{Call, Mode, Pass};
use super::{prune, rules};
use crate::events::{Stream, Writer};
use crate::verbs::context::Context;
use crate::verbs::set::{Members, Opening};
use crate::verbs::wait::{Awaited, shortfall, wait};
use crate::verbs::{owner, plan};

pub async fn apply(
    context: &Context,
    request: ApplyRequest,
    events: mpsc::Sender<ApplyResponse>,
) -> Result<(), ApplyError> {
    let (options, items) = prepare(context, request).await?;
    let members = open_set(context, &options, &items).await?;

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
    let mut not_ready = None;
    let mut ended = carry_out(call, members.as_ref(), &mut not_ready).await;
    if let Some(members) = &members {
        ended = ended.and(members.fence.release(None).await);
    }

    stream.finish(ended, not_ready).await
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
    if let Some(owner) = &options.owner
        && let Some(resource) = owner::resource(session, owner).await?
    {
        options.scope_owner(&resource)?;
    }
    let items = plan::arrange(session, items, &options.namespace, Outsiders::Refuse).await?;

    rules::check_paths(session, &items).await?;
    ownership::check_reach(&options, &items)?;

    Ok((Arc::new(options), items.into_iter().map(Arc::new).collect()))
}

/// None if the call does not prune, or its set is to be left as it is.
async fn open_set(
    context: &Context,
    options: &ApplyOptions,
    items: &[Arc<Item>],
) -> Result<Option<Members>, ApplyError> {
    let Some(prune) = &options.prune else {
        return Ok(None);
    };

    let named = items.iter().filter_map(|it| it.address.as_ref().ok());
    let opening = Opening {
        context,
        set: &prune.set,
        wanted: wanted(options, prune, items)?,
        named: named.collect(),
        is_empty: is_empty(options, items),
        dry_run: options.dry_run,
    };
    opening.open().await
}

/// The error is one of the call as a whole. Those of single objects go to the
/// stream.
async fn carry_out(
    call: Call<'_>,
    members: Option<&Members>,
    not_ready: &mut Option<String>,
) -> Result<(), ApplyError> {
    let (options, session) = (call.options, &call.context.session);

    if options.preflight && !options.dry_run && !preflight(call, members).await {
        return Ok(());
    }

    let mut applied = apply_objects(call, members).await?;
    if call.stream.has_failures() {
        return Ok(());
    }

    if let Some(limit) = options.wait
        && shortfall(&applied, ReadyState::Ready).is_some()
    {
        if let Some(members) = members {
            members.step_aside().await?;
        }
        wait(session, call.stream, &mut applied, ReadyState::Ready, limit).await?;
    }

    *not_ready = shortfall(&applied, ReadyState::Ready);
    if let Some(members) = members {
        let not_gone = prune::prune(call, members, &applied).await?;
        *not_ready = not_ready.take().or(not_gone);
    }
    Ok(())
}

/// Says whether every object passed.
async fn preflight(call: Call<'_>, members: Option<&Members>) -> bool {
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
    members: Option<&Members>,
) -> Result<Vec<Awaited>, ApplyError> {
    let mut pass = Pass::new(call, Mode::Reported);
    let waves = waves(call.items);
    let (Some(Members { fence, .. }), false) = (members, call.options.dry_run) else {
        pass.run(&waves, members).await;
        return Ok(pass.into_applied());
    };

    let (early, is_outdated, exists) = {
        let tenure = fence.tenure().await;
        let early = match tenure.parent() {
            Some(_) => 0,
            None => waves_before_parent(tenure.set(), call.items, &waves),
        };
        (early, tenure.is_outdated(), tenure.exists())
    };
    let (early, late) = waves.split_at(early);
    pass.run(early, members).await;

    if is_outdated && let Err(error) = fence.hold(&call.context.session).await {
        let reason = "it is not applied, because prune could not record its kind";
        pass.skip_rest(reason).await;
        return Err(error);
    }

    let fenced = Context {
        fence: exists.then(|| Arc::clone(fence)),
        ..call.context.clone()
    };
    let mut pass = pass.within(&fenced);
    pass.run(late, members).await;
    Ok(pass.into_applied())
}
