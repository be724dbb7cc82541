//! The certificates that a kubeconfig names, as they are now.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, anyhow, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use kube::Config;
use secrecy::ExposeSecret;

use crate::tls::{self, Identity};

#[derive(Clone)]
pub struct Certificates {
    /// None for the system's.
    pub authorities: Option<Vec<Vec<u8>>>,
    pub identity: Option<Identity>,
}

impl Certificates {
    pub fn read(config: &Config) -> anyhow::Result<Self> {
        let user = &config.auth_info;
        let data = user.client_certificate_data.as_deref();
        let certificate = read("client-certificate", data, &user.client_certificate)?;
        let data = user.client_key_data.as_ref().map(|it| it.expose_secret());

        let identity = match (certificate, read("client-key", data, &user.client_key)?) {
            (Some(certificate), Some(key)) => Some(Identity { certificate, key }),
            (Some(_), None) => bail!("the kubeconfig has a client-certificate, and no client-key"),
            (None, _) => None,
        };
        let authorities = match &config.root_cert_file {
            Some(path) => Some(
                tls::authorities_in(path)?
                    .iter()
                    .map(|it| it.to_vec())
                    .collect(),
            ),
            None => config.root_cert.clone(),
        };

        Ok(Self {
            authorities,
            identity,
        })
    }
}

fn read(field: &str, data: Option<&str>, file: &Option<String>) -> anyhow::Result<Option<Vec<u8>>> {
    if let Some(data) = data {
        let decoded = BASE64_STANDARD.decode(data).map(Some);
        return decoded.map_err(|_| anyhow!("the kubeconfig's {field}-data is not base64"));
    }

    let read = |path| fs::read(path).with_context(|| format!("cannot read the {field} {path:?}"));
    file.as_ref().map(read).transpose()
}

/// Their files, each with when it was written.
pub struct Files(Vec<(PathBuf, Option<SystemTime>)>);

impl Files {
    pub fn of(config: &Config) -> Self {
        let user = &config.auth_info;
        let of_user = [&user.client_certificate, &user.client_key].into_iter();
        let paths = of_user.flatten().map(PathBuf::from);

        let paths = paths.chain(config.root_cert_file.clone());
        Self(paths.map(|path| (path.clone(), written(&path))).collect())
    }

    /// One that has gone is still good for as long as the server takes it.
    pub fn have_changed(&self) -> bool {
        let mut files = self.0.iter();
        files.any(|(path, then)| written(path).is_some_and(|now| Some(now) != *then))
    }
}

fn written(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|it| it.modified()).ok()
}
