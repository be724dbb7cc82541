//! Manifests as people really have them.

use crate::prelude::*;

#[test]
fn json_escapes_and_control_characters_are_stored_exactly() {
    let scene = scene();
    let case = Case::new(&scene, "json-escapes");
    for (number, name, text) in [
        (1, "emoji", "🚀"),
        (2, "slash", "a/b"),
        (3, "del", "a\u{7f}b"),
        (4, "next-line", "a\u{85}b"),
    ] {
        scene.apply(case.text(number)).gives(Created);
        assert_eq!(scene.cluster.get(&note(name))["data"]["text"], text);
        scene.apply(case.text(number)).gives(Unchanged);
    }
}

#[test]
fn every_character_that_yaml_treats_specially_survives_in_values_and_keys() {
    let scene = scene();
    let case = Case::new(&scene, "yaml-scalars");
    install(&scene, &case.object(4));
    let specials = ('\0'..='\u{a0}').chain([
        '\u{2028}', '\u{2029}', '\u{feff}', '\u{fffe}', '\u{ffff}', '😀',
    ]);
    let text: String = specials.flat_map(|special| [special, ' ']).collect();
    let spec = json!({"text": text, "a \u{2028} key": 1, "k".repeat(1100): 2});
    let bag = case
        .object(5)
        .with(json!({"spec": null}))
        .with_spec(spec.clone());

    scene.apply(&bag).gives(Created);
    assert_eq!(scene.cluster.get(&bag)["spec"], spec);
}

#[test]
fn plain_scalars_mean_what_they_mean_to_kubectl() {
    let scene = scene();
    let case = Case::new(&scene, "yaml-scalars");
    scene
        .apply([1, 2, 4, 5].map(|number| case.text(number)))
        .gives(Created);

    let volume = &scene.cluster.get(&deployment("shop"))["spec"]["template"]["spec"]["volumes"][0];
    assert_eq!(volume["configMap"]["defaultMode"], 288);
    let strings = json!({
        "matcher": "=", "day": "2024-01-02", "moment": "2024-01-02T03:04:05Z", "clock": "12:30",
        "true": "key-is-a-boolean",
    });
    assert_eq!(scene.cluster.get(&note("strings"))["data"], strings);
    let spec = &scene.cluster.get(&case.object(5))["spec"];
    assert_eq!(
        spec["words"],
        json!([true, false, true, false, true, false, null])
    );
    assert_eq!(
        spec["numbers"],
        json!([288, 288, 89, 31, 3, 1000, 1000, 1, 1.1])
    );
    assert_eq!(
        (&spec["big"][0], &spec["big"][1]),
        (&json!(9007199254740993_i64), &json!(i64::MAX))
    );
    scene.apply(case.text(5)).gives(Unchanged);
}

#[test]
fn a_64_bit_integer_never_passes_through_a_double() {
    let scene = scene();
    let case = Case::new(&scene, "yaml-scalars");
    install(&scene, &case.object(4));
    let bag = |id: i64| {
        object(&format!("{}/v1", scene.group), "Bag", "sample").with_spec(json!({"id": id}))
    };
    scene.apply(bag(9007199254740992)).gives(Created);

    let outcome = scene
        .apply(bag(9007199254740993))
        .return_objects()
        .gives(Configured);
    outcome.has_changes(&[".spec.id: 9007199254740992 -> 9007199254740993"]);
    assert_eq!(outcome.object()["spec"]["id"], 9007199254740993_i64);
    assert_eq!(extract(&scene, &bag(0))["spec"]["id"], 9007199254740993_i64);
}

#[test]
fn a_bare_word_where_a_string_belongs_is_invalid_and_the_cure_is_to_quote_it() {
    let scene = scene();
    let text = Case::new(&scene, "yaml-scalars").text(3);
    for bare in ["no", "1.10", "true"] {
        let text = text.replace("country: no", &format!("country: {bare}"));
        scene
            .apply(text)
            .fails(Invalid)
            .at(&[".data.country"])
            .says("quote")
            .is_final();
    }
}

#[test]
fn merge_keys_empty_documents_lists_a_bom_and_crlf_give_what_kubectl_gives() {
    let scene = scene();
    let case = Case::new(&scene, "yaml-stream-shapes");
    scene.apply(case.text(1)).gives(Created).has_no_warnings();
    assert_eq!(
        scene.cluster.get(&note("merged"))["data"],
        json!({"team": "blue", "tier": "high"})
    );

    let three = [
        ("ConfigMap/first", Created),
        ("ConfigMap/second", Created),
        ("ConfigMap/third", Created),
    ];
    scene.apply(case.text(2)).succeeds().has_actions(&three);

    let two = [
        ("ConfigMap/windows-a", Created),
        ("ConfigMap/windows-b", Created),
    ];
    scene.apply(case.text(3)).succeeds().has_actions(&two);
    assert_eq!(
        scene.cluster.get(&note("windows-a"))["data"]["script"],
        "one\ntwo\n"
    );
}

#[test]
fn a_repeated_key_keeps_its_last_value_with_a_warning() {
    let scene = scene();
    scene
        .apply(Case::new(&scene, "yaml-stream-shapes").text(4))
        .gives(Created)
        .warns("colour");
    assert_eq!(
        scene.cluster.get(&note("repeated"))["data"]["colour"],
        "green"
    );
}

#[test]
fn a_typed_list_is_its_items() {
    let scene = scene();
    let list = json!({"apiVersion": "v1", "kind": "ConfigMapList", "items": [note("first"), note("second")]});
    scene
        .apply(list)
        .succeeds()
        .has_actions(&[("ConfigMap/first", Created), ("ConfigMap/second", Created)]);
}

#[test]
fn an_exact_duplicate_is_applied_once_with_a_warning() {
    let scene = scene();
    let outcome = scene.apply([note("twice"), note("twice")]).gives(Created);
    assert_eq!(outcome.result().warnings.len(), 1, "{outcome}");
}
