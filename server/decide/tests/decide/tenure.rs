//! docs/guarantees.md: how calls on one set take turns.
//!
//! Clusters hold the parent, its lease and its copy, so those are spelt out.

use std::time::Duration;

use applyd_decide::applyset::Inventory;
use applyd_decide::lease::Lease;
use applyd_decide::live::Live;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::fixture::*;

const LEASE: &str = ".data.lease";
const KINDS: &str = r#".metadata.annotations["applyset.kubernetes.io/contains-group-kinds"]"#;

const ENDED: &str = "holder: earlier, ownerUid: db-uid, ownerGeneration: 2";
const OURS: &str = "holder: this-call, ownerUid: db-uid, ownerGeneration: 2";

/// The parent of our set. With an empty `lease`, an earlier release wrote it.
fn parent(kinds: &str, lease: &str) -> Value {
    let fields = format!(
        "metadata: {{
            labels: {{applyset.kubernetes.io/id: {MAIN_SET}}},
            annotations: {{
                applyset.kubernetes.io/tooling: applyd/v1,
                applyset.kubernetes.io/contains-group-kinds: '{kinds}',
                applyset.kubernetes.io/additional-namespaces: ''}},
            ownerReferences: [{}]}},
        data: {{owner: Database shop/db, fieldManager: operator, setName: main}}",
        reference_to("db")
    );

    let mut parent = object(PARENT, &fields);
    if !lease.is_empty() {
        parent["data"]["lease"] = map(lease).to_string().into();
    }
    parent
}

fn map(fields: &str) -> Value {
    yaml(&format!("{{{fields}}}"))
}

fn secret_in_set(row: Row) -> Row {
    row.apply(named("Secret/login"))
        .owner()
        .prune("main")
        .about(PARENT)
}

/// The call applies a Secret, and finds such a parent.
fn given(rule: &str, kinds: &str, lease: &str) -> Row {
    secret_in_set(row(rule).applied_by("applyd-applyset", parent(kinds, lease)))
}

fn after(seconds: u64) -> Timestamp {
    now() + Duration::from_secs(seconds)
}

#[test]
fn what_a_lease_says() {
    let first = secret_in_set(row("while it is held")).generation(2);
    let times = "expires: '2026-01-01T12:00:03Z', settles: '2026-01-01T12:01:30Z'";
    let held = first.tenure().held(now());
    first.expect("the lease", json!(held), map(&format!("{OURS}, {times}")));

    secret_in_set(row("once the call has ended"))
        .generation(2)
        .leaves_json(LEASE, &format!("{{{OURS}}}"))
        .leaves(".data.owner", "Database shop/db")
        .leaves(".data.fieldManager", "operator")
        .leaves(".data.setName", "main");

    let emptying = row("a call that creates nothing has nothing to settle")
        .owner()
        .prune("main")
        .allow_empty()
        .generation(2);
    let mut tenure = emptying.tenure();
    tenure.begin_finalizing();
    tenure.begin_copying(None).unwrap();
    tenure.announce(&map("metadata: {uid: abcdef01-2345}"));

    let rest =
        "expires: '2026-01-01T12:00:03Z', deleting: [abcdef01], copied: '', finalizing: true";
    emptying.expect(
        "the lease",
        json!(tenure.held(now())),
        map(&format!("{OURS}, {rest}")),
    );
}

#[test]
fn when_a_lease_holds_up_a_call() {
    #[rustfmt::skip]
    let rows = [
        ("until it expires", "expires: '2026-01-01T12:00:01Z'", 0, true),
        ("and no longer", "expires: '2026-01-01T12:00:00Z'", 0, false),
        ("not once its call has ended", ENDED, 0, false),
        ("not in a parent of an earlier release", "", 0, false),
        ("not if it cannot be read", "expires: 7", 0, false),
        ("also with a later release's field", "expires: '2026-01-01T12:00:01Z', new: 1", 0, true),
        ("if its clock is ahead, for a while", "expires: '2027-01-01T00:00:00Z'", 2, true),
        ("but for no more than 3 seconds", "expires: '2027-01-01T00:00:00Z'", 3, false),
    ];

    for (rule, lease, unchanged_for, is_held) in rows {
        let lease = Lease::of(Some(&parent("Secret", lease).into()));
        let found = lease.is_held(now(), Duration::from_secs(unchanged_for));
        assert_eq!(found, is_held, "row {rule:?}");
    }
}

#[test]
fn the_owners_generation() {
    // The inventory lacks the Secret, so that each call writes.
    let call = |rule, generation| given(rule, "Service", ENDED).generation(generation);

    call("an older one is refused", 1)
        .fails(Stale, "already has generation 2")
        .is_retryable(true)
        .changes_nothing();

    call("the same one is not", 2).leaves_json(LEASE, &format!("{{{OURS}}}"));

    call("a newer one is recorded", 3).leaves_json(
        LEASE,
        "{holder: this-call, ownerUid: db-uid, ownerGeneration: 3}",
    );

    call("a call that gives none keeps it", 0).leaves_json(LEASE, &format!("{{{OURS}}}"));

    given(
        "that of an earlier owner counts for nothing",
        "Service",
        "ownerUid: old, ownerGeneration: 9",
    )
    .generation(2)
    .leaves_json(LEASE, &format!("{{{OURS}}}"));
}

#[test]
fn when_the_parent_is_written_although_no_member_is() {
    let abandoned = "holder: killed, expires: '2026-01-01T11:00:00Z'";
    let empty = |row: Row| row.owner().prune("main").allow_empty();

    let rows = [
        (given("not if it is up to date", "Secret", ENDED), false),
        (
            given("not for a newer generation", "Secret", ENDED).generation(3),
            false,
        ),
        (given("not to give it a lease", "Secret", ""), false),
        (
            given("not yet to narrow it", "Secret,Service", ENDED),
            false,
        ),
        (empty(row("not for an empty set")), false),
        (secret_in_set(row("if it is absent")), true),
        (given("if it lacks a kind", "Service", ENDED), true),
        (
            given("if it lacks its reference", "Secret", ENDED).orphaned(PARENT),
            true,
        ),
        (
            given("if its lease was never released", "Secret", abandoned),
            true,
        ),
        (
            given(
                "if it needs a copy",
                "ClusterRole.rbac.authorization.k8s.io,Secret",
                ENDED,
            )
            .apply(named("ClusterRole/reader")),
            true,
        ),
    ];

    for (row, is_outdated) in rows {
        row.expect("outdated", row.tenure().is_outdated(), is_outdated);
    }

    given(
        "one that is not marked as a parent is never written",
        "Secret",
        "",
    )
    .with_unowned(object(
        PARENT,
        "metadata: {labels: {applyset.kubernetes.io/id: other}}",
    ))
    .fails(NotOwned, "is not marked so")
    .changes_nothing();
}

#[test]
fn the_parent_is_written_only_as_it_was_seen() {
    let rows = [
        (secret_in_set(row("a new one")), json!([null, "1"])),
        (
            given("one that exists", "Secret", ENDED),
            json!(["uid-1", "101"]),
        ),
    ];

    for (row, expected) in rows {
        let tenure = row.tenure();
        let write = tenure.write(&tenure.held(now()));
        let metadata = &write.body["metadata"];

        let found = json!([metadata["uid"], metadata["resourceVersion"]]);
        row.expect("the preconditions", found, expected);
    }
}

#[test]
fn reading_the_parent_again_after_a_lost_race() {
    let referring_to = |references: &str| {
        let mut parent = parent("Secret", ENDED);
        parent["metadata"]["ownerReferences"] = yaml(references);
        parent
    };
    let (orphaned, taken) = (
        referring_to("[]"),
        referring_to(&format!("[{}]", reference_to("rival"))),
    );
    let mut ours_but_orphaned = orphaned.clone();
    ours_but_orphaned["data"] = parent("Secret", OURS)["data"].clone();

    #[rustfmt::skip]
    let rows = [
        ("the call goes on if the lease is as it was", Some(parent("Secret", ENDED)), true),
        ("or if it is ours, whose reply was lost", Some(parent("Secret", OURS)), true),
        ("not if another call has had it", Some(parent("Secret", "holder: later")), false),
        ("not if an earlier release has wiped it", Some(parent("Secret", "")), false),
        ("not if the parent has gone", None, false),
        ("not if it is orphaned", Some(orphaned), false),
        ("not even with our lease", Some(ours_but_orphaned), false),
        ("not if it has another owner", Some(taken), false),
    ];

    for (rule, read, goes_on) in rows {
        let row = given(rule, "Secret", ENDED);
        let error = row.tenure().reread(read.map(Live::from)).err();

        let expected = if goes_on { None } else { Some((Stale, true)) };
        row.expect(
            "the error",
            error.map(|it| (it.kind(), it.retryable)),
            expected,
        );
    }

    for (lease, goes_on) in [(OURS, true), (ENDED, false)] {
        let row = secret_in_set(row(format!("a new parent has the lease {lease}")));
        let read = row.tenure().reread(Some(parent("Secret", lease).into()));
        row.expect("going on", read.is_ok(), goes_on);
    }

    let gone = secret_in_set(row("a new parent has come and gone"));
    gone.expect("going on", gone.tenure().reread(None).is_ok(), false);

    let row = given("what an earlier release has added is kept", "Secret", "");
    let mut tenure = row.tenure();
    tenure.reread(Some(parent("Service", "").into())).unwrap();
    row.expect(
        "the inventory",
        tenure.inventory().to_string(),
        "Secret,Service;",
    );
}

#[test]
fn the_inventory_stays_wide_while_a_create_may_land() {
    let killed =
        |settles| format!("{ENDED}, expires: '2026-01-01T11:00:00Z', settles: '{settles}'");
    let (soon, past) = ("2026-01-01T12:00:01Z", "2026-01-01T12:00:00Z");

    given(
        "after a takeover, and the lease passes the time on",
        "Secret,Service",
        &killed(soon),
    )
    .leaves(KINDS, "Secret,Service")
    .leaves_json(LEASE, &format!("{{{OURS}, settles: '{soon}'}}"));

    given(
        "the first call after that time narrows it",
        "Secret,Service",
        &killed(past),
    )
    .leaves(KINDS, "Secret")
    .leaves_json(LEASE, &format!("{{{OURS}}}"));

    let mut tenure = given("", "Secret", ENDED).tenure();
    let held = tenure.write(&tenure.held(now())).body.into_owned();
    tenure.wrote(held.into());

    let rows = [
        (
            "a call whose applies were answered is settled at once",
            0,
            false,
            true,
        ),
        ("one with an unanswered apply is not", 89, true, false),
        ("until 90 seconds have passed", 90, true, true),
    ];
    for (rule, seconds, may_land_late, is_settled) in rows {
        let released = json!(tenure.released(after(seconds), may_land_late));

        assert_eq!(
            tenure.is_settled(after(seconds), may_land_late),
            is_settled,
            "row {rule:?}"
        );
        assert_eq!(released["settles"].is_null(), is_settled, "row {rule:?}");
    }

    for (copied, may_gain_members) in [("", false), (", copied: 'Secret;'", true)] {
        let lease = killed(soon) + copied;
        let row = given(
            "a clean-up waits for that only if there is a copy",
            "Secret",
            &lease,
        );
        row.expect(
            &lease,
            row.tenure().may_gain_members(now()),
            may_gain_members,
        );
    }
}

#[test]
fn the_copy_of_the_inventory() {
    let outliving = |row| {
        secret_in_set(row)
            .apply(named("Secret/extra/login"))
            .about(COPY)
    };
    let namespaces = r#".metadata.annotations["applyset.kubernetes.io/additional-namespaces"]"#;

    secret_in_set(row("there is none while all members refer to the owner"))
        .leaves_only(&[PARENT, "Secret/login"]);

    outliving(row("nor without an owner"))
        .with(|it| it.owner = None)
        .leaves_only(&[
            "ConfigMap/applyd-set-37c3bb10341faf317f59ab98",
            "Secret/extra/login",
            "Secret/login",
        ]);

    outliving(row("otherwise it has the inventory, and no owner"))
        .leaves(KINDS, "Secret")
        .leaves(namespaces, "extra")
        .leaves(".data.setName", "main")
        .leaves_no(LEASE)
        .leaves_no(REFERENCES);

    outliving(row("the lease says what it has"))
        .generation(2)
        .about(PARENT)
        .leaves_json(LEASE, &format!("{{{OURS}, copied: 'Secret;extra'}}"));

    let again = |rule| outliving(outliving(row(rule)).then());

    again("the same call again does not write it")
        .succeeds()
        .changes_nothing();

    again("it follows the inventory")
        .apply(named("Service/web"))
        .about(COPY)
        .leaves(KINDS, "Secret,Service");

    outliving(
        again("it stands in for a lost parent")
            .apply(named("Service/web"))
            .then(),
    )
    .deleted(PARENT)
    .prunes(&["Service/web"]);

    let mut tenure = again("").tenure();
    assert!(!tenure.is_copy_outdated());
    tenure.begin_copying(None).unwrap();
    assert!(
        tenure.is_copy_outdated(),
        "one that was being written is written again"
    );

    tenure.end_copying();
    assert!(tenure.narrow(&Inventory::default()));
    assert!(tenure.is_copy_outdated(), "so is one that is too wide");

    let mut first = outliving(row("")).tenure();
    let copy = Live::from(again("").found(COPY));
    assert!(
        first.begin_copying(Some(&copy)).is_err(),
        "one that has appeared during the call is not overwritten"
    );
}

#[test]
fn deletes_that_may_be_on_their_way() {
    let member = |uid| {
        let fields = format!("metadata: {{uid: {uid}-2345, resourceVersion: '7'}}");
        Live::from(login(&fields))
    };
    let [a, b, c] = ["aaaaaaaa", "bbbbbbbb", "cccccccc"].map(member);

    let lease = format!("{ENDED}, deleting: [aaaaaaaa, bbbbbbbb]");
    let mut tenure = given("", "Secret", &lease).tenure();
    assert_eq!(
        [&a, &b, &c].map(|it| tenure.is_announced(it)),
        [true, true, false]
    );

    tenure.announce(&c);
    tenure.withdraw(&a);
    let released = json!(tenure.released(now(), false));
    assert_eq!(
        released["deleting"],
        json!(["bbbbbbbb", "cccccccc"]),
        "the rest outlasts the call"
    );

    tenure.withdraw_all_but([&a]);
    assert!(!tenure.has_announcements(), "but not its member");

    let address = tenure.set().parent();
    assert_eq!(
        tenure.fence_off(address, &a).map(|it| it.body),
        [
            "resourceVersion: '7', labels: {applyd.io/fence: this-call}",
            "labels: {applyd.io/fence: null}",
        ]
        .map(|fields| map(&format!("metadata: {{uid: aaaaaaaa-2345, {fields}}}"))),
        "a member that is wanted again gets a label, and loses it",
    );
}

#[test]
fn deletes_that_were_refused() {
    let member = |uid| Live::from(login(&format!("metadata: {{uid: {uid}-2345}}")));
    let [a, b, c] = ["aaaaaaaa", "bbbbbbbb", "cccccccc"].map(member);

    let mut tenure = given("", "Secret", &format!("{ENDED}, deleting: [aaaaaaaa]")).tenure();
    for member in [&a, &b] {
        tenure.announce(member);
        tenure.note_refusal(member);
    }
    let lease = format!("{OURS}, deleting: [aaaaaaaa], refused: [aaaaaaaa, bbbbbbbb]");
    assert_eq!(
        json!(tenure.released(now(), false)),
        map(&lease),
        "only an earlier call's delete may still be on its way"
    );

    let mut next = given("", "Secret", &lease).tenure();
    assert_eq!(
        [&a, &b, &c].map(|it| next.was_refused(it)),
        [true, true, false]
    );

    next.withdraw(&a);
    assert_eq!(
        json!(next.released(now(), false)),
        map(&format!("{OURS}, refused: [bbbbbbbb]")),
        "a refusal is forgotten with its member"
    );
}

#[test]
fn when_a_clean_up_stores_finalizing() {
    let stored = format!("{ENDED}, finalizing: true");
    let rows = [
        (secret_in_set(row("in a parent that it makes")), json!(true)),
        (
            given("again in such a parent", "Secret", &stored).orphaned(PARENT),
            json!(true),
        ),
        (
            given("not in one with a reference", "Secret", ENDED),
            Value::Null,
        ),
    ];

    for (row, expected) in rows {
        let mut tenure = row.tenure();
        tenure.begin_finalizing();

        for lease in [tenure.held(now()), tenure.released(now(), false)] {
            row.expect("finalizing", &json!(lease)["finalizing"], &expected);
        }
    }
}

#[test]
fn when_the_copy_is_looked_for() {
    let copied = format!("{ENDED}, copied: 'Secret;extra'");
    let outliving = |row: Row| row.apply(named("Secret/extra/login"));
    let cluster_wide = |row| secret_in_set(row).owned_by(named("Fleet/all"));

    #[rustfmt::skip]
    let rows = [
        (given("by a call that empties the set", "Secret", ENDED), true, true),
        (secret_in_set(row("by one that makes the parent")), false, true),
        (outliving(given("by one that begins a copy", "Secret", ENDED)), false, true),
        (given("not for a settled set", "Secret", ENDED), false, false),
        (outliving(given("not if the lease knows it", "Secret", &copied)), false, false),
        (secret_in_set(row("not by a call that only retains")).retain(), false, false),
        (cluster_wide(row("not under a cluster-scoped owner")), true, false),
        (secret_in_set(row("not without an owner")).with(|it| it.owner = None), true, false),
    ];

    for (row, is_empty, expected) in rows {
        row.expect("looking", row.tenure().needs_copy(is_empty), expected);
    }
}
