//! The reads that applyd makes.

use std::sync::Arc;

use applyd_decide::address::{Address, Collection, Resource};
use applyd_decide::identity::{Kind, STORAGE_CLASS};
use applyd_decide::live::Live;
use applyd_decide::object::Object;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::cache::Freshness;
use super::listing::Listing;
use super::reply::{Answer, found};
use super::request::{Request, Target};
use super::session::Session;
use crate::account::Purpose;

const METADATA_LIST: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
pub const PAGE_SIZE: usize = 500;

#[derive(Deserialize)]
pub struct Page {
    #[serde(default)]
    pub metadata: PageMetadata,
    pub items: Option<Vec<Box<RawValue>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PageMetadata {
    pub r#continue: String,
    pub resource_version: String,
    remaining_item_count: Option<usize>,
}

impl Session {
    /// Clients ask before each call that needs a later feature, which under a
    /// Watch is to cost no request.
    pub async fn version(&self) -> Answer<String> {
        if let Some(version) = self.cluster.vouched.version() {
            return Ok(version);
        }

        let request = Request::get("/version", Target::Server);
        let info: Value = self.fetch(&request).await?;
        let version = info["gitVersion"].text();

        self.cluster.vouched.note_version(version);
        Ok(version.to_owned())
    }

    pub async fn get(&self, address: &Address) -> Answer<Option<Live>> {
        Ok(self.get_unless(address, None).await?.into_live())
    }

    /// The same, with the refusal for an object that is absent.
    pub async fn get_existing(&self, address: &Address) -> Answer<Live> {
        let object: Value = self.fetch(&Request::object("get", address, &[])).await?;
        Ok(object.into())
    }

    /// The objects that match a label selector, or all for an empty one. A kind
    /// that is not served has none. It fails once it has read `most_bytes`.
    pub async fn list(
        &self,
        collection: &Collection,
        labels: &str,
        mut most_bytes: usize,
    ) -> Answer<Listing> {
        let mut listing = Listing::new(collection, self.share.hold(Purpose::Kept));
        let mut token = String::new();

        loop {
            let page = self.page(collection, labels, (&token, PAGE_SIZE), most_bytes);
            let Some(page) = page.await? else {
                return Ok(listing);
            };

            for item in page.items.unwrap_or_default() {
                most_bytes = most_bytes.saturating_sub(item.get().len());
                listing.insert(item)?;
            }

            token = page.metadata.r#continue;
            if token.is_empty() {
                return Ok(listing);
            }
        }
    }

    /// Up to so many of them, from where a token says. None if the kind is not served.
    pub async fn page(
        &self,
        collection: &Collection,
        labels: &str,
        place: (&str, usize),
        most_bytes: usize,
    ) -> Answer<Option<Page>> {
        let request = Request {
            most_reply_bytes: most_bytes,
            ..self.page_request(collection, labels, place)
        };

        let answer = self.fetch(&request).await;
        self.found(&collection.resource.kind, answer).await
    }

    fn page_request(
        &self,
        collection: &Collection,
        labels: &str,
        (token, size): (&str, usize),
    ) -> Request {
        let query = [
            ("labelSelector", labels),
            ("limit", &size.to_string()),
            ("continue", token),
        ];

        Request {
            hold: Some(Arc::new(self.share.hold(Purpose::Kept))),
            ..Request::collection("list", collection, &query)
        }
    }

    /// The objects whose metadata `is_wanted`, which is asked only if that has
    /// `text` in it. The content of all others stays on the server.
    pub async fn list_by_metadata(
        &self,
        collection: &Collection,
        text: &str,
        is_wanted: impl Fn(&str, &Live) -> bool,
    ) -> Answer<Listing> {
        let mut listing = Listing::new(collection, self.share.hold(Purpose::Kept));
        let (kind, mut token) = (&collection.resource.kind, String::new());

        loop {
            let request = Request {
                accept: METADATA_LIST,
                ..self.page_request(collection, "", (&token, PAGE_SIZE))
            };
            let answer = self.fetch::<Page>(&request).await;
            let Some(page) = self.found(kind, answer).await? else {
                return Ok(listing);
            };

            let items = page.items.unwrap_or_default();
            for item in items.iter().filter(|it| it.get().contains(text)) {
                let metadata = self.parse_counted(kind, item.get().as_bytes()).await?;
                if !is_wanted(metadata.name(), &metadata) {
                    continue;
                }

                let request = Request::object("get", &collection.address(metadata.name()), &[]);
                if let Some(object) = found(self.fetch(&request).await)? {
                    listing.insert(object)?;
                }
            }

            token = page.metadata.r#continue;
            if token.is_empty() {
                return Ok(listing);
            }
        }
    }

    /// How many objects there are, for the price of one's metadata. None if the
    /// server does not say.
    pub async fn count(&self, collection: &Collection) -> Answer<Option<usize>> {
        let request = Request {
            accept: METADATA_LIST,
            ..Request::collection("list", collection, &[("limit", "1")])
        };
        let Page { metadata, items } = self.fetch(&request).await?;
        let listed = items.map_or(0, |items| items.len());

        if metadata.r#continue.is_empty() {
            return Ok(Some(listed));
        }
        Ok(metadata
            .remaining_item_count
            .map(|it| it.saturating_add(listed)))
    }

    /// Whether a StorageClass binds claims only once a pod uses them. None if
    /// we may not read it.
    pub async fn delays_binding(&self, class: &str, freshness: Freshness) -> Answer<Option<bool>> {
        let fetch = || async {
            let request = Request::object("get", &storage_classes().address(class), &[]);
            let class = match found(self.fetch::<Value>(&request).await) {
                Err(refusal) if refusal.code == 403 => return Ok(None),
                answer => answer?.unwrap_or_default(),
            };
            Ok(Some(class["volumeBindingMode"] == "WaitForFirstConsumer"))
        };

        let cache = &self.cluster.delayed_binding;
        cache
            .get(&class.to_owned(), freshness, self.deadline(), fetch)
            .await
    }

    pub fn forget_storage_class(&self, class: &str) {
        self.cluster.delayed_binding.remove(&class.to_owned());
    }
}

fn storage_classes() -> Collection {
    let (group, name) = STORAGE_CLASS;
    let resource = Resource {
        kind: Kind {
            group: group.to_owned(),
            version: "v1".to_owned(),
            name: name.to_owned(),
        },
        plural: "storageclasses".to_owned(),
        namespaced: false,
        has_status: false,
        has_scale: false,
    };

    Collection::new(Arc::new(resource), "")
}
