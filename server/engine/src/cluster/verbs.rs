//! The reads and writes that applyd makes.

use std::collections::HashMap;

use http::Method;
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use super::{
    Address, Answer, Collection, Freshness, Session,
    transport::{Effect, Request, parse, warnings},
};
use crate::object::Object;

const METADATA: &str =
    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
const METADATA_LIST: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
const PAGE_SIZE: &str = "500";

/// What every write says about itself.
#[derive(Clone, Copy)]
pub struct Write<'a> {
    pub manager: &'a str,
    pub dry_run: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PatchType {
    Json,
    Merge,
    Strategic,
}

pub struct Written {
    pub object: Value,
    pub warnings: Vec<String>,
}

/// The terms of a delete. It is always by uid, so that it cannot hit a successor of the same name.
#[derive(Clone, Copy)]
pub struct Deletion<'a> {
    pub uid: &'a str,
    pub resource_version: Option<&'a str>,
    pub orphan_dependents: bool,
    pub dry_run: bool,
}

/// Objects by name. They stay text until they are needed, which takes a tenth of the memory.
pub struct Listing {
    collection: Collection,
    items: HashMap<String, Box<RawValue>>,
}

#[derive(Deserialize)]
struct Page {
    #[serde(default)]
    metadata: PageMetadata,
    items: Option<Vec<Box<RawValue>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PageMetadata {
    r#continue: String,
    remaining_item_count: Option<usize>,
}

#[derive(Deserialize)]
struct Named {
    metadata: NameOnly,
}

#[derive(Deserialize)]
struct NameOnly {
    name: String,
}

impl Listing {
    pub fn collection(&self) -> &Collection {
        &self.collection
    }

    pub fn has(&self, name: &str) -> bool {
        self.items.contains_key(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.items.keys().map(String::as_str)
    }

    pub fn get(&self, name: &str) -> Answer<Option<Value>> {
        let Some(text) = self.items.get(name) else {
            return Ok(None);
        };
        let mut object: Value = parse(text.get().as_bytes())?;
        // The items of built-in kinds come without these two.
        if let Some(fields) = object.as_object_mut() {
            let kind = &self.collection.resource.kind;
            fields.insert("apiVersion".into(), kind.api_version().into());
            fields.insert("kind".into(), kind.name.as_str().into());
        }
        Ok(Some(object))
    }
}

impl Session {
    pub async fn version(&self) -> Answer<String> {
        let info: Value = self.fetch(&Request::read("get", "/version", &[])).await?;
        Ok(info["gitVersion"].text().to_owned())
    }

    pub async fn get(&self, address: &Address) -> Answer<Option<Value>> {
        found(
            self.fetch(&Request::read("get", &address.path(), &[]))
                .await,
        )
    }

    /// The objects that match a label selector, or all for an empty one. A kind that is not served has none.
    /// It fails once it has read `most_bytes`.
    pub async fn list(
        &self,
        collection: &Collection,
        labels: &str,
        mut most_bytes: usize,
    ) -> Answer<Listing> {
        let mut listing = Listing {
            collection: collection.clone(),
            items: HashMap::new(),
        };
        let mut token = String::new();
        loop {
            let query = [
                ("labelSelector", labels),
                ("limit", PAGE_SIZE),
                ("continue", &token),
            ];
            let request = Request {
                most_reply_bytes: most_bytes,
                ..Request::read("list", &collection.path(), &query)
            };
            let page = self.fetch::<Page>(&request).await;
            let Some(page) = found(page)? else {
                return Ok(listing);
            };
            for item in page.items.unwrap_or_default() {
                most_bytes = most_bytes.saturating_sub(item.get().len());
                listing
                    .items
                    .insert(parse::<Named>(item.get().as_bytes())?.metadata.name, item);
            }
            token = page.metadata.r#continue;
            if token.is_empty() {
                return Ok(listing);
            }
        }
    }

    /// How many objects there are, for the price of one's metadata. None if the server does not say.
    pub async fn count(&self, collection: &Collection) -> Answer<Option<usize>> {
        let request = Request {
            accept: METADATA_LIST,
            ..Request::read("list", &collection.path(), &[("limit", "1")])
        };
        let page: Page = self.fetch(&request).await?;
        let remaining = if page.metadata.r#continue.is_empty() {
            Some(0)
        } else {
            page.metadata.remaining_item_count
        };
        Ok(remaining
            .map(|remaining| remaining.saturating_add(page.items.map_or(0, |items| items.len()))))
    }

    pub async fn apply(
        &self,
        address: &Address,
        body: &Value,
        write: Write<'_>,
        force: bool,
    ) -> Answer<Written> {
        let force = if force { "true" } else { "" };
        self.write(&Request {
            method: Method::PATCH,
            content_type: "application/apply-patch+yaml",
            body: applyd_manifest::apply_body(body).into(),
            ..write.request("apply", &address.path(), &[("force", force)])
        })
        .await
    }

    pub async fn patch(
        &self,
        address: &Address,
        kind: PatchType,
        patch: &Value,
        write: Write<'_>,
    ) -> Answer<Written> {
        self.write(&patch_request(address, kind, patch, write))
            .await
    }

    /// A patch whose reply holds the object's metadata alone.
    pub async fn patch_thinly(
        &self,
        address: &Address,
        operations: &Value,
        write: Write<'_>,
    ) -> Answer<Written> {
        self.write(&Request {
            accept: METADATA,
            ..patch_request(address, PatchType::Json, operations, write)
        })
        .await
    }

    /// Has the server validate `object` as a new one.
    pub async fn try_create(
        &self,
        collection: &Collection,
        object: &Value,
        manager: &str,
    ) -> Answer<Written> {
        self.write(&Request {
            method: Method::POST,
            body: object.to_string().into(),
            ..Write {
                manager,
                dry_run: true,
            }
            .request("create", &collection.path(), &[])
        })
        .await
    }

    /// Returns the object if finalizers or a grace period still hold it.
    pub async fn delete(&self, address: &Address, terms: Deletion<'_>) -> Answer<Option<Value>> {
        let options = json!({
            "apiVersion": "v1",
            "kind": "DeleteOptions",
            "preconditions": {"uid": terms.uid, "resourceVersion": terms.resource_version},
            // Never the kind's own default, which for a Job is to orphan its pods.
            "propagationPolicy": if terms.orphan_dependents { "Orphan" } else { "Background" },
            "dryRun": if terms.dry_run { vec!["All"] } else { Vec::new() },
        });
        let request = Request {
            method: Method::DELETE,
            body: options.to_string().into(),
            ..Write {
                manager: "",
                dry_run: terms.dry_run,
            }
            .request("delete", &address.path(), &[])
        };
        Ok(found(self.fetch::<Value>(&request).await)?.filter(Value::is_terminating))
    }

    /// Whether a StorageClass binds claims only once a pod uses them. None if we may not read it.
    pub async fn delays_binding(&self, class: &str, freshness: Freshness) -> Answer<Option<bool>> {
        let fetch = || async {
            let path = format!(
                "/apis/storage.k8s.io/v1/storageclasses/{}",
                super::address::segment(class)
            );
            match found(self.fetch::<Value>(&Request::read("get", &path, &[])).await) {
                Ok(class) => {
                    Ok(Some(class.is_some_and(|it| {
                        it["volumeBindingMode"] == "WaitForFirstConsumer"
                    })))
                }
                Err(refusal) if refusal.code == 403 => Ok(None),
                Err(refusal) => Err(refusal),
            }
        };
        self.cluster
            .delayed_binding
            .get(&class.to_owned(), freshness, self.deadline, fetch)
            .await
    }

    pub fn forget_storage_class(&self, class: &str) {
        self.cluster.delayed_binding.remove(&class.to_owned());
    }

    async fn write(&self, request: &Request) -> Answer<Written> {
        let response = self.send(request).await?;
        Ok(Written {
            object: parse(response.body())?,
            warnings: warnings(response.headers()),
        })
    }
}

impl Write<'_> {
    fn request(self, verb: &'static str, path: &str, query: &[(&str, &str)]) -> Request {
        let (dry_run, effect) = if self.dry_run {
            ("All", Effect::None)
        } else {
            ("", Effect::Idempotent)
        };
        let query = [
            &[("fieldManager", self.manager), ("dryRun", dry_run)],
            query,
        ]
        .concat();
        Request {
            effect,
            ..Request::read(verb, path, &query)
        }
    }
}

fn patch_request(address: &Address, kind: PatchType, patch: &Value, write: Write<'_>) -> Request {
    // Strict, or the server would drop a misspelt field with a mere warning.
    let request = write.request("patch", &address.path(), &[("fieldValidation", "Strict")]);
    let (content_type, effect) = match kind {
        PatchType::Json if !write.dry_run => ("application/json-patch+json", Effect::Once),
        PatchType::Json => ("application/json-patch+json", request.effect),
        PatchType::Merge => ("application/merge-patch+json", request.effect),
        PatchType::Strategic => ("application/strategic-merge-patch+json", request.effect),
    };
    Request {
        method: Method::PATCH,
        content_type,
        effect,
        body: patch.to_string().into(),
        ..request
    }
}

pub(super) fn found<T>(answer: Answer<T>) -> Answer<Option<T>> {
    match answer {
        Err(refusal) if refusal.is_absent() => Ok(None),
        answer => answer.map(Some),
    }
}
