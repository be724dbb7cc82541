//! A request as admission sees it.

use serde_json::{Value, json};

use crate::access::User;
use crate::catalog::Resource;
use crate::json::Dotted;
use crate::key::Key;
use crate::kinds::NAMESPACES;
use crate::warnings::Warnings;
use crate::write::Options;

#[derive(Clone, Copy)]
pub struct Attempt<'a> {
    pub resource: &'a Resource,
    pub subresource: &'a str,
    /// The kind of its objects, where that is not the resource's own, as for a Scale.
    pub body: Option<&'a Resource>,
    /// Its name is empty in a create.
    pub key: &'a Key,
    /// `CREATE`, `UPDATE` or `DELETE`.
    pub operation: &'static str,
    pub old: Option<&'a Value>,
    pub user: &'a User,
    pub options: &'a Options,
    pub warnings: &'a Warnings,
}

impl Attempt<'_> {
    pub(super) fn name<'a>(&'a self, object: &'a Value) -> &'a str {
        match self.key.name.as_str() {
            "" => object.text("metadata.name"),
            name => name,
        }
    }

    /// The `request` of an AdmissionReview without its objects, for one who sees them in `version`.
    pub(super) fn describe(&self, version: &Resource, object: &Value) -> Value {
        let kind = |it: &Resource| {
            let it = self.body.unwrap_or(it);
            json!({"group": it.group, "version": it.version, "kind": it.kind})
        };
        let resource = |it: &Resource| json!({"group": it.group, "version": it.version, "resource": it.plural});

        let mut request = json!({
            "kind": kind(version), "requestKind": kind(self.resource),
            "resource": resource(version), "requestResource": resource(self.resource),
            "operation": self.operation, "userInfo": self.user.info(),
            "dryRun": self.options.dry_run, "options": self.describe_options(),
        });

        let name = self.name(object);
        let is_namespace = self.key.collection == NAMESPACES;
        for (field, text) in [
            ("name", name),
            (
                "namespace",
                if is_namespace {
                    name
                } else {
                    &self.key.namespace
                },
            ),
            ("subResource", self.subresource),
            ("requestSubResource", self.subresource),
        ] {
            if !text.is_empty() {
                request.set(field, text);
            }
        }
        request
    }

    fn describe_options(&self) -> Value {
        let kind = match self.operation {
            "CREATE" => "CreateOptions",
            "UPDATE" => "UpdateOptions",
            _ => "DeleteOptions",
        };

        let mut options = self.options.as_sent.clone();
        options.set("apiVersion", "meta.k8s.io/v1");
        options.set("kind", kind);
        options
    }
}
