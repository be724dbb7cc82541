//! `--owner`.

use anyhow::Context;
use applyd_api::v1::{ExtractRequest, ObjectRef};
use serde_json::Value;

use super::connection::Connection;
use super::kubectl_flags::DEFAULT_MANAGER;
use super::object_name::ObjectName;

#[derive(clap::Args)]
#[group(skip)]
pub struct Owner {
    /// The controller of the objects, in the namespace of -n. Objects that are not its own are refused
    #[arg(long, value_name = "OBJECT")]
    owner: Option<ObjectName>,
    /// The owner's uid [default: looked up in the cluster]
    #[arg(long, value_name = "UID", requires = "owner")]
    owner_uid: Option<String>,
}

impl Owner {
    pub async fn resolve(
        &self,
        connection: &mut Connection,
        namespace: &str,
    ) -> anyhow::Result<Option<ObjectRef>> {
        let Some(owner) = self.owner.as_ref().map(|name| name.within(namespace)) else {
            return Ok(None);
        };
        if let Some(uid) = self.owner_uid.clone() {
            return Ok(Some(ObjectRef { uid, ..owner }));
        }
        // Whatever the manager, an extract carries the uid, and the namespace only if the kind has one.
        let request = ExtractRequest {
            required_features: Vec::new(),
            object: Some(owner.clone()),
            field_manager: DEFAULT_MANAGER.to_owned(),
            subresource: String::new(),
        };
        let reply = connection
            .extract(request)
            .await
            .context("cannot look up the owner")?;
        let live: Value =
            serde_json::from_str(&reply.object_json).context("cannot read the owner")?;
        let text = |pointer| {
            live.pointer(pointer)
                .and_then(Value::as_str)
                .unwrap_or_default()
                .to_owned()
        };
        Ok(Some(ObjectRef {
            uid: text("/metadata/uid"),
            namespace: text("/metadata/namespace"),
            ..owner
        }))
    }
}
