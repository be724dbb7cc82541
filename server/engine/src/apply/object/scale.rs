//! Applying to the scale subresource, which speaks of one number in a type of its own.

use applyd_api::v1::{ApplyError, Basis, FieldPolicy, Resolution, ResultAction};
use applyd_merge::{Path, Schema};
use serde_json::{Value, json};

use super::{
    Work,
    attempt::Setback,
    conflict::{blocked, owner_in},
    explain::uncreated,
};
use crate::{
    cluster::{PatchType, Write},
    comparison::Comparison,
    failure::{Detail, contended, invalid},
    object::{Object, Owners, check_preconditions},
    removal::ROUNDS,
    report::{Conflict, Report},
};

/// `report.live` is the scaled object, before and after.
pub async fn apply(work: &Work, report: &mut Report) -> Result<(), ApplyError> {
    for _ in 0..ROUNDS {
        match attempt(work, report).await {
            Ok(()) => return Ok(()),
            Err(Setback::Failed(error)) => return Err(error),
            Err(Setback::Refused(refusal)) => return Err(refusal.into()),
            Err(Setback::Raced) => {
                report.conflicts.clear();
                report.live = work.call.session.get(&work.address.object()).await?;
            }
        }
    }
    Err(contended())
}

async fn attempt(work: &Work, report: &mut Report) -> Result<(), Setback> {
    let Work { call, address, .. } = work;
    let path = Path::fields(["spec", "replicas"]);
    let Some(wanted) = work.desired["spec"]["replicas"]
        .as_i64()
        .and_then(|count| i32::try_from(count).ok())
    else {
        return Err(
            invalid("the scale subresource needs .spec.replicas, as a 32-bit integer")
                .at([&path])
                .into(),
        );
    };
    check_preconditions(&work.desired, report.live.as_ref())?;
    let Some(scale) = call.session.get(address).await? else {
        if work.dry_run
            && work
                .precedents
                .creates(&address.resource().plural, &address.name)
        {
            report.ending = Ok((ResultAction::Configured, Basis::Simulated));
            return Ok(());
        }
        return Err(uncreated().into());
    };
    if work.rules.policy(&path) == Some(FieldPolicy::KeepLive) {
        return Ok(());
    }

    let Some(scaled) = send(work, &path, &scale, wanted, report).await? else {
        return Ok(());
    };
    let view = |scale: &Value| {
        let mut object = address.to_name().bare_manifest();
        object
            .map_at(&["spec"])
            .map(|spec| spec.insert("replicas".into(), replicas(scale)));
        object
    };
    let comparison = Comparison::new(
        &Schema::untyped(),
        address,
        Some(&view(&scale)),
        &view(&scaled),
    );
    let was_ours = report
        .live
        .as_ref()
        .is_some_and(|live| live.owners().entry(&work.manager).is_some());
    if !comparison.changes.is_empty() || (!was_ours && address.kind().is_built_in()) {
        report.ending = Ok((ResultAction::Configured, Basis::Server));
    }
    report.comparison = Some(comparison);
    if !work.dry_run {
        report.live = call.session.get(&address.object()).await?;
    }
    Ok(())
}

/// The new Scale, or None if the field is yielded.
async fn send(
    work: &Work,
    path: &Path,
    scale: &Value,
    wanted: i32,
    report: &mut Report,
) -> Result<Option<Value>, Setback> {
    let Work { call, address, .. } = work;
    let mut body = json!({
        "apiVersion": "autoscaling/v1",
        "kind": "Scale",
        "metadata": work.desired["metadata"],
        "spec": {"replicas": wanted},
    });
    let write = Write {
        manager: &work.manager.name,
        dry_run: work.dry_run,
    };
    if !work.dry_run {
        work.doubt_proofs();
    }
    let mut answer = call.session.apply(address, &body, write, false).await;
    if let Err(refusal) = &answer
        && refusal.field_conflicts().next().is_some()
    {
        let mut owners: Vec<_> = refusal.field_conflicts().map(owner_in).collect();
        owners.retain(|owner| {
            (&owner.name, &owner.subresource) != (&work.manager.name, &work.manager.subresource)
        });
        // With a single field, taking it from a former manager is all there is to a migration.
        let is_migration = owners
            .iter()
            .all(|it| it.subresource == "scale" && call.migrates_from(&it.name));
        let resolution = if is_migration {
            Resolution::Forced
        } else {
            work.resolution(path)
        };
        let (live, wanted) = (Some(replicas(scale)), Some(Value::from(wanted)));
        let conflict = |manager| Conflict {
            path: path.clone(),
            manager,
            live: live.clone(),
            wanted: wanted.clone(),
            resolution,
        };
        report.conflicts = owners.into_iter().map(conflict).collect();
        match resolution {
            Resolution::Forced => {
                // Force takes from whoever owns the field when it arrives, which a migration may not.
                if work.resolution(path) != Resolution::Forced {
                    body.set_metadata("resourceVersion", scale.resource_version());
                }
                answer = call.session.apply(address, &body, write, true).await;
            }
            Resolution::Yielded => return Ok(None),
            _ => return Err(blocked(&report.conflicts).into()),
        }
    }
    // For a custom resource the server checks the conflicts, and then fails to store the apply.
    if answer
        .as_ref()
        .is_err_and(|refusal| refusal.removed_version() == Some("autoscaling/v1"))
    {
        let patch = json!({"metadata": {"resourceVersion": scale.resource_version()}, "spec": {"replicas": wanted}});
        answer = call
            .session
            .patch(address, PatchType::Merge, &patch, write)
            .await;
    }
    let written = answer.map_err(Setback::of_guarded)?;
    report.warnings.extend(written.warnings);
    Ok(Some(written.object))
}

/// A Scale leaves out zero.
fn replicas(scale: &Value) -> Value {
    scale["spec"]["replicas"].as_i64().unwrap_or(0).into()
}
