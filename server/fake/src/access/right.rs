//! One thing that a user may or may not do, and which rules of a Role allow it.

use http::StatusCode;
use serde_json::Value;

use super::user::User;
use crate::json::Dotted;
use crate::names::qualified;
use crate::phrases::lacks_right;
use crate::status::{Status, subject};

/// A verb on a resource, or on a URL that is none.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Right {
    /// Empty for the whole cluster.
    pub namespace: String,
    /// Empty for the core group.
    pub group: String,
    /// With its subresource, such as `deployments/status`.
    pub resource: String,
    /// Such as `patch`.
    pub verb: String,
    /// Empty unless it is about one object.
    pub name: String,
    /// Such as `/metrics`, in place of a resource.
    pub url: String,
}

impl Right {
    pub(crate) fn new(verb: &str, group: &str, resource: &str) -> Self {
        Self {
            verb: verb.to_owned(),
            group: group.to_owned(),
            resource: resource.to_owned(),
            ..Self::default()
        }
    }

    pub(crate) fn on_url(verb: &str, url: &str) -> Self {
        Self {
            url: url.to_owned(),
            ..Self::new(verb, "", "")
        }
    }

    pub(crate) fn on(self, namespace: &str, name: &str) -> Self {
        Self {
            namespace: namespace.to_owned(),
            name: name.to_owned(),
            ..self
        }
    }

    pub(crate) fn on_subresource(mut self, subresource: &str) -> Self {
        if !subresource.is_empty() {
            self.resource = format!("{}/{subresource}", self.resource);
        }
        self
    }

    /// A `*` in the right itself, as when a Role is written, is matched only by a `*`.
    pub(crate) fn is_allowed_by(&self, rule: &Value) -> bool {
        let has = |list, wanted: &str| rule.lists(list, "*") || rule.lists(list, wanted);
        if !has("verbs", &self.verb) {
            return false;
        }

        if !self.url.is_empty() {
            let mut urls = rule.items("nonResourceURLs").iter().map(|it| it.text(""));
            return urls.any(|url| match url.strip_suffix('*') {
                Some(prefix) => self.url.starts_with(prefix.trim_end_matches('*')),
                None => self.url == url,
            });
        }

        let on_any_resource =
            |(_, subresource)| rule.lists("resources", &format!("*/{subresource}"));
        has("apiGroups", &self.group)
            && (has("resources", &self.resource)
                || self.resource.split_once('/').is_some_and(on_any_resource))
            && (rule.items("resourceNames").is_empty() || rule.lists("resourceNames", &self.name))
    }

    pub(crate) fn refusal(&self, user: &User) -> Status {
        let plural = self.resource.split('/').next().unwrap_or_default();
        let message = format!("{:?} {}: no role allows it", user.name, self.as_lacking());

        Status::new(StatusCode::FORBIDDEN, message).details(subject(
            &self.group,
            plural,
            &self.name,
        ))
    }

    pub(crate) fn as_lacking(&self) -> String {
        if !self.url.is_empty() {
            return format!("cannot {} the path {:?}", self.verb, self.url);
        }

        let mut text = lacks_right(&self.verb);
        text += &format!(" {}", qualified(&self.resource, &self.group));
        if !self.name.is_empty() {
            text += &format!(" named {:?}", self.name);
        }
        match self.namespace.as_str() {
            "" => text + " across the cluster",
            namespace => format!("{text} in the namespace {namespace:?}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_rule_allows_what_it_names() {
        let pods = || Right::new("get", "", "pods");
        let rule = |resources, names| json!({"verbs": ["get"], "apiGroups": [""], "resources": resources, "resourceNames": names});
        let urls = |urls| json!({"verbs": ["*"], "nonResourceURLs": urls});

        #[rustfmt::skip]
        let rows = [
            (pods(), rule(["pods"], json!([])), true),
            (pods(), rule(["*"], json!([])), true),
            (pods(), rule(["pods"], json!(["a"])), false),
            (pods().on("", "a"), rule(["pods"], json!(["a"])), true),
            (pods().on_subresource("log"), rule(["pods"], json!([])), false),
            (pods().on_subresource("log"), rule(["*/log"], json!([])), true),
            (pods().on_subresource("log"), rule(["pods/*"], json!([])), false),
            (Right::new("*", "", "pods"), rule(["pods"], json!([])), false),
            (Right::new("get", "apps", "pods"), rule(["pods"], json!([])), false),
            (Right::on_url("get", "/logs/a"), urls(["/logs/*"]), true),
            (Right::on_url("get", "/logs/a"), urls(["/logs"]), false),
            (pods(), urls(["*"]), false),
        ];
        for (right, rule, expected) in rows {
            assert_eq!(right.is_allowed_by(&rule), expected, "{right:?} by {rule}");
        }
    }
}
