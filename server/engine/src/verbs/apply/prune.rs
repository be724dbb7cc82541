//! The prune of an Apply: deleting what earlier calls applied and this one does not.

use std::collections::HashSet;
use std::sync::Arc;

use applyd_api::v1::{ApplyError, ReadyState};
use applyd_decide::deletion::reason_to_hold_back;
use applyd_decide::identity::Identity;
use applyd_decide::item::Item;
use applyd_decide::prune::{Prune, Step};
use applyd_decide::request::PruneOptions;
use tokio::time::Instant;

use super::ongoing::Call;
use super::previous;
use crate::verbs::awaited::shortfall;
use crate::verbs::set::{Members, Sweep};
use crate::verbs::wait::{Goal, wait};

/// What the rollout of a call leaves to its prune.
pub struct Pruning<'a> {
    pub call: Call<'a>,
    /// The objects that are to stay.
    pub items: &'a [Arc<Item>],
    /// Those of the objects that are applied.
    pub uids: Vec<String>,
    /// These have had their result.
    pub reported: HashSet<Identity>,
    /// Why the members that are due have to wait, if they do.
    pub put_off: Option<String>,
    /// When the call's wait is over.
    pub until: Option<Instant>,
}

impl Pruning<'_> {
    /// To be called only if nothing has failed. For a call that empties its
    /// set, it returns what is not yet gone.
    pub async fn run(&self) -> Result<Option<String>, ApplyError> {
        let (Some(options), Some(members)) = (&self.call.options.prune, self.call.members) else {
            return Ok(None);
        };

        // Nothing is deleted, and no kind forgotten, on the word of a copy.
        let sweep = self.begin(members, options)?;
        let mut not_gone = if members.is_listed() || sweep.is_idle(self.put_off.is_some()).await {
            self.sweep(sweep, members).await?
        } else {
            let listed = members.listed_again(&self.call.context.session).await?;
            self.sweep(self.begin(&listed, options)?, &listed).await?
        };

        for options in options.of_previous_sets().collect::<Vec<_>>() {
            if let Some(members) = previous::open(self.call, members, &options).await? {
                let swept =
                    async { self.sweep(self.begin(&members, &options)?, &members).await }.await;
                members.fence.release(None).await?;
                not_gone = not_gone.or(swept?);
            }
        }
        Ok(not_gone)
    }

    /// The same once the hooks have run. They are no longer wanted, and are in
    /// no list yet.
    pub async fn run_with_hooks(mut self) -> Result<Option<String>, ApplyError> {
        let Some(listed) = self.call.members else {
            return Ok(None);
        };
        let members = listed.listed_again(&self.call.context.session).await?;

        let (hooks, others): (Vec<_>, Vec<_>) =
            self.items.iter().cloned().partition(|it| it.hook.is_some());
        self.reported
            .extend(hooks.iter().map(|it| it.name.identity()));

        let call = Call {
            members: Some(&members),
            ..self.call
        };
        Pruning {
            call,
            items: &others,
            ..self
        }
        .run()
        .await
    }

    fn begin<'a>(
        &'a self,
        members: &'a Members,
        options: &PruneOptions,
    ) -> Result<Sweep<'a>, ApplyError> {
        let uids = self.uids.iter().map(String::as_str);
        let mut prune = Prune::new(self.call.options, options, self.items, uids)?;
        if self.put_off.is_some() {
            prune.put_off();
        }

        let mut sweep = Sweep::new(self.call.context, members, prune)?;
        sweep.keep_quiet_about(&self.reported);
        Ok(sweep)
    }

    async fn sweep(
        &self,
        mut sweep: Sweep<'_>,
        members: &Members,
    ) -> Result<Option<String>, ApplyError> {
        let (context, stream) = (self.call.context, self.call.stream);
        let awaits_members = sweep.removes_whole_set() && !sweep.is_dry_run();
        let steps = sweep.steps();
        let mut terminating = Vec::new();
        let mut waited = Ok(());
        let mut is_custom_left = false;

        for &step in &steps {
            if let Some(reason) = &self.put_off {
                sweep.hold_back(step, stream, |it| it.waiting(reason)).await;
                continue;
            }
            if let Some(reason) = reason_to_hold_back(&waited, is_custom_left) {
                sweep
                    .hold_back(step, stream, |it| it.skipped(&reason))
                    .await;
                continue;
            }

            // Without a wait nothing is held back, since no later call may come.
            let mut left = sweep.delete(step, stream).await;
            let holds_rest = step == Step::CustomResources && steps.len() > 1;
            if let Some(until) = self.until
                && (awaits_members || holds_rest)
            {
                is_custom_left = holds_rest && stream.has_failures();
                waited = wait(context, stream, &mut left, Goal::AllGone, until).await;
            }
            sweep.track(&left);
            terminating.extend(left);
        }

        let is_complete = self.put_off.is_none() && waited.is_ok() && !stream.has_failures();
        if is_complete && !sweep.is_dry_run() {
            members.note_taken_over().await;
        }

        let finished = sweep.finish().await;
        let unsettled = waited.and(finished)?;
        if !awaits_members {
            return Ok(None);
        }
        Ok(shortfall(&terminating, ReadyState::Gone).or(unsettled))
    }
}

/// Prunes these members, which are due, ahead of the rest.
pub async fn prune_only(call: Call<'_>, only: &HashSet<Identity>) -> Result<(), ApplyError> {
    let (Some(options), Some(members)) = (&call.options.prune, call.members) else {
        return Ok(());
    };
    prune_only_in(call, members, options, only).await?;

    for options in options.of_previous_sets().collect::<Vec<_>>() {
        if let Some(members) = previous::open(call, members, &options).await? {
            let pruned = prune_only_in(call, &members, &options, only).await;
            pruned.and(members.fence.release(None).await)?;
        }
    }
    Ok(())
}

async fn prune_only_in(
    call: Call<'_>,
    members: &Members,
    options: &PruneOptions,
    only: &HashSet<Identity>,
) -> Result<(), ApplyError> {
    let prune = Prune::new(call.options, options, call.items, [])?;

    let mut sweep = Sweep::new(call.context, members, prune)?;
    sweep.narrow_to(only);
    for step in sweep.steps() {
        sweep.delete(step, call.stream).await;
    }
    Ok(())
}
