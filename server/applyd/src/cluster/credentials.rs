//! Finding the API server and the credentials for it.

use std::{env, path::PathBuf};

use anyhow::{anyhow, bail};
use kube::config::{Config, KubeConfigOptions, Kubeconfig, KubeconfigError};

use super::{kubeconfig, proxy};

/// What the command line says about the cluster.
pub struct Credentials {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
}

impl Credentials {
    /// Takes the first that is there, as kubectl does: the flag, KUBECONFIG, ~/.kube/config, the pod's
    /// service account. One that is there and broken is an error, since the next may be another cluster.
    pub async fn load(&self) -> anyhow::Result<Config> {
        if let Some(kubeconfig) = self.read().map_err(describe)? {
            return self.config_in(kubeconfig).await;
        }
        if let Some(context) = &self.context {
            bail!("found no kubeconfig in which to look for the context {context:?}");
        }
        if env::var_os("KUBERNETES_SERVICE_HOST").is_none() {
            bail!(
                "found no cluster: pass --kubeconfig, set KUBECONFIG, or run in a pod; \
                 to try applyd without one, pass --fake"
            );
        }
        Config::incluster().map_err(|error| {
            anyhow!("cannot use the pod's service account (is automountServiceAccountToken off?): {error}")
        })
    }

    fn read(&self) -> Result<Option<Kubeconfig>, KubeconfigError> {
        let mut merged: Option<Kubeconfig> = None;

        for path in self.files() {
            let next = kubeconfig::tidy(Kubeconfig::read_from(path)?);
            merged = Some(merged.unwrap_or_default().merge(next)?);
        }
        Ok(merged)
    }

    fn files(&self) -> Vec<PathBuf> {
        if let Some(path) = &self.kubeconfig {
            return vec![path.clone()];
        }

        let listed = env::var_os("KUBECONFIG").unwrap_or_default();
        let mut listed = Vec::from_iter(env::split_paths(&listed));
        listed.retain(|path| !path.as_os_str().is_empty());
        if listed.is_empty() {
            let at_home = env::home_dir().map(|home| home.join(".kube").join("config"));
            return Vec::from_iter(at_home.filter(|path| path.exists()));
        }

        // kubectl passes over those that are absent. If all are, the first is named.
        if listed.iter().any(|path| path.exists()) {
            listed.retain(|path| !matches!(path.try_exists(), Ok(false)));
        }
        listed
    }

    async fn config_in(&self, mut kubeconfig: Kubeconfig) -> anyhow::Result<Config> {
        let context = self.context.clone().filter(|it| !it.is_empty());
        let cluster = kubeconfig::choose(&mut kubeconfig, context.as_deref())?;

        let options = KubeConfigOptions {
            context,
            ..Default::default()
        };
        let config = Config::from_custom_kubeconfig(kubeconfig, &options).await;
        let mut config = config.map_err(describe)?;

        config.proxy_url = proxy::choose(&config.cluster_url, cluster.proxy_url.as_deref())?;
        if let Some(for_plugin) = config
            .auth_info
            .exec
            .as_mut()
            .and_then(|it| it.cluster.as_mut())
        {
            for_plugin.proxy_url = cluster.proxy_url;
        }
        if cluster.certificate_authority_data.is_none() {
            config.root_cert_file = cluster.certificate_authority.map(PathBuf::from);
        }
        if config.cluster_url.scheme_str() == Some("http") {
            kubeconfig::withhold_credentials(&mut config.auth_info);
        }
        Ok(config)
    }
}

fn describe(error: KubeconfigError) -> anyhow::Error {
    match error {
        // The parser's own message quotes the lines around the fault, which may hold a token.
        KubeconfigError::Parse(error) => match error.location() {
            Some(location) => anyhow!("the kubeconfig is not valid at line {}", location.line()),
            None => anyhow!("the kubeconfig is not valid"),
        },
        KubeconfigError::ReadConfig(error, path) => {
            anyhow!("cannot read the kubeconfig {path:?}: {error}")
        }
        KubeconfigError::LoadContext(context) => {
            anyhow!("the kubeconfig has no context {context:?}")
        }
        KubeconfigError::CurrentContextNotSet => {
            anyhow!("the kubeconfig has no current context: pass --context")
        }
        error => anyhow!("cannot use the kubeconfig: {error}"),
    }
}
