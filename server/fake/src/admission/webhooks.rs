//! Mutating and validating webhooks.

use std::time::Duration;

use applyd_validation::Question;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::StatusCode;
use serde_json::Value;

use super::attempt::Attempt;
use super::matching::{Conditions, Match};
use crate::cluster::Cluster;
use crate::json::Dotted;
use crate::phrases::denied_by_webhook;
use crate::status::{Result, Status};
use crate::webhook::Webhook;
use crate::write::json_patch;

/// An item of a configuration's `webhooks`, whose rules name the request.
pub struct Hook<'a> {
    declared: Value,
    matched: Match<'a>,
}

/// Calls each in turn, and those that ask for it once more if a later one has changed the object.
pub fn mutate(
    hooks: &[Hook],
    object: &mut Value,
    retype: impl Fn(&mut Value) -> Result<()>,
) -> Result<()> {
    let mut results = Vec::new();
    for hook in hooks {
        let was_called = hook.mutate(object, &retype)?;
        let may_repeat = was_called && hook.declared.text("reinvocationPolicy") == "IfNeeded";
        results.extend(may_repeat.then(|| (hook, object.clone())));
    }

    for (hook, result) in results {
        if result != *object {
            hook.mutate(object, &retype)?;
        }
    }
    Ok(())
}

impl<'a> Hook<'a> {
    /// Those of the configurations in a collection, in the order in which they are called.
    pub fn all(cluster: &Cluster, collection: &str, attempt: Attempt<'a>) -> Vec<Self> {
        let configurations = cluster.store.list(collection, "");

        configurations
            .flat_map(|(_, configuration)| configuration.items("webhooks"))
            .filter_map(|declared| {
                Some(Self {
                    matched: Match::find(cluster, attempt, declared, "rules")?,
                    declared: declared.clone(),
                })
            })
            .collect()
    }

    pub fn validate(&self, object: &Value) -> Result<()> {
        match self.call(object)? {
            Some((_, response)) if response.has("patch") => {
                self.fail("a validating webhook has answered with a patch")
            }
            _ => Ok(()),
        }
    }

    /// Answers whether it was called.
    fn mutate(
        &self,
        object: &mut Value,
        retype: impl Fn(&mut Value) -> Result<()>,
    ) -> Result<bool> {
        let Some((shown, response)) = self.call(object)? else {
            return Ok(false);
        };
        let patch = match patch_in(&response) {
            Ok(patch) if patch.items("").is_empty() => return Ok(true),
            Ok(patch) => patch,
            Err(why) => return self.fail(why).and(Ok(true)),
        };

        // The failure policy is about the call, and excuses no patch that does not fit.
        let unfit = |why: Status| {
            Status::internal(format!(
                "the patch of the webhook {:?} does not fit: {why}",
                self.name()
            ))
        };
        if shown.is_null() {
            return Err(unfit(Status::internal("a delete has no object")));
        }
        *object = json_patch::apply(shown, patch).map_err(unfit)?;
        self.matched.convert_back(object)?;
        retype(object).map_err(unfit)?;
        Ok(true)
    }

    /// The object as it was shown, and the response that allows it. None if there was no call, or
    /// one whose failure is ignored.
    fn call(&self, object: &Value) -> Result<Option<(Value, Value)>> {
        if !self.matched.is_selected_by(&self.declared, object) {
            return Ok(None);
        }
        let [mut request, new, old] = self.matched.shown(object)?;
        let Some(webhook) = self.to_be_called(&request, &new, &old)? else {
            return Ok(None);
        };

        request.set("object", new.clone());
        request.set("oldObject", old);
        let timeout = Duration::from_secs(self.declared.number("timeoutSeconds").unsigned_abs());
        let response =
            match webhook.review([self.review_version(), "AdmissionReview"], request, timeout) {
                Ok(response) => response,
                Err(why) => return self.fail(&why).and(Ok(None)),
            };

        for warning in response.items("warnings") {
            self.matched.attempt.warnings.add(warning.text(""));
        }
        if !response.is_true("allowed") {
            return Err(denial(self.name(), response.at("status")));
        }
        Ok(Some((new, response)))
    }

    fn to_be_called(&self, request: &Value, new: &Value, old: &Value) -> Result<Option<Webhook>> {
        let Attempt {
            resource, warnings, ..
        } = self.matched.attempt;
        let left_out =
            |why| warnings.left_out(format!("did not call the webhook {:?}: {why}", self.name()));
        let question = Question {
            inputs: &[("request", request), ("object", new), ("oldObject", old)],
            variables: &[],
        };

        match self
            .matched
            .conditions(self.declared.items("matchConditions"), question)
        {
            Conditions::Hold => {}
            Conditions::DoNotHold => return Ok(None),
            Conditions::Failed(_) if self.ignores_failure() => return Ok(None),
            Conditions::Failed(error) => {
                let why = format!(
                    "a match condition of the webhook {:?} fails: {error}",
                    self.name()
                );
                return Err(resource.forbidden(request.text("name"), why));
            }
            Conditions::Unknown => {
                left_out("it cannot evaluate its match conditions");
                return Ok(None);
            }
        }

        let webhook = Webhook::on_loopback(self.declared.at("clientConfig"));
        if webhook.is_none() {
            left_out("it runs no pods, and dials only a url on loopback");
        }
        Ok(webhook)
    }

    fn fail(&self, why: &str) -> Result<()> {
        if self.ignores_failure() {
            return Ok(());
        }
        Err(Status::internal(format!(
            "the call of the webhook {:?} has failed: {why}",
            self.name()
        )))
    }

    fn ignores_failure(&self) -> bool {
        self.declared.text("failurePolicy") == "Ignore"
    }

    fn name(&self) -> &str {
        self.declared.text("name")
    }

    fn review_version(&self) -> &'static str {
        let mut versions = self.declared.items("admissionReviewVersions").iter();

        match versions.find(|it| *it == "v1" || *it == "v1beta1") {
            Some(version) if version == "v1beta1" => "admission.k8s.io/v1beta1",
            _ => "admission.k8s.io/v1",
        }
    }
}

/// Null if there is none.
fn patch_in(response: &Value) -> Result<Value, &'static str> {
    match (response.text("patch"), response.text("patchType")) {
        ("", _) => Ok(Value::Null),
        (encoded, "JSONPatch") => {
            let text = BASE64_STANDARD.decode(encoded).ok();
            let patch = text.and_then(|it| serde_json::from_slice(&it).ok());
            patch.ok_or("its patch is not JSON in base64")
        }
        _ => Err("its patchType is not JSONPatch"),
    }
}

/// The webhook chooses the code, the reason and the details.
fn denial(name: &str, status: &Value) -> Status {
    let code = u16::try_from(status.number("code"))
        .ok()
        .filter(|it| *it >= 400);
    let code = code.and_then(|it| StatusCode::from_u16(it).ok());

    let mut message = denied_by_webhook(name);
    if let Some(why) = ["message", "reason"]
        .map(|it| status.text(it))
        .iter()
        .find(|it| !it.is_empty())
    {
        message += &format!(": {why}");
    }

    Status::new(code.unwrap_or(StatusCode::BAD_REQUEST), message)
        .reason(status.text("reason"))
        .details(status.at("details").clone())
}
