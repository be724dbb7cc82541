//! Getting a call's objects applied, as far as they can be now or within its wait.

use std::collections::HashSet;
use std::mem::take;
use std::ops::Range;
use std::time::Duration;

use applyd_api::v1::ApplyError;
use applyd_decide::identity::Identity;
use applyd_decide::order::waves;
use applyd_decide::owner_hold::Hold;
use applyd_decide::prune::waves_before_parent;
use applyd_decide::release::Release;
use applyd_decide::rollout::reason_to_put_off_prune;
use tokio::time::{Instant, sleep_until};

use super::ongoing::Call;
use super::pass::{Mode, Pass};
use super::progress::State;
use super::prune::Pruning;
use super::{baselines, prune, release};
use crate::events::Outlook;
use crate::verbs::finalizer;
use crate::verbs::set::Members;
use crate::verbs::wait::{Goal, end_of, follow, ran_out};

/// How soon an object is tried again that waits for what no watch follows.
const PAUSE: Duration = Duration::from_millis(250);
/// The API server takes a moment to forget a webhook, or to free a port.
const RELEASE_TIME: Duration = Duration::from_secs(3);

pub struct Rollout<'a> {
    call: Call<'a>,
    pass: Pass<'a>,
    /// When the call's wait is over, once it has begun.
    until: Option<Instant>,
    has_waited: bool,
    /// The members that were pruned ahead of the rest.
    pruned_first: HashSet<Identity>,
}

impl<'a> Rollout<'a> {
    pub fn new(call: Call<'a>) -> Self {
        Self {
            call,
            pass: Pass::new(call, Mode::Reported),
            until: None,
            has_waited: false,
            pruned_first: HashSet::new(),
        }
    }

    /// Gives every object its result. The error is one of the call as a whole.
    pub async fn run(&mut self, release: Option<&mut Release>) -> Result<(), ApplyError> {
        let Call {
            context,
            options,
            items,
            ..
        } = self.call;
        if let Some(hold) = Hold::of(options, items)
            && !finalizer::is_known_to_hold(context, &hold).await
            && let Err(error) = finalizer::add(context, &hold, options.dry_run).await
        {
            let reason = "it is not applied, because the owner could not get its finalizer";
            self.pass.skip_rest(reason).await;
            return Err(error);
        }

        let waves = waves(self.call.items);
        let early = self.waves_before_parent(&waves).await;
        let (early, late) = waves.split_at(early);
        self.pass.run(early).await;

        if let Err(error) = self.begin(release).await {
            let reason = "it is not applied, because prune could not record its kind";
            self.pass.skip_rest(reason).await;
            self.pass.report_waiting().await;
            return Err(error);
        }
        if let Err(error) = self.note_baselines().await {
            let reason = "it is not applied, because that could restart pods";
            self.pass.skip_rest(reason).await;
            self.pass.report_waiting().await;
            return Err(error);
        }
        self.pass.run(late).await;

        let ended = self.go_on().await;
        self.pass.report_waiting().await;
        self.call.context.session.share().end_work();
        ended?;

        self.await_all().await
    }

    /// Notes that the hooks have run, if they have. Says whether that is news.
    pub async fn finish_hooks(&self, release: Option<&mut Release>) -> Result<bool, ApplyError> {
        let Some(release) = release else {
            return Ok(false);
        };
        let progress = &self.pass.progress;
        let mut hooks = self.call.items.iter().filter(|item| item.hook.is_some());

        let have_run = !progress.has_waiting() && hooks.all(|it| progress.is_ready(it.position));
        if release.has_run() || !have_run || self.call.options.dry_run {
            return Ok(false);
        }

        release.finish();
        release::store(&self.pass.context, &self.pass.so_far, release).await?;
        Ok(true)
    }

    /// What is left to do once every object has its result.
    pub fn pruning(&mut self) -> Pruning<'a> {
        let (has_waiting, not_ready) = (self.pass.progress.has_waiting(), self.outlook().not_ready);

        Pruning {
            call: self.call,
            items: self.call.items,
            uids: self.uids(),
            reported: take(&mut self.pruned_first),
            put_off: reason_to_put_off_prune(self.call.options, has_waiting, not_ready.as_deref()),
            until: self.until(),
        }
    }

    pub fn outlook(&mut self) -> Outlook {
        self.pass.progress.outlook()
    }

    /// The uids of the objects that are applied, but for hooks, which may be
    /// pruned by the same call.
    fn uids(&self) -> Vec<String> {
        let others = self.call.items.iter().filter(|item| item.hook.is_none());

        let uids = others.filter_map(|item| match self.pass.progress.state(item.position) {
            State::Applied(Some(awaited)) => Some(awaited.version.uid().to_owned()),
            _ => None,
        });
        uids.collect()
    }

    /// When the call's wait is over, if it has one. It begins with the first question.
    fn until(&mut self) -> Option<Instant> {
        let (session, limit) = (&self.call.context.session, self.call.options.wait?);
        Some(*self.until.get_or_insert_with(|| end_of(session, limit)))
    }

    async fn waves_before_parent(&self, waves: &[Range<usize>]) -> usize {
        let Some(members) = self.call.members else {
            return 0;
        };

        let tenure = members.fence.tenure().await;
        match tenure.parent() {
            Some(_) => 0,
            None => waves_before_parent(tenure.set(), self.call.items, waves),
        }
    }

    async fn note_baselines(&mut self) -> Result<(), ApplyError> {
        if self.call.members.is_some_and(Members::is_taking_over) {
            self.pass.baselines = baselines::note(self.call, &self.pass.context).await?;
        }
        Ok(())
    }

    /// From here on, a write to a member passes the set's fence.
    async fn begin(&mut self, release: Option<&mut Release>) -> Result<(), ApplyError> {
        let Some(members) = self.call.members else {
            return Ok(());
        };
        if self.call.options.dry_run {
            return Ok(());
        }

        let (is_outdated, exists) = {
            let tenure = members.fence.tenure().await;
            (tenure.is_outdated(), tenure.exists())
        };

        if is_outdated {
            members.fence.hold(&self.call.context.session).await?;

            // A Finalize that came before the parent has found no set to wait for.
            if let Some(hold) = Hold::of(self.call.options, self.call.items) {
                finalizer::add(self.call.context, &hold, false).await?;
            }
        }
        self.pass.context.fence = exists.then(|| members.fence.clone());

        match release {
            Some(release) => release::begin(&self.pass.context, &self.pass.so_far, release).await,
            None => Ok(()),
        }
    }

    /// Applies the objects that wait, as their turn comes.
    async fn go_on(&mut self) -> Result<(), ApplyError> {
        loop {
            self.clear_the_way().await?;

            let progress = &self.pass.progress;
            if !progress.has_waiting() || self.call.stream.has_failures() {
                return Ok(());
            }
            let Some(until) = self.until() else {
                return Ok(());
            };

            self.await_one(until).await?;
            if Instant::now() >= until {
                return Err(ran_out(&self.outlook().not_ready.unwrap_or_default()));
            }
            self.pass.run_waiting().await;
        }
    }

    /// Prunes the members that keep objects out, and tries those again.
    async fn clear_the_way(&mut self) -> Result<(), ApplyError> {
        let blockers = self.pass.progress.blockers().into_iter();
        let mut blockers: HashSet<Identity> = blockers.map(|it| it.identity()).collect();
        blockers.retain(|it| !self.pruned_first.contains(it));
        if blockers.is_empty() {
            return Ok(());
        }

        if !self.call.stream.has_failures() {
            prune::prune_only(self.call, &blockers).await?;
            self.pruned_first.extend(blockers);
        }
        if self.call.options.dry_run {
            return Ok(());
        }

        // After a failure nothing is pruned, so there is nothing to wait for.
        self.pass.awaits_blockers = !self.call.stream.has_failures();
        let until = end_of(&self.call.context.session, RELEASE_TIME);
        loop {
            self.pass.run_waiting().await;

            let retry = Instant::now() + PAUSE;
            if self.pass.progress.blockers().is_empty() || retry > until {
                return Ok(());
            }
            sleep_until(retry).await;
        }
    }

    /// Returns once an object may be able to go on.
    async fn await_one(&mut self, mut until: Instant) -> Result<(), ApplyError> {
        self.step_aside().await?;

        if self.pass.progress.has_to_poll() {
            until = until.min(Instant::now() + 4 * PAUSE);
        }

        let awaited = self.pass.progress.awaited_by_others();
        if awaited.is_empty() {
            sleep_until(until).await;
            return Ok(());
        }
        follow(
            self.call.context,
            self.call.stream,
            awaited,
            Goal::OneReady,
            until,
        )
        .await
    }

    async fn await_all(&mut self) -> Result<(), ApplyError> {
        let Call {
            context, stream, ..
        } = self.call;
        let (Some(until), false) = (self.until(), stream.has_failures()) else {
            return Ok(());
        };

        if self.outlook().not_ready.is_some() {
            self.step_aside().await?;
            follow(
                context,
                stream,
                self.pass.progress.applied(),
                Goal::AllReady,
                until,
            )
            .await?;
        }

        match self.outlook().not_ready {
            Some(reason) => Err(ran_out(&reason)),
            None if self.has_waited => self.pass.record_runs().await,
            None => Ok(()),
        }
    }

    async fn step_aside(&mut self) -> Result<(), ApplyError> {
        self.has_waited = true;
        self.call.context.session.share().end_work();

        match self.call.members {
            Some(members) => members.step_aside().await,
            None => Ok(()),
        }
    }
}
