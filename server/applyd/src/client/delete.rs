//! `applyd delete`.

use anyhow::ensure;
use applyd_api::v1::{DeleteRequest, Manifest, ObjectRef};

use super::call::{Call, Verb};
use super::connection::Cluster;
use super::files::{Files, refuse_other_namespaces};
use super::kubectl_flags::{Cascade, Output, Writing};
use super::object_name::ObjectName;
use super::owner::Owner;
use super::terminal::Terminal;

#[derive(clap::Args)]
pub struct Delete {
    /// Such as deployment/web or example.com/v1/Database/orders
    #[arg(value_name = "OBJECT", required_unless_present = "filename")]
    objects: Vec<ObjectName>,
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    writing: Writing,
    /// What becomes of the objects' dependents
    #[arg(long, value_name = "MODE", default_value = "background")]
    cascade: Cascade,
    /// Delete the one named object only if it has this uid
    #[arg(long, conflicts_with = "filename", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    uid: Option<String>,
    /// Delete the one named object only if it has this resourceVersion
    #[arg(long, value_name = "VERSION", conflicts_with = "filename")]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    resource_version: Option<String>,
    #[command(flatten)]
    owner: Owner,
    /// The form of the output
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Output,
    #[command(flatten)]
    cluster: Cluster,
}

impl Delete {
    pub async fn run(self, terminal: &mut Terminal) -> anyhow::Result<()> {
        let guarded = self.uid.is_some() || self.resource_version.is_some();
        ensure!(
            !guarded || self.objects.len() == 1,
            "--uid and --resource-version are for a single object"
        );
        let objects = self.objects.iter().map(|name| ObjectRef {
            uid: self.uid.clone().unwrap_or_default(),
            resource_version: self.resource_version.clone().unwrap_or_default(),
            ..name.within(&self.cluster.namespace)
        });
        let manifests = self.files.read(&Manifest::default())?;
        refuse_other_namespaces(&manifests, &self.cluster.namespace)?;
        let mut connection = self.cluster.connect().await?;
        let request = DeleteRequest {
            required_features: Vec::new(),
            manifests,
            objects: objects.collect(),
            owner: self
                .owner
                .resolve(&mut connection, &self.cluster.namespace)
                .await?,
            namespace: self.cluster.namespace,
            dry_run: self.writing.dry_run(),
            orphan_dependents: self.cascade == Cascade::Orphan,
            wait: self.writing.wait()?,
        };
        let call = Call {
            verb: Verb::Delete,
            output: self.output,
            dry_run: request.dry_run,
            waits: request.wait.is_some() && !request.dry_run,
            has_diffs: false,
            may_be_empty: false,
        };
        connection.delete(request, call, terminal).await
    }
}
