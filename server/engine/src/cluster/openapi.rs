//! The schemas of the cluster's kinds, from OpenAPI v3.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use applyd_decide::address::Resource;
use applyd_decide::digest::Digest;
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

        let (cache, freshness) = (
            &self.cluster.schemas,
            self.cluster.vouched.relax(kind, freshness),
        );
        cache.get(kind, freshness, self.deadline(), fetch).await
    }

    /// Renews what is known of a kind. The digest changes when its schema does,
    /// or that of another in its group and version.
    pub async fn definition(&self, kind: &Kind, freshness: Freshness) -> Answer<Option<Digest>> {
        self.resource_as_of(kind, freshness).await?;
        self.schema(kind, freshness).await?;

        let document = self.document(kind, freshness).await?;
        Ok(document.map(|(digest, _)| digest))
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
        if let Some((_, document)) = self.document(kind, freshness).await?
            && let Some(schema) = document.kind(&kind.group, &kind.version, &kind.name)
        {
            return Ok(ControlFlow::Break(schema));
        }

        match self.resource_as_of(kind, self.this_call()).await? {
            Some(_) => Ok(ControlFlow::Continue(Freshness::Since(Instant::now()))),
            None => Err(Refusal::unserved().into()),
        }
    }

    async fn document(
        &self,
        like: &Kind,
        freshness: Freshness,
    ) -> Answer<Option<(Digest, Arc<SchemaSet>)>> {
        let path = group_version_path(like);
        let fetch = || async {
            let target = Target::Document(like.clone());
            let request = Request::get(&format!("/openapi/v3{path}"), target);
            let Some(response) = found(self.send(&request).await)? else {
                return Ok(None);
            };

            let schemas = SchemaSet::from_openapi(response.body()).ok();
            Ok(schemas.map(|it| (Digest::of(response.body()), Arc::new(it))))
        };

        let cache = &self.cluster.documents;
        cache.get(&path, freshness, self.deadline(), fetch).await
    }
}
