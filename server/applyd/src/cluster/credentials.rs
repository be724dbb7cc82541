//! Finding the API server and the credentials for it.

use std::{env, path::PathBuf};

use anyhow::{anyhow, bail};
use kube::config::{Config, KubeConfigOptions, Kubeconfig, KubeconfigError};

/// What the command line says about the cluster.
pub struct Credentials {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
}

impl Credentials {
    /// Takes the first that is there, as kubectl does: the flag, KUBECONFIG, ~/.kube/config, the pod's
    /// service account. One that is there and broken is an error, since the next may be another cluster.
    pub async fn load(&self) -> anyhow::Result<Config> {
        if let Some(kubeconfig) = self.kubeconfig().map_err(describe)? {
            let options = KubeConfigOptions {
                context: self.context.clone(),
                ..Default::default()
            };
            return Config::from_custom_kubeconfig(kubeconfig, &options)
                .await
                .map_err(describe);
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

    fn kubeconfig(&self) -> Result<Option<Kubeconfig>, KubeconfigError> {
        if let Some(path) = &self.kubeconfig {
            return Kubeconfig::read_from(path).map(Some);
        }
        if let Some(kubeconfig) = Kubeconfig::from_env()? {
            return Ok(Some(kubeconfig));
        }
        let at_home = env::home_dir()
            .map(|home| home.join(".kube/config"))
            .filter(|path| path.exists());
        at_home.map(Kubeconfig::read_from).transpose()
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
