//! docs/reconcile.md: "Readiness".

use applyd_api::v1::ReadyState::{self, Failed, InProgress, Ready, Terminating};
use applyd_decide::readiness::{Version, outcome};

use crate::fixture::*;

/// The rule, the kind, its fields, and the verdict.
#[rustfmt::skip]
const ROWS: &[(&str, &str, &str, ReadyState)] = &[
    ("an object without a status is ready",
     "ConfigMap", "", Ready),
    ("an object that is being deleted is not ready",
     "ConfigMap", "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}", Terminating),

    ("a custom resource with no status yet is ready",
     "Database", "metadata: {generation: 1}", Ready),
    ("a status about an older generation counts for nothing",
     "Database", "metadata: {generation: 2}, status: {observedGeneration: 1,
        conditions: [{type: Stalled, status: 'True'}]}", InProgress),
    ("Reconciling is in progress",
     "Database", "status: {conditions: [{type: Reconciling, status: 'True'}]}", InProgress),
    ("Stalled has failed",
     "Database", "status: {conditions: [{type: Stalled, status: 'True'}]}", Failed),
    ("a false Ready is in progress",
     "Database", "status: {conditions: [{type: Ready, status: 'False'}]}", InProgress),
    ("a string of digits is a generation too",
     "Database", "metadata: {generation: 2}, status: {observedGeneration: '1'}", InProgress),
    ("any other string is none",
     "Database", "metadata: {generation: 2}, status: {observedGeneration: 7f9c}", Ready),

    ("a Ready about an older generation does not count",
     "Database", "metadata: {generation: 2}, status: {conditions:
        [{type: Ready, status: 'True', observedGeneration: 1}]}", InProgress),
    ("one about the latest does",
     "Database", "metadata: {generation: 2}, status: {conditions:
        [{type: Ready, status: 'True', observedGeneration: '2'}]}", Ready),
    ("so does one that names none",
     "Database", "metadata: {generation: 2}, status: {conditions:
        [{type: Ready, status: 'True'}]}", Ready),
    ("or names 0",
     "Database", "metadata: {generation: 2}, status: {conditions:
        [{type: Ready, status: 'True', observedGeneration: 0}]}", Ready),

    ("without Ready, a false Available is in progress",
     "Database", "status: {conditions: [{type: Available, status: 'False'}]}", InProgress),
    ("so is an unknown Programmed, beside a true Accepted",
     "Database", "status: {conditions:
        [{type: Accepted, status: 'True'}, {type: Programmed, status: Unknown}]}", InProgress),
    ("and a false Accepted",
     "Database", "status: {conditions: [{type: Accepted, status: 'False'}]}", InProgress),
    ("no other condition is",
     "Database", "status: {conditions:
        [{type: Available, status: 'True'}, {type: Degraded, status: 'False'}]}", Ready),
    ("with Ready, those say nothing",
     "Database", "status: {conditions:
        [{type: Available, status: 'False'}, {type: Ready, status: 'True'}]}", Ready),

    ("a running Job is not ready",
     "Job", "status: {active: 1, startTime: '2026-01-01T00:00:00Z'}", InProgress),
    ("a complete Job is ready",
     "Job", "status: {conditions: [{type: Complete, status: 'True'}]}", Ready),
    ("a failed Job has failed",
     "Job", "status: {conditions: [{type: Failed, status: 'True'}]}", Failed),
    ("a suspended Job is in progress",
     "Job", "spec: {suspend: true}", InProgress),
    ("a complete Job stays ready while its TTL removes it",
     "Job", "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'},
        status: {conditions: [{type: Complete, status: 'True'}]}", Ready),
    ("a failed one stays failed",
     "Job", "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'},
        status: {conditions: [{type: Failed, status: 'True'}]}", Failed),
    ("an unfinished one is terminating",
     "Job", "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}", Terminating),

    ("a failed Pod has failed",
     "Pod", "status: {phase: Failed}", Failed),
    ("a Pod that has succeeded is ready",
     "Pod", "status: {phase: Succeeded}", Ready),
    ("a running Pod waits for its Ready condition",
     "Pod", "status: {phase: Running}", InProgress),
    ("a Pod in a crash loop has failed",
     "Pod", "status: {phase: Running,
        containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]}", Failed),

    ("a Deployment with all its pods is ready",
     "Deployment", "spec: {replicas: 2}, status: {replicas: 2, readyReplicas: 2,
        availableReplicas: 2, updatedReplicas: 2,
        conditions: [{type: Available, status: 'True'}]}", Ready),
    ("a Deployment with an old pod left is in progress",
     "Deployment", "spec: {replicas: 2}, status: {replicas: 3, readyReplicas: 2,
        availableReplicas: 2, updatedReplicas: 2,
        conditions: [{type: Available, status: 'True'}]}", InProgress),
    ("a new Deployment that is paused is in progress",
     "Deployment", "spec: {paused: true}", InProgress),
    ("one that is paused with all its pods is ready",
     "Deployment", "spec: {paused: true}, status: {replicas: 1, readyReplicas: 1,
        availableReplicas: 1, updatedReplicas: 1,
        conditions: [{type: Available, status: 'True'}]}", Ready),
    ("a Deployment past its deadline has failed",
     "Deployment", "status: {conditions:
        [{type: Progressing, reason: ProgressDeadlineExceeded}]}", Failed),
    ("a StatefulSet between two revisions is in progress",
     "StatefulSet", "status: {replicas: 1, readyReplicas: 1, currentReplicas: 1,
        currentRevision: a, updateRevision: b}", InProgress),
    ("a StatefulSet that is updated on delete is ready",
     "StatefulSet", "spec: {updateStrategy: {type: OnDelete}}", Ready),
    ("a DaemonSet that its controller has not seen is in progress",
     "DaemonSet", "", InProgress),
    ("a ReplicaSet without its pod is in progress",
     "ReplicaSet", "", InProgress),
    ("a load balancer without an address is in progress",
     "Service", "spec: {type: LoadBalancer}", InProgress),
    ("a CRD waits to be established",
     "CustomResourceDefinition", "", InProgress),
    ("a CRD whose names clash has failed",
     "CustomResourceDefinition", "status: {conditions:
        [{type: NamesAccepted, status: 'False'}]}", Failed),
    ("a bound claim is ready",
     "PersistentVolumeClaim", "status: {phase: Bound}", Ready),
];

/// The rule, whether the class delays binding if it may be read, the metadata
/// of a pending claim, and the verdict.
#[rustfmt::skip]
const CLAIMS: &[(&str, Option<bool>, &str, ReadyState)] = &[
    ("a claim that waits for its first consumer is ready",
     Some(true), "", Ready),
    ("a claim whose class binds at once is not, however old",
     Some(false), "creationTimestamp: '2026-01-01T00:00:00Z'", InProgress),
    ("a claim that has found its consumer is not",
     Some(true), "annotations: {volume.kubernetes.io/selected-node: one}", InProgress),
    ("without the right to read the class, it is not for 15 seconds",
     None, "creationTimestamp: '2026-01-01T11:59:45Z'", InProgress),
    ("after those it is, if it has no provisioner",
     None, "creationTimestamp: '2026-01-01T11:59:44Z'", Ready),
    ("but not if it has one",
     None, "creationTimestamp: '2026-01-01T11:59:44Z',
        annotations: {volume.kubernetes.io/storage-provisioner: disks}", InProgress),
];

#[test]
fn each_kind_is_judged_by_its_status() {
    for (rule, kind, fields, state) in ROWS {
        let verdict = verdict(&object(&format!("{kind}/it"), fields), None);

        assert_eq!(verdict.state(), *state, "row {rule:?}: {verdict:?}");
        assert_eq!(verdict.reason.is_empty(), *state == Ready, "row {rule:?}");
    }
}

#[test]
fn a_pending_claim_is_judged_by_its_class() {
    for (rule, delays_binding, metadata, state) in CLAIMS {
        let fields = format!("metadata: {{{metadata}}}, spec: {{storageClassName: local}}");
        let claim = object("PersistentVolumeClaim/data", &fields);

        assert_eq!(
            verdict(&claim, *delays_binding).state(),
            *state,
            "row {rule:?}"
        );
    }
}

#[test]
fn a_sighting_from_before_the_write_is_ignored() {
    let seen = |metadata| database(&format!("metadata: {{{metadata}}}"));
    let written = Version::of(&seen("uid: a, generation: 2, resourceVersion: '20'"));

    #[rustfmt::skip]
    let rows = [
        ("the write itself counts",
         "uid: a, generation: 2, resourceVersion: '20'", false),
        ("so does a later status, whose version is compared as a number",
         "uid: a, generation: 2, resourceVersion: '100'", false),
        ("an earlier version does not",
         "uid: a, generation: 2, resourceVersion: '9'", true),
        ("nor does an earlier object of that name",
         "uid: b, generation: 7, resourceVersion: '19'", true),
        ("a later object of that name counts, whatever its generation",
         "uid: b, generation: 1, resourceVersion: '21'", false),
        ("where versions are no numbers, the generation decides",
         "uid: a, generation: 1, resourceVersion: zz", true),
        ("with neither, a sighting counts",
         "uid: a, resourceVersion: aa", false),
    ];

    for (rule, metadata, is_ignored) in rows {
        let sighting = seen(metadata);
        assert_eq!(written.is_later_than(&sighting), is_ignored, "row {rule:?}");
    }
}

/// The rule, the kind, its fields, and the reason.
#[rustfmt::skip]
const REASONS: &[(&str, &str, &str, &str)] = &[
    ("a Job that is suspended",
     "Job", "spec: {suspend: true}", "it is suspended"),
    ("a Deployment that is paused",
     "Deployment", "spec: {paused: true}", "it is paused"),
    ("a condition that is outdated",
     "Database", "metadata: {generation: 2}, status: {conditions:
        [{type: Ready, status: 'True', observedGeneration: 1}]}", "its Ready condition is about an earlier spec"),
    ("one that stands in for Ready",
     "Database", "status: {conditions: [{type: Available, status: 'False', reason: NoBrokers}]}", "NoBrokers"),
    ("the finalizer that holds an object",
     "Database", "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z',
        finalizers: [example.com/empty-first]}", "held by the finalizer example.com/empty-first"),
];

#[test]
fn the_reason_says_why() {
    for (rule, kind, fields, words) in REASONS {
        let verdict = verdict(&object(&format!("{kind}/it"), fields), None);

        assert!(verdict.reason.contains(words), "row {rule:?}: {verdict:?}");
    }
}

#[test]
fn a_job_that_has_gone_is_judged_by_its_last_state() {
    #[rustfmt::skip]
    let rows = [
        ("it had completed", "Job", "conditions: [{type: Complete, status: 'True'}]", Some(Ready)),
        ("it had failed", "Job", "conditions: [{type: Failed, status: 'True'}]", Some(Failed)),
        ("absence alone is never success", "Job", "active: 1", None),
        ("a Pod had succeeded", "Pod", "phase: Succeeded", Some(Ready)),
        ("one that is deleted while it runs ends as failed", "Pod", "phase: Failed", None),
        ("no other kind outlasts its deletion", "Database", "phase: Succeeded", None),
    ];

    for (rule, kind, status, state) in rows {
        let last = object(&format!("{kind}/it"), &format!("status: {{{status}}}"));
        let outcome = outcome(&resource(kind).kind, &last, now());

        assert_eq!(outcome.map(|it| it.state()), state, "row {rule:?}");
    }
}
