//! `applyd serve`: the sidecar, from its first listener to its exit.

mod allocator;
mod fake_api;
mod health;
mod listener;
mod options;
mod private;
#[cfg(unix)]
mod socket;
mod stop;

use std::{
    io::{self, Write},
    time::Duration,
};

use anyhow::Context;
use serde_json::{Map, Value};
use tokio::{
    task::JoinSet,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;
use tonic::transport::Server;

pub use self::options::Options;
use self::{health::Health, listener::Listener, private::Private, stop::Causes};
use crate::{
    endpoint::Endpoint,
    service::Api,
    telemetry::{Scraper, Telemetry},
};

/// Time for the last replies to leave. An idle client or a health watch may never hang up by itself.
const GOODBYE: Duration = Duration::from_millis(500);

/// Serves until told to stop, and then drains.
pub async fn run(options: Options) -> anyhow::Result<()> {
    allocator::return_memory_soon();

    let endpoints = options.endpoints()?;
    let scraper = options.health_listen.map(|_| Scraper::default());
    let telemetry = Telemetry::start(&options.log, scraper.as_ref())?;
    let settings = options.limits.settings();
    let cluster = options
        .cluster
        .open(settings.engine.request_timeout)
        .await?;
    let fake = cluster.fake.clone();
    let api = Api::new(cluster, settings);
    let health = Health::serving().await;
    let mut routes = api.routes_with_reflection()?.add_service(health.service());

    let mut causes = Causes::catch(&options)?;
    let mut announcement = Map::new();
    let private = options.private.then(Private::new).transpose()?;
    let (listeners, bound) = match &private {
        Some(private) => {
            routes = private.guard(routes);
            announcement.insert("token".into(), private.token.clone().into());

            let (listener, endpoint) = private.bind().await?;
            (vec![listener], vec![endpoint.to_string()])
        }
        None => bind(&endpoints).await?,
    };
    announcement.insert("endpoints".into(), bound.clone().into());
    if let Some((address, scraper)) = options.health_listen.zip(scraper) {
        let address = health.open_port(address, scraper).await?;
        announcement.insert("healthEndpoint".into(), address.to_string().into());
    }
    if let Some((fake, path)) = fake.zip(options.cluster.fake_kubeconfig.as_ref()) {
        fake_api::start(fake, path).await?;
        announcement.insert("kubeconfig".into(), path.to_string_lossy().into());
    }

    let stop = CancellationToken::new();
    let serve = |listener: Listener| {
        listener.serve(Server::builder().add_routes(routes.clone()), stop.clone())
    };
    let mut servers: JoinSet<()> = listeners.into_iter().map(serve).collect();
    tracing::info!(
        version = env!("CARGO_PKG_VERSION"),
        endpoints = bound.join(","),
        "serving"
    );
    writeln!(io::stdout(), "{}", Value::from(announcement))
        .context("cannot write to standard output")?;

    let cause = causes.next().await;
    health.stop().await;
    tracing::info!(cause, "shutting down");
    sleep(options.shutdown.shutdown_delay).await;
    stop.cancel();
    api.drain(options.shutdown.drain_timeout).await;
    if timeout(GOODBYE, async {
        while servers.join_next().await.is_some() {}
    })
    .await
    .is_err()
    {
        servers.shutdown().await;
    }
    telemetry.flush().await;
    Ok(())
}

/// The listeners, and their endpoints as clients should write them.
async fn bind(endpoints: &[Endpoint]) -> anyhow::Result<(Vec<Listener>, Vec<String>)> {
    let (mut listeners, mut bound) = (Vec::new(), Vec::new());
    for endpoint in endpoints {
        let (listener, endpoint) = Listener::bind(endpoint).await?;
        listeners.push(listener);
        bound.push(endpoint.to_string());
    }
    Ok((listeners, bound))
}
