//! How a stream begins, what it covers, and how it treats a slow reader.

use std::collections::BTreeSet;

use applyd_api::v1::watch_response::Event;
use applyd_api::v1::{Member, WatchRequest, WatchState};

use crate::prelude::*;

fn lines(watch: &mut Listener, count: usize) -> Vec<String> {
    let mut lines = Vec::from_iter((0..count).map(|_| watch.line()));
    lines.sort();
    lines
}

fn member(watch: &mut Listener) -> Member {
    watch.until("a member", |event| match event {
        Event::Member(member) => Some(member),
        Event::Trigger(trigger) => panic!("a member should come before {trigger:?}"),
        _ => None,
    })
}

#[test]
fn it_begins_in_sync_and_healthy_with_a_resync_for_each_set_that_the_cluster_has() {
    let scene = scene();
    let owner = new_owner(&scene, "owner");
    scene
        .apply(service("a"))
        .owner(&owner)
        .prune("")
        .gives(Created);
    scene.apply(note("b")).prune("named").gives(Created);
    scene
        .apply(note("c"))
        .prune("foreign")
        .by("another")
        .gives(Created);

    let restarted = scene.restarted(&[]);
    let mut watch = restarted.watch();
    let Event::Health(health) = watch.event() else {
        panic!("health should be second")
    };
    let kinds = health
        .kinds
        .iter()
        .map(|it| (&*it.kind, &it.namespace, it.state()));
    assert_eq!(
        BTreeSet::from_iter(kinds),
        ["ConfigMap", "Service"]
            .map(|it| (it, &scene.namespace, WatchState::Watching))
            .into()
    );
    assert_eq!(lines(&mut watch, 2), ["named: resync", "owner: resync"]);

    scene.cluster.delete(&service("a"));
    let trigger = watch.trigger();
    assert_eq!(trigger.owner, Some(reference(&owner)));
    assert_eq!(trigger.member.unwrap().kind, "Service");
}

#[test]
fn with_an_owner_kind_it_also_finds_an_owner_that_only_retains() {
    let scene = scene_with_widgets();
    let owner = scene
        .cluster
        .create("user", &widget(&scene, json!({"size": 1})));
    scene
        .apply(manifest(note("a")).retain())
        .owner(&owner)
        .prune("")
        .gives(Created);
    scene
        .apply(note("b"))
        .owner(&new_owner(&scene, "account"))
        .prune("")
        .gives(Created);

    let mut watch = scene.watch_with(|it| it.owner_kind = format!("Widget.{}", scene.group));
    assert_eq!(watch.trigger().owner, Some(reference(&owner)));

    scene
        .apply(manifest(note("a")).retain())
        .owner(&owner)
        .prune("")
        .gives(Unchanged);
    scene.cluster.delete(&note("b"));
    scene.cluster.delete(&note("a"));
    assert_eq!(watch.line(), "sample: ConfigMap a deleted");
}

#[test]
fn each_stream_hears_of_its_own_namespaces_and_reopening_loses_nothing() {
    let scene = scene();
    let (manager, other) = (&scene.namespace, format!("{}-other", scene.namespace));
    scene.cluster.create("admin", &namespace(&other));
    let far = note("far").with_metadata(json!({"namespace": other}));
    let apply_far = scene
        .apply(&far)
        .prune("far")
        .by(manager)
        .with(|it| it.namespace.clone_from(&other));
    let open = |namespaces: &[&String]| {
        scene.watch_with(|it| {
            it.field_manager.clone_from(manager);
            it.namespaces = namespaces.iter().map(|it| it.to_string()).collect();
        })
    };

    let mut near = open(&[&scene.namespace]);
    assert!(!apply_far.gives(Created).summary().watched);
    let mut all = open(&[]);
    assert_eq!(all.line(), "far: resync");
    assert!(apply_far.gives(Unchanged).summary().watched);

    scene
        .apply(note("near"))
        .prune("near")
        .by(manager)
        .gives(Created);
    scene.cluster.delete(&far);
    assert_eq!(all.line(), "far: ConfigMap far deleted");
    scene.cluster.delete(&note("near"));
    assert_eq!(near.line(), "near: ConfigMap near deleted");

    drop((near, all));
    assert_eq!(open(&[&other]).line(), "far: resync");
}

#[test]
fn a_reader_that_stalls_for_ten_thousand_changes_gets_each_owner_once() {
    const OWNERS: usize = 20;
    let scene = scene();
    let mut watch = scene.watch();
    let names = Vec::from_iter((0..OWNERS).map(|n| format!("n{n:02}")));
    let apply = |name: &String| {
        let owner = scene.cluster.get(&object("v1", "ServiceAccount", name));
        scene
            .apply(manifest(note(name)))
            .owner(&owner)
            .prune("")
            .report_drift()
            .succeeds()
    };
    for name in &names {
        new_owner(&scene, name);
        apply(name);
    }

    // With report_drift, every one of them is a reason to trigger.
    let started = std::time::Instant::now();
    thread::scope(|scope| {
        for names in names.chunks(OWNERS / 4) {
            let cluster = &scene.cluster;
            scope.spawn(move || {
                for (n, name) in
                    (0..10_000 / OWNERS).flat_map(|n| names.iter().map(move |it| (n, it)))
                {
                    cluster.patch(
                        "editor",
                        &note(name),
                        json!({"data": {"count": n.to_string()}}),
                    );
                }
            });
        }
    });
    assert!(
        started.elapsed() < Duration::from_mins(5),
        "this machine is too slow to tell"
    );

    let heard = Vec::from_iter((0..OWNERS).map(|_| watch.trigger().owner.unwrap().name));
    assert_eq!(BTreeSet::from_iter(&heard), BTreeSet::from_iter(&names));
    assert_quiet(&scene, &mut watch, &[&note("any")]);

    apply(&names[0]);
    scene.cluster.delete(&note(&names[0]));
    assert_eq!(watch.line(), "n00: ConfigMap n00 deleted");
}

#[test]
fn members_come_on_request_before_synced_and_before_their_trigger() {
    let scene = scene();
    let call = scene.apply(settings("blue")).prune("shop").force();
    call.gives(Created);
    let colour = |it: &Member| {
        let object: Value = serde_json::from_str(&it.object_json).unwrap();
        format!("{} {}", object["kind"], object["data"]["colour"])
    };

    let mut watch = scene.try_watch(|it| it.members = true).unwrap();
    let Event::Member(first) = watch.event() else {
        panic!("the member should come first")
    };
    assert_eq!(
        (colour(&first).as_str(), &*first.set_name),
        (r#""ConfigMap" "blue""#, "shop")
    );
    assert!(matches!(watch.event(), Event::Synced(_)));
    assert_eq!(watch.line(), "shop: resync");

    let edited = repaint(&scene, "red");
    let changed = member(&mut watch);
    assert_eq!(colour(&changed), r#""ConfigMap" "red""#);
    assert_eq!(changed.object.unwrap().resource_version, edited.version());
    watch.trigger();

    call.gives(Configured);
    assert_eq!(colour(&member(&mut watch)), r#""ConfigMap" "blue""#);
    scene.apply(service("next")).prune("shop").succeeds();
    while !member(&mut watch).deleted {}
}

#[test]
fn a_wrong_request_is_refused_before_any_event() {
    let scene = scene();
    let refusal = |change: fn(&mut WatchRequest)| scene.try_watch(change).err().unwrap();

    refusal(|it| it.field_manager.clear())
        .is(Invalid)
        .says("field_manager");
    refusal(|it| it.namespaces.push("../x".into()))
        .is(Invalid)
        .says("namespaces");
    refusal(|it| it.namespaces.push(String::new()))
        .is(Invalid)
        .says("empty");
    refusal(|it| it.owner_kind = "example.com/v1".into())
        .is(Invalid)
        .says("owner_kind");
    refusal(|it| it.required_features.push("undo".into())).is(Unsupported);
}

#[test]
fn a_set_without_a_parent_is_not_forgotten_when_a_wider_stream_leaves() {
    let scene = scene();
    let open = |namespaces: usize| {
        scene.watch_with(|it| {
            it.field_manager.clone_from(&scene.namespace);
            it.namespaces.truncate(namespaces);
        })
    };
    let mut watch = open(1);
    let call = scene.apply(manifest(note("a")).retain()).prune("kept");
    call.by(&scene.namespace).gives(Created);

    drop(open(0));
    assert_eq!(watch.line(), "kept: resync");
}

#[test]
fn an_owner_kind_that_is_not_served_makes_the_stream_unhealthy() {
    let scene = scene();
    let mut watch = scene.watch_with(|it| it.owner_kind = "Deployment".into());

    let health = watch.health(|_| true);
    assert!(
        !health.healthy && health.kinds[0].reason.contains("Deployment.apps"),
        "{health:?}"
    );
}

#[test]
fn a_caller_that_reconciles_all_by_itself_can_do_without_the_first_resync() {
    let scene = scene();
    scene.apply(note("a")).prune("a").gives(Created);
    scene.apply(note("b")).prune("b").gives(Created);

    let mut watch = scene.watch_with(|it| it.skip_initial_resync = true);
    scene.cluster.delete(&note("b"));
    assert_eq!(watch.line(), "b: ConfigMap b deleted");
}
