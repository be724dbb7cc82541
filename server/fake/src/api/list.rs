//! Lists, with selectors and pages.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use http::{Response, StatusCode};
use serde_json::{Value, json};

use super::reply::{self, Form};
use super::{Body, Request, Target};
use crate::Fake;
use crate::catalog::Resource;
use crate::json::Dotted;
use crate::selector::{FieldSelector, LabelSelector};
use crate::status::{Result, Status};
use crate::store::Key;
use crate::stored::Stored;

/// A request's selectors.
pub struct Filter {
    labels: LabelSelector,
    fields: FieldSelector,
}

impl Filter {
    pub fn of(request: &Request, resource: &Resource) -> Result<Self> {
        Ok(Self {
            labels: LabelSelector::parse(request.parameter("labelSelector"))?,
            fields: FieldSelector::parse(request.parameter("fieldSelector"), resource)?,
        })
    }

    pub fn matches(&self, object: &Value) -> bool {
        self.labels.matches(object.at("metadata.labels")) && self.fields.matches(object)
    }
}

pub fn answer(fake: &Fake, request: &Request, target: &Target) -> Result<Response<Body>> {
    let Target { resource, key, .. } = target;
    let filter = Filter::of(request, resource)?;
    let limit = request.number("limit")?.filter(|limit| *limit > 0);
    let exact =
        request.number("resourceVersion")?.filter(|_| request.parameter("resourceVersionMatch") == "Exact");
    let (revision, start) = match request.parameter("continue") {
        "" => (exact, key.clone()),
        token => {
            read_token(token, resource).ok_or_else(|| Status::bad_request("continue key is not valid"))?
        }
    };
    let (revision, objects) = {
        let store = &fake.cluster.lock().store;
        let revision = revision.unwrap_or(store.revision());
        (revision, store.list_at(revision, &key.collection, &key.namespace)?)
    };
    let rest = objects.range(start..);
    let page = Page::select(resource, &filter, rest.clone(), limit)?;
    let remaining = rest.count() - page.items.len();
    let mut list = page.into_list(target, revision);
    let is_filtered = ["labelSelector", "fieldSelector"].iter().any(|it| !request.parameter(it).is_empty());
    if remaining > 0 && !is_filtered {
        list.set("metadata.remainingItemCount", remaining);
    }
    Ok(reply::json(StatusCode::OK, &list))
}

pub struct Page {
    pub items: Vec<Value>,
    /// Where the next page starts.
    next: Option<Key>,
}

impl Page {
    pub fn select<'a>(
        resource: &Resource,
        filter: &Filter,
        stored: impl Iterator<Item = (&'a Key, &'a Stored)>,
        limit: Option<usize>,
    ) -> Result<Self> {
        let mut items = Vec::new();
        for (key, object) in stored.filter(|(_, object)| filter.matches(object)) {
            if limit == Some(items.len()) {
                return Ok(Self { items, next: Some(key.clone()) });
            }
            items.push(resource.view(object)?.into_value());
        }
        Ok(Self { items, next: None })
    }

    pub fn into_list(self, target: &Target, revision: u64) -> Value {
        let Target { resource, form, .. } = target;
        let mut list = match form {
            Form::Whole => json!({"apiVersion": resource.api_version, "kind": resource.list_kind()}),
            Form::Metadata => json!({"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadataList"}),
        };
        list.set("metadata.resourceVersion", revision.to_string());
        if resource.definition().is_some() {
            list.set("metadata.continue", "");
        }
        if let Some(Key { namespace, name, .. }) = self.next {
            list.set(
                "metadata.continue",
                BASE64_URL_SAFE_NO_PAD.encode(json!([revision, namespace, name]).to_string()),
            );
        }
        let items = self.items.into_iter().map(|mut item| {
            if resource.definition().is_none() {
                item.unset("apiVersion");
                item.unset("kind");
            }
            form.of(item)
        });
        list.set("items", items.collect::<Value>());
        list
    }
}

fn read_token(token: &str, resource: &Resource) -> Option<(Option<u64>, Key)> {
    let (revision, namespace, name): (u64, String, String) =
        serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(token).ok()?).ok()?;
    Some((Some(revision), resource.key(&namespace, &name)))
}
