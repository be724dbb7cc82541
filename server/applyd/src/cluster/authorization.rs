//! The bearer token of a request.
//!
//! A file is read for every request, which costs microseconds. kube would send a
//! replaced token for up to 50 seconds more, and fail on one that ends in a line break.

use std::fs;

use anyhow::{Context, anyhow, ensure};
use http::HeaderValue;
use kube::config::AuthInfo;
use secrecy::ExposeSecret;

#[derive(Default)]
pub struct Bearer {
    file: Option<String>,
    /// As in kubectl, it stands in for a file that is empty or cannot be read.
    inline: Option<HeaderValue>,
}

impl Bearer {
    /// Takes the token and its file out of kube's hands. A broken one fails here.
    pub fn take_from(user: &mut AuthInfo) -> anyhow::Result<Self> {
        let inline = user.token.take();
        let inline = inline.map(|it| header(it.expose_secret(), "the kubeconfig's token"));
        let bearer = Self {
            file: user.token_file.take(),
            inline: inline.transpose()?,
        };
        bearer.header()?;

        // kube sends these, and would panic.
        if let Some(provider) = &user.auth_provider {
            for name in ["id-token", "access-token"] {
                let token = provider.config.get(name).map_or("", String::as_str);
                header(token, &format!("the kubeconfig's {name}"))?;
            }
            ensure!(
                !provider.config.contains_key("cmd-path")
                    || ["token-key", "expiry-key"]
                        .iter()
                        .all(|it| provider.config.contains_key(*it)),
                "an auth-provider with cmd-path needs token-key and expiry-key; or use gke-gcloud-auth-plugin"
            );
        }
        Ok(bearer)
    }

    pub fn from_plugin(token: &str) -> anyhow::Result<Self> {
        Ok(Self {
            file: None,
            inline: Some(header(token, "the credential plugin's token")?),
        })
    }

    /// None if there is no token.
    pub fn header(&self) -> anyhow::Result<Option<HeaderValue>> {
        let Some(path) = &self.file else {
            return Ok(self.inline.clone());
        };

        let token = fs::read_to_string(path);
        if self.inline.is_some() && !token.as_ref().is_ok_and(|it| !it.trim().is_empty()) {
            return Ok(self.inline.clone());
        }

        let token = token.with_context(|| format!("cannot read the token file {path:?}"))?;
        let header = header(token.trim(), "");
        Ok(Some(header.map_err(|_| {
            anyhow!("the token file {path:?} holds more than a token")
        })?))
    }
}

fn header(token: &str, what: &str) -> anyhow::Result<HeaderValue> {
    let mut header = HeaderValue::try_from(format!("Bearer {token}"))
        .map_err(|_| anyhow!("{what} has a line break or another control character: remove it"))?;

    header.set_sensitive(true);
    Ok(header)
}
