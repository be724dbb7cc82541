//! The schemas of the cluster's kinds, from OpenAPI v3.

use std::{sync::Arc, time::Duration};

use applyd_merge::{Schema, SchemaSet};
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::{
    Answer, Freshness, Refusal, Resource, Session, address::group_version_path, transport::Request,
    verbs::found,
};
use crate::identity::Kind;

/// OpenAPI follows a new CRD by up to a second.
const PUBLICATION_LAG: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(100);

impl Session {
    /// The schema of a served kind. One that publishes none, as some aggregated APIs, is untyped.
    pub async fn schema(&self, kind: &Kind, freshness: Freshness) -> Answer<Schema> {
        self.cluster
            .schemas
            .get(kind, freshness, self.deadline, || {
                self.published_schema(kind, freshness)
            })
            .await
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

    async fn published_schema(&self, kind: &Kind, mut freshness: Freshness) -> Answer<Schema> {
        let path = group_version_path(kind);
        let give_up = Instant::now() + PUBLICATION_LAG;
        loop {
            let document = self
                .cluster
                .documents
                .get(&path, freshness, self.deadline, || self.document(&path))
                .await?;
            if let Some(schema) =
                document.and_then(|set| set.kind(&kind.group, &kind.version, &kind.name))
            {
                return Ok(schema);
            }
            if Instant::now() >= give_up {
                return Ok(Schema::untyped());
            }
            if self.resource_as_of(kind, self.this_call()).await?.is_none() {
                return Err(Box::new(Refusal {
                    code: 404,
                    ..Refusal::default()
                }));
            }
            freshness = Freshness::Since(Instant::now());
            sleep(POLL).await;
        }
    }

    async fn document(&self, path: &str) -> Answer<Option<Arc<SchemaSet>>> {
        let response = found(
            self.send(&Request::read("get", &format!("/openapi/v3{path}"), &[]))
                .await,
        )?;
        Ok(response
            .and_then(|response| SchemaSet::from_openapi(response.body()).ok())
            .map(Arc::new))
    }
}
