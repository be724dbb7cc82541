//! The schemas of the cluster's kinds, from OpenAPI v3.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use applyd_decide::address::Resource;
use applyd_decide::identity::Kind;
use applyd_decide::refusal::Refusal;
use applyd_merge::{Schema, SchemaSet};
use serde_json::Value;
use tokio::time::Instant;

use super::cache::Freshness;
use super::poll::Poll;
use super::reply::{Answer, found};
use super::request::{Request, Target, group_version_path};
use super::session::Session;

/// OpenAPI follows a new CRD by up to a second.
const PUBLICATION_LAG: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_millis(100);

impl Session {
    /// The schema of a served kind. One that publishes none, as some aggregated
    /// APIs do, is untyped.
    pub async fn schema(&self, kind: &Kind, freshness: Freshness) -> Answer<Schema> {
        let fetch = || async {
            let poll = Poll::every(PAUSE, Instant::now() + PUBLICATION_LAG);
            let published = poll
                .run(freshness, |it| self.look_for_schema(kind, it))
                .await?;
            Ok(published.break_value().unwrap_or_else(Schema::untyped))
        };

        let cache = &self.cluster.schemas;
        cache.get(kind, freshness, self.deadline(), fetch).await
    }

    /// Takes note of a CRD that was just written, ahead of discovery and OpenAPI.
    pub fn learn(&self, crd: &Value) {
        for Resource { kind, .. } in Resource::defined_by(crd) {
            self.forget_resources(&kind);
            self.cluster.documents.remove(&group_version_path(&kind));

            if let Ok(schema) = Schema::from_crd(crd, &kind.version) {
                self.cluster.schemas.insert(kind, schema);
            }
        }
    }

    async fn look_for_schema(
        &self,
        kind: &Kind,
        freshness: Freshness,
    ) -> Answer<ControlFlow<Schema, Freshness>> {
        let path = group_version_path(kind);
        let (cache, fetch) = (&self.cluster.documents, || self.document(kind));

        if let Some(document) = cache.get(&path, freshness, self.deadline(), fetch).await?
            && let Some(schema) = document.kind(&kind.group, &kind.version, &kind.name)
        {
            return Ok(ControlFlow::Break(schema));
        }

        match self.resource_as_of(kind, self.this_call()).await? {
            Some(_) => Ok(ControlFlow::Continue(Freshness::Since(Instant::now()))),
            None => Err(Refusal::unserved().into()),
        }
    }

    async fn document(&self, like: &Kind) -> Answer<Option<Arc<SchemaSet>>> {
        let path = format!("/openapi/v3{}", group_version_path(like));
        let request = Request::get(&path, Target::Document(like.clone()));
        let Some(response) = found(self.send(&request).await)? else {
            return Ok(None);
        };

        Ok(SchemaSet::from_openapi(response.body()).ok().map(Arc::new))
    }
}
