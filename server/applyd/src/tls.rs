//! What the connections to a cluster and to a collector share of TLS.

use std::{fs, path::Path, sync::Arc};

use anyhow::{Context, anyhow, ensure};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, InconsistentKeys};

/// A client's certificate and its key, both as PEM.
#[derive(Clone)]
pub struct Identity {
    pub certificate: Vec<u8>,
    pub key: Vec<u8>,
}

impl Identity {
    /// The usual way would parse the certificate, and so refuse one of version 1.
    /// Only the server needs to.
    pub fn present_in(&self, tls: &mut ClientConfig) -> anyhow::Result<()> {
        let chain = certificates(&self.certificate);
        let chain = chain.ok_or_else(|| anyhow!("the client certificate is not PEM"))?;
        let key = PrivateKeyDer::from_pem_slice(&self.key);
        let key = key.map_err(|_| anyhow!("the client key is not PEM, or is encrypted"))?;
        let key = tls.crypto_provider().key_provider.load_private_key(key);
        let key = key.map_err(|error| anyhow!("cannot use the client key: {error}"))?;

        let pair = CertifiedKey::new(chain, key);
        ensure!(
            pair.keys_match() != Err(InconsistentKeys::KeyMismatch.into()),
            "the client key is not that of the client certificate"
        );
        tls.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(pair));
        Ok(())
    }
}

pub fn authorities_in(path: &Path) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let pem = fs::read(path).with_context(|| format!("cannot read the authority {path:?}"))?;
    certificates(&pem).with_context(|| format!("the authority {path:?} is not PEM"))
}

/// None unless there is at least one, and all can be read.
fn certificates(pem: &[u8]) -> Option<Vec<CertificateDer<'static>>> {
    let all: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem).collect();
    all.ok().filter(|it| !it.is_empty())
}
