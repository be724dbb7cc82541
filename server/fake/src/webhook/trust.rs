//! Which certificates a webhook's `caBundle` vouches for.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tokio_rustls::TlsConnector;
use tower::BoxError;

#[expect(deprecated, reason = "so is ring, for lack of post-quantum ciphers")]
pub fn connector(ca_bundle: &str) -> Result<TlsConnector, BoxError> {
    let pem = BASE64_STANDARD.decode(ca_bundle)?;
    let listed: Vec<_> = CertificateDer::pem_slice_iter(&pem).flatten().collect();

    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(listed.iter().cloned());
    let by_issuer = WebPkiServerVerifier::builder(roots.into())
        .build()
        .map_err(|_| "its caBundle has no certificate")?;

    let config = ClientConfig::builder()
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Bundle { listed, by_issuer }))
        .with_no_client_auth();
    Ok(Arc::new(config).into())
}

/// Go also trusts a certificate that is itself in the bundle, and envtest relies on that.
#[derive(Debug)]
struct Bundle {
    listed: Vec<CertificateDer<'static>>,
    by_issuer: Arc<WebPkiServerVerifier>,
}

impl ServerCertVerifier for Bundle {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if !self.listed.contains(certificate) {
            return self
                .by_issuer
                .verify_server_cert(certificate, intermediates, name, ocsp, now);
        }

        verify_server_name(&certificate.try_into()?, name)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.by_issuer
            .verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.by_issuer
            .verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.by_issuer.supported_verify_schemes()
    }
}
