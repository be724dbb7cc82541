//! What the keywords of OpenAPI ask of a value and of its parts.

use applyd_merge::{Logic, Node, go_quote};
use serde_json::Value;

use crate::{
    invalid::{Invalid, NO_FIELD},
    limits::{check_limits, check_type},
    place::{MapKeys, Place},
};

pub(super) fn check_values(place: &Place, causes: &mut Vec<Invalid>) {
    let Place {
        node, value, field, ..
    } = place;
    if place.is_unchanged() {
        return;
    }

    // Metadata has its own validator, and a schema can only limit its names.
    if node.is_metadata() {
        for part in place.parts(MapKeys::Dotted) {
            if part.node.constraints().is_some() {
                check_values(&part, causes);
            }
        }
        return;
    }

    causes.extend(check_type(*node, value, field));
    if !value.is_null()
        && let Some(logic) = node.logic()
    {
        check_logic(place, &logic, causes);
    }
    check_limits(*node, value, field, causes);

    for part in place.parts(MapKeys::Dotted) {
        check_values(&part, causes);
    }

    check_required(place, causes);
}

fn check_required(place: &Place, causes: &mut Vec<Invalid>) {
    let (Some(constraints), Value::Object(fields)) = (place.node.constraints(), place.value) else {
        return;
    };

    for name in &constraints.required {
        if !fields.contains_key(name) {
            let field = place.field_named(name, MapKeys::Dotted);
            causes.push(Invalid::required(&field));
        }
    }
}

fn check_logic(place: &Place, logic: &Logic<Node>, causes: &mut Vec<Invalid>) {
    let mut fail = |demand: &str, details: Vec<Invalid>| {
        let detail = format!("{} {demand}", go_quote(&place.field));
        causes.push(Invalid::value(NO_FIELD, &"".into(), &detail));
        causes.extend(details);
    };

    let any_of = outcomes(place, &logic.any_of);
    if !any_of.is_empty() && passed(&any_of) == 0 {
        fail("fits no schema of its anyOf", closest(any_of));
    }

    let one_of = outcomes(place, &logic.one_of);
    match passed(&one_of) {
        0 if !one_of.is_empty() => fail(
            "fits no schema of its oneOf, and has to fit exactly one",
            closest(one_of),
        ),
        count @ 2.. => fail(
            &format!("fits {count} schemas of its oneOf, and has to fit exactly one"),
            Vec::new(),
        ),
        _ => {}
    }

    let all_of = outcomes(place, &logic.all_of);
    if passed(&all_of) < all_of.len() {
        fail("does not fit every schema of its allOf", all_of.concat());
    }

    if logic.not.is_some_and(|not| outcome(place, not).is_empty()) {
        fail("fits the schema of its not", Vec::new());
    }
}

/// What another schema holds against the value.
fn outcome(place: &Place, node: Node) -> Vec<Invalid> {
    let place = Place {
        node,
        old: None,
        ..place.clone()
    };

    let mut causes = Vec::new();
    check_values(&place, &mut causes);
    causes
}

fn outcomes(place: &Place, nodes: &[Node]) -> Vec<Vec<Invalid>> {
    nodes.iter().map(|node| outcome(place, *node)).collect()
}

fn passed(outcomes: &[Vec<Invalid>]) -> usize {
    outcomes.iter().filter(|causes| causes.is_empty()).count()
}

fn closest(outcomes: Vec<Vec<Invalid>>) -> Vec<Invalid> {
    outcomes
        .into_iter()
        .min_by_key(Vec::len)
        .unwrap_or_default()
}
