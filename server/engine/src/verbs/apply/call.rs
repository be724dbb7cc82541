//! The steps of one Apply: plan, the objects wave by wave, wait, prune.

use std::mem::take;
use std::sync::Arc;

use applyd_api::v1::{ApplyError, ApplyRequest, ApplyResponse, Manifest};
use applyd_decide::event::{Journal, failure_of};
use applyd_decide::item::Item;
use applyd_decide::leftover_search::Search;
use applyd_decide::order::{Outsiders, waves};
use applyd_decide::plan::check_options;
use applyd_decide::prune::{is_empty, wanted};
use applyd_decide::release::Release;
use applyd_decide::request::ApplyOptions;
use applyd_decide::{bookkeeping, ownership};

use super::ongoing::Call;
use super::pass::{Mode, Pass};
use super::rollout::Rollout;
use super::watched::Watched;
use super::{events, release, rules};
use crate::events::{Outlet, Outlook, Stream, Writer};
use crate::verbs::context::Context;
use crate::verbs::set::{Members, Opening};
use crate::verbs::{owner, plan, readiness};

/// A call that nothing has refused as a whole. Nothing is written yet.
struct Prepared {
    items: Vec<Arc<Item>>,
    release: Option<Release>,
    members: Option<Members>,
    /// The call's, and with its visit if it has one.
    context: Context,
    warnings: Vec<String>,
}

pub async fn apply(
    context: &Context,
    mut request: ApplyRequest,
    events: Outlet<ApplyResponse>,
) -> Result<(), ApplyError> {
    let session = &context.session;
    let manifests = take(&mut request.manifests);
    let mut options = ApplyOptions::parse(request, session.default_namespace())?;

    let Prepared {
        items,
        release,
        members,
        context,
        warnings,
    } = match prepare(context, &mut options, manifests).await {
        Ok(prepared) => prepared,
        Err(error) => {
            events::record(session, &options, &Journal::default(), Some(&error)).await;
            return Err(error);
        }
    };

    let writer = Writer {
        manager: options.manager.clone(),
        dry_run: options.dry_run,
    };
    let names = items.iter().map(|item| &item.name).collect();
    let stream = Stream::start(events, writer, names).await;

    let options = Arc::new(options);
    let call = Call {
        context: &context,
        options: &options,
        items: &items,
        stream: &stream,
        members: members.as_ref(),
    };
    let mut outlook = Outlook::default();
    let mut ended = carry_out(call, release, &mut outlook).await;
    if let Some(members) = members {
        ended = ended.and(members.fence.release(None).await);
        let is_complete = ended.is_ok() && !stream.has_failures();
        members.close(&context, is_complete).await;
    }
    outlook.is_watched = context.visit.as_ref().is_some_and(|it| it.is_watched());

    let (mut summary, journal) = stream.summarise(ended, outlook);
    let failure = failure_of(&summary);
    let warning = events::record(session, &options, &journal, failure.as_ref()).await;
    summary.warnings.extend(warnings.into_iter().chain(warning));
    stream.end(summary).await
}

async fn prepare(
    context: &Context,
    options: &mut ApplyOptions,
    manifests: Vec<Manifest>,
) -> Result<Prepared, ApplyError> {
    let session = &context.session;

    let items = plan::read(context, manifests).await?;
    let mut owners = None;
    if let Some(owner) = &options.owner
        && let Some(resource) = owner::resource(session, owner).await?
    {
        options.scope_owner(owners.insert(resource))?;
    }
    let mut items = plan::arrange(session, items, &options.namespace, Outsiders::Refuse).await?;

    check_options(options, &items)?;
    rules::check_paths(session, &items).await?;
    ownership::check_reach(options, &items)?;

    let mut release = None;
    if let Some(set) = options.set()
        && options.helm_hooks
        && items.iter().any(|item| options.governs(item))
    {
        let release = release.insert(release::read(session, options, set, &items).await?);
        items = release.arrange(items)?;
    }
    readiness::prepare(context, &options.readiness_rules, &mut items).await?;

    let items: Vec<_> = items.into_iter().map(Arc::new).collect();
    let watched = Watched::find(context, options, &items, owners).await;
    let context = Context {
        visit: watched.as_ref().map(|it| Arc::clone(&it.visit)),
        ..context.clone()
    };

    let members = open_set(&context, options, &items).await?;
    if let Some(watched) = &watched {
        watched.begin(session).await;
    }

    let mut warnings = watched.map(|it| it.warnings).unwrap_or_default();
    warnings.extend_from_slice(members.as_ref().map_or(&[], Members::warnings));
    Ok(Prepared {
        items,
        release,
        members,
        context,
        warnings,
    })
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

    let records = bookkeeping::members(options, items);
    let named = items.iter().filter_map(|it| it.address.as_ref().ok());
    let opening = Opening {
        context,
        set: &prune.set,
        wanted: wanted(options, prune, items)?,
        named: named.chain(&records).collect(),
        is_empty: is_empty(options, items),
        dry_run: options.dry_run,
        may_skip_lists: !options.always_send && !options.dry_run,
        successor: None,
        search: Search::of(options, items),
        noted: None,
    };
    opening.open().await
}

/// The error is one of the call as a whole. Those of single objects go to the
/// stream.
async fn carry_out(
    call: Call<'_>,
    mut release: Option<Release>,
    outlook: &mut Outlook,
) -> Result<(), ApplyError> {
    if call.options.preflight && !call.options.dry_run && !preflight(call).await {
        return Ok(());
    }

    let mut rollout = Rollout::new(call);
    let ended = rollout.run(release.as_mut()).await;
    *outlook = rollout.outlook();
    if ended.is_err() || call.stream.has_failures() {
        return ended;
    }

    let pruning = rollout.pruning();
    let not_gone = if rollout.finish_hooks(release.as_mut()).await? {
        pruning.run_with_hooks().await?
    } else {
        pruning.run().await?
    };
    outlook.has_to_poll |= not_gone.is_some();
    outlook.not_ready = outlook.not_ready.take().or(not_gone);
    Ok(())
}

/// Says whether every object passed.
async fn preflight(call: Call<'_>) -> bool {
    let mut pass = Pass::new(call, Mode::Preflight);
    pass.run(&waves(call.items)).await;

    if pass.progress.has_failures() {
        let reason = "another object failed the preflight, so nothing was written";
        pass.skip_rest(reason).await;
        return false;
    }
    true
}
