//! Serving only the process that has started applyd.
//!
//! Every call has to bring a token that only that process is told. Where there
//! are Unix sockets, no other user can even connect.

use std::net::Ipv4Addr;

use anyhow::anyhow;
use axum::extract::Request;
use axum::middleware::{self, Next};
use http::header::AUTHORIZATION;
use subtle::ConstantTimeEq;
use tempfile::TempDir;
use tonic::{Status, service::Routes};

use super::listener::Listener;
use crate::endpoint::Endpoint;

pub struct Private {
    pub token: String,
    /// Holds the socket, and goes with it.
    folder: Option<TempDir>,
}

impl Private {
    pub fn new() -> anyhow::Result<Self> {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes).map_err(|error| anyhow!("cannot make a token: {error}"))?;

        Ok(Self {
            token: bytes.iter().map(|it| format!("{it:02x}")).collect(),
            folder: folder(),
        })
    }

    /// A pod may have no folder to write to, and a socket's path has to be short.
    pub async fn bind(&self) -> anyhow::Result<(Listener, Endpoint)> {
        if let Some(folder) = &self.folder
            && let Ok(bound) = Listener::bind(&Endpoint::Unix(folder.path().join("sock"))).await
        {
            return Ok(bound);
        }

        Listener::bind(&Endpoint::Loopback((Ipv4Addr::LOCALHOST, 0).into())).await
    }

    /// Refuses each call that lacks the token, before its body is read.
    pub fn guard(&self, routes: Routes) -> Routes {
        let expected = format!("Bearer {}", self.token);

        let check = move |request: Request, next: Next| {
            let given = request.headers().get(AUTHORIZATION);
            let is_known = given.is_some_and(|it| it.as_bytes().ct_eq(expected.as_bytes()).into());

            async move {
                if is_known {
                    return next.run(request).await;
                }
                Status::unauthenticated("this applyd serves only the process that started it")
                    .into_http()
            }
        };
        routes
            .into_axum_router()
            .layer(middleware::from_fn(check))
            .into()
    }
}

#[cfg(unix)]
fn folder() -> Option<TempDir> {
    use std::{fs::Permissions, os::unix::fs::PermissionsExt};

    let mut builder = tempfile::Builder::new();
    builder
        .prefix("applyd-")
        .permissions(Permissions::from_mode(0o700));

    // gRPC's libraries read an endpoint as a URL, in which other characters mean something.
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-".contains(byte);
    let folder = builder.tempdir().ok()?;
    let path = folder.path().as_os_str().as_encoded_bytes();
    path.iter().all(is_plain).then_some(folder)
}

#[cfg(not(unix))]
fn folder() -> Option<TempDir> {
    None
}
