//! Readiness by the caller's expressions, and what the built-in rules see in a status.

use applyd_api::v1::ReadinessRule;

use crate::prelude::*;

const BRIEFLY: Duration = Duration::from_millis(300);
const IS_UP: &str = "self.status.phase == 'Up'";

#[test]
fn a_missing_field_means_not_yet_and_a_wait_follows_the_expression() {
    let scene = scene_with_widgets();
    let sample = widget(&scene, json!({"size": 1}));
    let call = scene.apply(
        manifest(&sample)
            .ready_when(IS_UP)
            .failed_when("self.status.phase == 'Down'"),
    );

    call.gives(Created)
        .is_pending()
        .is_not_ready_because("ready_when does not hold yet");
    scene.cluster.set_status(&sample, json!({"phase": "Down"}));
    call.gives(Unchanged)
        .has_condition("Failed", "failed_when holds");

    scene
        .cluster
        .set_status(&sample, json!({"phase": "Starting"}));
    let (tapped, tap) = scene.tapped();
    let (cluster, started) = (scene.cluster.clone(), sample.clone());
    tap.before("watch widgets", move || {
        drop(cluster.set_status(&started, json!({"phase": "Up"})))
    });
    let waiting = tapped
        .apply(manifest(&sample).ready_when(IS_UP))
        .wait(PATIENCE);
    waiting.succeeds().has_progressed_to(ReadyState::Ready);
}

#[test]
fn an_expression_is_not_asked_about_a_status_of_an_earlier_spec() {
    let scene = scene_with_widgets();
    let sized = |size| manifest(widget(&scene, json!({"size": size}))).ready_when(IS_UP);
    scene.apply(sized(1)).gives(Created);

    let status = json!({"phase": "Up", "observedGeneration": 1});
    scene.cluster.set_status(&widget(&scene, json!({})), status);
    scene.apply(sized(1)).gives(Unchanged).is_ready();
    scene
        .apply(sized(2))
        .gives(Configured)
        .is_not_ready_because("latest spec");
}

#[test]
fn a_rule_for_the_kind_holds_unless_the_object_has_its_own() {
    let scene = scene_with_widgets();
    let sample = widget(&scene, json!({"size": 1}));
    let ruled = |manifest| {
        let rule = ReadinessRule {
            kind: format!("Widget.{}", scene.group),
            ready_when: IS_UP.into(),
            ..Default::default()
        };
        scene
            .apply([manifest])
            .with(|it| it.readiness_rules.push(rule))
    };

    prove(&scene.apply(&sample));
    ruled(manifest(&sample)).gives(Unchanged).is_pending();
    ruled(manifest(&sample).ready_when("self.spec.size == 1"))
        .gives(Unchanged)
        .is_ready();
}

#[test]
fn an_expression_that_is_unclear_or_too_costly_is_never_ready() {
    let scene = scene();
    let nested = "[0,1,2,3,4,5,6,7,8,9].all(x, ".repeat(7) + "true" + &")".repeat(7);

    for expression in ["self.data.text > 1", "self.data.text", &nested] {
        let outcome = scene
            .apply(manifest(note("a")).ready_when(expression))
            .succeeds();
        outcome
            .is_pending()
            .is_not_ready_because("neither true nor false");
    }
}

#[test]
fn an_expression_sees_a_secrets_keys_and_not_its_values() {
    let scene = scene();
    let asking =
        |expression: &str| scene.apply(manifest(login("swordfish")).ready_when(expression));

    asking("has(self.data.password)").succeeds().is_ready();
    asking(&format!(
        "self.data.password.startsWith('{}')",
        &base64("swordfish")[..2]
    ))
    .succeeds()
    .is_pending();
}

#[test]
fn a_custom_resource_is_not_ready_against_its_status() {
    let scene = scene();
    let case = Case::new(&scene, "ready-despite-status");
    let report = |number| {
        let status = manifest(case.text(number)).subresource("status");
        scene.apply(status).by("controller").succeeds();
    };
    scene
        .apply([case.text(1), case.text(2)])
        .wait(PATIENCE)
        .succeeds();

    let is_up = "self.status.conditions.exists(it, it.type == 'Ready' && it.status == 'True')";
    let demanding = scene.apply(manifest(case.text(2)).ready_when(is_up));
    demanding.succeeds().is_pending();
    report(3);
    demanding.succeeds().is_ready();

    let change = scene.apply(case.text(4)).wait(BRIEFLY);
    change
        .fails(NotReady)
        .says("its Ready condition is about an earlier spec");
    report(5);
    change.fails(NotReady).says("Available is False: NoBrokers");

    let status = json!({"conditions": null, "observedGeneration": "1"});
    scene.cluster.set_status(&case.object(4), status);
    change.fails(NotReady).says("latest spec");
}

#[test]
fn what_is_suspended_or_paused_says_so_and_can_be_left_out_of_the_wait() {
    let scene = scene();
    let job = Case::new(&scene, "suspended-job-holds-wait").text(1);
    let paused = deployment("shop")
        .with_spec(json!({"paused": true}))
        .to_string();
    scene.apply(note("old")).prune("shop").gives(Created);

    let call = scene.apply([&job, &paused]).prune("shop").wait(BRIEFLY);
    call.fails(NotReady)
        .is_retryable()
        .says("it is suspended")
        .says("it is paused");

    let exempt = [&job, &paused].map(|it| manifest(it).ready_when("true"));
    let outcome = scene.apply(exempt).prune("shop").wait(PATIENCE).succeeds();
    outcome.is_ready().of("ConfigMap/old").is(Deleted);
}

#[test]
fn a_job_that_has_gone_is_judged_by_its_last_state() {
    let wait_after = |end: fn(&Cluster, &Value)| {
        let (scene, tap) = scene().tapped();
        let cluster = scene.cluster.clone();
        tap.before("watch jobs", move || {
            end(&cluster, &job("migrate"));
            cluster.delete(&job("migrate"));
        });
        scene.apply(job("migrate")).wait(PATIENCE).send()
    };

    wait_after(complete).is_ready();
    wait_after(fail)
        .has_error(NotReady)
        .is_final()
        .says("BackoffLimitExceeded");
    wait_after(|_, _| {})
        .has_error(NotReady)
        .is_retryable()
        .says("it is gone");
}

#[test]
fn the_condition_tells_a_failure_from_progress_and_from_an_error() {
    let scene = scene();
    let call = scene.apply(deployment("shop"));
    call.succeeds().has_condition("Progressing", "shop");

    let given_up =
        json!({"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"});
    let status = json!({"observedGeneration": 1, "conditions": [given_up]});
    scene.cluster.set_status(&deployment("shop"), status);
    call.succeeds()
        .has_condition("Failed", "ProgressDeadlineExceeded");

    let rival = scene.apply(deployment("shop").at_version(2)).by("rival");
    rival
        .clone()
        .fails(Conflict)
        .has_condition("Conflict", "shop");
    rival
        .prune("theirs")
        .fails(NotOwned)
        .has_condition("NotOwned", "shop");
}
