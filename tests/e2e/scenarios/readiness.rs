//! Whether objects have become what they ask for, and waiting until they have.

use crate::prelude::*;

const BRIEFLY: Duration = Duration::from_millis(300);
const THEN: &str = "2024-01-02T03:04:05Z";

fn conditions(types: &[&str]) -> Value {
    types
        .iter()
        .map(|kind| json!({"type": kind, "status": "True", "reason": "BackoffLimitExceeded"}))
        .collect()
}

fn failed_job() -> Value {
    json!({"startTime": THEN, "failed": 1, "conditions": conditions(&["FailureTarget", "Failed"])})
}

fn pod(name: &str) -> Value {
    object("v1", "Pod", name).with_spec(job(name)["spec"]["template"]["spec"].clone())
}

#[test]
fn readiness_follows_the_status_also_when_the_apply_is_skipped() {
    let scene = scene();
    let call = scene.apply([deployment("shop"), settings("blue")]);
    prove(&call);
    let waiting = call.gives(Unchanged);
    waiting
        .of("ConfigMap/settings")
        .has_readiness(ReadyState::Ready);
    waiting
        .of("Deployment/shop")
        .has_readiness(ReadyState::InProgress);
    let summary = waiting.summary();
    assert!(
        !summary.ready
            && summary.not_ready_reason.contains("shop")
            && summary.retry_after.is_some(),
        "{summary:?}"
    );

    roll_out(&scene.cluster, &deployment("shop"));
    let summary = call
        .gives(Unchanged)
        .has_basis(Remembered)
        .summary()
        .clone();
    assert!(
        summary.ready && summary.not_ready_reason.is_empty() && summary.retry_after.is_none(),
        "{summary:?}"
    );

    let next = deployment("shop").with_container(json!({"image": "example.invalid/app:2"}));
    scene
        .apply(next)
        .gives(Configured)
        .has_readiness(ReadyState::InProgress);
}

#[test]
fn each_kind_is_judged_by_its_own_status() {
    use ReadyState::{Failed, InProgress, Ready};
    let scene = scene();
    let stuck =
        json!([{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]);
    let complete = conditions(&["SuccessCriteriaMet", "Complete"]);
    let members =
        json!({"observedGeneration": 1, "replicas": 1, "currentReplicas": 1, "updatedReplicas": 1});
    let pods = json!({"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1});
    let progress = |reason| {
        pods.with(json!({"conditions": [{"type": "Available", "status": "True"}, {"type": "Progressing", "status": "True", "reason": reason}]}))
    };
    let rolled_out = progress("NewReplicaSetAvailable");
    let old_members = pods.with(json!({"currentReplicas": 1, "updatedReplicas": 0}));
    let partition = json!({"updateStrategy": {"rollingUpdate": {"partition": 1}}});
    let crashing = json!([{"name": "app", "state": {"waiting": {"reason": "CrashLoopBackOff"}}}]);
    let verdicts = [
        (
            deployment("rolling"),
            progress("ReplicaSetUpdated"),
            InProgress,
        ),
        (
            deployment("surplus"),
            rolled_out.with(json!({"replicas": 2})),
            InProgress,
        ),
        (deployment("rolled-out"), rolled_out, Ready),
        (stateful_set("outdated"), old_members.clone(), InProgress),
        (
            stateful_set("held-back").with_spec(partition),
            old_members,
            Ready,
        ),
        (
            stateful_set("by-hand").with_spec(json!({"updateStrategy": {"type": "OnDelete"}})),
            members.clone(),
            Ready,
        ),
        (
            pod("crashing"),
            json!({"phase": "Running", "containerStatuses": crashing}),
            Failed,
        ),
        (
            deployment("stuck"),
            json!({"observedGeneration": 1, "conditions": stuck}),
            Failed,
        ),
        (stateful_set("starting"), members.clone(), InProgress),
        (
            stateful_set("up"),
            members.with(json!({"readyReplicas": 1, "availableReplicas": 1})),
            Ready,
        ),
        (
            job("started"),
            json!({"startTime": THEN, "active": 1}),
            InProgress,
        ),
        (
            job("done"),
            json!({"startTime": THEN, "completionTime": THEN, "succeeded": 1, "conditions": complete}),
            Ready,
        ),
        (job("failed"), failed_job(), Failed),
        (pod("running"), json!({"phase": "Running"}), InProgress),
        (
            pod("serving"),
            json!({"phase": "Running", "conditions": conditions(&["Ready"])}),
            Ready,
        ),
        (pod("done"), json!({"phase": "Succeeded"}), Ready),
        (pod("failed"), json!({"phase": "Failed"}), Failed),
        (
            claim("pending", "1Gi"),
            json!({"phase": "Pending"}),
            InProgress,
        ),
        (claim("bound", "1Gi"), json!({"phase": "Bound"}), Ready),
    ];
    for (object, status, verdict) in verdicts {
        scene.apply(&object).gives(Created);
        scene.cluster.set_status(&object, status);
        let outcome = scene.apply(&object).gives(Unchanged);
        assert_eq!(
            outcome.has_readiness(verdict).summary().ready,
            verdict == Ready
        );
    }
}

#[test]
fn a_failed_pod_says_why() {
    let scene = scene();
    scene.apply(pod("evicted")).gives(Created);
    scene.cluster.set_status(
        &pod("evicted"),
        json!({"phase": "Failed", "message": "The node is full."}),
    );
    let outcome = scene.apply(pod("evicted")).gives(Unchanged);
    assert!(
        outcome
            .summary()
            .not_ready_reason
            .ends_with("it has failed. The node is full.")
    );
}

#[test]
fn a_custom_resource_is_judged_by_the_standard_conditions() {
    let scene = scene_with_widgets();
    let sample = widget(&scene, json!({"size": 1}));
    scene
        .apply(&sample)
        .gives(Created)
        .has_readiness(ReadyState::Ready);
    let verdicts = [
        (
            1,
            json!([{"type": "Ready", "status": "False"}]),
            ReadyState::InProgress,
        ),
        (1, conditions(&["Ready"]), ReadyState::Ready),
        (0, conditions(&["Ready"]), ReadyState::InProgress),
        (
            1,
            conditions(&["Ready", "Reconciling"]),
            ReadyState::InProgress,
        ),
        (1, conditions(&["Stalled"]), ReadyState::Failed),
    ];
    for (generation, conditions, verdict) in verdicts {
        scene.cluster.set_status(
            &sample,
            json!({"observedGeneration": generation, "conditions": conditions}),
        );
        scene.apply(&sample).gives(Unchanged).has_readiness(verdict);
    }
}

#[test]
fn a_wait_watches_until_the_object_is_ready_and_only_then_prunes() {
    let (scene, tap) = scene().tapped();
    scene.apply(note("old")).prune("shop").gives(Created);
    let cluster = scene.cluster.clone();
    tap.before("watch deployments", move || {
        assert!(cluster.has(&note("old")));
        roll_out(&cluster, &deployment("shop"));
    });

    let outcome = scene
        .apply(deployment("shop"))
        .prune("shop")
        .wait(PATIENCE)
        .succeeds();
    outcome
        .of("Deployment/shop")
        .has_readiness(ReadyState::InProgress)
        .has_progressed_to(ReadyState::Ready);
    outcome.of("ConfigMap/old").is(Deleted);
    assert!(outcome.summary().ready);
}

#[test]
fn a_wait_that_runs_out_fails_the_call_but_not_the_object() {
    let scene = scene();
    let outcome = scene
        .apply(deployment("shop"))
        .wait(BRIEFLY)
        .fails(NotReady);
    outcome.is(Created).says("shop").is_retryable();
    assert!(outcome.summary().not_ready_reason.contains("shop"));
}

#[test]
fn a_wait_ends_as_soon_as_an_object_fails() {
    let (scene, tap) = scene().tapped();
    let cluster = scene.cluster.clone();
    tap.before("watch jobs", move || {
        drop(cluster.set_status(&job("seed"), failed_job()))
    });
    let outcome = scene
        .apply([job("seed"), deployment("never")])
        .wait(PATIENCE * 2)
        .fails(NotReady);
    outcome
        .says("seed")
        .of("Job/seed")
        .has_progressed_to(ReadyState::Failed);
}

#[test]
fn a_wait_ends_when_its_object_is_deleted() {
    let (scene, tap) = scene().tapped();
    let cluster = scene.cluster.clone();
    tap.before("watch deployments", move || {
        cluster.delete(&deployment("shop"))
    });
    scene
        .apply(deployment("shop"))
        .wait(PATIENCE * 2)
        .fails(NotReady)
        .has_progressed_to(ReadyState::Gone);
}

#[test]
fn a_wait_outlasts_a_watch_that_breaks() {
    let (scene, tap) = scene().tapped();
    let (cluster, mut faults) = (scene.cluster.clone(), vec![410, 503]);
    tap.intercept(move |request| {
        let status = faults.pop_if(|_| request.verb == "watch")?;
        if faults.is_empty() {
            roll_out(&cluster, &deployment("shop"));
        }
        Some(Reply::failure(
            status,
            if status == 410 {
                "Expired"
            } else {
                "ServiceUnavailable"
            },
            "broken",
        ))
    });
    scene
        .apply(deployment("shop"))
        .wait(PATIENCE)
        .gives(Created)
        .has_progressed_to(ReadyState::Ready);
}

#[test]
fn a_claim_that_waits_for_its_first_consumer_does_not_block() {
    let scene = scene();
    let store = |mode: &str| {
        let name = format!("{}-{}", scene.namespace, mode.to_lowercase());
        scene.cluster.create(
            "admin",
            &storage_class(&name).with(json!({"volumeBindingMode": mode})),
        );
        claim(&name, "1Gi").with_spec(json!({"storageClassName": name}))
    };
    assert!(
        scene
            .apply(store("WaitForFirstConsumer"))
            .wait(PATIENCE / 4)
            .gives(Created)
            .summary()
            .ready
    );
    scene
        .apply(store("Immediate"))
        .wait(BRIEFLY)
        .fails(NotReady);
}

#[test]
fn neither_a_dry_run_nor_a_ready_object_is_waited_for() {
    let (scene, tap) = scene().tapped();
    scene
        .apply(deployment("shop"))
        .dry_run()
        .wait(PATIENCE)
        .gives(Created);
    scene.apply(settings("blue")).wait(PATIENCE).gives(Created);
    assert!(tap.take().iter().all(|request| request.verb != "watch"));
}
