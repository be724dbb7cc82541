//! Deleting an object and creating it again, when only immutability is in the way.

use std::time::Duration;

use applyd_api::v1::{ApplyError, Basis, ErrorKind, Recreate, Resolution};
use applyd_merge::ManagedFields;
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::{
    attempt::{Attempt, Guard, Outcome, Setback},
    judge::Judge,
    takeover::Takeover,
};
use crate::{
    failure::{failure, invalid},
    object::{Object, Owners},
    proof::Digest,
    removal::{Removal, Terms, bears_data, remove},
};

/// Polled, because a recreate must not need the right to watch.
const POLL: Duration = Duration::from_millis(200);

impl Attempt {
    /// `immutable` is the error that the apply would otherwise end with.
    pub async fn recreate(
        &mut self,
        consent: Recreate,
        immutable: ApplyError,
    ) -> Result<Outcome, Setback> {
        let Some(old) = self.live.clone() else {
            return Err(Setback::Raced);
        };
        if self.work.call.is_owner(&self.work.item) {
            let message = format!(
                "{}. The owner is never recreated: all that it owns would go too",
                immutable.message
            );
            return Err(ApplyError {
                message,
                ..immutable
            }
            .into());
        }
        if bears_data(self.work.address.kind(), &old) && !consent.allow_data_loss {
            let message = format!(
                "{}. Recreating it would lose data, so that needs allow_data_loss",
                immutable.message
            );
            return Err(ApplyError {
                message,
                ..immutable
            }
            .into());
        }
        // With no owners to leave them to, all kept values are carried over.
        self.draft(&ManagedFields::default())?;
        self.body.take_at(&["metadata", "uid"]);
        self.body.take_at(&["metadata", "resourceVersion"]);
        self.conflicts
            .retain(|conflict| conflict.resolution == Resolution::Yielded);
        self.work.schema.copy(
            &old,
            &mut self.body,
            self.conflicts.iter().map(|yielded| yielded.path.clone()),
        );
        self.check_creatable().await?;
        let outcome = if self.work.dry_run {
            self.preview_recreated(&old)?
        } else {
            self.uninterrupted(|mut attempt| async move {
                let ended = attempt.delete_and_create(consent).await;
                (attempt, ended)
            })
            .await?
        };
        Ok(Outcome {
            recreated: true,
            ..outcome
        })
    }

    /// The server validates before it looks for the name, so "already exists" means that all else passed.
    async fn check_creatable(&self) -> Result<(), Setback> {
        let work = &self.work;
        match self
            .session
            .try_create(&work.address.collection, &self.body, &work.manager.name)
            .await
        {
            Err(refusal) if refusal.reason == "AlreadyExists" => Ok(()),
            Ok(_) => Err(Setback::Raced),
            Err(refusal) => {
                let error = Self {
                    live: None,
                    ..self.clone()
                }
                .explain(&refusal, &Takeover::default());
                let message = format!(
                    "it is not recreated, since the new one would be refused: {}",
                    error.message
                );
                Err(ApplyError { message, ..error }.into())
            }
        }
    }

    /// The old object's defaults stand for those of the new one. What others have added is lost.
    fn preview_recreated(&self, old: &Value) -> Result<Outcome, Setback> {
        let schema = &self.work.schema;
        let mut merged = self
            .merge(Some(old), true)
            .map_err(|failure| invalid(failure.to_string()))?;
        let foreign = old.owners().fields_beside(&self.work.manager).paths();
        let sent = schema.field_set(&self.body);
        schema.omit(
            &mut merged,
            foreign.into_iter().filter(|path| !sent.touches(path)),
        );
        Ok(Outcome::new(merged, Basis::Simulated))
    }

    async fn delete_and_create(&mut self, consent: Recreate) -> Result<Outcome, Setback> {
        let Some(old) = self.live.clone() else {
            return Err(Setback::Raced);
        };
        let (work, address) = (&self.work, &self.work.address);
        let terms = Terms {
            guard_version: true,
            orphan_dependents: consent.orphan_dependents,
            dry_run: false,
        };
        // Status may move on, but all that the decision rests on must still hold.
        let decided = Digest::of_live(&old, address);
        let objection =
            |now: &Value| Ok((Digest::of_live(now, address) != decided).then(String::new));
        let Removal::Deleted(mut remains) =
            remove(&self.session, address, &old, terms, objection).await?
        else {
            return Err(Setback::Raced);
        };
        tracing::info!(object = %work.item.name, manager = work.manager.name, "deleted an object to recreate it");
        while remains.is_some() {
            if Instant::now() + POLL >= self.session.deadline() {
                return Err(failure(
                    ErrorKind::Timeout,
                    "it is deleted, but finalizers still hold the old one",
                )
                .into());
            }
            sleep(POLL).await;
            remains = self
                .session
                .get(address)
                .await?
                .filter(|now| now.uid() == old.uid());
        }
        (self.live, self.guard, self.force) = (None, Guard::Uid, false);
        loop {
            match self.negotiate(Judge::Server { dry_run: false }).await {
                // The kept values now exist only here, so a passing fault is waited out.
                Err(Setback::Refused(refusal))
                    if refusal.to_error().retryable
                        && Instant::now() + POLL < self.session.deadline() =>
                {
                    sleep(POLL).await;
                }
                Err(Setback::Refused(refusal)) => {
                    let error = refusal.to_error();
                    let message = format!(
                        "it was deleted, and could not be created again: {}",
                        error.message
                    );
                    return Err(ApplyError { message, ..error }.into());
                }
                ended => return ended,
            }
        }
    }
}
