//! Draws a random value from a template.
//!
//! A key's mark says how often it is drawn: `key!` always, `key` always in a whole manifest and
//! mostly in a partial one, `key?` half of the time, `key??` less and `key???` seldom.
//!
//! | Choice | Gives |
//! |---|---|
//! | `$oneOf` | any one of its items |
//! | `$mostly` | its first item, and now and then another |
//! | `$someOf` | a list of some of its items, in any order |
//! | `$allOf` | a list of all its items, in any order |
//! | `$sometimes`, `$rarely` | a list's item, or nothing |

use fastrand::Rng;
use serde_json::Value;

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Whole,
    Partial,
}

pub fn draw(template: &Value, extent: Extent, rng: &mut Rng) -> Value {
    draw_item(template, extent, rng).expect("only a list's item may be left out")
}

fn draw_item(template: &Value, extent: Extent, rng: &mut Rng) -> Option<Value> {
    let fields = match template {
        Value::Object(fields) => fields,
        Value::Array(items) => {
            return Some(
                items
                    .iter()
                    .filter_map(|it| draw_item(it, extent, rng))
                    .collect(),
            );
        }
        scalar => return Some(scalar.clone()),
    };
    if let Some((choice, options)) = fields.iter().find(|(key, _)| key.starts_with('$')) {
        return draw_item(&choose(choice, options, rng)?, extent, rng);
    }
    let drawn = fields.iter().filter_map(|(key, value)| {
        let name = key.trim_end_matches(['!', '?']);
        let chance = match &key[name.len()..] {
            "" if extent == Extent::Partial => 0.75,
            "?" => 0.5,
            "??" => 0.25,
            "???" => 0.04,
            _ => 1.0,
        };
        (rng.f32() < chance).then(|| (name, draw(value, extent, rng)))
    });
    Some(drawn.collect())
}

fn choose(choice: &str, options: &Value, rng: &mut Rng) -> Option<Value> {
    let mut items = options.as_array().cloned().unwrap_or_default();
    match choice {
        "$sometimes" => rng.bool().then(|| options.clone()),
        "$rarely" => (rng.f32() < 0.1).then(|| options.clone()),
        "$mostly" if rng.f32() < 0.8 => items.into_iter().next(),
        "$mostly" | "$oneOf" => rng.choice(items),
        "$someOf" | "$allOf" => {
            items.retain(|_| choice == "$allOf" || rng.f32() < 0.6);
            rng.shuffle(&mut items);
            Some(items.into())
        }
        _ => panic!("there is no choice called {choice}"),
    }
}
