//! The command line against a scripted service: what it sends, and what it makes of odd answers.

mod script;

use applyd_api::v1::apply_response::Event;
use applyd_api::v1::*;
use serde_json::json;
use tonic::Status;

use crate::cli::shell::Run;
use script::scripted;

/// Those of a request with every flag.
const FEATURES: &str =
    "adopt adopt_one after always_send block_owner_deletion create_only diff dry_run events
    failed_when finalizer force
    grow_claims helm_hooks migrate_from observed_resource_version owner patch preflight prune
    prune_blockers_first prune_previous prune_when_ready readiness_rules reads ready_when record_events
    recreate report_drift restart_on retain return_objects rules run_once subresource take_over wait
    watch_fields";

fn created() -> Option<Event> {
    Some(Event::Result(ObjectResult {
        action: ResultAction::Created.into(),
        ..Default::default()
    }))
}

fn summary() -> Option<Event> {
    Some(Event::Summary(Summary::default()))
}

fn database(name: &str, uid: &str, resource_version: &str) -> ObjectRef {
    ObjectRef {
        api_version: "example.com/v1".into(),
        kind: "Database".into(),
        namespace: "shop".into(),
        name: name.into(),
        uid: uid.into(),
        resource_version: resource_version.into(),
    }
}

fn named(api_version: &str, kind: &str, namespace: &str, name: &str) -> String {
    let metadata = json!({"namespace": namespace, "name": name});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata}).to_string()
}

fn names(words: &str) -> Vec<String> {
    words.split_whitespace().map(str::to_owned).collect()
}

#[test]
fn a_plain_apply_consents_to_nothing() {
    let service = scripted(vec![created(), summary()], None);
    service.shell.run("apply -f a.yaml").exits(0);
    let expected = ApplyRequest {
        required_features: vec!["diff".into()],
        manifests: vec![Manifest {
            content: "text".into(),
            source: "a.yaml".into(),
            ..Default::default()
        }],
        field_manager: "applyd".into(),
        diff: DiffDetail::Fields.into(),
        ..Default::default()
    };
    assert_eq!(service.applies.try_recv().unwrap(), expected);
}

/// The literals leave out no field, so a new one in the API fails to compile here until it has a flag.
#[test]
fn every_field_of_an_apply_has_a_flag() {
    let service = scripted(vec![created(), summary()], None);
    let words = "apply -f a.yaml -n shop -o json --field-manager me --force-conflicts --dry-run --wait=90s --preflight
        --owner example.com/v1/Database/orders --owner-uid 1 --adopt --migrate-from kubectl* --migrate-from helm
        --prune --set-name set --prune-allow-empty --prune-allow-data-loss --return-objects --always-send
        --report-drift --diff unified --subresource status --keep-live .a --yield-field .b --force-field .c
        --create-only --retain --recreate --cascade orphan --recreate-allow-data-loss --observed-resource-version 7
        --owner-generation 3 --require-feature patch --helm-hooks --record-events --prune-when-ready
        --prune-blockers-first --prune-previous manager=old --prune-previous set= --prune-previous set=b,manager=a
        --after sts/db=job/a,Lamp.example.com/hall/b --after sts/db=cm/c --restart-on sts/db=secret/d
        --ready-when sts/db=self.a==1 --failed-when sts/db=self.b --ready-when sts=self.c --failed-when StatefulSet.apps=self.d
        --run-once sts/db --grow-claims sts/shop/db --adopt-one statefulset/db --watch-field .d --reads secret/e
        --block-owner-deletion --take-over old* --take-over-kind Secret --finalizer a.io/b --event A=a=1 --warning-event B=";
    let content = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}} # as it is";
    service.shell.write("a.yaml", content);
    service.shell.run(words).exits(0);

    let rules = [
        (".a", FieldPolicy::KeepLive),
        (".b", FieldPolicy::Yield),
        (".c", FieldPolicy::Force),
    ];
    let previous = [("old", "set"), ("", ""), ("a", "b")].map(|(manager, set)| PreviousSet {
        field_manager: manager.into(),
        set_name: set.into(),
    });

    let expected = ApplyRequest {
        manifests: vec![Manifest {
            content: content.into(),
            source: "a.yaml".into(),
            subresource: "status".into(),
            rules: rules
                .map(|(path, policy)| FieldRule {
                    path: path.into(),
                    policy: policy.into(),
                })
                .into(),
            create_only: true,
            retain: true,
            recreate: Some(Recreate {
                enabled: true,
                orphan_dependents: true,
                allow_data_loss: true,
            }),
            observed_resource_version: "7".into(),
            after: names("Job/a Lamp.example.com/hall/b ConfigMap/c"),
            ready_when: "self.a==1".into(),
            failed_when: "self.b".into(),
            run_once: true,
            restart_on: names("Secret/d"),
            grow_claims: true,
            adopt: true,
            watch_fields: names(".d"),
        }],
        field_manager: "me".into(),
        force: true,
        dry_run: true,
        namespace: "shop".into(),
        owner: Some(database("orders", "1", "")),
        adopt: true,
        migrate_from: vec!["kubectl*".into(), "helm".into()],
        prune: Some(Prune {
            enabled: true,
            set_name: "set".into(),
            allow_empty: true,
            allow_data_loss: true,
            previous: previous.into(),
            when_ready: true,
            blockers_first: true,
        }),
        wait: Some(prost_types::Duration {
            seconds: 90,
            nanos: 0,
        }),
        preflight: true,
        return_objects: true,
        always_send: true,
        report_drift: true,
        diff: DiffDetail::Unified.into(),
        required_features: names(FEATURES),
        owner_generation: 3,
        readiness_rules: vec![ReadinessRule {
            kind: "StatefulSet.apps".into(),
            ready_when: "self.c".into(),
            failed_when: "self.d".into(),
        }],
        helm_hooks: true,
        record_events: true,
        reads: vec![ObjectRef {
            api_version: "v1".into(),
            kind: "Secret".into(),
            namespace: "shop".into(),
            name: "e".into(),
            ..Default::default()
        }],
        block_owner_deletion: true,
        take_over: Some(TakeOver {
            managers: names("old*"),
            kinds: names("Secret"),
        }),
        finalizer: "a.io/b".into(),
        events: [("A", "a=1", false), ("B", "", true)]
            .map(|(reason, message, warning)| OwnerEvent {
                reason: reason.into(),
                message: message.into(),
                warning,
            })
            .into(),
    };
    assert_eq!(service.applies.try_recv().unwrap(), expected);
}

#[test]
fn every_field_of_a_delete_has_a_flag() {
    let service = scripted(vec![], None);
    service.shell.run(
        "delete example.com/v1/Database/old -n shop --uid 2 --resource-version 7 --dry-run --cascade orphan --wait
         --owner example.com/v1/Database/orders --owner-uid 1",
    );
    let expected = DeleteRequest {
        required_features: names("dry_run owner wait"),
        manifests: vec![],
        objects: vec![database("old", "2", "7")],
        owner: Some(database("orders", "1", "")),
        namespace: "shop".into(),
        dry_run: true,
        orphan_dependents: true,
        wait: Some(prost_types::Duration {
            seconds: 300,
            nanos: 0,
        }),
    };
    assert_eq!(service.deletes.try_recv().unwrap(), expected);
}

#[test]
fn every_field_of_a_finalize_has_a_flag_and_a_server_without_it_is_too_old() {
    let service = scripted(vec![], None);
    let words = "finalize --owner example.com/v1/Database/orders --owner-uid 1 -n shop
        --field-manager me --dry-run --allow-data-loss --finalizer a.io/b";
    service.shell.run(words).exits(1).complains("upgrade it");

    let expected = FinalizeRequest {
        owner: Some(database("orders", "1", "")),
        field_manager: "me".into(),
        namespace: "shop".into(),
        dry_run: true,
        allow_data_loss: true,
        required_features: names("dry_run finalizer owner"),
        finalizer: "a.io/b".into(),
    };
    assert_eq!(service.finalizes.try_recv().unwrap(), expected);
}

#[test]
fn a_server_that_ignores_required_features_is_asked_about_new_ones_only() {
    let service = scripted(vec![created(), summary()], None);
    let run = |flags| service.shell.run(&format!("apply -f a.yaml {flags}"));
    let calls = || {
        (
            service.infos.try_iter().count(),
            service.applies.try_iter().count(),
        )
    };

    run("--prune --owner cm/a --owner-uid 1 --owner-generation 2").exits(0);
    assert_eq!(calls(), (0, 1));

    run("--require-feature novelty").exits(0);
    assert_eq!(calls(), (1, 1));

    run("--require-feature teleport")
        .exits(1)
        .complains(r#"lacks "teleport""#);
    assert_eq!(calls(), (1, 0));
}

#[test]
fn a_server_never_gets_an_annotation_that_it_would_ignore() {
    let service = scripted(vec![created(), summary()], None);
    let run = |key, verb| service.shell.pipe(format!("applyd.io/{key}: a"), verb);

    let keys =
        "after create-only failed-when grow-claims keep-live ready-when restart-on retain run-once";
    for key in keys.split(' ') {
        for verb in ["apply", "delete"] {
            run(key, verb).exits(1).complains("option_annotations");
        }
    }
    assert!(service.applies.try_recv().is_err() && service.deletes.try_recv().is_err());

    run("retained-by", "apply").exits(0);
}

#[test]
fn a_flag_gives_its_option_to_the_one_object_that_it_names() {
    let service = scripted(vec![created(), summary()], None);
    let objects = [
        named("v1", "Service", "", "web"),
        named("v1", "Service", "shop", "web"),
        named("example.com/v1", "Service", "shop", "web"),
        named("example.com/v1", "Ds", "", "log"),
        named("apps/v1", "DaemonSet", "", "log"),
        named("batch/v1", "Job", "shop", "twice"),
        named("batch/v1", "Job", "shop", "twice"),
    ];
    service.shell.write("a.json", objects.join("\n"));
    let run = |flags: &str| {
        service
            .shell
            .run(&format!("apply -f a.json --retain {flags}"))
    };

    for (name, expected) in [
        ("svc/web", 0..1),
        ("Service./shop/web", 1..2),
        ("service.example.com/web", 2..3),
        ("ds/log", 3..4),
        ("daemonsets/log", 4..5),
        ("Job/twice", 5..7),
    ] {
        run(&format!("--adopt-one {name}")).exits(0);

        let mut sent = Vec::new();
        for manifest in service.applies.try_recv().unwrap().manifests {
            assert!(manifest.retain && manifest.source == "a.json", "{name}");
            let lines = manifest.content.trim_start().lines();
            sent.extend(lines.map(|line| (line.to_owned(), manifest.adopt)));
        }
        let objects = objects.iter().cloned().zip(0..);
        let objects = objects.map(|(object, at)| (object, expected.contains(&at)));
        assert_eq!(sent, objects.collect::<Vec<_>>(), "{name}");
    }

    for (flags, message) in [
        (
            "--run-once Job/nope",
            "--run-once: the files hold no Job/nope",
        ),
        ("--run-once Job/other/twice", "the files hold no"),
        ("--adopt-one Service/shop/web", "fits several objects"),
        (
            "--ready-when Jbo=true",
            "--ready-when: the files hold no Jbo",
        ),
        ("--ready-when Job=a --ready-when jobs=b", "two expressions"),
    ] {
        run(flags).exits(1).complains(message);
    }
    assert!(service.applies.try_recv().is_err());
}

#[test]
fn a_warning_about_the_whole_call_goes_to_standard_error() {
    let summary = Summary {
        warnings: vec!["no Events".into()],
        ..Default::default()
    };

    scripted(vec![created(), Some(Event::Summary(summary))], None)
        .shell
        .run("apply -f a.yaml")
        .exits(0)
        .complains("warning: no Events");
}

#[test]
fn flags_that_make_no_sense_are_refused_before_any_call() {
    let service = scripted(vec![], None);
    for (words, message) in [
        ("apply", "--filename"),
        ("apply -f a.yaml --dry-run=client", "server"),
        ("apply -f a.yaml --wait=30", "such as 90s"),
        ("apply -f a.yaml --timeout 999999years", "at most a year"),
        ("apply -f a.yaml --prune-allow-data-loss", "--prune"),
        ("apply -f a.yaml --return-objects", "-o json"),
        ("apply -f a.yaml --owner-generation 1", "--owner"),
        ("apply -f a.yaml --record-events", "--owner"),
        ("apply -f a.yaml --helm-hooks", "--prune"),
        ("apply -f a.yaml --prune-when-ready", "--prune"),
        ("apply -f a.yaml --prune-blockers-first", "--prune"),
        ("apply -f a.yaml --prune-previous set=a", "--prune"),
        (
            "apply -f a.yaml --prune --prune-previous a",
            "write manager=",
        ),
        (
            "apply -f a.yaml --prune --prune-previous set=a,set=b",
            "write manager=",
        ),
        ("apply -f a.yaml --after Job/a", "write OBJECT=OTHER"),
        ("apply -f a.yaml --after Job/a=Job/b,", "write KIND/NAME"),
        ("apply -f a.yaml --run-once migrate", "write KIND/NAME"),
        ("apply -f a.yaml --ready-when self.a==1", "write OBJECT=CEL"),
        ("apply -f a.yaml --ready-when self.a>=1", "write OBJECT=CEL"),
        ("apply -f a.yaml --failed-when Job=", "write OBJECT=CEL"),
        (
            "apply -f a.yaml --run-once Job/a",
            "a.yaml:1: expected an object",
        ),
        ("finalize", "--owner"),
        ("delete", "OBJECT"),
        ("delete database/orders", "APIVERSION/KIND/NAME"),
        ("delete cm/", "APIVERSION/KIND/NAME"),
        ("delete cm/a cm/b --uid 1", "single object"),
        ("delete cm/a --uid=", "--uid"),
    ] {
        let run = service.shell.run(words);
        assert!(
            run.code != Some(0) && run.stderr.contains(message),
            "{words}: {run:#?}"
        );
    }
    assert!(service.applies.try_recv().is_err() && service.deletes.try_recv().is_err());
}

#[test]
fn a_stream_without_a_summary_is_a_failure_whatever_its_status() {
    for failure in [None, Some(Status::unavailable("gone"))] {
        let service = scripted(vec![created()], failure);
        service
            .shell
            .run("apply -f a.yaml")
            .exits(1)
            .complains("cut before its summary");
        service
            .shell
            .run("diff -f a.yaml -o json")
            .exits(2)
            .complains("cut before its summary");
        service
            .shell
            .run("delete -f a.yaml")
            .exits(1)
            .complains("cut before its summary");
    }
}

#[test]
fn an_event_from_a_newer_server_is_ignored() {
    scripted(vec![None, created(), summary()], None)
        .shell
        .run("apply -f a.yaml")
        .exits(0)
        .prints("created");
}

#[test]
fn no_text_of_an_event_reaches_the_terminal_as_an_escape() {
    let evil = || "\u{1b}]0;title\u{7}\u{9b}2J\r\u{7f}".to_owned();
    let json = || json!(format!("{}\n2", evil())).to_string();
    let object = || {
        Some(ObjectRef {
            name: evil(),
            ..Default::default()
        })
    };
    let error = || {
        Some(ApplyError {
            message: evil(),
            ..Default::default()
        })
    };
    let change = FieldChange {
        path: evil(),
        before_json: json(),
        after_json: "1".into(),
        ..Default::default()
    };
    let readiness = Some(Readiness {
        reason: evil(),
        ..Default::default()
    });
    let events = [
        Event::Conflict(Conflict {
            object: object(),
            path: evil(),
            live_json: json(),
            ..Default::default()
        }),
        Event::Diff(Diff {
            object: object(),
            changes: vec![change],
            ..Default::default()
        }),
        Event::Diff(Diff {
            object: object(),
            unified: evil(),
            ..Default::default()
        }),
        Event::Result(ObjectResult {
            object: object(),
            warnings: vec![evil()],
            error: error(),
            ..Default::default()
        }),
        Event::Progress(Progress {
            object: object(),
            readiness,
        }),
        Event::Summary(Summary {
            error: error(),
            warnings: vec![evil()],
            ..Default::default()
        }),
    ];
    let service = scripted(events.map(Some).into(), None);

    for words in [
        "apply -f a.yaml",
        "diff -f a.yaml",
        "apply -f a.yaml -o json",
    ] {
        let run = Run::from(
            service
                .shell
                .command(words)
                .env("CLICOLOR_FORCE", "1")
                .output()
                .unwrap(),
        );
        let all = format!("{}{}", run.stdout, run.stderr);
        let unstyled = ["0", "1", "2", "31", "32", "33"]
            .iter()
            .fold(all.clone(), |text, style| {
                text.replace(&format!("\u{1b}[{style}m"), "")
            });
        assert!(
            unstyled != all && unstyled.contains("\\u001b]0;title"),
            "{run:#?}"
        );
        assert!(
            !unstyled.contains(|c: char| c.is_control() && c != '\n'),
            "{run:#?}"
        );
    }
    assert_eq!(
        service.shell.run("apply -f a.yaml -o json").json_lines()[2]["diff"]["unified"],
        evil()
    );
}
