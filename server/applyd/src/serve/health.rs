//! Whether applyd is serving, and the port that tells nothing else but that and the metrics.

use applyd_api::v1::apply_service_server::SERVICE_NAME;
use axum::routing::get;
use http::{StatusCode, header::CONTENT_TYPE};
use tokio_util::sync::CancellationToken;
use tonic::service::Routes;
use tonic_health::{
    ServingStatus,
    pb::health_server::HealthServer,
    server::{HealthReporter, HealthService},
};

use crate::telemetry::Scraper;

/// Local only: an API server that is down is no reason to restart applyd.
#[derive(Clone, Default)]
pub struct Health {
    reporter: HealthReporter,
    stopping: CancellationToken,
}

impl Health {
    pub async fn serving() -> Self {
        let health = Self::default();
        health.report(ServingStatus::Serving).await;
        health
    }

    pub async fn stop(&self) {
        self.stopping.cancel();
        self.report(ServingStatus::NotServing).await;
    }

    /// gRPC's health service.
    pub fn service(&self) -> HealthServer<HealthService> {
        HealthServer::new(HealthService::from_health_reporter(self.reporter.clone()))
    }

    /// All that the health port serves.
    pub fn port_routes(&self, scraper: Scraper) -> Routes {
        let stopping = self.stopping.clone();
        let healthz = move || async move {
            if stopping.is_cancelled() {
                (StatusCode::SERVICE_UNAVAILABLE, "shutting down\n")
            } else {
                (StatusCode::OK, "ok\n")
            }
        };
        let metrics = move || async move {
            let text = scraper.scrape().map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
            Ok::<_, StatusCode>(([(CONTENT_TYPE, prometheus::TEXT_FORMAT)], text))
        };
        let pages = axum::Router::new().route("/healthz", get(healthz)).route("/metrics", get(metrics));
        Routes::from(pages).add_service(self.service())
    }

    async fn report(&self, status: ServingStatus) {
        for service in ["", SERVICE_NAME] {
            self.reporter.set_service_status(service, status).await;
        }
    }
}
