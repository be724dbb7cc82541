//! Accepts connections and serves routes on them.

use std::{convert::Infallible, io, time::Duration};

use anyhow::Context;
use futures::stream;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream, UnixStream},
};
use tokio_util::sync::CancellationToken;
use tonic::transport::server::{Connected, Router};

use super::socket::Socket;
use crate::endpoint::Endpoint;

/// Running out of file descriptors passes, and must not turn accepting into a busy loop.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// A bound address.
pub enum Listener {
    Unix(Socket),
    Tcp(TcpListener),
}

impl Listener {
    /// Also returns the endpoint with the port that the system chose, if it was 0.
    pub async fn bind(endpoint: &Endpoint) -> anyhow::Result<(Self, Endpoint)> {
        let bound = async {
            match endpoint {
                Endpoint::Unix(path) => {
                    Ok((Self::Unix(Socket::bind(path).await?), endpoint.clone()))
                }
                Endpoint::Loopback(address) => {
                    let listener = TcpListener::bind(address).await?;
                    let address = listener.local_addr()?;
                    io::Result::Ok((Self::Tcp(listener), Endpoint::Loopback(address)))
                }
            }
        };
        bound
            .await
            .with_context(|| format!("cannot listen on {endpoint}"))
    }

    /// Once `stop` is cancelled it closes the listener, and returns when the last connection has ended.
    pub async fn serve(self, router: Router, stop: CancellationToken) {
        match self {
            Self::Unix(socket) => serve(socket, router, stop).await,
            Self::Tcp(listener) => serve(listener, router, stop).await,
        }
    }
}

trait Accept {
    type Stream: AsyncRead + AsyncWrite + Connected + Unpin + Send + 'static;

    async fn next(&self) -> io::Result<Self::Stream>;
}

impl Accept for Socket {
    type Stream = UnixStream;

    async fn next(&self) -> io::Result<UnixStream> {
        self.accept().await
    }
}

impl Accept for TcpListener {
    type Stream = TcpStream;

    async fn next(&self) -> io::Result<TcpStream> {
        let (stream, _) = self.accept().await?;
        stream.set_nodelay(true)?;
        Ok(stream)
    }
}

async fn serve(listener: impl Accept, router: Router, stop: CancellationToken) {
    let incoming = stream::unfold(listener, |listener| async {
        loop {
            match listener.next().await {
                Ok(stream) => return Some((Ok::<_, Infallible>(stream), listener)),
                Err(error) => tracing::warn!(%error, "cannot accept a connection"),
            }
            tokio::time::sleep(ACCEPT_PAUSE).await;
        }
    });
    if let Err(error) = router
        .serve_with_incoming_shutdown(incoming, stop.cancelled_owned())
        .await
    {
        tracing::error!(%error, "a listener failed");
    }
}
