//! ValidatingAdmissionPolicies, with their bindings and parameters.

use applyd_validation::{Answer, Question, ask};
use http::StatusCode;
use serde_json::{Value, json};

use super::attempt::Attempt;
use super::matching::{Conditions, Match};
use crate::cluster::Cluster;
use crate::json::Dotted;
use crate::key::Key;
use crate::kinds::{POLICIES, POLICY_BINDINGS};
use crate::phrases::denied_by_policy;
use crate::selector::LabelSelector;
use crate::status::{Result, Status, subject};
use crate::stored::Stored;

/// A policy as one binding has it, whose rules name the request.
pub struct Policy<'a> {
    policy: Stored,
    binding: Stored,
    matched: Match<'a>,
    /// It is checked once with each. Or else what is wrong with the binding.
    parameters: Result<Vec<Value>, String>,
}

/// What a policy holds against a request.
struct Objection {
    message: String,
    /// Empty means `Invalid`.
    reason: String,
}

impl<'a> Policy<'a> {
    pub fn all(cluster: &Cluster, attempt: Attempt<'a>) -> Vec<Self> {
        let bindings = cluster.store.list(POLICY_BINDINGS, "");

        let bound = bindings.filter_map(|(_, binding)| {
            let key = Key::new(POLICIES, "", binding.text("spec.policyName"));
            let policy = cluster.store.get(&key)?;
            let constraints = policy.at("spec.matchConstraints");

            Some(Self {
                matched: Match::find(cluster, attempt, constraints, "resourceRules")?,
                parameters: parameters(cluster, &policy, binding, &attempt.key.namespace),
                binding: binding.clone(),
                policy,
            })
        });
        bound.collect()
    }

    pub fn check(&self, object: &Value) -> Result<()> {
        let scopes = [
            self.policy.at("spec.matchConstraints"),
            self.binding.at("spec.matchResources"),
        ];
        if !scopes.iter().all(|scope| self.is_within(scope, object)) {
            return Ok(());
        }

        let parameters = match &self.parameters {
            Ok(parameters) => parameters,
            // The binding's actions are for what the policy says, and do not soften this.
            Err(why) => {
                return self
                    .failure(why)
                    .map_or(Ok(()), |it| Err(self.denial(object, &it)));
            }
        };
        let shown = self.matched.shown(object)?;

        for objection in parameters.iter().flat_map(|it| self.objections(&shown, it)) {
            if self.binding.lists("spec.validationActions", "Deny") {
                return Err(self.denial(object, &objection));
            }
            if self.binding.lists("spec.validationActions", "Warn") {
                let warning = format!("{} objects: {}", self.label(), objection.message);
                self.matched.attempt.warnings.add(warning);
            }
        }
        Ok(())
    }

    fn is_within(&self, scope: &Value, object: &Value) -> bool {
        let is_named = |list| self.matched.is_named_by(scope.items(list), object);

        (!scope.has("resourceRules") || is_named("resourceRules"))
            && !is_named("excludeResourceRules")
            && self.matched.is_selected_by(scope, object)
    }

    fn objections(&self, [request, new, old]: &[Value; 3], parameter: &Value) -> Vec<Objection> {
        let variables = self.policy.items("spec.variables").iter();
        let variables: Vec<_> = variables
            .map(|it| (it.text("name"), it.text("expression")))
            .collect();
        let question = Question {
            inputs: &[
                ("request", request),
                ("object", new),
                ("oldObject", old),
                ("params", parameter),
                (
                    "namespaceObject",
                    self.matched.namespace.as_deref().unwrap_or(&Value::Null),
                ),
            ],
            variables: &variables,
        };

        match self
            .matched
            .conditions(self.policy.items("spec.matchConditions"), question)
        {
            Conditions::Hold => self.validate(question),
            Conditions::DoNotHold => Vec::new(),
            Conditions::Failed(error) => Vec::from_iter(self.failure(&error)),
            Conditions::Unknown => {
                self.pass_over("a match condition");
                Vec::new()
            }
        }
    }

    fn validate(&self, question: Question) -> Vec<Objection> {
        let stop = &self.matched.attempt.options.stop;
        let validations = self.policy.items("spec.validations");
        let expressions: Vec<_> = validations.iter().map(|it| it.text("expression")).collect();

        let message = |validation: &Value| {
            let computed = validation.at("messageExpression").as_str();
            match computed.and_then(|it| ask(question, &[it], stop).pop()) {
                Some(Answer::Text(text)) if !text.trim().is_empty() => text.trim().to_owned(),
                _ if validation.has("message") => validation.text("message").trim().to_owned(),
                _ => format!(
                    "this does not hold: {}",
                    validation.text("expression").trim()
                ),
            }
        };

        let answers = validations.iter().zip(ask(question, &expressions, stop));
        let objections = answers.filter_map(|(validation, answer)| match answer {
            Answer::Truth(true) => None,
            Answer::Truth(false) => Some(Objection {
                message: message(validation),
                reason: validation.text("reason").to_owned(),
            }),
            Answer::Failed(error) => {
                self.failure(&format!("{}: {error}", validation.at("expression")))
            }
            Answer::Text(_) | Answer::Unknown => {
                self.pass_over(validation.text("expression"));
                None
            }
        });
        objections.collect()
    }

    fn pass_over(&self, what: &str) {
        let what = format!(
            "cannot evaluate, and has passed over, {what} in {}",
            self.label()
        );
        self.matched.attempt.warnings.left_out(what);
    }

    fn failure(&self, why: &str) -> Option<Objection> {
        (self.policy.text("spec.failurePolicy") != "Ignore").then(|| Objection {
            message: format!("it cannot be checked: {why}"),
            reason: String::new(),
        })
    }

    fn denial(&self, object: &Value, objection: &Objection) -> Status {
        let (code, reason) = match objection.reason.as_str() {
            reason @ "Unauthorized" => (StatusCode::UNAUTHORIZED, reason),
            reason @ "Forbidden" => (StatusCode::FORBIDDEN, reason),
            reason @ "RequestEntityTooLarge" => (StatusCode::PAYLOAD_TOO_LARGE, reason),
            _ => (StatusCode::UNPROCESSABLE_ENTITY, "Invalid"),
        };
        let Attempt { resource, .. } = self.matched.attempt;
        let name = self.matched.attempt.name(object);
        let why = format!("{} denies it: {}", self.label(), objection.message);

        let mut details = subject(&resource.group, &resource.plural, name);
        details.set("causes", json!([{"message": why}]));
        Status::new(code, resource.forbidden(name, why))
            .reason(reason)
            .details(details)
    }

    fn label(&self) -> String {
        denied_by_policy(
            self.policy.text("metadata.name"),
            self.binding.text("metadata.name"),
        )
    }
}

fn parameters(
    cluster: &Cluster,
    policy: &Value,
    binding: &Value,
    namespace: &str,
) -> Result<Vec<Value>, String> {
    let (kind, reference) = (policy.at("spec.paramKind"), binding.at("spec.paramRef"));
    if kind.is_null() || reference.is_null() {
        return Ok(vec![Value::Null]);
    }

    let resource = cluster
        .catalog
        .find_kind(kind.text("apiVersion"), kind.text("kind"));
    let resource = resource.ok_or("its paramKind is not served")?;
    let namespace = match (resource.namespaced, reference.at("namespace").as_str()) {
        (true, None) if namespace.is_empty() => return Err("its paramRef needs a namespace".into()),
        (true, given) => given.unwrap_or(namespace),
        (false, None) => "",
        (false, Some(_)) => return Err("its paramKind has no namespaces".into()),
    };

    let selector = LabelSelector::of(reference.at("selector"));
    let found: Vec<_> = cluster
        .store
        .list(resource.stored_in(), namespace)
        .filter(|(key, _)| !reference.has("name") || key.name == reference.text("name"))
        .filter(|(_, it)| selector.matches(it.at("metadata.labels")))
        .map(|(_, it)| Value::clone(it))
        .collect();

    if found.is_empty() && reference.text("parameterNotFoundAction") == "Deny" {
        return Err("its paramRef leads to no object".into());
    }
    Ok(found)
}
