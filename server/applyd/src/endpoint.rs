//! Where the API listens, and where its clients find it.

use std::{
    fmt,
    net::{Ipv4Addr, SocketAddr, SocketAddrV4},
    path::{Path, PathBuf},
    str::FromStr,
    time::Duration,
};

use anyhow::anyhow;
use tonic::transport::{self, Channel};

/// Names the endpoint for the server and for every client.
pub const VARIABLE: &str = "APPLYD_ENDPOINT";

#[cfg(not(unix))]
pub const NO_SOCKETS: &str = "on Windows, give a loopback address such as 127.0.0.1:50051";

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// A Unix socket or a loopback address. Whoever connects holds applyd's rights, so there is no other kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Endpoint {
    Unix(PathBuf),
    Loopback(SocketAddr),
}

impl Endpoint {
    /// The endpoint that the environment names, if it names one.
    pub fn from_env() -> anyhow::Result<Option<Self>> {
        let Some(text) = std::env::var_os(VARIABLE).filter(|text| !text.is_empty()) else {
            return Ok(None);
        };
        let endpoint = text.to_string_lossy().parse();
        endpoint
            .map(Some)
            .map_err(|error| anyhow!("invalid value {text:?} for {VARIABLE}: {error}"))
    }

    /// Connects to the applyd that listens here.
    pub async fn dial(&self) -> anyhow::Result<Channel> {
        let connected = match self {
            Self::Loopback(address) => {
                let endpoint = transport::Endpoint::from_shared(format!("http://{address}"))?;
                let connected = endpoint.connect_timeout(CONNECT_TIMEOUT).connect().await;
                connected.map_err(anyhow::Error::new)
            }
            Self::Unix(path) => dial_socket(path).await,
        };
        connected.map_err(|error| anyhow!("cannot reach applyd at {self}: {}", error.root_cause()))
    }
}

#[cfg(unix)]
async fn dial_socket(path: &Path) -> anyhow::Result<Channel> {
    use hyper_util::rt::TokioIo;

    let path = path.to_owned();
    let connector = tower::service_fn(move |_| {
        let connecting = tokio::net::UnixStream::connect(path.clone());
        async { connecting.await.map(TokioIo::new) }
    });
    let endpoint = localhost().connect_timeout(CONNECT_TIMEOUT);
    Ok(endpoint.connect_with_connector(connector).await?)
}

#[cfg(not(unix))]
async fn dial_socket(_: &Path) -> anyhow::Result<Channel> {
    Err(anyhow!(NO_SOCKETS))
}

/// A channel's settings for a connection that has no address of its own.
pub fn localhost() -> transport::Endpoint {
    transport::Endpoint::from_static("http://localhost")
}

impl Default for Endpoint {
    fn default() -> Self {
        Self::Loopback(SocketAddrV4::new(Ipv4Addr::LOCALHOST, 50051).into())
    }
}

impl FromStr for Endpoint {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        if let Some(rest) = text.strip_prefix("unix:") {
            let path = rest.strip_prefix("//").filter(|path| path.starts_with('/'));
            return path
                .map(|path| Self::Unix(path.into()))
                .ok_or("write a socket as unix:///absolute/path");
        }
        // No name is looked up: only `localhost` is sure to mean this machine.
        let address = match text.strip_prefix("localhost:") {
            Some(port) => port
                .parse()
                .ok()
                .map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port))),
            None => text.parse().ok(),
        };
        match address {
            Some(address) if address.ip().is_loopback() => Ok(Self::Loopback(address)),
            Some(_) => {
                Err("not a loopback address, and whoever connects to applyd holds its rights")
            }
            None => Err("expected unix:///path or a loopback address such as 127.0.0.1:50051"),
        }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unix(path) => write!(f, "unix://{}", path.display()),
            Self::Loopback(address) => address.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sockets_and_loopback_addresses_are_endpoints() {
        for (text, shown) in [
            (
                "unix:///run/applyd/applyd.sock",
                "unix:///run/applyd/applyd.sock",
            ),
            ("127.0.0.1:0", "127.0.0.1:0"),
            (" 127.8.0.1:80\n", "127.8.0.1:80"),
            ("[::1]:50051", "[::1]:50051"),
            ("localhost:50051", "127.0.0.1:50051"),
        ] {
            assert_eq!(text.parse::<Endpoint>().unwrap().to_string(), shown);
        }
    }

    #[test]
    fn nothing_that_another_machine_could_reach_is_an_endpoint() {
        for text in [
            "0.0.0.0:1",
            "[::]:1",
            "192.0.2.1:1",
            "[::ffff:192.0.2.1]:1",
            "example.test:1",
            ":1",
            "1",
        ] {
            assert!(text.parse::<Endpoint>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_socket_needs_an_absolute_path() {
        for text in [
            "unix://applyd.sock",
            "unix:applyd.sock",
            "unix://@abstract",
            "unix://",
        ] {
            assert_eq!(
                text.parse::<Endpoint>(),
                Err("write a socket as unix:///absolute/path")
            );
        }
    }
}
