//! Delete: the objects of a request, in the reverse of the order of Apply.

use std::mem::take;

use applyd_api::v1::{
    ApplyError, Basis, DeleteRequest, DeleteResponse, ErrorKind, ReadyState, ResultAction,
};
use applyd_decide::address::{Address, Collection};
use applyd_decide::deletion::{Deletion, held_warning, reason_to_hold_back};
use applyd_decide::error::failure;
use applyd_decide::item::Item;
use applyd_decide::live::Live;
use applyd_decide::order::{Outsiders, deletion_groups};
use applyd_decide::request::DeleteOptions;
use applyd_decide::{bookkeeping, keep_mark};
use futures::{StreamExt, stream};
use tokio::time::Instant;
use tracing::Instrument;

use super::awaited::{Awaited, shortfall};
use super::context::Context;
use super::plan;
use super::remove::{Removal, remove};
use super::wait::{Goal, end_of, wait};
use crate::events::{Outlet, Report, Stream, Writer};

pub async fn delete(
    context: &Context,
    mut request: DeleteRequest,
    events: Outlet<DeleteResponse>,
) -> Result<(), ApplyError> {
    let session = &context.session;
    let manifests = take(&mut request.manifests);
    let options = DeleteOptions::parse(request, session.default_namespace())?;

    let items = plan::read_to_delete(context, manifests).await?;
    let items = options.all_items(items, context.limits)?;
    let items = plan::arrange(session, items, &options.namespace, Outsiders::Ignore).await?;

    let writer = Writer {
        manager: String::new(),
        dry_run: options.dry_run,
    };
    // Without a wait nothing is held back, since no later call may come.
    let groups = match options.wait {
        Some(_) => Vec::from(deletion_groups(&items)),
        None => vec![items.iter().rev().collect()],
    };
    let names = groups.iter().flatten().map(|item| &item.name).collect();
    let stream = Stream::start(events, writer, names).await;

    let mut call = Call {
        context,
        options: &options,
        items: &items,
        stream: &stream,
        dependents: vec![None; items.len()],
        remaining: Vec::new(),
        until: None,
    };
    let ended = call.delete_in_turn(&groups).await;

    let not_gone = shortfall(&call.remaining, ReadyState::Gone);
    stream.finish(ended, not_gone).await
}

struct Call<'a> {
    context: &'a Context,
    options: &'a DeleteOptions,
    items: &'a [Item],
    stream: &'a Stream<DeleteResponse>,
    /// By position.
    dependents: Vec<Option<Dependent>>,
    /// The objects that finalizers still hold.
    remaining: Vec<Awaited>,
    /// When the wait is over, once it has begun.
    until: Option<Instant>,
}

/// An object that stays, by its position. It keeps those that it needs: a
/// Namespace would take it along.
#[derive(Clone, Copy)]
enum Dependent {
    Skipped(usize),
    Failed(usize),
}

impl Call<'_> {
    async fn delete_in_turn(&mut self, groups: &[Vec<&Item>]) -> Result<(), ApplyError> {
        let mut waited = Ok(());

        for group in groups {
            if let Some(reason) = reason_to_hold_back(&waited, self.stream.has_failures()) {
                for item in group {
                    let report = Report::of(item).skipped(&reason);
                    self.stream.result(&report, &item.object).await;
                }
                continue;
            }

            self.delete_all(group).await;
            if !self.stream.has_failures() {
                waited = self.await_gone().await;
            }
        }
        waited
    }

    async fn await_gone(&mut self) -> Result<(), ApplyError> {
        let Some(limit) = self.options.wait else {
            return Ok(());
        };
        if self.remaining.is_empty() {
            return Ok(());
        }

        let until = *self
            .until
            .get_or_insert_with(|| end_of(&self.context.session, limit));
        wait(
            self.context,
            self.stream,
            &mut self.remaining,
            Goal::AllGone,
            until,
        )
        .await
    }

    async fn delete_all(&mut self, items: &[&Item]) {
        let waves = items.chunk_by(|a, b| a.wave == b.wave);
        let waves: Vec<Vec<usize>> = waves
            .map(|it| it.iter().map(|it| it.position).collect())
            .collect();

        for wave in waves {
            let ended: Vec<_> = stream::iter(wave)
                .map(|position| self.delete_and_report(position, self.dependents[position]))
                .buffer_unordered(self.context.concurrency)
                .collect()
                .await;

            for (position, action, remains) in ended {
                self.remaining.extend(remains);
                let dependent = match action {
                    ResultAction::Skipped => Dependent::Skipped(position),
                    ResultAction::Failed => Dependent::Failed(position),
                    _ => continue,
                };
                for &need in &self.items[position].needs {
                    self.dependents[need] = Some(dependent);
                }
            }
        }
    }

    async fn delete_and_report(
        &self,
        position: usize,
        dependent: Option<Dependent>,
    ) -> (usize, ResultAction, Option<Awaited>) {
        let item = &self.items[position];
        let span = tracing::info_span!("object", object = %item.name);

        let (report, remains) = match self.kept(item, dependent) {
            Some(report) => (report, None),
            None => {
                let mut report = Report::of(item);
                let delete = async {
                    let remains = self.delete_one(item, &mut report).await?;
                    self.forget_runs(item).await?;
                    Ok(remains)
                };
                match delete.instrument(span).await {
                    Ok(remains) => (report, remains),
                    Err(error) => (report.failed(error), None),
                }
            }
        };

        self.stream.result(&report, &item.object).await;
        (position, report.action(), remains)
    }

    /// The report, if the object is not to be deleted.
    fn kept(&self, item: &Item, dependent: Option<Dependent>) -> Option<Report> {
        if item.options.retain {
            return Some(Report::of(item).skipped("it is retained"));
        }

        Some(match dependent? {
            Dependent::Skipped(position) => {
                let name = &self.items[position].name;
                Report::of(item).skipped(format!("{name} needs it"))
            }
            Dependent::Failed(position) => {
                let name = &self.items[position].name;
                let message = format!("it is kept for {name}, which could not be deleted");
                Report::of(item).failed(failure(ErrorKind::DependencyFailed, message))
            }
        })
    }

    async fn delete_one(
        &self,
        item: &Item,
        report: &mut Report,
    ) -> Result<Option<Awaited>, ApplyError> {
        let session = &self.context.session;
        let Some(address) = self.address(item).await? else {
            let warning = format!("the cluster does not serve {}", item.name.kind);
            report.warnings.push(warning);
            return Ok(None);
        };

        report.live = session.get(&address).await?;
        let Some(live) = &report.live else {
            return Ok(None);
        };

        let objection = |live: &Live| self.options.check(item, live).err();
        let removal = remove(
            session,
            None,
            &address,
            live,
            self.options.deletion(item),
            objection,
        )
        .await;
        self.context.memory.invalidate(&address);

        let remains = match removal? {
            Removal::Deleted(remains) => remains,
            Removal::AlreadyGone => return Ok(None),
            Removal::Spared(error) => return Err(error),
        };
        report.result = Ok((ResultAction::Deleted, Basis::Server));
        if let Some(mark) = keep_mark::of(live) {
            let warning = format!("it has {mark}, but is deleted because the call names it");
            report.warnings.push(warning);
        }

        let Some(held) = remains else {
            return Ok(None);
        };
        report.warnings.extend(held_warning(address.kind(), &held));
        Ok(Some(Awaited::deleted(address, live)))
    }

    /// So that the Job runs again if all is installed again.
    async fn forget_runs(&self, item: &Item) -> Result<(), ApplyError> {
        if !item.options.run_once || self.options.dry_run {
            return Ok(());
        }
        let (session, address) = (&self.context.session, bookkeeping::runs_of(item));
        let Some(record) = session.get(&address).await? else {
            return Ok(());
        };

        let objection = |it: &Live| {
            let is_ours = bookkeeping::is_record(it) && self.options.fits_owner(it);
            (!is_ours).then_some(())
        };
        let deletion = Deletion::OF_THIS_VERSION;
        remove(session, None, &address, &record, deletion, objection).await?;
        Ok(())
    }

    /// None if its kind is gone, and the object with it. Any served version
    /// will do for a delete.
    async fn address(&self, item: &Item) -> Result<Option<Address>, ApplyError> {
        match &item.address {
            Err(error) if error.kind() == ErrorKind::UnknownKind => {}
            address => return address.clone().map(Some),
        }

        let name = &item.name;
        let resource = self
            .context
            .session
            .preferred_resource(name.kind.group_kind())
            .await?;
        Ok(resource.map(|it| Collection::new(it, &name.namespace).address(&name.name)))
    }
}
