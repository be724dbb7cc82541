//! Delete: the objects of a request, in the reverse of the order of Apply.

use std::sync::Arc;

use applyd_api::v1::{
    ApplyError, Basis, DeleteRequest, DeleteResponse, ErrorKind, ObjectRef, ReadyState,
    ResultAction,
};
use futures::{StreamExt, stream};
use serde_json::Value;
use tokio::sync::mpsc;
use tracing::Instrument;

use crate::{
    Engine,
    cluster::{Address, Collection, Session, Write},
    failure::{Detail, failure, invalid},
    identity::{Name, Subresource},
    object::{Object, check_preconditions},
    order::{Outsiders, waves},
    plan::{self, Item},
    readiness::readiness,
    removal::{Removal, Terms, remove},
    report::{Report, Reporter},
    wait::{Awaited, shortfall, wait},
};

pub async fn run(
    engine: &Engine,
    session: Session,
    request: DeleteRequest,
    events: mpsc::Sender<DeleteResponse>,
) -> Result<(), ApplyError> {
    let DeleteRequest {
        manifests,
        objects,
        owner,
        namespace,
        dry_run,
        orphan_dependents,
        wait: limit,
    } = request;
    let limit = plan::wait_limit(limit)?.filter(|_| !dry_run);
    if owner.as_ref().is_some_and(|owner| owner.uid.is_empty()) {
        return Err(invalid("owner needs its uid"));
    }
    let namespace = plan::default_namespace(
        &session,
        &namespace,
        owner.as_ref().map(|it| it.namespace.as_str()),
    )?;
    let mut items = plan::read(manifests, engine.limits).await?;
    if items.len().saturating_add(objects.len()) > engine.limits.max_objects {
        let limit = engine.limits.max_objects;
        return Err(failure(
            ErrorKind::TooLarge,
            format!("a call may hold at most {limit} objects"),
        ));
    }
    for (index, reference) in objects.iter().enumerate() {
        items.push(named(reference, format!("objects[{index}]"))?);
    }
    if let Some(item) = items
        .iter()
        .find(|item| item.options.subresource != Subresource::None)
    {
        return Err(invalid("a subresource cannot be deleted").about(&item.origin));
    }
    let items = plan::arrange(&session, items, &namespace, Outsiders::Ignore).await?;

    let reporter = Reporter::start(
        events,
        Write {
            manager: "",
            dry_run,
        },
        items.iter().rev(),
    )
    .await;
    let terms = Terms {
        guard_version: false,
        orphan_dependents,
        dry_run,
    };
    let call = Call {
        engine,
        session,
        owner_uid: owner.map(|owner| owner.uid),
        terms,
    };
    let mut remaining = call.delete_all(&items, &reporter).await;
    let waited = match limit.filter(|_| !reporter.has_failures()) {
        Some(limit) => {
            wait(
                &call.session,
                &reporter,
                &mut remaining,
                ReadyState::Gone,
                limit,
            )
            .await
        }
        None => Ok(()),
    };
    reporter
        .finish(waited, shortfall(&remaining, ReadyState::Gone))
        .await
}

fn named(reference: &ObjectRef, origin: String) -> Result<Item, ApplyError> {
    let name = Name::from_reference(reference).map_err(|error| error.about(&origin))?;
    Item::new(name.with_preconditions(reference), origin)
}

struct Call<'a> {
    engine: &'a Engine,
    session: Session,
    owner_uid: Option<String>,
    terms: Terms,
}

/// An object that stays, and so keeps those that it needs: a Namespace would take it along.
struct Holder {
    name: Name,
    failed: bool,
}

impl Call<'_> {
    /// Returns the objects that are still there, held by finalizers.
    async fn delete_all(
        &self,
        items: &[Item],
        reporter: &Reporter<DeleteResponse>,
    ) -> Vec<Awaited> {
        let mut holders: Vec<Option<Arc<Holder>>> = vec![None; items.len()];
        let mut remaining = Vec::new();
        for wave in waves(items).into_iter().rev() {
            let held = &holders;
            let work = stream::iter(wave.rev()).map(|position| async move {
                let item = &items[position];
                let span = tracing::info_span!("object", object = %item.name);
                let (report, remains) = self
                    .delete_one(item, held[position].as_deref())
                    .instrument(span)
                    .await;
                reporter.result(&report, &item.object).await;
                (position, report.action(), remains)
            });
            let ended: Vec<_> = work
                .buffer_unordered(self.engine.concurrency)
                .collect()
                .await;
            for (position, action, remains) in ended {
                remaining.extend(remains);
                if matches!(action, ResultAction::Failed | ResultAction::Skipped) {
                    let Item { name, needs, .. } = &items[position];
                    let holder = Arc::new(Holder {
                        name: name.clone(),
                        failed: action == ResultAction::Failed,
                    });
                    needs
                        .iter()
                        .for_each(|&need| holders[need] = Some(Arc::clone(&holder)));
                }
            }
        }
        remaining
    }

    async fn delete_one(&self, item: &Item, holder: Option<&Holder>) -> (Report, Option<Awaited>) {
        let mut report = Report::of(item, Ok((ResultAction::Unchanged, Basis::Server)));
        match holder {
            _ if item.options.retain => return (report.skipped("it is retained"), None),
            Some(Holder {
                name,
                failed: false,
            }) => {
                return (report.skipped(format!("{name} needs it")), None);
            }
            Some(Holder { name, failed: true }) => {
                let message = format!("it is kept for {name}, which could not be deleted");
                return (
                    Report::of(item, Err(failure(ErrorKind::DependencyFailed, message))),
                    None,
                );
            }
            None => {}
        }
        match self.delete_live(item, &mut report).await {
            Ok(remains) => (report, remains),
            Err(error) => (
                Report {
                    ending: Err(error),
                    ..report
                },
                None,
            ),
        }
    }

    async fn delete_live(
        &self,
        item: &Item,
        report: &mut Report,
    ) -> Result<Option<Awaited>, ApplyError> {
        let Some(address) = self.address(item).await? else {
            report
                .warnings
                .push(format!("the cluster does not serve {}", item.name.kind));
            return Ok(None);
        };
        report.live = self.session.get(&address).await?;
        let Some(live) = &report.live else {
            return Ok(None);
        };
        let guard_version = self.owner_uid.is_some() || !item.object.resource_version().is_empty();
        let objection = |live: &Value| {
            check_preconditions(&item.object, Some(live))?;
            match &self.owner_uid {
                Some(uid)
                    if live
                        .controller()
                        .is_none_or(|controller| controller["uid"] != **uid) =>
                {
                    Err(failure(
                        ErrorKind::NotOwned,
                        "the owner does not control it, so it is not deleted",
                    ))
                }
                _ => Ok(None),
            }
        };
        let removal = remove(
            &self.session,
            &address,
            live,
            Terms {
                guard_version,
                ..self.terms
            },
            objection,
        );
        let removal = removal.await;
        self.engine.proofs.doubt(&address);
        let Removal::Deleted(remains) = removal? else {
            return Ok(None);
        };
        report.ending = Ok((ResultAction::Deleted, Basis::Server));
        Ok(remains.map(|_| Awaited {
            address,
            uid: live.uid().to_owned(),
            readiness: readiness(ReadyState::Terminating, "it is being deleted"),
        }))
    }

    /// None if its kind is gone, and the object with it. Any served version will do for a delete.
    async fn address(&self, item: &Item) -> Result<Option<Address>, ApplyError> {
        match &item.address {
            Err(error) if error.kind() == ErrorKind::UnknownKind => {
                let resource = self
                    .session
                    .preferred_resource(item.name.kind.group_kind())
                    .await?;
                Ok(resource
                    .map(|it| Collection::new(it, &item.name.namespace).address(&item.name.name)))
            }
            address => address.clone().map(Some),
        }
    }
}
