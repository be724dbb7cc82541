//! Extract: one manager's part of an object, as a manifest.

use applyd_api::{
    MAX_EVENT_BYTES,
    v1::{ApplyError, ErrorKind, ExtractRequest, ExtractResponse},
};
use applyd_merge::{Manager, Node, Path, Schema, Shape};
use prost::Message;
use serde_json::{Value, json};

use crate::{
    cluster::{Address, Collection, Freshness, Session, Write},
    comparison::content,
    failure::{Detail, absent, failure, invalid},
    identity::{Kind, Name, Subresource, check_field_manager},
    normalise::stored_fields,
    object::{Object, Owners, applier, owned_field},
    report::fitting,
};

pub async fn run(session: Session, request: ExtractRequest) -> Result<ExtractResponse, ApplyError> {
    let ExtractRequest {
        object,
        field_manager,
        subresource,
    } = request;
    let reference = object.ok_or_else(|| invalid("object is required"))?;
    let (name, subresource) = (
        Name::from_reference(&reference)?,
        Subresource::parse(&subresource)?,
    );
    if !field_manager.is_empty() {
        check_field_manager(&field_manager)?;
    }
    let address = session
        .locate(&name, subresource)
        .await
        .map_err(|error| error.about(&name))?;
    let manager = applier(&field_manager, subresource.as_str());
    extract(&session, address.clone(), &manager)
        .await
        .map_err(|error| error.about(address.to_name()))
}

async fn extract(
    session: &Session,
    mut address: Address,
    manager: &Manager,
) -> Result<ExtractResponse, ApplyError> {
    let mut live = session.get(&address.object()).await?.ok_or_else(absent)?;
    // An entry's paths are those of the version that it was applied in.
    if let Some(entry) = live
        .owners()
        .entry(manager)
        .filter(|it| it.api_version != address.kind().api_version())
        && let Ok(kind) = Kind::parse(&entry.api_version, &address.kind().name)
        && let Some(resource) = session.resource(&kind, address.subresource).await?
    {
        address.collection = Collection {
            resource,
            ..address.collection
        };
        live = session.get(&address.object()).await?.ok_or_else(absent)?;
    }
    let owners = live.owners();
    let manifest = match owners.entry(manager) {
        Some(_) if address.subresource == Subresource::Scale => {
            let scale = session.get(&address).await?.ok_or_else(absent)?;
            let mut manifest = naming(&address, &live);
            manifest.map_at(&["spec"]).map(|spec| {
                spec.insert(
                    "replicas".into(),
                    scale["spec"]["replicas"].as_i64().unwrap_or(0).into(),
                )
            });
            manifest
        }
        Some(_) => {
            // Never a remembered schema for a custom kind: what an outdated one drops, an apply removes.
            let freshness = if address.kind().is_built_in() {
                Freshness::Recent
            } else {
                session.this_call()
            };
            let schema = session.schema(address.kind(), freshness).await?;
            let manifest = applied_by(manager, &schema, &address, &live);
            with_empty_values(session, manager, &schema, &address, &live, manifest).await
        }
        None => naming(&address, &live),
    };

    let mut fields: Vec<(Path, &Manager)> = owners
        .entries
        .iter()
        .flat_map(|it| {
            it.fields
                .leaves()
                .into_iter()
                .map(|path| (path, &it.manager))
        })
        .collect();
    fields.sort();
    fields.dedup();
    let (owners, owners_truncated) = fitting(
        fields
            .iter()
            .map(|(path, manager)| owned_field(path, manager)),
    );
    let object_json = if manager.name.is_empty() {
        String::new()
    } else {
        manifest.to_string()
    };
    let mut response = ExtractResponse {
        object_json,
        owners,
        owners_truncated,
    };
    while response.encoded_len() > MAX_EVENT_BYTES {
        if response.owners.is_empty() {
            return Err(failure(
                ErrorKind::TooLarge,
                "the extracted object is larger than a reply may be",
            ));
        }
        response.owners.truncate(response.owners.len() / 2);
        response.owners_truncated = true;
    }
    Ok(response)
}

/// The fields that `manager` has applied, under the object's name and uid.
pub fn applied_by(manager: &Manager, schema: &Schema, address: &Address, live: &Value) -> Value {
    let fields = stored_fields(&live.owners().fields_of(manager), address.kind());
    let naming = naming(address, live);
    let mut manifest = schema.extract(live, &fields);
    schema.copy(
        &naming,
        &mut manifest,
        Schema::untyped().field_set(&naming).leaves(),
    );
    manifest
}

fn naming(address: &Address, live: &Value) -> Value {
    let mut manifest = address.to_name().bare_manifest();
    manifest.set_metadata("uid", live.uid());
    manifest
}

/// A built-in kind does not store `value: ""` or `readOnly: false`, though the manager owns them.
/// They are put back, so that an apply keeps that ownership, if a dry run confirms that no value
/// changes: an absent field could also stem from a null, and `runAsUser: 0` is not the same.
async fn with_empty_values(
    session: &Session,
    manager: &Manager,
    schema: &Schema,
    address: &Address,
    live: &Value,
    manifest: Value,
) -> Value {
    if !address.kind().is_built_in() {
        return manifest;
    }
    let mut filled = manifest.clone();
    schema.fill(
        &mut filled,
        stored_fields(&live.owners().fields_of(manager), address.kind()).leaves(),
        empty_value,
    );
    if filled == manifest {
        return manifest;
    }
    match session
        .apply(
            address,
            &filled,
            Write {
                manager: &manager.name,
                dry_run: true,
            },
            false,
        )
        .await
    {
        Ok(reply) if content(&reply.object, address) == content(live, address) => filled,
        _ => manifest,
    }
}

fn empty_value(node: Node<'_>) -> Option<Value> {
    match node.shape() {
        Shape::String => Some(json!("")),
        Shape::Integer | Shape::Number => Some(json!(0)),
        Shape::Boolean => Some(json!(false)),
        Shape::List => Some(json!([])),
        Shape::Object => Some(json!({})),
        Shape::IntOrString | Shape::Quantity | Shape::Any => None,
    }
}
