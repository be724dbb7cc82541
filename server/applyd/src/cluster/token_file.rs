//! A bearer token in a file, read for every request, which costs microseconds.
//!
//! kube can read one too. But it sends a replaced token for up to 50 seconds
//! more, even after a 401, and it fails on a file that ends in a line break.

use std::fs;

use anyhow::{Context, anyhow};
use http::{HeaderValue, Request, header::AUTHORIZATION};
use kube::{client::Body, config::AuthInfo};

#[derive(Clone)]
pub struct TokenFile {
    path: String,
}

impl TokenFile {
    /// Takes the file out of kube's hands. An inline token comes before it.
    pub fn take_from(auth: &mut AuthInfo) -> anyhow::Result<Option<Self>> {
        let (Some(path), None) = (auth.token_file.take(), &auth.token) else {
            return Ok(None);
        };

        // A broken file should stop applyd at its start.
        let file = Self { path };
        file.read()?;

        Ok(Some(file))
    }

    pub fn authorize(&self, mut request: Request<Body>) -> anyhow::Result<Request<Body>> {
        request.headers_mut().insert(AUTHORIZATION, self.read()?);
        Ok(request)
    }

    fn read(&self) -> anyhow::Result<HeaderValue> {
        let path = &self.path;
        let token = fs::read_to_string(path)
            .with_context(|| format!("cannot read the token file {path:?}"))?;

        let mut header = HeaderValue::try_from(format!("Bearer {}", token.trim()))
            .map_err(|_| anyhow!("the token file {path:?} holds more than a token"))?;
        header.set_sensitive(true);

        Ok(header)
    }
}
