//! Whether applyd is serving, and the port that tells nothing else but that and the metrics.

use std::net::SocketAddr;

use anyhow::Context;
use applyd_api::v1::apply_service_server::SERVICE_NAME;
use axum::routing::get;
use http::{StatusCode, header::CONTENT_TYPE};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tonic::{service::Routes, transport::Server};
use tonic_health::{
    ServingStatus,
    pb::health_server::HealthServer,
    server::{HealthReporter, HealthService},
};

use super::listener::serve_newest;
use crate::telemetry::Scraper;

/// For each connection to the port, which may face the pod network.
const PORT_STREAMS: u32 = 16;
/// A request for health holds no more than the name of a service.
const REQUEST_BYTES: usize = 4 << 10;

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
            .max_decoding_message_size(REQUEST_BYTES)
    }

    /// Serves health and metrics until the process ends, and returns the address that it bound.
    pub async fn open_port(
        &self,
        address: SocketAddr,
        scraper: Scraper,
    ) -> anyhow::Result<SocketAddr> {
        let listener = TcpListener::bind(address)
            .await
            .with_context(|| format!("cannot listen on {address}"))?;
        let address = listener.local_addr()?;
        let mut server = Server::builder()
            .accept_http1(true)
            .max_concurrent_streams(PORT_STREAMS);
        let router = server.add_routes(self.port_routes(scraper));
        tokio::spawn(serve_newest(listener, router));
        Ok(address)
    }

    fn port_routes(&self, scraper: Scraper) -> Routes {
        let stopping = self.stopping.clone();
        let healthz = move || async move {
            if stopping.is_cancelled() {
                (StatusCode::SERVICE_UNAVAILABLE, "shutting down\n")
            } else {
                (StatusCode::OK, "ok\n")
            }
        };
        let metrics = move || async move {
            let text = scraper
                .scrape()
                .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
            Ok::<_, StatusCode>(([(CONTENT_TYPE, prometheus::TEXT_FORMAT)], text))
        };
        let pages = axum::Router::new()
            .route("/healthz", get(healthz))
            .route("/metrics", get(metrics));
        Routes::from(pages).add_service(self.service())
    }

    async fn report(&self, status: ServingStatus) {
        for service in ["", SERVICE_NAME] {
            self.reporter.set_service_status(service, status).await;
        }
    }
}
