//! Jobs and CronJobs.

use serde_json::Value;

use super::Table;
use super::rule::INT32;
use super::rule::{Condition::*, Rule::*};
use super::{schedule, workload};
use crate::causes::Check;
use crate::json::Dotted;
use crate::kinds::syntax::*;
use crate::names::*;
use crate::selector::LabelSelector;

#[rustfmt::skip]
pub const RULES: Table = &[
    ("Job", &[
        By(selector),
        // Its Pods' host names are made from it.
        When(Is("spec.completionMode", &["Indexed"]), &[Spelt("metadata.name", |it| dns_label(&format!("{it}-0")))]),
    ]),
    ("JobSpec", &[
        Within("parallelism", 0, INT32), Within("completions", 0, INT32), Within("backoffLimit", 0, INT32),
        Within("ttlSecondsAfterFinished", 0, INT32), Within("activeDeadlineSeconds", 0, i64::MAX),
        Within("backoffLimitPerIndex", 0, INT32), Within("maxFailedIndexes", 0, INT32), Ordered("maxFailedIndexes", "completions"),
        When(Is("completionMode", &["Indexed"]), &[Required("completions"), Within("parallelism", 0, 100_000)]),
        When(IsNot("completionMode", &["Indexed"]), &[Absent("backoffLimitPerIndex"), Absent("successPolicy")]),
        When(Lacks("backoffLimitPerIndex"), &[
            Absent("maxFailedIndexes"), Inside("podFailurePolicy.rules", &[OneOf("action", &["Count", "FailJob", "Ignore"])]),
        ]),
        When(Has("podFailurePolicy"), &[OneOf("template.spec.restartPolicy", &["Never"]), OneOf("podReplacementPolicy", &["Failed"])]),
        When(Has("selector"), &[By(workload::selects_template)]),
        Spelt("managedBy", domain_and_path), Longest("managedBy", 63), By(pods),
    ]),
    ("PodFailurePolicy", &[Longest("rules", 20)]),
    ("PodFailurePolicyRule", &[ExactlyOne(&["onExitCodes", "onPodConditions"])]),
    ("PodFailurePolicyOnExitCodesRequirement", &[Required("values"), Longest("values", 255), By(exit_codes)]),
    ("PodFailurePolicyOnPodConditionsPattern", &[Spelt("type", qualified_name), OneOf("status", &["False", "True", "Unknown"])]),
    ("SuccessPolicy", &[Required("rules"), Longest("rules", 20)]),
    ("SuccessPolicyRule", &[When(Lacks("succeededIndexes"), &[Required("succeededCount")]), Within("succeededCount", 0, INT32)]),

    ("CronJob", &[Spelt("metadata.name", |it| ensure(it.len() <= 52, "has over 52 characters"))]),
    ("CronJobSpec", &[
        By(cron), Spelt("timeZone", time_zone), Within("startingDeadlineSeconds", 0, i64::MAX),
        Within("successfulJobsHistoryLimit", 0, INT32), Within("failedJobsHistoryLimit", 0, INT32),
        When(Has("schedule"), &[Absent("jobTemplate.spec.selector")]),
        When(IsTrue("jobTemplate.spec.manualSelector"), &[Absent("jobTemplate.spec.manualSelector")]),
    ]),
];

fn selector(job: &mut Check) {
    if !job.value.has("spec.selector") {
        job.required("spec.selector", "");
    } else if !job.value.is_true("spec.manualSelector") && !has_generated_selector(job.value) {
        job.invalid("spec.selector", "one of your own needs manualSelector");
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

fn pods(spec: &mut Check) {
    let value = spec.value;
    if value.text("template.spec.restartPolicy") == "Always" {
        spec.required("template.spec.restartPolicy", "OnFailure or Never");
    }

    let containers = ["containers", "initContainers"]
        .map(|it| value.at("template.spec").items(it))
        .concat();
    spec.each("podFailurePolicy.rules", |rule| {
        let field = "onExitCodes.containerName";
        if rule.value.has(field)
            && !containers
                .iter()
                .any(|it| it.at("name") == rule.value.at(field))
        {
            rule.invalid(field, "is none of the template's");
        }
    });

    let completions = value.number("completions");
    spec.each("successPolicy.rules", |rule| {
        let field = "succeededIndexes";
        let count = rule
            .value
            .at(field)
            .as_str()
            .map_or(Some(completions), |it| count_indexes(it, completions));

        match count {
            Some(count) => rule.within("succeededCount", i64::MIN, count),
            None => rule.invalid(
                field,
                "takes ascending indexes below completions, such as 1,3-5",
            ),
        }
    });
}

fn count_indexes(text: &str, completions: i64) -> Option<i64> {
    let (mut count, mut next) = (0, 0);

    for range in text.split_terminator(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let (first, last): (i64, i64) = (first.parse().ok()?, last.parse().ok()?);
        if first < next || last < first || last >= completions {
            return None;
        }
        (count, next) = (count + last - first + 1, last + 1);
    }
    Some(count)
}

fn exit_codes(requirement: &mut Check) {
    let codes: Vec<_> = requirement
        .value
        .items("values")
        .iter()
        .map(|it| it.number(""))
        .collect();

    if !codes.is_sorted_by(|a, b| a < b) {
        requirement.invalid("values", "have to ascend");
    }
    if requirement.value.text("operator") == "In" && codes.contains(&0) {
        requirement.invalid("values", "0 is no failure");
    }
}

fn cron(spec: &mut Check) {
    let given = spec.value.text("schedule");

    if !given.is_empty()
        && let Err(detail) = schedule::check(given)
    {
        spec.invalid("schedule", detail);
    }
}

/// A Job finishes the way its controller would have it, or not at all.
pub fn status(status: &mut Check, spec: &Value) {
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
            status.invalid("conditions", format!("{end} comes only with {herald}"));
        }
    }
    match (holds("Complete"), status.value.has("completionTime")) {
        (true, false) => status.required("completionTime", "the Job is Complete"),
        (false, true) => status.invalid("completionTime", "the Job is not Complete"),
        _ => {}
    }

    if holds("Complete") || holds("Failed") {
        let never_starts = spec.is_true("suspend") && spec.at("completions") == 0;
        if !status.value.has("startTime") && !never_starts {
            status.required("startTime", "the Job has finished");
        }
        if status.value.number("active") > 0 {
            status.invalid("active", "the Job has finished");
        }
    }
}
