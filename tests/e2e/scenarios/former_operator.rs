//! `take_over`: succeeding an operator that did not use applyd.

use applyd_api::v1::{Manifest, TakeOver};

use crate::lifecycle::*;
use crate::prelude::*;

const FABRIC8: &str = "fabric8-kubernetes-client";

fn ingress() -> Value {
    let backend = json!({"service": {"name": "web", "port": {"number": 7000}}});
    object("networking.k8s.io/v1", "Ingress", "web").with_spec(json!({"defaultBackend": backend}))
}

fn database() -> Value {
    stateful_set("db").with_spec(json!({"volumeClaimTemplates": [claim("data", "1Gi")]}))
}

/// With the reference that JOSDK gives, which is no controller's.
fn child(owner: &Value, object: &Value) -> Value {
    let mut metadata = controlled_by(owner);
    let reference = metadata["ownerReferences"][0].as_object_mut().unwrap();

    reference.remove("controller");
    object.with_metadata(metadata)
}

/// What both operators make, but for the password.
fn common() -> [Value; 6] {
    [
        settings("blue"),
        login("first"),
        service("web"),
        database(),
        job("migrate"),
        deployment("web"),
    ]
}

/// Makes those, a ConfigMap and an Ingress as JOSDK does. Its controller has our manager's name.
fn run_josdk(scene: &Scene, owner: &Value) {
    for object in common().iter().chain(&[note("old"), ingress()]) {
        match object["kind"].as_str() {
            Some("ConfigMap" | "Secret") => scene.cluster.create(FABRIC8, &child(owner, object)),
            _ => scene.cluster.apply(MANAGER, &child(owner, object)),
        };
    }
    complete(&scene.cluster, &job("migrate"));
}

/// The same as kopf's `adopt` and the Python client do.
fn run_kopf(scene: &Scene, owner: &Value) {
    let mut metadata = controlled_by(owner);
    metadata["ownerReferences"][0]["blockOwnerDeletion"] = true.into();

    for object in common().iter().chain(&[note("old"), ingress()]) {
        let adopted = object.with_metadata(metadata.clone());
        scene.cluster.create("OpenAPI-Generator", &adopted);
    }
    complete(&scene.cluster, &job("migrate"));
}

fn manifests(colour: &str) -> Vec<Manifest> {
    vec![
        manifest(settings(colour)),
        manifest(login("second"))
            .rule(".data.password", KeepLive)
            .retain(),
        manifest(service("web")),
        manifest(database()).grow_claims(),
        manifest(job("migrate")).run_once(),
        manifest(deployment("web"))
            .after("Job/migrate")
            .restart_on("ConfigMap/settings")
            .restart_on("Secret/login"),
    ]
}

fn succeed<'a>(
    scene: &'a Scene,
    owner: &Value,
    manifests: impl Manifests,
) -> Call<'a, ApplyRequest> {
    let take_over = TakeOver {
        managers: [FABRIC8, MANAGER, "OpenAPI-Generator"]
            .map(Into::into)
            .into(),
        kinds: vec!["Ingress.networking.k8s.io".into()],
    };

    let call = scene.apply(manifests).owner(owner).prune("");
    call.with(|it| it.take_over = Some(take_over))
}

/// All that a restart, a new password or a new object would change.
fn essentials(scene: &Scene) -> Vec<Value> {
    let essential = |it: Value| json!([it.uid(), it["data"], it["spec"]]);
    let live = common().map(|it| scene.cluster.get(&it));
    live.map(essential).into()
}

#[track_caller]
fn assert_taken_over(scene: &Scene, owner: &Value, before: &[Value]) {
    assert_eq!(essentials(scene), before);
    assert!(!scene.cluster.has(&note("old")) && !scene.cluster.has(&ingress()));
    assert_unowned(scene, &login("any"));

    for member in common().iter().filter(|it| it["kind"] != "Secret") {
        let live = scene.cluster.get(member);
        let mut managers = live.managers();
        managers.retain(|it| !it.ends_with("status"));

        assert_eq!(managers, ["operator Apply"], "{live:#}");
        assert_eq!(owner_uids(&live), [owner.uid()]);
        assert_eq!(live["metadata"]["ownerReferences"][0]["controller"], true);
    }
}

#[test]
fn one_call_succeeds_josdk_or_kopf_as_its_dry_run_has_shown() {
    for run_former in [run_josdk, run_kopf] {
        let (scene, tap) = scene().tapped();
        let owner = new_owner(&scene, "shop");
        run_former(&scene, &owner);
        let before = essentials(&scene);
        let call = succeed(&scene, &owner, manifests("blue"));

        let preview = call.clone().dry_run().succeeds();
        assert_eq!(tap.take_writes(), [""; 0]);
        let outcome = call.succeeds();
        assert_taken_over(&scene, &owner, &before);

        for told in [&preview, &outcome] {
            told.of("ConfigMap/old").is(Deleted);
            told.of("Ingress/web").is(Deleted);
            assert_eq!(told.summary().configured, 6, "{told}");

            let changes = told.changes();
            let is_in_metadata = |it: &String| it.contains(" .metadata.");
            assert!(changes.iter().all(is_in_metadata), "{changes:#?}");
        }

        tap.take();
        call.gives(Unchanged);
        assert_eq!(tap.take_writes(), [""; 0]);
    }
}

#[test]
fn pods_restart_for_a_change_of_their_settings_and_not_for_the_option() {
    let scene = scene();
    let owner = new_owner(&scene, "shop");
    run_josdk(&scene, &owner);
    let template = || scene.cluster.get(&deployment("web"))["spec"]["template"].clone();
    let first = template();

    succeed(&scene, &owner, manifests("blue")).succeeds();
    let without = |colour| scene.apply(manifests(colour)).owner(&owner).prune("");
    without("blue").gives(Unchanged);
    assert_eq!(template(), first);

    without("green").succeeds();
    assert_ne!(template(), first);
}

#[test]
fn settings_that_change_with_the_move_restart_the_pods_however_late_their_turn_comes() {
    let scene = scene();
    let owner = new_owner(&scene, "shop");
    for object in [settings("blue"), deployment("web"), note("old")] {
        scene.cluster.create(FABRIC8, &child(&owner, &object));
    }
    let template = || scene.cluster.get(&deployment("web"))["spec"]["template"].clone();
    let first = template();

    let web = manifest(deployment("web")).after("Job/migrate");
    let objects = [
        manifest(settings("green")),
        manifest(job("migrate")),
        web.restart_on("ConfigMap/settings"),
    ];
    let call = succeed(&scene, &owner, objects);
    call.succeeds().of("ConfigMap/old").is(Waiting);
    assert_eq!(template(), first);

    complete(&scene.cluster, &job("migrate"));
    call.succeeds().of("ConfigMap/old").is(Deleted);
    assert_ne!(template(), first);
}

#[test]
fn whichever_write_a_call_stops_at_the_next_one_finishes_the_job() {
    let base = scene();

    for stop in 0.. {
        let (scene, tap) = base.tapped();
        let owner = new_owner(&scene, &format!("shop-{stop}"));
        let name = |kind: &Value| kind.with_metadata(json!({"name": format!("v{stop}")}));
        let [secret, web] = [login("first"), deployment("web")].map(|it| name(&it));
        let old = name(&ingress());
        let before =
            [&secret, &web, &old].map(|it| scene.cluster.create(FABRIC8, &child(&owner, it)));
        let manifests = || {
            let source = format!("Secret/v{stop}");
            [
                manifest(name(&login("second"))).rule(".data.password", KeepLive),
                manifest(&web).restart_on(&source),
            ]
        };

        // From that write on nothing lands, as if applyd were dead. Only its lease is given up.
        let mut writes = 0;
        tap.intercept(move |request| {
            let counts = request.is_write() && !request.target.contains("applyd-set-");
            writes += usize::from(counts);
            (counts && writes > stop).then(|| Reply::failure(403, "Forbidden", "cut off"))
        });
        let was_stopped = succeed(&scene, &owner, manifests())
            .send()
            .failure
            .is_some();

        succeed(&base, &owner, manifests()).succeeds();
        for (object, before) in [&secret, &web].into_iter().zip(&before) {
            let essential = |it: &Value| json!([it.uid(), it["data"], it["spec"]]);
            let live = scene.cluster.get(object);

            assert_eq!(essential(&live), essential(before), "at write {stop}");
            assert_eq!(live.managers(), ["operator Apply"], "at write {stop}");
            assert_eq!(owner_uids(&live), [owner.uid()], "at write {stop}");
        }
        assert!(!scene.cluster.has(&old), "at write {stop}");

        if !was_stopped {
            assert!(stop > 5, "only {stop} writes");
            return;
        }
    }
}

#[test]
fn an_object_that_is_dropped_while_half_taken_over_is_still_a_leftover() {
    let base = scene();
    let (scene, tap) = base.tapped();
    let owner = new_owner(&scene, "shop");
    let adopted = note("old").with_metadata(controlled_by(&owner));
    scene.cluster.create("OpenAPI-Generator", &adopted);

    // Only the write that takes its fields lands, as if applyd had died after that.
    let mut writes = 0;
    tap.intercept(move |request| {
        let counts = request.is_write() && request.target.contains("/old");
        writes += usize::from(counts);
        (counts && writes > 1).then(|| Reply::failure(403, "Forbidden", "cut off"))
    });
    succeed(&scene, &owner, note("old")).fails(Forbidden);
    let left = scene.cluster.get(&note("old"));
    assert_eq!(left.managers(), ["operator Apply"]);
    assert!(left["metadata"]["labels"].is_null());

    succeed(&base, &owner, settings("blue")).succeeds();

    assert!(!scene.cluster.has(&note("old")));
}

#[test]
fn a_take_over_that_another_call_has_finished_is_not_undone() {
    let base = scene();
    let (scene, tap) = base.tapped();
    let owner = new_owner(&scene, "shop");
    let adopted = settings("blue").with_metadata(controlled_by(&owner));
    scene.cluster.create("OpenAPI-Generator", &adopted);
    let retained = |colour| manifest(settings(colour)).retain();
    let renamed = succeed(&scene, &owner, retained("green"));
    let renamed = renamed.by("renamed").previously(MANAGER, "");

    // The first write takes the fields, and the second is the apply.
    let write = "patch configmaps/settings";
    thread::scope(|scope| {
        let (mut taking, mut applying) = (tap.hold(write), tap.hold(write));
        let overtaken = scope.spawn(|| renamed.send());
        taking.wait();
        taking.release();
        applying.wait();
        succeed(&base, &owner, retained("blue")).succeeds();
        applying.release();
        overtaken.join().unwrap();
    });

    renamed.succeeds();
    assert_eq!(
        scene.cluster.get(&settings("any"))["data"]["colour"],
        "green"
    );
}

#[test]
fn what_is_not_the_former_operators_alone_stays() {
    let scene = scene();
    let (owner, rival) = (new_owner(&scene, "shop"), new_owner(&scene, "rival"));
    let ours = |name| child(&owner, &note(name));
    let mut shared = ours("shared");
    let references = shared["metadata"]["ownerReferences"].as_array_mut();
    let theirs = child(&rival, &note("theirs"));
    references
        .unwrap()
        .push(theirs["metadata"]["ownerReferences"][0].clone());

    let kept = ours("kept").annotated("helm.sh/resource-policy", "keep");
    let data = child(&owner, &claim("old", "1Gi"));
    for object in [&shared, &theirs, &kept, &data, &note("free"), &ours("read")] {
        scene.cluster.create(FABRIC8, object);
    }
    scene.cluster.create("backup", &ours("of-a-tool"));
    scene.apply(note("unpruned")).owner(&owner).gives(Created);
    let sibling = scene.apply(note("sibling")).owner(&owner).prune("other");
    sibling.gives(Created);
    let all = scene.cluster.list(&note("any"));

    let call = succeed(&scene, &owner, [settings("blue"), claim("new", "1Gi")]);
    let call = call.reading(&note("read"));
    call.succeeds().has_actions(&[
        ("ConfigMap/settings", Created),
        ("PersistentVolumeClaim/new", Created),
        ("ConfigMap/kept", Skipped),
        ("ConfigMap/shared", Skipped),
        ("PersistentVolumeClaim/old", Skipped),
    ]);
    let now = scene.cluster.list(&note("any"));
    assert!(all.iter().all(|it| now.contains(it)), "{now:#?}");

    let outcome = call.allow_data_loss().succeeds();
    outcome.of("PersistentVolumeClaim/old").is(Deleted);
    succeed(&scene, &owner, note("free")).fails(NotOwned);
}

#[test]
fn what_a_neighbour_adds_once_the_set_has_begun_is_no_leftover() {
    let scene = scene();
    let owner = new_owner(&scene, "shop");
    scene.cluster.create(FABRIC8, &child(&owner, &note("old")));
    scene.cluster.create("user", &note("adopted"));
    let_the_clock_tick();
    let objects = || {
        let late = manifest(settings("blue")).after("Job/migrate");
        [manifest(job("migrate")), late]
    };
    let call = succeed(&scene, &owner, objects());
    call.succeeds().of("ConfigMap/old").is(Waiting);

    let (cluster, neighbour) = (&scene.cluster, "OpenAPI-Generator");
    let adoption = json!({"metadata": child(&owner, &note("adopted"))["metadata"]});
    cluster.patch(neighbour, &note("adopted"), adoption);
    for object in [note("backup"), login("key")] {
        cluster.create(neighbour, &child(&owner, &object));
    }
    complete(cluster, &job("migrate"));
    call.succeeds().of("ConfigMap/old").is(Deleted);

    // Other kinds make it search again, and so does another manager.
    let_the_clock_tick();
    let wider = call.with(|it| it.take_over.as_mut().unwrap().kinds = vec!["Secret".into()]);
    wider.succeeds();
    let renamed = wider.by("renamed").previously(MANAGER, "");
    renamed.succeeds();
    renamed.allow_data_loss().succeeds();

    for object in [note("adopted"), note("backup"), login("key")] {
        assert_alive(&scene, &object);
    }
}

#[test]
fn a_secret_waits_for_a_second_successor_unless_its_kind_is_named() {
    let scene = scene();
    let owner = new_owner(&scene, "shop");
    let secret = |name| login("first").with_metadata(json!({"name": name}));
    let [_, theirs, _] =
        ["a", "b", "old"].map(|it| scene.cluster.create(FABRIC8, &child(&owner, &secret(it))));

    let first = succeed(&scene, &owner, secret("a"));
    let outcome = first.succeeds();
    outcome.of("Secret/b").is(Skipped).warns("name Secret");

    let second = succeed(&scene, &owner, secret("b")).by("second");
    let second = second.with(|it| it.take_over.as_mut().unwrap().kinds = vec!["Secret".into()]);
    let actions = [("Secret/b", Configured), ("Secret/old", Deleted)];
    second.succeeds().has_actions(&actions);
    assert_eq!(scene.cluster.get(&theirs).uid(), theirs.uid());
    assert_alive(&scene, &secret("a"));
}

#[test]
fn a_set_with_a_name_leaves_its_siblings_their_objects() {
    let scene = scene();
    let owner = new_owner(&scene, "shop");
    let [a, b] = ["a", "b"].map(|it| scene.cluster.create(FABRIC8, &child(&owner, &note(it))));

    for (set, before) in [("a", a), ("b", b)] {
        succeed(&scene, &owner, note(set))
            .prune(set)
            .gives(Configured);
        assert_eq!(scene.cluster.get(&before).uid(), before.uid());
    }
}

#[test]
fn a_kind_that_is_not_served_is_a_warning_and_one_that_cannot_be_listed_refuses_the_call() {
    let (scene, tap) = scene().tapped();
    let owner = new_owner(&scene, "shop");
    let call = succeed(&scene, &owner, note("a"));

    tap.intercept(|request| {
        (request.line() == "list ingresses").then(|| Reply::failure(403, "Forbidden", "no"))
    });
    call.is_refused(Forbidden).says("Ingress");
    assert_eq!(tap.take_writes(), [""; 0]);

    let kinds = vec!["Route.route.openshift.io".to_owned()];
    let call = call.with(|it| it.take_over.as_mut().unwrap().kinds = kinds);
    let warnings = call.gives(Created).summary().warnings.clone();
    assert!(warnings[0].contains("no kind Route"), "{warnings:?}");
}

#[test]
fn under_a_watch_the_option_costs_no_request_once_it_is_done() {
    let base = scene();
    let owner = new_owner(&base, "shop");
    run_josdk(&base, &owner);
    let before = essentials(&base);
    let objects = || {
        let mut objects = manifests("blue");
        objects[3].grow_claims = false;
        objects
    };

    for _restart in 0..2 {
        let (scene, tap) = base.tapped();
        let _watch = scene.watch();
        let call = succeed(&scene, &owner, objects());
        call.succeeds();
        assert_taken_over(&scene, &owner, &before);

        eventually("a call costs nothing", || {
            tap.take();
            call.gives(Unchanged);
            tap.take_lines().is_empty()
        });
    }
}
