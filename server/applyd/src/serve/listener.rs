//! Accepts connections and serves routes on them.

use std::{collections::VecDeque, convert::Infallible, io, time::Duration};

use anyhow::Context;
use futures::{Stream, StreamExt, stream};
use tokio::{
    io::{AsyncRead, AsyncWrite, copy_bidirectional, duplex},
    net::{TcpListener, TcpStream},
};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};
use tonic::transport::server::{Connected, Router};

#[cfg(unix)]
use super::socket::Socket;
use crate::endpoint::Endpoint;

/// Running out of file descriptors passes, and must not turn accepting into a busy loop.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// How many connections [`serve_newest`] keeps open, and the buffer that each has.
const NEWEST: usize = 64;
const RELAY_BYTES: usize = 16 << 10;

/// A bound address.
pub enum Listener {
    #[cfg(unix)]
    Unix(Socket),
    Tcp(TcpListener),
}

impl Listener {
    /// Also returns the endpoint with the port that the system chose, if it was 0.
    pub async fn bind(endpoint: &Endpoint) -> anyhow::Result<(Self, Endpoint)> {
        let bound = async {
            match endpoint {
                #[cfg(not(unix))]
                Endpoint::Unix(_) => Err(io::Error::other(crate::endpoint::NO_SOCKETS)),
                #[cfg(unix)]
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
            #[cfg(unix)]
            Self::Unix(socket) => serve(accepted(socket), router, stop).await,
            Self::Tcp(listener) => serve(accepted(listener), router, stop).await,
        }
    }
}

/// Serves until the process ends, and closes the oldest connection to make room for a new one. So
/// connections that stall can neither lock out a probe nor use up the process's file descriptors.
pub async fn serve_newest(listener: TcpListener, router: Router) {
    let mut relays = VecDeque::<AbortOnDropHandle<_>>::new();

    // The server cannot be told to close one connection, so each passes through a task that can.
    let relayed = accepted(listener).map(move |mut stream| {
        relays.retain(|relay| !relay.is_finished());
        if relays.len() == NEWEST {
            relays.pop_front();
        }

        let (mut near, far) = duplex(RELAY_BYTES);
        let relay = async move { copy_bidirectional(&mut stream, &mut near).await };
        relays.push_back(AbortOnDropHandle::new(tokio::spawn(relay)));
        far
    });
    serve(relayed, router, CancellationToken::new()).await;
}

trait Accept {
    type Stream: AsyncRead + AsyncWrite + Connected + Unpin + Send + 'static;

    async fn next(&self) -> io::Result<Self::Stream>;
}

#[cfg(unix)]
impl Accept for Socket {
    type Stream = tokio::net::UnixStream;

    async fn next(&self) -> io::Result<Self::Stream> {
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

fn accepted<L: Accept>(listener: L) -> impl Stream<Item = L::Stream> {
    stream::unfold(listener, |listener| async {
        loop {
            match listener.next().await {
                Ok(stream) => return Some((stream, listener)),
                Err(error) => tracing::warn!(%error, "cannot accept a connection"),
            }
            tokio::time::sleep(ACCEPT_PAUSE).await;
        }
    })
}

async fn serve<S>(connections: impl Stream<Item = S>, router: Router, stop: CancellationToken)
where
    S: AsyncRead + AsyncWrite + Connected + Unpin + Send + 'static,
{
    let incoming = connections.map(Ok::<_, Infallible>);

    if let Err(error) = router
        .serve_with_incoming_shutdown(incoming, stop.cancelled_owned())
        .await
    {
        tracing::error!(%error, "a listener failed");
    }
}
