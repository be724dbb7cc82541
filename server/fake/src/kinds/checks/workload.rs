//! The kinds that run Pods.

use crate::causes::Check;
use crate::json::Dotted;
use crate::selector::LabelSelector;

/// The spec of a Deployment, StatefulSet, DaemonSet or ReplicaSet.
pub fn replicated(spec: &mut Check) {
    spec.not_negative(&["replicas", "minReadySeconds", "revisionHistoryLimit"]);
    if !spec.value.has("selector") {
        spec.required("selector", "");
    } else if spec.value.entries("selector").next().is_none() {
        spec.invalid("selector", "empty selector is invalid");
    }
    selects_template(spec);
    spec.one_of("template.spec.restartPolicy", &["Always"]);
    if spec.value.has("progressDeadlineSeconds")
        && spec.value.number("progressDeadlineSeconds") <= spec.value.number("minReadySeconds")
    {
        spec.invalid("progressDeadlineSeconds", "must be greater than minReadySeconds");
    }
}

fn selects_template(spec: &mut Check) {
    let labels = "template.metadata.labels";
    if !spec.value.has("selector")
        || !LabelSelector::of(spec.value.at("selector")).matches(spec.value.at(labels))
    {
        spec.invalid(labels, "`selector` does not match template `labels`");
    }
}

pub fn strategy(name: &str, strategy: &mut Check) {
    let is_zero =
        |field| ["0", "\"0%\""].contains(&strategy.value.at("rollingUpdate").at(field).to_string().as_str());
    if is_zero("maxSurge") && is_zero("maxUnavailable") {
        strategy.invalid("rollingUpdate.maxUnavailable", "may not be 0 when `maxSurge` is 0");
    }
    if strategy.value.has("rollingUpdate") {
        match (name, strategy.value.text("type")) {
            ("DeploymentStrategy", "Recreate") => {
                strategy
                    .forbidden("rollingUpdate", "may not be specified when strategy `type` is 'Recreate'");
            }
            (_, "OnDelete") => {
                strategy.invalid("rollingUpdate", "only allowed for updateStrategy 'RollingUpdate'")
            }
            _ => {}
        }
    }
}

pub fn job(job: &mut Check) {
    let (labels, uid) = (job.value.at("spec.template.metadata.labels"), job.value.at("metadata.uid"));
    if !job.value.has("spec.selector") {
        job.required("spec.selector", "");
    } else if !job.value.is_true("spec.manualSelector") && labels.at("controller-uid") != uid {
        job.invalid("spec.selector", "`selector` not auto-generated");
    }
}

pub fn job_spec(spec: &mut Check) {
    spec.not_negative(&["parallelism", "completions", "backoffLimit", "ttlSecondsAfterFinished"]);
    if spec.value.has("selector") {
        selects_template(spec);
    }
    if spec.value.text("template.spec.restartPolicy") == "Always" {
        spec.required("template.spec.restartPolicy", "valid values: \"OnFailure\", \"Never\"");
    }
}

pub fn cron_job(cron_job: &mut Check) {
    let schedule = cron_job.value.text("spec.schedule");
    let fields = schedule.split_whitespace().count();
    if !schedule.is_empty() && !schedule.starts_with('@') && fields != 5 {
        cron_job.invalid("spec.schedule", format!("expected exactly 5 fields, found {fields}"));
    }
    if cron_job.value.text("metadata.name").len() > 52 {
        cron_job.invalid("metadata.name", "must be no more than 52 characters");
    }
}

pub fn status(name: &str, status: &mut Check) {
    if !matches!(name, "DeploymentStatus" | "StatefulSetStatus" | "ReplicaSetStatus") {
        return;
    }
    let counts = ["replicas", "updatedReplicas", "currentReplicas", "readyReplicas", "availableReplicas"];
    status.not_negative(&counts);
    let bounds =
        counts.into_iter().map(|count| (count, "replicas")).chain([("availableReplicas", "readyReplicas")]);
    for (count, bound) in bounds {
        if status.value.number(count) > status.value.number(bound) {
            status.invalid(count, format!("cannot be greater than status.{bound}"));
        }
    }
}
