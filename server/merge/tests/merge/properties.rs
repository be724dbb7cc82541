//! Laws that hold for any input, tried on seeded random ones.

use std::collections::BTreeSet;

use applyd_merge::{FieldSet, Path, Step, canonical_quantity, compare_quantities};
use proptest::{
    collection::{btree_map, vec},
    option,
    prelude::*,
    sample::{select, subsequence},
    test_runner::RngSeed,
};
use serde_json::{Value, json};

use crate::scenario::{Scenario, shop, shop_schema};

/// Text of the characters that mean something to one parser or another.
fn text() -> impl Strategy<Value = String> {
    let characters: Vec<_> = ".[]\"=,*\\{}:<-+ \n01999aefikvMGé\u{2028}😀"
        .chars()
        .collect();
    vec(select(characters), 0..10).prop_map(String::from_iter)
}

fn scalar() -> impl Strategy<Value = Value> {
    prop_oneof![
        text().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<bool>().prop_map(Value::from),
        Just(json!(1.5)),
        Just(Value::Null),
    ]
}

fn any_path() -> impl Strategy<Value = Path> {
    let step = prop_oneof![
        text().prop_map(Step::Field),
        btree_map(text(), scalar(), 1..3).prop_map(|key| Step::Key(key.into_iter().collect())),
        scalar().prop_map(Step::Member),
        any::<usize>().prop_map(Step::Index),
    ];
    vec(step, 1..4).prop_map(Path::from_iter)
}

/// Sets of so few possible paths that they overlap.
fn crowded_paths() -> impl Strategy<Value = BTreeSet<Path>> {
    vec(
        vec(select(vec!["a", "b"]), 1..4).prop_map(Path::fields),
        0..8,
    )
    .prop_map(BTreeSet::from_iter)
}

/// Values that use the schema's names and ignore its types.
fn junk() -> impl Strategy<Value = Value> {
    let names = vec![
        "metadata",
        "managedFields",
        "env",
        "ports",
        "tags",
        "name",
        "port",
        "extra",
        "backup",
    ];
    scalar().prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::from),
            btree_map(select(names.clone()), inner, 0..4).prop_map(Value::from_iter),
        ]
    })
}

fn spec() -> impl Strategy<Value = Value> {
    let word = || select(vec!["a", "b"]);
    let names = || subsequence(vec!["a", "b", "c", "d"], 1..4).prop_shuffle();
    let map = || btree_map(word(), word(), 1..3).prop_map(Value::from_iter);
    let env = (names(), word()).prop_map(|(names, value)| {
        names
            .iter()
            .map(|name| json!({"name": name, "value": value}))
            .collect()
    });
    let parts = [
        ("replicas", (1..3).prop_map(Value::from).boxed()),
        ("settings", map().boxed()),
        ("selector", map().boxed()),
        ("extra", map().prop_map(|map| json!({"inner": map})).boxed()),
        ("args", names().prop_map(Value::from).boxed()),
        ("tags", names().prop_map(Value::from).boxed()),
        ("env", env.boxed()),
        (
            "ports",
            (80..82).prop_map(|port| json!([{"port": port}])).boxed(),
        ),
    ];
    let parts = parts.map(|(name, value)| option::of(value.prop_map(move |value| (name, value))));
    parts.prop_map(|parts| {
        let mut spec: Value = parts.into_iter().flatten().collect();
        spec["image"] = json!("a");
        spec
    })
}

/// An object that several managers have fought over.
fn history() -> impl Strategy<Value = Vec<(&'static str, Value)>> {
    vec((select(vec!["web", "other", "editor"]), spec()), 0..4)
}

fn replay(history: Vec<(&str, Value)>) -> Scenario {
    history
        .into_iter()
        .fold(Scenario::new(), |scenario, (manager, spec)| match manager {
            "editor" => scenario.update(manager, spec).fill_defaults(),
            _ => scenario.force(manager, spec).fill_defaults(),
        })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_printed_path_parses_back(path in any_path()) {
        prop_assert_eq!(path.to_string().parse(), Ok(path));
    }

    #[test]
    fn any_text_is_a_path_or_an_error(texts in vec(text(), 20)) {
        for path in texts.iter().filter_map(|text| text.parse::<Path>().ok()) {
            prop_assert_eq!(path.to_string().parse(), Ok(path));
        }
    }

    #[test]
    fn a_field_set_survives_fields_v1(paths in vec(any_path(), 0..6), crowded in crowded_paths()) {
        let set: FieldSet = paths.into_iter().chain(crowded).collect();
        prop_assert_eq!(FieldSet::from_fields_v1(&set.to_fields_v1()), Ok(set));
    }

    #[test]
    fn any_value_is_a_field_set_or_an_error(
        sort in select(vec!["f:", "k:", "v:", "i:", "z:", ""]),
        name in text(),
        below in prop_oneof![Just(json!({})), junk()],
    ) {
        if let Ok(set) = FieldSet::from_fields_v1(&json!({"f:a": {format!("{sort}{name}"): below}})) {
            prop_assert_eq!(FieldSet::from_fields_v1(&set.to_fields_v1()), Ok(set));
        }
    }

    #[test]
    fn field_sets_follow_the_algebra_of_sets(a in crowded_paths(), b in crowded_paths()) {
        let set = |paths: &BTreeSet<Path>| paths.iter().cloned().collect::<FieldSet>();
        prop_assert_eq!(set(&a).union(&set(&b)), set(&(&a | &b)));
        prop_assert_eq!(set(&a).intersection(&set(&b)), set(&(&a & &b)));
        prop_assert_eq!(set(&a).difference(&set(&b)), set(&(&a - &b)));
        prop_assert_eq!(set(&a).is_subset(&set(&b)), a.is_subset(&b));
prop_assert!(set(&(&a & &b)).is_subset(&set(&b)));
let (within, outside): (BTreeSet<_>, BTreeSet<_>) = a.iter().cloned().partition(|path| b.iter().any(|other| other.covers(path)));
prop_assert_eq!(set(&a).within(&set(&b)), set(&within));
prop_assert_eq!(set(&a).outside(&set(&b)), set(&outside));
        let leaves = a.iter().filter(|path| a.iter().filter(|other| path.covers(other)).count() == 1);
        prop_assert_eq!(set(&a).leaves(), leaves.cloned().collect::<Vec<_>>());
        prop_assert_eq!(set(&a).paths(), Vec::from_iter(a));
    }

    #[test]
    fn a_canonical_quantity_keeps_its_amount(
        whole in 0..1_000_000,
        fraction in 0..2000,
        suffix in select(vec!["", "m", "k", "G", "Ki", "Gi", "e2", "E-7"]),
        other in text(),
    ) {
        let written = format!("{whole}.{fraction}{suffix}");
        let canonical = canonical_quantity(&written).unwrap();
        prop_assert!(compare_quantities(&written, &canonical).unwrap().is_eq());
        prop_assert_eq!(compare_quantities(&written, &other).is_some(), canonical_quantity(&other).is_some());
    }

    #[test]
    fn a_repeated_apply_changes_nothing(history in history(), spec in spec()) {
        let scenario = replay(history).force("web", spec.clone());
        prop_assert_eq!(&scenario.attempt("web", &shop(spec)).unwrap(), scenario.object());
    }

    #[test]
    fn applying_what_was_extracted_changes_nothing(history in history(), spec in spec()) {
        let scenario = replay(history).force("last", spec.clone()).fill_defaults();
        let entry = scenario.owners().entries.into_iter().find(|entry| entry.manager.name == "last").unwrap();
        let extracted = scenario.schema.extract(scenario.object(), &entry.fields);
        prop_assert_eq!(&extracted["spec"], &spec);
        prop_assert_eq!(&scenario.attempt("last", &shop(extracted["spec"].clone())).unwrap(), scenario.object());
    }

    #[test]
    fn a_diff_is_empty_only_between_equals_whatever_their_shape(a in junk(), b in junk()) {
        let (a, b) = (shop(a), shop(b));
        prop_assert_eq!(shop_schema().diff(&a, &b).is_empty(), a == b);
    }

    #[test]
    fn apply_refuses_just_what_check_reports_whatever_is_live(live in junk(), spec in junk()) {
        let scenario = Scenario::new().update_object("maker", shop(live));
        let fits = scenario.schema.check(&shop(spec.clone())).is_empty();
        let outcome = scenario.attempt("web", &shop(spec));
        prop_assert_eq!(matches!(outcome, Err(applyd_merge::ApplyFailure::Violations(_))), !fits);
    }
}
