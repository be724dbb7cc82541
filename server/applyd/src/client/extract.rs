//! `applyd extract`.

use anyhow::Context;
use applyd_api::v1::ExtractRequest;
use applyd_manifest::to_yaml;
use clap::ValueEnum;
use clap::builder::NonEmptyStringValueParser;

use super::connection::Cluster;
use super::kubectl_flags::DEFAULT_MANAGER;
use super::object_name::ObjectName;
use super::terminal::{Line, PLAIN, Terminal};

#[derive(clap::Args)]
pub struct Extract {
    /// Such as deployment/web or example.com/v1/Database/orders
    object: ObjectName,
    /// Whose fields to print
    #[arg(long, value_name = "NAME", default_value = DEFAULT_MANAGER, value_parser = NonEmptyStringValueParser::new())]
    field_manager: String,
    /// Print what was applied to this subresource: status or scale
    #[arg(long, value_name = "NAME")]
    subresource: Option<String>,
    /// The form of the object
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    output: Syntax,
    #[command(flatten)]
    cluster: Cluster,
}

#[derive(Clone, Copy, ValueEnum)]
enum Syntax {
    Yaml,
    Json,
}

impl Extract {
    pub async fn run(self, terminal: &mut Terminal) -> anyhow::Result<()> {
        let request = ExtractRequest {
            required_features: Vec::new(),
            object: Some(self.object.within(&self.cluster.namespace)),
            field_manager: self.field_manager,
            subresource: self.subresource.unwrap_or_default(),
        };
        let reply = self.cluster.connect().await?.extract(request).await?;
        let object =
            serde_json::from_str(&reply.object_json).context("cannot read the extracted object")?;
        let text = match self.output {
            Syntax::Yaml => to_yaml(&object),
            Syntax::Json => object.to_string(),
        };
        terminal.print(text.lines().map(|line| Line::new(PLAIN, line)));
        Ok(())
    }
}
