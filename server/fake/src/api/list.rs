//! Lists, with selectors and pages.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use http::Response;
use serde_json::{Value, json};

use super::options::ListOptions;
use super::reply::{Body, Form};
use super::request::Request;
use super::target::Target;
use crate::catalog::Resource;
use crate::fake::Fake;
use crate::json::Dotted;
use crate::key::Key;
use crate::status::{Result, Status};
use crate::store::Store;
use crate::stored::Stored;

pub fn answer(fake: &Fake, request: &Request, target: &Target) -> Result<Response<Body>> {
    let options = ListOptions::of_list(request, target)?;
    let page = Page::read(&fake.cluster.lock().store, target, &options)?;
    let remaining = page.remaining;
    let mut list = page.into_list(target)?;
    let is_filtered = ["labelSelector", "fieldSelector"]
        .iter()
        .any(|it| !request.parameter(it).is_empty());
    if remaining > 0 && !is_filtered {
        list.set("metadata.remainingItemCount", remaining);
    }
    if let Some(table) = target.table {
        list = table.of_list(target.resource, list);
    }
    Ok(target.form.reply_list(&list))
}

pub struct Page {
    pub items: Vec<(Key, Stored)>,
    revision: u64,
    /// Where the next page starts.
    next: Option<Key>,
    remaining: usize,
}

impl Page {
    pub fn read(store: &Store, target: &Target, options: &ListOptions) -> Result<Self> {
        let Target { resource, key, .. } = target;
        Status::check_reached(options.revision, store.revision())?;
        let (revision, start) = match options.token {
            "" => (
                if options.is_exact {
                    options.revision
                } else {
                    store.revision()
                },
                key.clone(),
            ),
            token => read_token(token, resource).ok_or_else(|| {
                Status::bad_request("the continue token is none of this server's")
            })?,
        };
        let rest = store
            .list_at(revision, &key.collection, &key.namespace)?
            .split_off(&start);
        let count = rest.len();
        let mut matching = rest
            .into_iter()
            .filter(|(_, object)| options.filter.matches(object));
        let items: Vec<_> = matching
            .by_ref()
            .take(options.limit.unwrap_or(count))
            .collect();
        Ok(Self {
            revision,
            next: matching.next().map(|(key, _)| key),
            remaining: count - items.len(),
            items,
        })
    }

    pub fn into_list(self, target: &Target) -> Result<Value> {
        let revision = self.revision;
        let Target { resource, form, .. } = target;
        let mut list = match form {
            Form::Whole | Form::Yaml => {
                json!({"apiVersion": resource.api_version, "kind": resource.list_kind()})
            }
            Form::Metadata => {
                json!({"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadataList"})
            }
        };
        list.set("metadata.resourceVersion", revision.to_string());
        if resource.definition().is_some() {
            list.set("metadata.continue", "");
        }
        if let Some(Key {
            namespace, name, ..
        }) = self.next
        {
            list.set(
                "metadata.continue",
                BASE64_URL_SAFE_NO_PAD.encode(json!([revision, namespace, name]).to_string()),
            );
        }
        let items = self.items.into_iter().map(|(_, stored)| {
            let mut item = resource.view(&stored)?.into_value();
            if resource.definition().is_none() {
                item.unset("apiVersion");
                item.unset("kind");
            }
            Ok(form.of(item))
        });
        list.set("items", items.collect::<Result<Value>>()?);
        Ok(list)
    }
}

fn read_token(token: &str, resource: &Resource) -> Option<(u64, Key)> {
    let (revision, namespace, name): (u64, String, String) =
        serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(token).ok()?).ok()?;
    Some((revision, resource.key(&namespace, &name)))
}
