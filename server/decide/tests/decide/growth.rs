//! docs/growing-volumes.md.

use applyd_decide::growth::{Growth, Template, has_new_pods};
use applyd_decide::live::Live;
use applyd_decide::record::Record;
use applyd_decide::write::PatchType;
use serde_json::{Value, json};

use crate::fixture::*;

const DB: &str = "StatefulSet/db";
const RECORD: &str = "Secret/applyd-recreate-a75c91d973482f2b620197a9";
const TEMPLATES: &str = ".spec.volumeClaimTemplates";

const ORPHAN: &str = "orphan if uid and version";
const CREATE: &str = "apply if absent";

fn templates(data: &str, logs: &str) -> String {
    let template = |name, size| {
        format!(
            "{{metadata: {{name: {name}}}, spec: {{resources: {{requests: {{storage: {size}}}}}}}}}"
        )
    };
    format!("[{}, {}]", template("data", data), template("logs", logs))
}

/// With the sizes of its two claim templates.
fn db(data: &str, logs: &str, more: &str) -> Value {
    let templates = templates(data, logs);
    object(
        DB,
        &format!("spec: {{volumeClaimTemplates: {templates}, {more}}}"),
    )
}

/// We have applied it with 2Gi each, and someone else has scaled it.
fn given(rule: &str) -> Row {
    row(rule)
        .applied_by(US, db("2Gi", "2Gi", "version: old"))
        .updated_by("hpa", object(DB, "spec: {replicas: 5}"))
}

fn growing(row: Row) -> Row {
    row.apply(db("3Gi", "2Gi", "version: new")).grow_claims()
}

#[track_caller]
fn has_grown(call: Row) {
    call.leaves(TEMPLATES, &templates("3Gi", "2Gi"))
        .leaves(".spec.version", "new")
        .leaves(".spec.replicas", "5")
        .has_managers(".spec.replicas", &["hpa Update"])
        .leaves_no(r#".metadata.annotations["applyd.io/recreating"]"#)
        .leaves_only(&[DB]);
}

#[test]
fn a_larger_template_recreates_the_stateful_set() {
    growing(given(
        "it is stored, deleted without its pods, and made again",
    ))
    .sends(&[
        "apply",
        "save record if absent",
        ORPHAN,
        CREATE,
        "read again",
        "hand back",
        "delete record if uid and version",
        "read again",
        "apply",
    ]);

    growing(given(
        "as it was but for the sizes, so that it adopts its pods",
    ))
    .killed_after(CREATE)
    .leaves(TEMPLATES, &templates("3Gi", "2Gi"))
    .leaves(".spec.version", "old")
    .leaves(".spec.replicas", "5");

    let fenced = object(DB, "metadata: {labels: {applyd.io/fence: earlier}}");
    growing(given("and for a fence label, which nobody would remove").with_unowned(fenced))
        .leaves_no(r#".metadata.labels["applyd.io/fence"]"#);

    has_grown(growing(given(
        "the rest follows, and others keep their fields",
    )));

    growing(growing(given("the next call writes nothing")).then()).changes_nothing();

    growing(given("nor does a dry run, which shows the outcome"))
        .dry_run()
        .shows(TEMPLATES, &templates("3Gi", "2Gi"))
        .shows(".spec.version", "new")
        .changes_nothing();

    growing(given("recreate does not make it take its pods along"))
        .recreate()
        .killed_after(ORPHAN)
        .leaves_only(&[RECORD]);

    let member = row("it gets its owner's reference back")
        .apply(db("2Gi", "2Gi", ""))
        .owner();
    growing(member.then())
        .owner()
        .leaves(REFERENCES, &format!("[{}]", reference_to("db")));
}

#[test]
fn any_later_call_finishes_it() {
    for request in ["save record", ORPHAN, CREATE, "hand back", "delete record"] {
        let killed = growing(given(&format!("after {request}"))).killed_after(request);
        has_grown(growing(killed));
    }

    let gap = growing(given("its record says that it is of a growth")).killed_after(ORPHAN);
    let record = json!(Record::parse(gap.found(RECORD).into()));
    gap.expect("isGrowth", &record["isGrowth"], &json!(true))
        .expect(
            "the templates",
            &record["object"]["spec"]["volumeClaimTemplates"],
            &yaml(&templates("3Gi", "2Gi")),
        );
}

#[test]
fn any_other_change_of_a_template_is_refused() {
    let mut classy = db("3Gi", "2Gi", "");
    classy["spec"]["volumeClaimTemplates"][0]["spec"]["storageClassName"] = "fast".into();
    let mut renamed = db("3Gi", "2Gi", "");
    renamed["spec"]["volumeClaimTemplates"][0]["metadata"]["name"] = "files".into();

    let rows = [
        ("a smaller size", db("1Gi", "2Gi", "")),
        ("one that only looks larger", db("2000Mi", "2Gi", "")),
        ("a smaller one beside a larger", db("3Gi", "1Gi", "")),
        ("another class beside a larger size", classy),
        ("another name", renamed),
        (
            "another field that cannot change",
            db("3Gi", "2Gi", "serviceName: new"),
        ),
    ];
    for (rule, manifest) in rows {
        given(rule)
            .apply(manifest)
            .grow_claims()
            .fails(Immutable, "cannot change")
            .changes_nothing();
    }

    given("so is a larger one without grow_claims")
        .apply(db("3Gi", "2Gi", ""))
        .fails(Immutable, "cannot change")
        .changes_nothing();
}

#[test]
fn a_stateful_set_that_must_not_be_deleted() {
    let policy = "spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}";
    let deleting = |rule| growing(given(rule).updated_by("person", object(DB, policy)));

    deleting("one that deletes its claims with itself")
        .fails(Immutable, "whenDeleted")
        .changes_nothing();

    deleting("even with recreate")
        .recreate()
        .fails(Immutable, "whenDeleted")
        .changes_nothing();

    has_grown(
        deleting("unless that has allow_data_loss")
            .recreate()
            .allow_data_loss(),
    );

    growing(given("the owner"))
        .owned_by(named(DB))
        .fails(Immutable, "owner")
        .changes_nothing();
}

#[test]
fn the_claims_of_a_template_are_those_of_the_pods() {
    #[rustfmt::skip]
    let rows = [
        ("", "data-db-0 logs-db-0"),
        ("replicas: 2", "data-db-0 data-db-1 logs-db-0 logs-db-1"),
        ("replicas: 2, ordinals: {start: 5}", "data-db-5 data-db-6 logs-db-5 logs-db-6"),
        ("replicas: 0", ""),
    ];

    for (spec, expected) in rows {
        let (call, live) = (growing(row(spec)), db("2Gi", "2Gi", spec));

        let mut names = Vec::new();
        for template in Template::all(call.item()) {
            names.extend(template.claims(&live).map(|claim| claim.name));
        }
        call.expect("the claims", names.join(" "), expected);
    }
}

#[test]
fn a_pod_is_new_if_its_ordinal_was_not_wanted_before() {
    #[rustfmt::skip]
    let rows = [
        (None, "", true),
        (None, "replicas: 0", false),
        (Some(""), "replicas: 1", false),
        (Some("replicas: 1"), "replicas: 2", true),
        (Some("replicas: 2"), "replicas: 1", false),
        (Some("ordinals: {start: 5}"), "ordinals: {start: 4}", true),
    ];

    for (before, now, expected) in rows {
        let old = before.map(|spec| db("2Gi", "2Gi", spec));
        let is_new = has_new_pods(old.as_ref(), &db("2Gi", "2Gi", now));
        assert_eq!(is_new, expected, "from {before:?} to {now:?}");
    }
}

/// What a claim calls for under a template of 3Gi.
fn growth_of(metadata: &str, requested: &str, status: &str) -> Growth {
    let call = growing(row("a claim"));
    let template = Template::all(call.item()).next().expect("a template");
    let address = template.claims(&named(DB)).next().expect("a claim");

    let fields = format!(
        "metadata: {{uid: claim-uid, resourceVersion: '7', {metadata}}}, \
         spec: {{resources: {{requests: {{storage: {requested}}}}}}}, status: {{{status}}}"
    );
    let claim = Live::from(object("PersistentVolumeClaim/data-db-0", &fields));
    template.growth(&address, &claim, US)
}

#[test]
fn a_claim_grows_to_its_template() {
    let bound = |capacity| format!("phase: Bound, capacity: {{storage: {capacity}}}");
    let deleted = format!("deletionTimestamp: {NOW}");

    #[rustfmt::skip]
    let rows = [
        ("a smaller one grows",
         "", "2Gi", bound("2Gi"), "patch: its claim data-db-0 grows from 2Gi to 3Gi"),
        ("sizes are quantities",
         "", "3G", bound("3G"), "patch: its claim data-db-0 grows from 3G to 3Gi"),
        ("so an equal one in other units stays", "", "3072Mi", bound("3072Mi"), ""),
        ("a larger one stays so", "", "10Gi", bound("10Gi"), ""),
        ("one that is being deleted is left", &deleted, "2Gi", bound("2Gi"), ""),
        ("one that is not bound has to wait",
         "", "2Gi", "phase: Pending".to_owned(), "its claim data-db-0 can grow only once it is bound"),
        ("unless it has the size", "", "3Gi", "phase: Pending".to_owned(), ""),
        ("one whose volume has yet to follow is a warning",
         "", "3Gi", bound("2Gi"), "its claim data-db-0 has 2Gi of 3Gi so far"),
    ];

    for (rule, metadata, requested, status, expected) in rows {
        let found = match growth_of(metadata, requested, &status) {
            Growth::None => String::new(),
            Growth::Pending(warning) => warning,
            Growth::Due(_, warning) => format!("patch: {warning}"),
        };
        assert_eq!(found, expected, "row {rule:?}");
    }
}

#[test]
fn the_patch_is_of_the_size_alone_and_of_the_claim_as_it_was_read() {
    let Growth::Due(patch, _) = growth_of("", "2Gi", "phase: Bound") else {
        panic!("the claim is too small");
    };
    let body = "{metadata: {uid: claim-uid, resourceVersion: '7'}, \
        spec: {resources: {requests: {storage: 3Gi}}}}";

    assert_eq!(
        patch.address.to_name().to_string(),
        "PersistentVolumeClaim shop/data-db-0"
    );
    assert_eq!((patch.kind, patch.body), (PatchType::Merge, yaml(body)));
}
