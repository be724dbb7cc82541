//! Patch: a change to part of one existing object.

use applyd_api::v1::{ApplyError, Basis, PatchRequest, PatchResponse, ResultAction};
use applyd_decide::diff::content;
use applyd_decide::error::{Detail, absent};
use applyd_decide::live::Live;
use applyd_decide::patch::{Change, Edit, Next, PatchOptions, Target};
use applyd_decide::refusal::Refusal;
use applyd_decide::round::Round;
use applyd_decide::write::{self, PatchType};
use applyd_merge::Schema;
use serde_json::Value;

use super::context::Context;
use super::race::{GuardedWrite, retry_lost_races};
use crate::cluster::{Freshness, Session, Written};
use crate::events::{PatchReport, Report, Writer, parts_in};

pub async fn patch(context: &Context, request: PatchRequest) -> Result<PatchResponse, ApplyError> {
    let session = &context.session;
    let (options, change) = PatchOptions::parse(request, context.limits)?;
    let address = session.locate(&options.name, options.subresource).await;
    let address = address.map_err(|error| error.about(&options.name))?;

    let object = Report {
        subresource: options.subresource,
        returns_object: options.return_object,
        ..Report::new(address.to_name())
    };
    let mut call = Call {
        session,
        target: options.at(address),
        report: PatchReport {
            object,
            sent: None,
            seen: Vec::new(),
        },
    };
    let ended = match change {
        Change::Edit(original, modified) => call.edit(original, modified).await,
        Change::Given(kind, patch) => call.send_as_given(kind, patch).await,
    };

    let (target, mut report) = (call.target, call.report);
    if !target.dry_run && report.sent.is_some() {
        context.memory.invalidate(&target.address);
    }
    if let Err(error) = ended {
        report.object.result = Err(error);
    }
    report.into_response(&Writer {
        manager: target.manager,
        dry_run: target.dry_run,
    })
}

struct Call<'a> {
    session: &'a Session,
    target: Target,
    report: PatchReport,
}

impl Call<'_> {
    async fn send_as_given(&mut self, kind: PatchType, patch: Value) -> Result<(), ApplyError> {
        self.report.seen.extend(parts_in(&patch));
        let live = self.read().await?;

        let patch = self.target.given(kind, patch)?;
        self.report.sent = Some(patch.body.clone());
        let written = match self.session.patch(&patch).await {
            Ok(written) => written,
            Err(refusal) => return Err(self.explain_given(&patch, &refusal, &live).await),
        };

        let address = &self.target.address;
        if content(&live, address) != content(&written.object, address) {
            self.note_change();
        }
        self.note_reply(written);
        Ok(())
    }

    async fn edit(&mut self, original: Value, modified: Value) -> Result<(), ApplyError> {
        self.report
            .seen
            .extend([original.clone(), modified.clone()]);
        let kind = self.target.address.kind();
        let schema = self.session.schema(kind, Freshness::Recent).await?;

        let edit = Edit::new(&mut self.target, schema, original, modified)?;
        self.report.object.warnings.extend(edit.warning());

        retry_lost_races(&mut Editing { call: self, edit }).await
    }

    /// The object or subresource, which must meet the caller's preconditions.
    async fn read(&mut self) -> Result<Live, ApplyError> {
        let live = self.session.get(&self.target.address).await?;
        let live = live.ok_or_else(absent)?;

        self.report.seen.push(live.object().clone());
        self.target.check(&live)?;
        Ok(live)
    }

    fn note_change(&mut self) {
        self.report.object.result = Ok((ResultAction::Configured, Basis::Server));
    }

    fn note_reply(&mut self, written: Written) {
        self.report.object.warnings.extend(written.warnings);
        self.report.object.live = Some(written.object.into());
    }

    async fn explain_given(
        &self,
        patch: &write::Patch,
        refusal: &Refusal,
        live: &Live,
    ) -> ApplyError {
        if let Some(error) = Target::explain_unfit(patch, refusal) {
            return error;
        }

        if refusal.may_have_landed {
            let now = self.session.get(&self.target.address).await.ok().flatten();
            return Target::explain_unanswered(refusal, live, now.as_deref());
        }
        self.explain(refusal, live).await
    }

    async fn explain(&self, refusal: &Refusal, object: &Value) -> ApplyError {
        let kind = self.target.address.kind();
        let schema = self.session.schema(kind, Freshness::Recent).await;

        Target::explain(
            refusal,
            &schema.unwrap_or_else(|_| Schema::untyped()),
            object,
        )
    }
}

struct Editing<'a, 'b> {
    call: &'a mut Call<'b>,
    edit: Edit,
}

impl GuardedWrite for Editing<'_, '_> {
    type Output = ();

    async fn attempt(&mut self, _: Round) -> Result<Option<()>, ApplyError> {
        match self.edit.next(&self.call.target) {
            Next::Nothing => self.finish_unsent().await.map(Some),
            Next::Read => Ok(None),
            Next::Send(patch) => self.send(patch).await,
        }
    }

    async fn read_again(&mut self) -> Result<(), ApplyError> {
        let live = self.call.read().await?;
        self.edit.rebase(&self.call.target, live.into_object())
    }
}

impl Editing<'_, '_> {
    async fn send(&mut self, patch: write::Patch) -> Result<Option<()>, ApplyError> {
        let call = &mut *self.call;
        let answer = if call.report.object.returns_object {
            call.session.patch(&patch).await
        } else {
            call.session.patch_for_metadata(&patch).await
        };
        call.report.sent = Some(patch.body);

        match answer {
            Ok(written) => {
                call.note_change();
                call.note_reply(written);
                Ok(Some(()))
            }
            // If the next read shows the edit in place, this patch put it there.
            Err(refusal) if refusal.may_have_landed => {
                call.note_change();
                Ok(None)
            }
            Err(refusal) if refusal.is_unfit_patch() || refusal.is_stale() => Ok(None),
            Err(refusal) => Err(call.explain(&refusal, self.edit.modified()).await),
        }
    }

    /// With nothing left to send, the object is read only if the caller wants
    /// it, or has set a condition on it.
    async fn finish_unsent(&mut self) -> Result<(), ApplyError> {
        let call = &mut *self.call;
        if call.report.object.action() == ResultAction::Unchanged {
            call.report.sent = None;
        }

        if call.report.object.returns_object || call.target.needs_version() {
            call.report.object.live = Some(call.read().await?);
        }
        Ok(())
    }
}
