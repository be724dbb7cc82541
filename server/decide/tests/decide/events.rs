//! docs/api.md: "Kubernetes Events".

use applyd_api::v1::ErrorKind::{Forbidden, Unavailable};
use applyd_api::v1::ResultAction::{
    self, Configured, Created, Deleted, Failed, Recreated, Skipped, Unchanged, Waiting,
};
use applyd_api::v1::{ApplyError, ErrorKind, OwnerEvent, Summary};
use applyd_decide::error::failure;
use applyd_decide::event::{Event, Journal, failure_of};
use applyd_decide::identity::Name;
use applyd_decide::object::Object;
use applyd_decide::ready_condition;
use serde_json::{Value, json};

use crate::fixture::*;

/// The name of a ConfigMap, its action, and whether fields were taken.
type Written = (&'static str, ResultAction, bool);

fn events_on(owner: Value, written: &[Written], error: Option<ApplyError>) -> Vec<Event> {
    let mut journal = Journal::default();
    for &(name, action, is_forced) in written {
        let name = Name::of(&named(&format!("ConfigMap/{name}"))).expect("it has a name");
        journal.note(&name, action, is_forced);
    }

    let options = row("the call").owned_by(owner).options();
    let owner = options.owner.as_ref().expect("an owner");
    journal.events(owner, US, error.as_ref(), now())
}

fn failed(kind: ErrorKind, message: &str) -> Event {
    events_on(database(""), &[], Some(failure(kind, message))).remove(0)
}

fn told(reason: &str) -> OwnerEvent {
    OwnerEvent {
        reason: reason.to_owned(),
        message: "why".to_owned(),
        warning: false,
    }
}

fn callers(told: &OwnerEvent) -> Event {
    let options = row("the call").owner().options();
    Event::new(options.owner.as_ref().expect("an owner"), US, told, now())
}

fn line(event: &Event) -> String {
    let body = event.request().body;
    ["type", "reason", "message"]
        .map(|key| body[key].text())
        .join(" / ")
}

#[test]
fn a_call_leaves_one_event_for_each_reason() {
    #[rustfmt::skip]
    let rows: [(_, &[Written], _, &[&str]); 8] = [
        ("none for a no-op",
         &[("a", Unchanged, false), ("b", Waiting, false), ("c", Skipped, false)], None, &[]),
        ("one for each kind of write",
         &[("a", Deleted, false), ("b", Configured, false), ("c", Created, false), ("d", Recreated, false)], None,
         &["Normal / Created / Created ConfigMap shop/c",
           "Normal / Changed / Changed ConfigMap shop/b, ConfigMap shop/d",
           "Normal / Pruned / Pruned ConfigMap shop/a"]),
        ("however many objects there are",
         &[("e", Created, false), ("d", Created, false), ("c", Created, false), ("b", Created, false), ("a", Created, false)], None,
         &["Normal / Created / Created ConfigMap shop/a, ConfigMap shop/b, ConfigMap shop/c (and 2 more)"]),
        ("fields that were taken are a conflict",
         &[("a", Configured, true)], None,
         &["Normal / Changed / Changed ConfigMap shop/a",
           "Warning / Conflict / Took fields of ConfigMap shop/a from other managers"]),
        ("so are fields that were refused",
         &[("a", Failed, false)], Some(Conflict), &["Warning / Conflict / the error"]),
        ("any other error is a failure, beside what was written",
         &[("a", Created, false), ("b", Failed, true)], Some(Invalid),
         &["Normal / Created / Created ConfigMap shop/a", "Warning / Failed / the error"]),
        ("also one that refuses the call",
         &[], Some(Invalid), &["Warning / Failed / the error"]),
        ("but not one that another call makes up for",
         &[], Some(Stale), &[]),
    ];

    for (rule, written, error, expected) in rows {
        let error = error.map(|kind| failure(kind, "the error"));
        let events = events_on(database(""), written, error);

        assert_eq!(
            Vec::from_iter(events.iter().map(line)),
            expected,
            "row {rule:?}"
        );
    }
}

#[test]
fn an_event_is_on_the_owner() {
    let event = failed(Invalid, "the error");
    let request = event.request();
    let involved =
        "{apiVersion: example.com/v1, kind: Database, namespace: shop, name: db, uid: db-uid}";

    assert_eq!(request.address.collection.namespace, "shop");
    assert_eq!(request.body["involvedObject"], yaml(involved));
    assert_eq!(request.body["source"]["component"], US);
    assert_eq!(request.body["lastTimestamp"], NOW);

    let events = events_on(named("Fleet/all"), &[("a", Created, false)], None);
    let request = events[0].request();
    assert_eq!(request.address.collection.namespace, "default");
    assert_eq!(request.body["involvedObject"]["namespace"].text(), "");

    row("so there has to be one")
        .apply(settings(""))
        .prune("main")
        .with(|it| it.record_events = true)
        .is_refused("record_events needs an owner");
}

#[test]
fn a_failure_that_repeats_renews_its_one_event() {
    let name = |event: Event| event.request().address.name.clone();
    let first = name(failed(Invalid, "the error"));

    assert_eq!(name(failed(Invalid, "the error")), first);
    assert_ne!(name(failed(Invalid, "another error")), first);

    let error = Some(failure(Invalid, "the error"));
    let others = events_on(named("Database/other"), &[], error).remove(0);
    assert_ne!(name(others), first, "another owner's");
}

#[test]
fn one_that_cannot_be_written_is_a_warning() {
    let event = failed(Invalid, "the error");

    assert_eq!(
        event.warning(&failure(Forbidden, "no")),
        "Events are not recorded; grant create and patch on events in shop"
    );
    assert_eq!(
        event.warning(&failure(Unavailable, "no answer")),
        "Events are not recorded: no answer"
    );
}

#[test]
fn a_repeat_is_counted_and_a_warning_is_not_repeated_at_once() {
    let created = || events_on(database(""), &[("a", Created, false)], None).remove(0);
    let warning = || failed(Invalid, "the error");
    let first = "2026-01-01T00:00:00Z";

    #[rustfmt::skip]
    let rows = [
        ("a write is always recorded", created(), "2026-01-01T11:59:59Z", true),
        ("a failure is not within ten minutes", warning(), "2026-01-01T11:50:01Z", false),
        ("after those it is", warning(), "2026-01-01T11:50:00Z", true),
        ("nor is one of the caller's, of any type", callers(&told("Seen")), "2026-01-01T11:50:01Z", false),
        ("until then", callers(&told("Seen")), "2026-01-01T11:50:00Z", true),
    ];

    for (rule, event, last, is_written) in rows {
        let earlier = json!({"count": 4, "firstTimestamp": first, "lastTimestamp": last});
        let written = event.repeating(&earlier).map(|event| {
            let body = event.request().body;
            json!([body["count"], body["firstTimestamp"], body["lastTimestamp"]])
        });

        assert_eq!(
            written,
            is_written.then(|| json!([5, first, NOW])),
            "row {rule:?}"
        );
    }
}

#[test]
fn an_object_that_has_failed_is_a_failure_even_without_a_wait() {
    let reported = |error: Option<&str>, has_failed| {
        let mut summary = Summary {
            error: error.map(|message| failure(Invalid, message)),
            not_ready_reason: "Job shop/migrate: why".to_owned(),
            ..Summary::default()
        };
        summary.condition = Some(ready_condition::of(&summary, has_failed));

        let events = events_on(database(""), &[], failure_of(&summary));
        Vec::from_iter(events.iter().map(line))
    };

    assert_eq!(reported(None, false), [""; 0]);
    assert_eq!(
        reported(None, true),
        ["Warning / Failed / Job shop/migrate: why"]
    );
    assert_eq!(
        reported(Some("the error"), true),
        ["Warning / Failed / the error"]
    );
}

#[test]
fn a_write_to_the_owner_itself_is_no_event() {
    let owner = named("ConfigMap/a");
    let events = events_on(
        owner,
        &[("a", Configured, true), ("b", Created, false)],
        None,
    );

    assert_eq!(
        Vec::from_iter(events.iter().map(line)),
        ["Normal / Created / Created ConfigMap shop/b"]
    );
}

#[test]
fn the_callers_own() {
    let warning = OwnerEvent {
        warning: true,
        ..told("InvalidSpec")
    };
    assert_eq!(line(&callers(&told("Seen"))), "Normal / Seen / why");
    assert_eq!(line(&callers(&warning)), "Warning / InvalidSpec / why");

    #[rustfmt::skip]
    let rows = [
        ("need record_events", vec![told("Seen")], false, "events needs record_events"),
        ("need a reason", vec![told("Seen"), told("")], true, "events[1]: the reason"),
        ("of one word", vec![told("Not seen")], true, "events[0]: the reason"),
        ("and are few", vec![told("Seen"); 17], true, "at most 16"),
    ];
    for (rule, events, record_events, words) in rows {
        row(rule)
            .apply(settings(""))
            .owner()
            .with(|it| (it.events, it.record_events) = (events, record_events))
            .is_refused(words);
    }
}
