//! The kinds that run Pods.

use serde_json::Value;

use super::schedule;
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
    if spec.value.has("template.spec.activeDeadlineSeconds") {
        spec.forbidden(
            "template.spec.activeDeadlineSeconds",
            "is not supported in this kind's template",
        );
    }
    if spec.value.has("progressDeadlineSeconds")
        && spec.value.number("progressDeadlineSeconds") <= spec.value.number("minReadySeconds")
    {
        spec.invalid(
            "progressDeadlineSeconds",
            "must be greater than minReadySeconds",
        );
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
    let is_zero = |field| {
        ["0", "\"0%\""].contains(
            &strategy
                .value
                .at("rollingUpdate")
                .at(field)
                .to_string()
                .as_str(),
        )
    };
    if is_zero("maxSurge") && is_zero("maxUnavailable") {
        strategy.invalid(
            "rollingUpdate.maxUnavailable",
            "may not be 0 when `maxSurge` is 0",
        );
    }
    if strategy.value.has("rollingUpdate") {
        match (name, strategy.value.text("type")) {
            ("DeploymentStrategy", "Recreate") => {
                strategy.forbidden(
                    "rollingUpdate",
                    "may not be specified when strategy `type` is 'Recreate'",
                );
            }
            (_, "OnDelete") => strategy.invalid(
                "rollingUpdate",
                "only allowed for updateStrategy 'RollingUpdate'",
            ),
            _ => {}
        }
    }
}

pub fn job(job: &mut Check) {
    if !job.value.has("spec.selector") {
        job.required("spec.selector", "");
    } else if !job.value.is_true("spec.manualSelector") && !has_generated_selector(job.value) {
        job.invalid("spec.selector", "`selector` not auto-generated");
    }
}

/// Whether the labels that the server adds to a Job's template are enough for its selector.
fn has_generated_selector(job: &Value) -> bool {
    let labels = job
        .entries("spec.template.metadata.labels")
        .filter(|(key, _)| {
            matches!(
                key.trim_start_matches("batch.kubernetes.io/"),
                "controller-uid" | "job-name"
            )
        });
    let generated: Value = labels
        .map(|(key, value)| (key.as_str(), value.clone()))
        .collect();
    generated.at("controller-uid") == job.at("metadata.uid")
        && LabelSelector::of(job.at("spec.selector")).matches(&generated)
}

/// A Job finishes the way its controller would have it, or not at all.
pub fn job_status(status: &mut Check, spec: &Value) {
    let conditions = status.value.items("conditions");
    let holds = |kind| {
        conditions
            .iter()
            .any(|it| it.text("type") == kind && it.text("status") == "True")
    };
    for (end, herald) in [
        ("Complete", "SuccessCriteriaMet"),
        ("Failed", "FailureTarget"),
    ] {
        if holds(end) && !holds(herald) {
            status.invalid(
                "conditions",
                format!("cannot set {end}=True condition without the {herald}=true condition"),
            );
        }
    }
    match (holds("Complete"), status.value.has("completionTime")) {
        (true, false) => status.required(
            "completionTime",
            "completionTime is required for Complete jobs",
        ),
        (false, true) => {
            status.invalid(
                "completionTime",
                "cannot set completionTime when there is no Complete=True condition",
            );
        }
        _ => {}
    }
    if holds("Complete") || holds("Failed") {
        let never_starts = spec.is_true("suspend") && spec.at("completions") == 0;
        if !status.value.has("startTime") && !never_starts {
            status.required("startTime", "startTime is required for finished job");
        }
        if status.value.number("active") > 0 {
            status.invalid("active", "active>0 is invalid for finished job");
        }
    }
}

pub fn job_spec(spec: &mut Check) {
    spec.not_negative(&[
        "parallelism",
        "completions",
        "backoffLimit",
        "ttlSecondsAfterFinished",
    ]);
    if spec.value.text("completionMode") == "Indexed"
        && spec.value.has("parallelism")
        && !spec.value.has("completions")
    {
        spec.required("completions", "when completion mode is Indexed");
    }
    if spec.value.has("selector") {
        selects_template(spec);
    }
    if spec.value.text("template.spec.restartPolicy") == "Always" {
        spec.required(
            "template.spec.restartPolicy",
            "valid values: \"OnFailure\", \"Never\"",
        );
    }
}

pub fn cron_job(cron_job: &mut Check) {
    let given = cron_job.value.text("spec.schedule");
    if !given.is_empty()
        && let Err(detail) = schedule::check(given)
    {
        cron_job.invalid("spec.schedule", detail);
    }
    if cron_job.value.text("metadata.name").len() > 52 {
        cron_job.invalid("metadata.name", "must be no more than 52 characters");
    }
}

pub fn status(name: &str, status: &mut Check) {
    if !matches!(
        name,
        "DeploymentStatus" | "StatefulSetStatus" | "ReplicaSetStatus"
    ) {
        return;
    }
    let counts = [
        "replicas",
        "updatedReplicas",
        "currentReplicas",
        "readyReplicas",
        "availableReplicas",
    ];
    status.not_negative(&counts);
    let bounds = counts
        .into_iter()
        .map(|count| (count, "replicas"))
        .chain([("availableReplicas", "readyReplicas")]);
    for (count, bound) in bounds {
        if status.value.number(count) > status.value.number(bound) {
            status.invalid(count, format!("cannot be greater than status.{bound}"));
        }
    }
}
