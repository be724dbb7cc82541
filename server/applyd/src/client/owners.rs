//! `applyd owners`.

use applyd_api::v1::{ExtractRequest, OwnedField};

use super::connection::Cluster;
use super::kubectl_flags::Output;
use super::object_name::ObjectName;
use super::terminal::{BOLD, Line, PLAIN, Terminal};

/// A longer name pushes its own row out, and no others.
const MAX_COLUMN: usize = 40;

#[derive(clap::Args)]
pub struct Owners {
    /// Such as deployment/web or example.com/v1/Database/orders
    object: ObjectName,
    /// The form of the output
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Output,
    #[command(flatten)]
    cluster: Cluster,
}

impl Owners {
    pub async fn run(self, terminal: &mut Terminal) -> anyhow::Result<()> {
        let object = Some(self.object.within(&self.cluster.namespace));
        let request = ExtractRequest {
            object,
            ..ExtractRequest::default()
        };
        let reply = self.cluster.connect().await?.extract(request).await?;
        match self.output {
            Output::Json => terminal.print_json("ExtractResponse", &reply)?,
            Output::Text => terminal.print(table(reply.owners)),
        }
        if reply.owners_truncated {
            terminal.warning("the object has more owned fields than one reply can hold");
        }
        Ok(())
    }
}

/// The path comes last, because it alone can be very long.
fn table(mut fields: Vec<OwnedField>) -> Vec<Line> {
    fields.sort_by(|a, b| a.path.cmp(&b.path));
    let rows = fields.into_iter().map(|field| {
        let manager = field.manager.unwrap_or_default();
        let operation = match manager.subresource.as_str() {
            "" => manager.operation,
            subresource => format!("{}/{subresource}", manager.operation),
        };
        (PLAIN, [manager.name, operation, field.path])
    });
    let rows: Vec<_> = [(BOLD, ["MANAGER", "OPERATION", "FIELD"].map(str::to_owned))]
        .into_iter()
        .chain(rows)
        .collect();
    let (first, second) =
        rows.iter()
            .fold((0, 0), |(first, second), (_, [manager, operation, _])| {
                (
                    manager.chars().count().clamp(first, MAX_COLUMN),
                    operation.chars().count().clamp(second, MAX_COLUMN),
                )
            });
    let line = |(style, [manager, operation, path]): (_, [String; 3])| {
        Line::new(
            style,
            format_args!("{manager:first$}  {operation:second$}  {path}"),
        )
    };
    rows.into_iter().map(line).collect()
}
