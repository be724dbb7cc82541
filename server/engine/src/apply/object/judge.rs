//! Who says what an apply comes to: the API server if it can, and else the merge crate.

use std::borrow::Cow;

use applyd_api::v1::Basis;
use applyd_merge::{ApplyFailure, ApplyParams, Manager, Path, is_empty_container};
use serde_json::{Value, json};

use super::{
    attempt::{Attempt, Outcome, Setback},
    explain,
    takeover::Takeover,
};
use crate::{
    cluster::{Cause, PatchType, Refusal, Write, Written},
    failure::invalid,
    identity::Subresource,
    object::{Object, entries_except, now, pointer_to},
};

#[derive(Clone, Copy)]
pub enum Judge<'a> {
    Server {
        dry_run: bool,
    },
    /// A dry run would see the old ownership, so we merge, and the server validates the result.
    Preview(&'a Takeover),
    /// The server lacks the Namespace or CRD that a dry run must not create, so the schema stands in.
    Schema(&'a Takeover),
}

pub enum Verdict {
    Applied(Outcome),
    Conflicts(Vec<(Manager, Path)>),
}

impl Attempt {
    pub async fn submit(&mut self, judge: Judge<'_>) -> Result<Verdict, Setback> {
        let takeover = match judge {
            Judge::Server { dry_run } => return self.submit_to_server(dry_run).await,
            Judge::Preview(takeover) | Judge::Schema(takeover) => takeover,
        };
        let live = takeover.carried_out_on(&self.work.schema, self.live.as_ref());
        let merged = match self.merge(live.as_ref(), self.force) {
            Ok(merged) => merged,
            Err(ApplyFailure::Conflicts(conflicts)) => {
                return Ok(Verdict::Conflicts(
                    conflicts
                        .into_iter()
                        .map(|it| (it.manager, it.path))
                        .collect(),
                ));
            }
            Err(ApplyFailure::Violations(violations)) => {
                return Err(explain::misfits(&self.work, &violations).into());
            }
            Err(other) => return Err(invalid(other.to_string()).into()),
        };
        let object = match (judge, &self.live) {
            (Judge::Preview(_), Some(_)) => self.validate_on_server(merged).await?,
            _ => self.validate_by_schema(merged)?,
        };
        let outcome = Outcome {
            rewrote_owners: !takeover.is_empty(),
            ..Outcome::new(object, Basis::Simulated)
        };
        Ok(Verdict::Applied(outcome))
    }

    /// The body merged into `live`, before defaults and validation.
    pub fn merge(&self, live: Option<&Value>, force: bool) -> Result<Value, ApplyFailure> {
        let (address, manager) = (&self.work.address, &self.work.manager);
        let ignored = address.ignores_status().then(|| Path::fields(["status"]));
        self.work.schema.apply(ApplyParams {
            live,
            config: &self.body,
            manager: &manager.name,
            subresource: &manager.subresource,
            force,
            now: &now(),
            ignored: ignored.as_slice(),
        })
    }

    async fn submit_to_server(&mut self, dry_run: bool) -> Result<Verdict, Setback> {
        let body = if dry_run {
            Cow::Borrowed(&self.body)
        } else {
            self.guarded_body()
        };
        let write = Write {
            manager: &self.work.manager.name,
            dry_run,
        };
        if !dry_run {
            self.work.doubt_proofs();
        }
        let answer = self
            .session
            .apply(&self.work.address, &body, write, self.force)
            .await;
        if let Err(refusal) = &answer
            && refusal.field_conflicts().next().is_some()
        {
            self.warnings.clone_from(&refusal.warnings);
            return self.read_conflicts(refusal).map(Verdict::Conflicts);
        }
        let mut object = self.accept(answer)?;
        // Where the schema allows null, the server stores it for a map that this apply emptied.
        if !self.work.address.kind().is_built_in()
            && restore_emptied(&self.body, &mut object)
            && !dry_run
        {
            let write = Write {
                manager: &self.work.manager.name,
                dry_run,
            };
            let mut again = self.body.clone();
            again.set_metadata("uid", object.uid());
            again.set_metadata("resourceVersion", object.resource_version());
            let answer = self
                .session
                .apply(&self.work.address, &again, write, self.force)
                .await;
            object = self.accept(answer)?;
        }
        Ok(Verdict::Applied(Outcome::new(object, Basis::Server)))
    }

    /// The object in the server's answer. Its warnings replace those of earlier answers.
    pub fn accept(&mut self, answer: Result<Written, Box<Refusal>>) -> Result<Value, Setback> {
        match answer {
            Ok(Written { object, warnings }) => {
                self.warnings = warnings;
                Ok(object)
            }
            Err(refusal) => {
                self.warnings.clone_from(&refusal.warnings);
                self.may_have_landed |= refusal.may_have_landed;
                Err(Setback::of_guarded(refusal))
            }
        }
    }

    /// Has the server default, admit and validate `merged`, as a dry-run patch of the live object.
    async fn validate_on_server(&mut self, mut merged: Value) -> Result<Value, Setback> {
        let owners = merged
            .take_at(&["metadata", "managedFields"])
            .unwrap_or_default();
        let live = self.live.as_ref().unwrap_or(&Value::Null);
        let mut operations = replacements(live, &merged, "", "metadata");
        operations.extend(replacements(
            &live["metadata"],
            &merged["metadata"],
            "/metadata",
            "managedFields",
        ));
        let write = Write {
            manager: &self.work.manager.name,
            dry_run: true,
        };
        let answer = self
            .session
            .patch(
                &self.work.address,
                PatchType::Json,
                &operations.into(),
                write,
            )
            .await;
        if answer
            .as_ref()
            .is_err_and(|refusal| refusal.is_misfit_patch())
            && self.round == 0
        {
            return Err(Setback::Raced);
        }
        let mut object = self.accept(answer)?;
        object.set_metadata("managedFields", owners);
        Ok(object)
    }

    fn validate_by_schema(&self, mut merged: Value) -> Result<Value, Setback> {
        let work = &self.work;
        let kind = work.address.kind();
        // A built-in kind's defaults and rules are in the server's code, not in its schema.
        let is_structural = !kind.is_built_in() || work.precedents.redefined(kind).is_some();
        let is_whole = self.live.is_some() || work.address.subresource == Subresource::None;
        if !is_structural || !is_whole {
            return Ok(merged);
        }
        work.schema.fill_defaults(&mut merged);
        let faults =
            applyd_validation::validate(&work.schema, &merged, self.live.as_ref()).into_iter();
        let causes: Vec<Cause> = faults
            .map(|it| Cause {
                reason: it.reason.to_owned(),
                message: it.message,
                field: it.field,
            })
            .collect();
        if causes.is_empty() {
            return Ok(merged);
        }
        Err(Setback::Refused(Box::new(Refusal {
            code: 422,
            causes,
            ..Refusal::default()
        })))
    }
}

/// The JSON patch that gives the map `old` the entries of `new`, all but `except`.
fn replacements(old: &Value, new: &Value, at: &str, except: &str) -> Vec<Value> {
    let except = [except];
    let entries = |map| entries_except(map, &except);
    let set = entries(new).filter(|(key, value)| old.get(key) != Some(value));
    let removed = entries(old).filter(|(key, _)| new.get(key).is_none());
    set.map(|(key, value)| json!({"op": "add", "path": pointer_to(at, key), "value": value}))
        .chain(removed.map(|(key, _)| json!({"op": "remove", "path": pointer_to(at, key)})))
        .collect()
}

/// Puts back each empty map or list of `body` that `reply` has as null, and says whether there was any.
fn restore_emptied(body: &Value, reply: &mut Value) -> bool {
    match (body, &mut *reply) {
        (wanted, Value::Null) if is_empty_container(wanted) => {
            *reply = wanted.clone();
            true
        }
        (Value::Object(wanted), Value::Object(got)) => {
            let restored = wanted.iter().filter(|(key, value)| {
                got.get_mut(*key)
                    .is_some_and(|got| restore_emptied(value, got))
            });
            restored.count() > 0
        }
        _ => false,
    }
}
