//! Certificates as openssl makes them, and relays on loopback that use them.

use std::fs;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use applyd_harness::{Sandbox, block_on, program};
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::{RootCertStore, ServerConfig};
use tokio_util::task::AbortOnDropHandle;

/// A name that no resolver knows, so only a proxy can reach it.
pub const FAR: &str = "cluster.invalid";

/// A folder with the authority `ca`. Each certificate is `NAME.crt`, with `NAME.key`.
pub struct Pki(pub Sandbox);

impl Pki {
    pub fn new() -> Self {
        let pki = Self(Sandbox::new().unwrap());
        pki.self_signed("ca");
        pki.issue("server", "/CN=server");
        pki
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.0.path(file)
    }

    pub fn text(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    /// With `CA:TRUE`, as `openssl req -x509` makes it.
    pub fn self_signed(&self, name: &str) {
        self.request(
            name,
            &format!("/CN={name}"),
            "-x509 -addext basicConstraints=critical,CA:TRUE",
        );
    }

    pub fn issue(&self, name: &str, subject: &str) {
        self.request(
            name,
            subject,
            "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE",
        );
    }

    pub fn issue_version_1(&self, name: &str, subject: &str) {
        self.openssl(name, subject, "-CA ca.crt -CAkey ca.key -x509v1");
    }

    fn request(&self, name: &str, subject: &str, flags: &str) {
        self.openssl(
            name,
            subject,
            &format!("{flags} -addext subjectAltName=IP:127.0.0.1,DNS:{FAR}"),
        );
    }

    fn openssl(&self, name: &str, subject: &str, flags: &str) {
        let line = format!(
            "req -config /dev/null -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc \
             -keyout {name}.key -out {name}.crt -subj {subject} {flags}"
        );
        let mut command = self.0.command(program("openssl").unwrap());
        let output = command.args(line.split(' ')).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    /// `is_mutual` says that clients need a certificate from `ca`.
    #[expect(deprecated, reason = "so is ring, for lack of post-quantum ciphers")]
    pub fn acceptor(&self, name: &str, is_mutual: bool, protocol: &str) -> TlsAcceptor {
        let certificate =
            |name| CertificateDer::from_pem_file(self.path(&format!("{name}.crt"))).unwrap();
        let key = PrivateKeyDer::from_pem_file(self.path(&format!("{name}.key"))).unwrap();

        let mut roots = RootCertStore::empty();
        roots.add(certificate("ca")).unwrap();
        let clients = match is_mutual {
            true => WebPkiClientVerifier::builder(roots.into()).build().unwrap(),
            false => WebPkiClientVerifier::no_client_auth(),
        };

        let config = ServerConfig::builder().with_client_cert_verifier(clients);
        let mut config = config
            .with_single_cert(vec![certificate(name)], key)
            .unwrap();
        config.alpn_protocols = vec![protocol.into()];
        Arc::new(config).into()
    }
}

/// What a relay speaks before it passes bytes on.
#[derive(Clone)]
pub enum Greeting {
    None,
    Tls(TlsAcceptor),
    Connect,
    Socks,
}

/// Passes each connection on to one address, whatever it is asked for.
pub struct Relay {
    pub address: String,
    heard: Arc<Mutex<Vec<u8>>>,
    _task: AbortOnDropHandle<()>,
}

impl Relay {
    pub fn start(greeting: Greeting, to: &str) -> Self {
        let (heard, to) = (Arc::<Mutex<Vec<u8>>>::default(), to.to_owned());

        block_on(async {
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let (address, shared) = (listener.local_addr().unwrap().to_string(), heard.clone());
            let accept = async move {
                while let Ok((near, _)) = listener.accept().await {
                    tokio::spawn(greet(greeting.clone(), near, to.clone(), shared.clone()));
                }
            };

            Self {
                address,
                heard,
                _task: AbortOnDropHandle::new(tokio::spawn(accept)),
            }
        })
    }

    /// All that clients have sent since this was last asked, outside its own TLS.
    pub fn take(&self) -> String {
        String::from_utf8_lossy(&std::mem::take(&mut *self.heard.lock())).into_owned()
    }
}

async fn greet(
    greeting: Greeting,
    mut near: TcpStream,
    to: String,
    heard: Arc<Mutex<Vec<u8>>>,
) -> io::Result<()> {
    let replies: &[&[u8]] = match greeting {
        Greeting::Tls(tls) => return pass_on(tls.accept(near).await?, &to, &heard).await,
        Greeting::None => &[],
        Greeting::Connect => &[b"HTTP/1.1 200 OK\r\n\r\n"],
        // It asks for a password, takes any, and has connected.
        Greeting::Socks => &[&[5, 2], &[1, 0], &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]],
    };

    for reply in replies {
        let mut message = Vec::with_capacity(4096);
        near.read_buf(&mut message).await?;
        heard.lock().extend(message);
        near.write_all(reply).await?;
    }
    pass_on(near, &to, &heard).await
}

async fn pass_on(
    near: impl AsyncRead + AsyncWrite,
    to: &str,
    heard: &Mutex<Vec<u8>>,
) -> io::Result<()> {
    let (reader, writer) = tokio::io::split(near);
    let reader = tokio_util::io::InspectReader::new(reader, |bytes| heard.lock().extend(bytes));

    let (mut near, mut far) = (
        tokio::io::join(reader, writer),
        TcpStream::connect(to).await?,
    );
    tokio::io::copy_bidirectional(&mut near, &mut far)
        .await
        .map(drop)
}
