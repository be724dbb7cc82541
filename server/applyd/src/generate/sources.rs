//! Which kinds to generate, and where their schemas come from.

use std::{collections::BTreeSet, path::PathBuf, time::Duration};

use anyhow::{Context, anyhow, bail, ensure};
use applyd_api::v1::Manifest;
use applyd_codegen::{Kind, Schemas};
use applyd_manifest::{Limits, Reader};

use crate::{
    client::Files,
    cluster::{Cluster, Credentials},
};

const CLUSTER_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
#[command(next_help_heading = "Schemas")]
pub struct Sources {
    #[command(flatten)]
    files: Files,
    /// A kind, such as apps/v1/Deployment. All CRDs in the files are taken, unless this names some of them
    #[arg(
        long,
        value_name = "APIVERSION/KIND",
        value_delimiter = ',',
        required_unless_present = "filename"
    )]
    kind: Vec<Kind>,
    /// Ask the cluster for the kinds that no file defines, in place of the built-in schemas
    #[arg(long)]
    from_cluster: bool,
    /// The kubeconfig to use, in place of KUBECONFIG or ~/.kube/config; implies --from-cluster
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use, in place of its current one; implies --from-cluster
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

impl Sources {
    pub async fn load(&self) -> anyhow::Result<(Schemas, Vec<Kind>)> {
        let mut schemas = Schemas::default();
        let in_files = self.read_files(&mut schemas)?;
        let (chosen, elsewhere): (Vec<_>, Vec<_>) =
            self.kind.iter().partition(|kind| in_files.contains(*kind));

        let mut api_versions = BTreeSet::from_iter(elsewhere.iter().map(|kind| kind.api_version()));
        if !in_files.is_empty() {
            // For ObjectMeta.
            api_versions.insert("v1".to_owned());
        }
        let cluster = self.cluster().await?;
        for api_version in api_versions {
            let document = match &cluster {
                Some(cluster) => download(cluster, &api_version).await?,
                None => match applyd_fake::builtin_openapi(&api_version) {
                    Some(document) => document,
                    None if in_files
                        .iter()
                        .any(|kind| kind.api_version() == api_version) =>
                    {
                        continue;
                    }
                    None => bail!(
                        "{api_version} is not built in: pass its CRD with -f, or --from-cluster"
                    ),
                },
            };
            schemas
                .add_openapi(&document)
                .with_context(|| format!("cannot read the schemas of {api_version}"))?;
        }

        let mut kinds = self.kind.clone();
        if chosen.is_empty() {
            kinds.extend(in_files);
        }
        Ok((schemas, kinds))
    }

    /// Other objects are passed over, so that a whole install bundle can be given.
    fn read_files(&self, schemas: &mut Schemas) -> anyhow::Result<BTreeSet<Kind>> {
        let manifests = self.files.read(&Manifest::default())?;
        let mut reader = Reader::new(Limits::default());
        let mut kinds = BTreeSet::new();
        for Manifest {
            source, content, ..
        } in &manifests
        {
            let documents = reader
                .objects(content)
                .map_err(|error| anyhow!("{source}:{}: {error}", error.line))?;
            for document in documents {
                if document.object["kind"] == "CustomResourceDefinition" {
                    let place = format!("{source}:{}", document.line);
                    for warning in &document.warnings {
                        eprintln!("warning: {place}: {warning}");
                    }
                    kinds.extend(schemas.add_crd(document.object).context(place)?);
                }
            }
        }
        ensure!(
            manifests.is_empty() || !kinds.is_empty(),
            "the files hold no CustomResourceDefinition"
        );
        Ok(kinds)
    }

    async fn cluster(&self) -> anyhow::Result<Option<Cluster>> {
        if !self.from_cluster && self.kubeconfig.is_none() && self.context.is_none() {
            return Ok(None);
        }
        let credentials = Credentials {
            kubeconfig: self.kubeconfig.clone(),
            context: self.context.clone(),
        };
        let request_timeout = applyd_engine::Settings::default().request_timeout;
        Cluster::real(&credentials, request_timeout).await.map(Some)
    }
}

async fn download(cluster: &Cluster, api_version: &str) -> anyhow::Result<Vec<u8>> {
    let root = if api_version.contains('/') {
        "apis"
    } else {
        "api"
    };
    let request =
        http::Request::get(format!("/openapi/v3/{root}/{api_version}")).body(Vec::new())?;
    match tokio::time::timeout(CLUSTER_TIMEOUT, cluster.client.request_text(request)).await {
        Ok(Ok(document)) => Ok(document.into_bytes()),
        Ok(Err(kube::Error::Api(status))) if status.code == 404 => {
            bail!("the cluster publishes no schemas for {api_version}")
        }
        Ok(Err(error)) => Err(error).context(format!(
            "cannot get the schemas of {api_version} from the cluster"
        )),
        Err(_) => bail!(
            "the cluster did not send the schemas of {api_version} within {CLUSTER_TIMEOUT:?}"
        ),
    }
}
