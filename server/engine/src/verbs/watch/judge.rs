//! Judging the changes of watched objects, with the reads and the CEL that this takes.

use std::time::Duration;

use applyd_api::v1::{ApplyError, ErrorKind, Readiness, TriggerCause};
use applyd_decide::error::failure;
use applyd_decide::live::Live;
use applyd_decide::watch::{Gist, Role, Trail};

use crate::cluster::{Freshness, parse_object};
use crate::verbs::context::Context;
use crate::verbs::readiness::assess;
use crate::watch::{Case, Finding, Hearing, Hub, Seen, Told, Verdict};

/// A verdict that takes longer holds up the changes behind it.
const LIMIT: Duration = Duration::from_secs(10);
/// The read that only tells two causes apart.
const READ_LIMIT: Duration = Duration::from_secs(1);

/// Returns once no change is left that nobody is judging.
pub async fn judge_all(context: &Context, hub: &Hub) {
    while let Some((case, manager)) =
        hub.with_own_cases(|state| Some((state.next_case()?, state.manager.clone())))
    {
        let mut open = Open {
            hub,
            case: Some(&case),
        };
        let context = context.anew(LIMIT);
        let mut latest = case.latest.as_ref().and_then(|it| parse(&case, it));
        if case.may_be_unlabelled {
            let session = context.session.anew(READ_LIMIT);
            latest = session.get(&case.address).await.ok().flatten();
        }

        let trial = Trial {
            context: &context,
            manager: &manager,
            case: &case,
            latest: latest.as_ref(),
        };
        let mut verdicts = Vec::new();
        for hearing in &case.hearings {
            verdicts.push(trial.verdict(hearing).await.unwrap_or_else(|_| unclear()));
        }

        let is_unlabelled = case.may_be_unlabelled && latest.is_some();
        open.case = None;
        hub.with_own_cases(|state| state.close_case(&case, verdicts, is_unlabelled));
        tokio::task::consume_budget().await;
    }
}

/// Hands a case back if the feed that is judging it is stopped.
struct Open<'a> {
    hub: &'a Hub,
    case: Option<&'a Case>,
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        if let Some(case) = self.case {
            self.hub.with(|state| state.reopen_case(case));
        }
    }
}

/// A needless Apply costs little, and a missed one much.
fn unclear() -> Verdict {
    let finding = Finding {
        cause: TriggerCause::Resync,
        trail: Trail::default(),
        readiness: None,
    };

    Verdict {
        gist: None,
        finding: Some(finding),
    }
}

fn parse(case: &Case, seen: &Seen) -> Option<Live> {
    let object = parse_object(case.address.kind(), &seen.text.as_ref()?.unpack());
    object.ok().map(Live::from)
}

struct Trial<'a> {
    context: &'a Context,
    manager: &'a str,
    case: &'a Case,
    latest: Option<&'a Live>,
}

impl Trial<'_> {
    async fn verdict(&self, hearing: &Hearing) -> Result<Verdict, ApplyError> {
        let (case, concern) = (self.case, &*hearing.concern);
        let unheld = || failure(ErrorKind::TooLarge, "the object is not held");

        let after = match self.latest {
            Some(latest) => Some(self.gist(hearing, latest, None).await?),
            None if case.latest.is_some() => return Err(unheld()),
            None => None,
        };
        let revision = |seen: Option<&Seen>| seen.map(|it| it.revision);
        let is_same = revision(hearing.told.seen()) == revision(case.latest.as_ref());

        let old = || hearing.told.seen().and_then(|it| parse(case, it));
        let before = match &hearing.told {
            Told::Nothing | Told::Absent => None,
            Told::Version { gist: Some(it), .. } => Some(Gist::clone(it)),
            Told::Version { readiness, .. } => {
                let old = if is_same { self.latest.cloned() } else { old() };
                Some(
                    self.gist(hearing, &old.ok_or_else(unheld)?, readiness.clone())
                        .await?,
                )
            }
        };

        let mut cause = Gist::cause(concern.role(), before.as_ref(), after.as_ref());
        if let (Some(before), Some(after), true) = (&before, &after, hearing.trusts_manager) {
            cause = cause.filter(|_| !before.is_followed_by_our_apply(after));
        }

        let mut trail = Trail::default();
        if let (Some(cause @ (TriggerCause::Drifted | TriggerCause::Changed)), Some(new)) =
            (cause, self.latest)
            && let Some(old) = old()
        {
            let schema = self
                .context
                .session
                .schema(case.address.kind(), Freshness::Recent)
                .await?;
            trail = Trail::new(
                concern,
                self.manager,
                (&case.address, &schema),
                [&old, new],
                cause,
            );
        }

        let readiness = after.as_ref().map(|it| it.readiness.clone());
        let finding = cause.map(|cause| Finding {
            cause,
            trail,
            readiness: readiness.filter(|_| cause == TriggerCause::Readiness),
        });
        Ok(Verdict {
            gist: after,
            finding,
        })
    }

    /// `reported` is the readiness that a call has given for this version.
    async fn gist(
        &self,
        hearing: &Hearing,
        live: &Live,
        reported: Option<Readiness>,
    ) -> Result<Gist, ApplyError> {
        let (concern, address) = (&*hearing.concern, &self.case.address);
        let (context, kind) = (self.context, address.kind());

        let readiness = match (concern.criteria(), reported) {
            (None, _) => Readiness::default(),
            (Some(_), Some(reported)) => reported,
            (Some(criteria), None) => {
                assess(context, kind, live, criteria, Freshness::Recent).await?
            }
        };
        let schema = match concern.role() {
            Role::Child | Role::Owner(Some(_)) => {
                context.session.schema(kind, Freshness::Recent).await?
            }
            _ => applyd_merge::Schema::untyped(),
        };
        Ok(Gist::new(
            concern,
            self.manager,
            (address, &schema),
            live,
            readiness,
        ))
    }
}
