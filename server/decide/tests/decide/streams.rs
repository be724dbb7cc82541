//! docs/watch.md: "The stream", "Scope" and "Objects that you only read".

use std::sync::Arc;

use applyd_api::v1::TriggerCause::{self, Changed, Deleted, Drifted, Resync};
use applyd_api::v1::{ObjectRef, WatchRequest};
use applyd_decide::request::WatchOptions;
use applyd_decide::watch::{News, Outbox, REMINDER, Subject};
use jiff::{SignedDuration, Timestamp};

use crate::fixture::*;

#[derive(Clone, Copy)]
enum Step {
    /// Something happens to the set of this name.
    Trigger(&'static str, TriggerCause),
    /// The same, under a later owner of the same name.
    ForSuccessor(&'static str, TriggerCause),
    Member(&'static str, &'static str),
    /// An Apply of the set begins.
    Apply(&'static str),
    Wait(SignedDuration),
    /// The reader takes all there is.
    Read(&'static [&'static str]),
}
use Step::*;

const MINUTE: SignedDuration = SignedDuration::from_mins(1);

#[rustfmt::skip]
const RECONCILING: &[(&str, &[Step])] = &[
    ("sets come in the order of their first news", &[
        Trigger("b", Deleted), Trigger("a", Drifted), Trigger("b", Drifted),
        Read(&["b Deleted", "a Drifted"]),
    ]),
    ("a cause says more than a resync", &[
        Trigger("a", Resync), Trigger("a", Drifted), Trigger("a", Resync),
        Read(&["a Drifted"]),
    ]),
    ("members come once, and before the trigger", &[
        Trigger("a", Drifted), Member("a", "web"), Member("a", "web"), Member("a", "db"),
        Read(&["a db", "a web", "a Drifted"]),
    ]),
    ("the Apply that answers a trigger sees what has happened since", &[
        Trigger("a", Drifted), Read(&["a Drifted"]),
        Trigger("a", Deleted), Read(&[]),
        Apply("a"), Wait(REMINDER), Read(&[]),
        Trigger("a", Drifted), Read(&["a Drifted"]),
    ]),
    ("without one, that is said after five minutes", &[
        Trigger("a", Drifted), Read(&["a Drifted"]),
        Trigger("a", Deleted), Wait(MINUTE), Read(&[]),
        Wait(REMINDER), Read(&["a Deleted"]),
        Wait(REMINDER), Read(&[]),
    ]),
    ("another set is not held back", &[
        Trigger("a", Drifted), Read(&["a Drifted"]),
        Trigger("b", Drifted), Read(&["b Drifted"]),
    ]),
    ("nor is a change of what the reconcile reads", &[
        Trigger("a", Changed), Read(&["a Changed"]),
        Trigger("a", Changed), Read(&["a Changed"]),
    ]),
    ("nor drift after a resync", &[
        Trigger("a", Resync), Read(&["a Resync"]),
        Trigger("a", Drifted), Read(&["a Drifted"]),
    ]),
    ("nor a member", &[
        Trigger("a", Drifted), Read(&["a Drifted"]),
        Member("a", "web"), Read(&["a web"]),
    ]),
    ("nor a later owner", &[
        Trigger("a", Drifted), Read(&["a Drifted"]),
        ForSuccessor("a", Deleted), Read(&["a Deleted"]),
    ]),
    ("an unread trigger outlasts an Apply", &[
        Trigger("a", Drifted), Apply("a"), Read(&["a Drifted"]),
    ]),
];

fn subject(set: &str, uid: &str) -> Arc<Subject> {
    let owner = ObjectRef {
        uid: uid.to_owned(),
        ..owner_reference(&database(""))
    };

    Arc::new(Subject {
        owner: Some(owner),
        set_name: set.to_owned(),
        namespace: "shop".to_owned(),
    })
}

fn read(outbox: &mut Outbox<&str>, now: Timestamp) -> Vec<String> {
    let describe = |news| match news {
        News::Member(set, _, name) => format!("{set} {name}"),
        News::Trigger(trigger) => format!("{} {:?}", trigger.set_name, trigger.cause()),
    };
    Vec::from_iter(std::iter::from_fn(|| outbox.next(now)).map(describe))
}

fn play(rule: &str, mut outbox: Outbox<&'static str>, steps: &[Step]) {
    let mut now = now();

    for (index, step) in steps.iter().enumerate() {
        let mut trigger = |set: &str, uid, cause| {
            let subject = subject(set, uid);
            outbox.add_trigger(&set.into(), &subject, subject.trigger(cause));
        };

        match *step {
            Trigger(set, cause) => trigger(set, "first", cause),
            ForSuccessor(set, cause) => trigger(set, "second", cause),
            Member(set, name) => outbox.add_member(&set.into(), &subject(set, "first"), name),
            Apply(set) => outbox.answer(set),
            Wait(time) => {
                now += time;
                outbox.remind(now);
            }
            Read(expected) => assert_eq!(read(&mut outbox, now), expected, "{rule}: step {index}"),
        }
    }
}

#[test]
fn a_reader_that_reconciles() {
    for (rule, steps) in RECONCILING {
        play(rule, Outbox::new(true), steps);
    }
}

#[test]
fn a_reader_that_only_observes() {
    let steps = [
        Trigger("a", Drifted),
        Read(&["a Drifted"]),
        Trigger("a", Deleted),
        Read(&["a Deleted"]),
    ];
    play("nothing is held back", Outbox::new(false), &steps);
}

fn options(namespaces: &[&str], owner_kind: &str) -> Result<WatchOptions, String> {
    let request = WatchRequest {
        field_manager: US.to_owned(),
        namespaces: namespaces.iter().map(|it| it.to_string()).collect(),
        owner_kind: owner_kind.to_owned(),
        ..WatchRequest::default()
    };
    WatchOptions::parse(request).map_err(|error| error.message)
}

#[test]
fn which_sets_a_stream_covers() {
    let rows: [(&[&str], &str, bool); 7] = [
        (&[], "", true),
        (&["blog", "shop"], "", true),
        (&["blog"], "", false),
        (&[], "Database.example.com", true),
        (&[], "Database.example.org", false),
        (&[], "Database", false),
        (&[], "Site.example.com", false),
    ];

    for (namespaces, kind, expected) in rows {
        let found = subject("", "1").is_covered_by(&options(namespaces, kind).unwrap());
        assert_eq!(found, expected, "{namespaces:?} {kind}");
    }
}

#[test]
fn a_request_that_is_refused() {
    let rows: [(&[&str], &str, &str); 4] = [
        (&[""], "", "give none for all"),
        (&["../shop"], "", "namespaces"),
        (&["shop"; 1001], "", "at most 1000"),
        (&[], "example.com/v1/Database", "KIND.GROUP"),
    ];

    for (namespaces, kind, words) in rows {
        let message = options(namespaces, kind).unwrap_err();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn whose_set_a_parent_is() {
    let call = || row("a set").apply(settings("")).owner().prune("main");
    let stored = call().then();
    let parent = stored.found(PARENT);

    let of_call = Subject::of_set(call().options().set().unwrap());
    assert_eq!(Subject::of_parent(&parent, US), Some((MAIN_SET, of_call)));
    assert_eq!(Subject::of_parent(&parent, "other"), None);

    let orphan = stored.orphaned(PARENT).found(PARENT);
    assert_eq!(Subject::of_parent(&orphan, US), None);
}

/// The version that the caller has read and the one that the watch has shown;
/// then whether the caller may be ahead, and is told that it is behind a third and
/// a fourth time.
#[rustfmt::skip]
const READS: &[(&str, Option<u64>, [bool; 3])] = &[
    ("7", Some(7), [false, false, false]),
    ("7", Some(6), [true, false, false]),
    ("7", Some(10), [false, true, true]),
    ("7", None, [true, true, true]),
    ("", None, [false, false, false]),
    ("", Some(7), [false, true, false]),
];

#[test]
fn whether_what_was_read_is_current() {
    for &(version, seen, expected) in READS {
        let reference = ObjectRef {
            resource_version: version.to_owned(),
            ..owner_reference(&login(""))
        };
        let call = row("a read").owner().prune("main").apply(settings(""));
        let read = &call.with(|it| it.reads.push(reference)).options().reads[0];

        let found = [
            read.may_be_ahead_of(seen),
            read.is_outdated_by(seen, 2),
            read.is_outdated_by(seen, 3),
        ];
        assert_eq!(found, expected, "{version:?} against {seen:?}");
    }
}
