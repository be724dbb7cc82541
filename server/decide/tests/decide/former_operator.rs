//! docs/migrating.md: "An existing operator".

use applyd_api::v1::TakeOver;
use applyd_decide::leftover_search::Search;
use applyd_decide::restart;
use serde_json::{Value, json};

use crate::fixture::*;

const FORMER: &str = "fabric8";
const OLD: &str = "ConfigMap/old";
const BASELINE: &str = "applyd.io/restart-baseline";

/// With a reference to each of these Databases, as JOSDK writes it.
fn child_of(owners: &[&str], mut object: Value) -> Value {
    let reference = |name: &&str| json!({"apiVersion": "example.com/v1", "kind": "Database", "name": name, "uid": format!("{name}-uid")});

    object["metadata"]["ownerReferences"] = owners.iter().map(reference).collect();
    object
}

fn child(object: Value) -> Value {
    child_of(&["db"], object)
}

fn controlled(object: Value) -> Value {
    let mut object = child(object);
    object["metadata"]["ownerReferences"][0]["controller"] = true.into();
    object
}

fn taking_over(row: Row, managers: &[&str], kinds: &[&str]) -> Row {
    let names = |all: &[&str]| all.iter().map(|&it| it.to_owned()).collect();
    let take_over = TakeOver {
        managers: names(managers),
        kinds: names(kinds),
    };

    row.with(|it| it.take_over = Some(take_over))
}

/// A call that applies `settings` with one key, and takes over.
fn successor(row: Row) -> Row {
    let call = row.apply(settings("colour: blue")).owner().prune("");
    taking_over(call, &[FORMER, US], &[])
}

#[test]
fn what_it_made_for_the_owner_becomes_ours() {
    let old = || settings("colour: red, size: big");

    for row in [
        row("written as JOSDK writes a ConfigMap").updated_by(FORMER, child(old())),
        row("or applied under our own name").applied_by(US, child(old())),
        row("or with a controller reference").updated_by(FORMER, controlled(old())),
    ] {
        successor(row)
            .leaves(".data", "{colour: blue}")
            .leaves(REFERENCES, &format!("[{}]", reference_to("db")))
            .leaves_some(SET_LABEL)
            .reports(&[]);
    }

    let killed = successor(row("after a crash").updated_by(FORMER, child(old())));
    successor(killed.killed_after("migrate")).leaves(".data", "{colour: blue}");

    successor(row("a kept value stays").updated_by(FORMER, child(old())))
        .rule(".data.colour", KeepLive)
        .leaves(".data", "{colour: red}");

    successor(row("create_only leaves the content").updated_by(FORMER, child(old())))
        .create_only()
        .leaves(".data", "{colour: red, size: big}")
        .leaves(REFERENCES, &format!("[{}]", reference_to("db")));

    successor(row("a retained one is let go").updated_by(FORMER, child(old())))
        .retain()
        .leaves_no(REFERENCES);

    successor(
        row("and whole, if it is only named")
            .updated_by(FORMER, child(named(OLD)))
            .updated_by(FORMER, object(OLD, "data: {a: b}")),
    )
    .apply(named(OLD))
    .retain()
    .leaves(".data", "{a: b}")
    .leaves_no(OUR_REFERENCE);
}

#[test]
fn the_option_can_stay_on() {
    let member = |rule| successor(row(rule).updated_by(FORMER, child(settings("")))).then();

    successor(
        member("what is added under the same name stays").updated_by(FORMER, settings("size: big")),
    )
    .leaves(".data", "{colour: blue, size: big}");
    successor(
        member("unless the former operator was back")
            .updated_by(FORMER, child(settings("size: big"))),
    )
    .leaves(".data", "{colour: blue}");
}

#[test]
fn no_other_object_does() {
    let red = || settings("colour: red");

    #[rustfmt::skip]
    let rows = [
        (row("without a reference").updated_by(FORMER, red()), "set adopt"),
        (row("of another owner").updated_by(FORMER, child_of(&["rival"], red())), "set adopt"),
        (row("of two owners").updated_by(FORMER, child_of(&["db", "rival"], red())), "set adopt"),
        (row("whose reference another tool wrote").updated_by(FORMER, red()).updated_by("backup", child(red())), "set adopt"),
        (row("with another controller").applied_by(FORMER, child(red())).applied_by("rival", controlled_by("rival")), "controlled by"),
    ];
    for (row, words) in rows {
        successor(row).fails(NotOwned, words);
    }

    let shared = child_of(&["db", "rival"], settings("colour: blue"));
    successor(row("adopt leaves the other owner's reference").updated_by(FORMER, shared))
        .adopt()
        .leaves_some(r#".metadata.ownerReferences[uid="rival-uid"]"#);
}

#[test]
fn its_leftovers_are_pruned() {
    let old = || named(OLD);
    let labelled = |key: &str| child(object(OLD, &format!("metadata: {{labels: {{{key}: v1}}}}")));
    let reading = |row: Row| row.with(|it| it.reads.push(owner_reference(&old())));

    #[rustfmt::skip]
    let rows = [
        (row("one that it created").updated_by(FORMER, child(old())), true),
        (row("as the controller").updated_by(FORMER, controlled(old())), true),
        (row("one that it applied under our name").applied_by(US, child(old())), true),
        (row("not one of our calls without prune").applied_by(US, controlled(old())), false),
        (row("not without a reference").updated_by(FORMER, old()), false),
        (row("not another owner's").updated_by(FORMER, child_of(&["rival"], old())), false),
        (row("not another tool's").updated_by("backup", child(old())), false),
        (row("not another set's member").updated_by(FORMER, labelled("applyset.kubernetes.io/part-of")), false),
        (row("not a set's parent").updated_by(FORMER, labelled("applyset.kubernetes.io/id")), false),
        (row("one that a killed call has fenced off").updated_by(FORMER, labelled("applyd.io/fence")), true),
        (row("not a record").updated_by(FORMER, labelled("applyd.io/recreate-record")), false),
        (row("not a retained one").updated_by(FORMER, child(annotated(old(), "applyd.io/retained-by", "*"))), false),
        (reading(row("not one that the call reads").updated_by(FORMER, child(old()))), false),
    ];
    for (row, is_pruned) in rows {
        successor(row).prunes(if is_pruned { &[OLD] } else { &[] });
    }

    row("none without the option")
        .updated_by(FORMER, child(old()))
        .apply(settings(""))
        .owner()
        .prune("")
        .prunes(&[]);
}

#[test]
fn under_all_safeguards() {
    let left = |rule, object| successor(row(rule).updated_by(FORMER, object));
    let kept = annotated(named(OLD), "helm.sh/resource-policy", "keep");
    let claim = "PersistentVolumeClaim/old";
    let with_claims =
        |rule| left(rule, child(named(claim))).apply(named("PersistentVolumeClaim/new"));

    left("a keep mark", child(kept)).spares(OLD, "resource-policy");
    left("a second owner", child_of(&["db", "rival"], named(OLD))).spares(OLD, "another owner");
    with_claims("data").spares(claim, "allow_data_loss");
    with_claims("unless it may go")
        .allow_data_loss()
        .prunes(&[claim]);

    left("one that is orphaned meanwhile", child(named(OLD)))
        .meanwhile(|others| others.orphaned(OLD))
        .spares(OLD, "just left");

    let failing = left("nothing goes after a failure", child(named(OLD)));
    let failed = failing
        .refusing("Secret", 422)
        .apply(login(""))
        .afterwards();
    assert!(failed.exists(OLD));
}

#[test]
fn where_it_searches() {
    let places = |row: Row| {
        let search = Search::of(&row.options(), row.items())?;
        let named = search.kinds.iter().map(|(_, kind)| resource(kind));

        let places = search.collections(named.collect()).into_iter();
        let places = places.map(|it| format!("{}/{}", it.resource.kind.name, it.namespace));
        Some(Vec::from_iter(places).join(" "))
    };
    let call = |set, kinds| {
        let objects = ["ConfigMap/a", "Secret/abroad/b", "ClusterRole/c"];
        let call = objects
            .into_iter()
            .map(named)
            .fold(row("the call"), Row::apply);
        taking_over(call.owner().prune(set), &[FORMER], kinds)
    };
    let retaining = row("the call")
        .apply(settings(""))
        .retain()
        .owner()
        .prune("");

    #[rustfmt::skip]
    let rows = [
        ("where an object can refer to the owner", call("", &[]), Some("ConfigMap/shop")),
        ("also for the kinds that it names", call("", &["Service", "StorageClass.storage.k8s.io"]), Some("ConfigMap/shop Service/shop")),
        ("for those alone in a set with a name", call("web", &["Service"]), Some("Service/shop")),
        ("anywhere in the call for a cluster-scoped owner", call("", &[]).owned_by(named("Fleet/all")),
         Some("ConfigMap/abroad ConfigMap/shop Secret/abroad Secret/shop ClusterRole/")),
        ("nowhere without members", taking_over(retaining, &[FORMER], &[]), None),
        ("or without managers", taking_over(call("", &[]), &[], &["Service"]), None),
    ];
    for (rule, row, expected) in rows {
        assert_eq!(places(row).as_deref(), expected, "row {rule:?}");
    }
}

#[test]
fn the_mark_of_a_search_is_stored_in_clusters() {
    let mark = |row: Row| {
        Search::of(&row.options(), row.items())
            .expect("a search")
            .mark
    };
    let call = || successor(row("the call"));

    assert_eq!(mark(call()), "1b3148f416d10e61bcd75722");
    assert_eq!(mark(taking_over(call(), &[US, FORMER], &[])), mark(call()));
    assert_ne!(
        mark(taking_over(call(), &[US, FORMER], &["Secret"])),
        mark(call())
    );
    assert_ne!(mark(call().allow_data_loss()), mark(call()));
}

#[test]
fn pods_restart_only_once_a_source_changes() {
    let web = || workload("DaemonSet/web");
    let call = |row: Row, colour: &str| {
        let call = row
            .apply(settings(&format!("colour: {colour}")))
            .apply(web());
        call.restart_on("ConfigMap/settings").owner().prune("")
    };

    let first = call(row("the call"), "blue");
    let fingerprint = restart::fingerprint(&first.items()[0], &settings("colour: blue"));
    let baseline = restart::mark_for(vec![&fingerprint]);
    let taken_over = |rule, colour| {
        let found = row(rule)
            .updated_by(FORMER, child(settings("colour: blue")))
            .updated_by(FORMER, child(web()))
            .updated_by(
                "applyd-take-over",
                annotated(named("DaemonSet/web"), BASELINE, &baseline),
            );
        taking_over(call(found, colour), &[FORMER], &[])
    };
    let stored = format!(".metadata.annotations[{BASELINE:?}]");

    taken_over("not with the same data", "blue")
        .leaves_no(RESTART_MARK)
        .leaves_some(&stored);
    taken_over("but with other data", "red")
        .leaves_some(RESTART_MARK)
        .leaves_no(&stored);
    call(
        taken_over("not when the option goes", "blue").then(),
        "blue",
    )
    .leaves_no(RESTART_MARK);
    call(taken_over("but at a later change", "blue").then(), "red").leaves_some(RESTART_MARK);
}

#[test]
fn what_it_needs() {
    let call = |rule| row(rule).apply(settings(""));
    let owned = |rule| call(rule).owner().prune("");

    taking_over(call("prune").owner(), &[FORMER], &[]).is_refused("needs an owner and prune");
    taking_over(call("an owner").prune("a"), &[FORMER], &[]).is_refused("needs an owner and prune");
    taking_over(owned("a name"), &["*"], &[]).is_refused("names or prefixes");
    taking_over(owned("a kind"), &[FORMER], &["v1/Secret"]).is_refused("takes kinds such as");
}
