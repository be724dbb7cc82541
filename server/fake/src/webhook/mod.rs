//! Sends a review to a webhook, on loopback and nowhere else.

mod trust;

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, HOST};
use http::{Request, Uri};
use http_body_util::{BodyExt, Full, Limited};
use hyper_util::rt::TokioIo;
use rustls::pki_types::ServerName;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tower::BoxError;

use crate::json::Dotted;
use crate::limits::BODY_LIMIT;
use crate::lock::blocking;
use crate::store::new_uid;

const JSON: &str = "application/json";

/// Where a webhook listens on this machine.
pub struct Webhook {
    url: Uri,
    name: ServerName<'static>,
    addresses: Vec<SocketAddr>,
    ca_bundle: String,
}

impl Webhook {
    /// None if the `clientConfig` names a Service or another machine. No name is looked up.
    pub fn on_loopback(client_config: &Value) -> Option<Self> {
        let url: Uri = client_config.text("url").parse().ok()?;
        let host = url.host()?.trim_matches(['[', ']']);

        let addresses: Vec<IpAddr> = if host.eq_ignore_ascii_case("localhost") {
            vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]
        } else {
            vec![host.parse().ok().filter(IpAddr::is_loopback)?]
        };
        let port = url.port_u16().unwrap_or(443);

        Some(Self {
            name: host.to_owned().try_into().ok()?,
            addresses: addresses.into_iter().map(|it| (it, port).into()).collect(),
            ca_bundle: client_config.text("caBundle").to_owned(),
            url,
        })
    }

    /// The `response` to a review of that apiVersion and kind, or why there is none.
    pub fn review(
        &self,
        [api_version, kind]: [&str; 2],
        mut request: Value,
        timeout: Duration,
    ) -> Result<Value, String> {
        let uid = new_uid();
        request.set("uid", uid.as_str());
        let review = json!({"apiVersion": api_version, "kind": kind, "request": request});

        let mut reply = blocking(|| self.post_on_own_thread(&review, timeout))?;
        let is_typed = reply.text("apiVersion") == api_version && reply.text("kind") == kind;
        let is_answer = is_typed && reply.text("response.uid") == uid;

        // The beta versions never asked for either.
        match reply.unset("response") {
            Some(response) if is_answer || api_version.ends_with("beta1") => Ok(response),
            _ => Err(format!(
                "its reply is no {kind} of {api_version} with the request's uid in its response"
            )),
        }
    }

    /// The caller may be on a runtime's thread or on none, and may not await.
    fn post_on_own_thread(&self, review: &Value, timeout: Duration) -> Result<Value, String> {
        let run = || -> Result<Value, BoxError> {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()?;
            let posted =
                runtime.block_on(async { tokio::time::timeout(timeout, self.post(review)).await });
            posted.map_err(|_| format!("it did not answer within {} s", timeout.as_secs()))?
        };

        let outcome = std::thread::scope(|scope| scope.spawn(run).join());
        let reply = outcome.map_err(|_| "the fake hit a bug".to_owned())?;
        reply.map_err(|error| format!("{}: {error}", self.url))
    }

    async fn post(&self, review: &Value) -> Result<Value, BoxError> {
        let tls = trust::connector(&self.ca_bundle)?;
        let stream = TcpStream::connect(self.addresses.as_slice()).await?;
        stream.set_nodelay(true)?;
        let stream = tls.connect(self.name.clone(), stream).await?;

        let (mut sender, connection) =
            hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
        tokio::spawn(connection);

        let request = Request::post(self.url.path())
            .header(HOST, self.url.authority().map_or("", |it| it.as_str()))
            .header(CONTENT_TYPE, JSON)
            .header(ACCEPT, JSON)
            .body(Full::new(Bytes::from(review.to_string())))?;
        let response = sender.send_request(request).await?;
        if !response.status().is_success() {
            return Err(format!("it answered {}", response.status()).into());
        }

        // A patch comes as base64, and may be as large as an object.
        let body = Limited::new(response.into_body(), 2 * BODY_LIMIT);
        Ok(serde_json::from_slice(&body.collect().await?.to_bytes())?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_is_ever_dialled() {
        for (url, is_dialled) in [
            ("https://127.0.0.1:9443/mutate", true),
            ("https://127.8.9.1/", true),
            ("https://[::1]:9443/", true),
            ("https://LocalHost:9443/", true),
            ("https://localhost.example.com/", false),
            ("https://127.0.0.1@192.0.2.1/", false),
            ("https://0.0.0.0/", false),
            ("https://192.0.2.1/", false),
            ("", false),
        ] {
            let webhook = Webhook::on_loopback(&json!({"url": url}));
            assert_eq!(webhook.is_some(), is_dialled, "{url}");
        }
    }
}
