//! Whether a webhook, a policy or a binding is about a request.

use std::sync::Arc;

use applyd_validation::{Answer, Question, ask};
use serde_json::Value;

use super::attempt::Attempt;
use crate::catalog::Resource;
use crate::cluster::Cluster;
use crate::json::Dotted;
use crate::key::Key;
use crate::kinds::NAMESPACES;
use crate::selector::LabelSelector;
use crate::status::Result;
use crate::stored::Stored;

/// A request that some rule names, with what it takes to decide the rest without the cluster.
#[derive(Clone)]
pub struct Match<'a> {
    pub attempt: Attempt<'a>,
    /// The version that the rule names, in which the objects are shown.
    version: Arc<Resource>,
    pub namespace: Option<Stored>,
}

/// What the `matchConditions` come to.
pub enum Conditions {
    Hold,
    DoNotHold,
    Failed(String),
    /// The fake cannot evaluate one of them.
    Unknown,
}

impl<'a> Match<'a> {
    /// `holder` has the rules at `list`, and a `matchPolicy`. Names are left for `names`.
    pub fn find(
        cluster: &Cluster,
        attempt: Attempt<'a>,
        holder: &Value,
        list: &str,
    ) -> Option<Self> {
        let version = versions(cluster, &attempt, holder).find(|version| {
            let mut rules = holder.items(list).iter();
            rules.any(|rule| names_resource(rule, &attempt, version))
        })?;

        Some(Self {
            attempt,
            version,
            namespace: cluster
                .store
                .get(&Key::new(NAMESPACES, "", &attempt.key.namespace)),
        })
    }

    /// Whether one of the rules names the request, by the object's name too.
    pub fn is_named_by(&self, rules: &[Value], object: &Value) -> bool {
        let name = self.attempt.name(object);

        rules.iter().any(|rule| {
            let is_named = !rule.has("resourceNames") || rule.lists("resourceNames", name);
            is_named
                && [&self.version, self.attempt.resource]
                    .iter()
                    .any(|version| names_resource(rule, &self.attempt, version))
        })
    }

    /// By the `namespaceSelector` and the `objectSelector` of `holder`.
    pub fn is_selected_by(&self, holder: &Value, object: &Value) -> bool {
        let selects = |selector, object: &Value| {
            LabelSelector::of(holder.at(selector)).matches(object.at("metadata.labels"))
        };
        let objects = || {
            [object]
                .into_iter()
                .chain(self.attempt.old)
                .filter(|it| !it.is_null())
        };

        let namespace = match self.attempt.key.collection.as_str() {
            NAMESPACES => objects().next(),
            _ => self.namespace.as_deref(),
        };
        namespace.is_none_or(|it| selects("namespaceSelector", it))
            && objects().any(|it| selects("objectSelector", it))
    }

    /// The request, the object and the old object, as the one who matched sees them.
    pub fn shown(&self, object: &Value) -> Result<[Value; 3]> {
        let [mut new, mut old] = [object.clone(), self.attempt.old.cloned().into()];
        self.convert(&self.version, &mut new)?;
        self.convert(&self.version, &mut old)?;

        Ok([self.attempt.describe(&self.version, object), new, old])
    }

    /// Brings an object that was shown back into the version of the request.
    pub fn convert_back(&self, object: &mut Value) -> Result<()> {
        self.convert(self.attempt.resource, object)
    }

    fn convert(&self, version: &Resource, object: &mut Value) -> Result<()> {
        if self.attempt.body.is_some() || object.is_null() {
            return Ok(());
        }
        version.convert(object)
    }

    pub fn conditions(&self, conditions: &[Value], question: Question) -> Conditions {
        if conditions.is_empty() {
            return Conditions::Hold;
        }
        let expressions: Vec<_> = conditions.iter().map(|it| it.text("expression")).collect();
        let answers = ask(question, &expressions, &self.attempt.options.stop);

        if answers.contains(&Answer::Truth(false)) {
            return Conditions::DoNotHold;
        }
        match answers.into_iter().find(|it| *it != Answer::Truth(true)) {
            None => Conditions::Hold,
            Some(Answer::Failed(error)) => Conditions::Failed(error),
            Some(_) => Conditions::Unknown,
        }
    }
}

/// The version of the request, and then its equivalents if the policy allows them.
fn versions(
    cluster: &Cluster,
    attempt: &Attempt,
    holder: &Value,
) -> impl Iterator<Item = Arc<Resource>> {
    let requested = attempt.resource;
    let is_exact = holder.text("matchPolicy") == "Exact";
    let own = cluster
        .catalog
        .find(&requested.api_version, &requested.plural);

    let others = cluster.catalog.resources();
    let others = others.filter(move |it| !is_exact && it.stored_in() == requested.stored_in());
    own.into_iter().chain(others.cloned())
}

fn names_resource(rule: &Value, attempt: &Attempt, version: &Resource) -> bool {
    let has = |list, wanted: &str| rule.lists(list, "*") || rule.lists(list, wanted);
    let is_meant = |written: &Value| {
        let written = written.text("");
        let (plural, subresource) = written.split_once('/').unwrap_or((written, ""));
        ["*", version.plural.as_str()].contains(&plural)
            && ["*", attempt.subresource].contains(&subresource)
    };
    let other_scope = if version.namespaced {
        "Cluster"
    } else {
        "Namespaced"
    };

    has("operations", attempt.operation)
        && has("apiGroups", &version.group)
        && has("apiVersions", &version.version)
        && rule.items("resources").iter().any(is_meant)
        && rule.text("scope") != other_scope
}
