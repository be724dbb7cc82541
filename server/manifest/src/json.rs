//! JSON to values, within a budget and with an eye on repeated keys.

use std::fmt;

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::map::Entry;
use serde_json::value::RawValue;
use serde_json::{Deserializer, Map, Value};

use crate::error::Fault;
use crate::limits::{Budget, Exceeded, cost};
use crate::parsed::{BOM, Parsed, Repeats, Section};
use crate::{hint, list, number};

/// Reads one or more values, written one after the other.
pub(crate) fn parse(section: Section<'_>, budget: &mut Budget) -> Result<Vec<Parsed>, Fault> {
    let mut values = Vec::new();
    let mut rest = section.text;
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\r', '\n', BOM]);
        if rest.is_empty() {
            return Ok(values);
        }
        let offset = section.offset + section.text.len() - rest.len();
        let (parsed, length) = parse_first(Section { text: rest, offset }, budget)?;
        values.push(parsed);
        rest = rest.get(length..).unwrap_or_default();
    }
}

fn parse_first(section: Section<'_>, budget: &mut Budget) -> Result<(Parsed, usize), Fault> {
    budget
        .spend_memory(cost::DOCUMENT)
        .map_err(|limit| limit.at(section.offset))?;
    let mut state = State {
        section,
        budget,
        exceeded: None,
        repeats: Repeats::default(),
        key_offset: section.offset,
    };
    let mut deserializer = Deserializer::from_str(section.text);
    let value = Node {
        state: &mut state,
        depth: 0,
    }
    .deserialize(&mut deserializer)
    .map_err(|error| state.fault(&error))?;
    let length = deserializer.into_iter::<de::IgnoredAny>().byte_offset();
    let item_offsets = item_offsets(section, &value);
    Ok((
        Parsed {
            value,
            offset: section.offset,
            item_offsets,
            repeats: state.repeats,
        },
        length,
    ))
}

/// A visitor is not told where it is, so a list is skimmed once more for its items' places.
fn item_offsets(section: Section<'_>, value: &Value) -> Vec<usize> {
    #[derive(Deserialize)]
    struct List<'a> {
        #[serde(borrow)]
        items: Vec<&'a RawValue>,
    }

    let mut deserializer = Deserializer::from_str(section.text);
    let items = match value {
        Value::Array(_) => Vec::deserialize(&mut deserializer),
        Value::Object(map) if list::is_list(map) => {
            List::deserialize(&mut deserializer).map(|list| list.items)
        }
        _ => return Vec::new(),
    };
    items
        .unwrap_or_default()
        .iter()
        .map(|item| offset_of(item.get(), section))
        .collect()
}

/// Where a slice of the section's text starts.
fn offset_of(slice: &str, section: Section<'_>) -> usize {
    section.offset
        + slice
            .as_ptr()
            .addr()
            .saturating_sub(section.text.as_ptr().addr())
}

struct State<'a> {
    section: Section<'a>,
    budget: &'a mut Budget,
    /// Kept here because serde's errors carry only text.
    exceeded: Option<Exceeded>,
    repeats: Repeats,
    /// Where the latest key without escapes is.
    key_offset: usize,
}

impl State<'_> {
    fn check<E: de::Error>(&mut self, outcome: Result<(), Exceeded>) -> Result<(), E> {
        outcome.map_err(|limit| E::custom(self.exceeded.insert(limit)))
    }

    fn spend<E: de::Error>(&mut self, memory: usize) -> Result<(), E> {
        let outcome = self.budget.spend_memory(memory);
        self.check(outcome)
    }

    fn fault(&self, error: &serde_json::Error) -> Fault {
        let earlier_lines = self
            .section
            .text
            .split_inclusive('\n')
            .take(error.line().saturating_sub(1));
        let at = earlier_lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        let offset = self.section.offset + at;
        if let Some(limit) = self.exceeded {
            return limit.at(offset);
        }
        // The parser's syntax errors are fixed phrases, followed by a place that is only relative.
        let message = error.to_string();
        let cause = match message.split(" at line ").next().unwrap_or_default() {
            "recursion limit exceeded" => {
                return Exceeded::Depth(crate::Limits::DEEPEST).at(offset);
            }
            _ if error.is_eof() => "the text ends in the middle of a value",
            cause => hint::for_line(self.section.text, at).unwrap_or(cause),
        };
        Fault::unreadable(offset, format!("invalid JSON: {cause}"))
    }
}

/// Builds the value inside `depth` maps and lists.
struct Node<'s, 'a> {
    state: &'s mut State<'a>,
    depth: usize,
}

impl<'de> DeserializeSeed<'de> for Node<'_, '_> {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Node<'_, '_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, boolean: bool) -> Result<Value, E> {
        Ok(boolean.into())
    }

    fn visit_i64<E>(self, integer: i64) -> Result<Value, E> {
        Ok(integer.into())
    }

    fn visit_u64<E>(self, integer: u64) -> Result<Value, E> {
        Ok(number::from_unsigned(integer))
    }

    fn visit_f64<E>(self, float: f64) -> Result<Value, E> {
        Ok(number::from_float(float))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        self.state.spend(cost::string(text))?;
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let (state, depth) = (self.state, self.depth + 1);
        state.check(state.budget.allow_nesting(depth))?;
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(Node { state, depth })? {
            state.spend(cost::list_item(items.len()))?;
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let (state, depth) = (self.state, self.depth + 1);
        state.check(state.budget.allow_nesting(depth))?;
        let mut map = Map::new();
        while let Some(key) = access.next_key_seed(Key(state))? {
            state.spend(cost::string(&key) + cost::map_entry(map.len()))?;
            match map.entry(key) {
                Entry::Vacant(entry) => {
                    entry.insert(access.next_value_seed(Node { state, depth })?);
                }
                Entry::Occupied(mut entry) => {
                    state.repeats.record(entry.key(), state.key_offset, depth);
                    entry.insert(access.next_value_seed(Node { state, depth })?);
                }
            }
        }
        Ok(Value::Object(map))
    }
}

/// Reads a key, and notes where it is.
struct Key<'s, 'a>(&'s mut State<'a>);

impl<'de> DeserializeSeed<'de> for Key<'_, '_> {
    type Value = String;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<String, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<'de> Visitor<'de> for Key<'_, '_> {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_borrowed_str<E>(self, key: &'de str) -> Result<String, E> {
        self.0.key_offset = offset_of(key, self.0.section);
        Ok(key.to_owned())
    }

    fn visit_str<E>(self, key: &str) -> Result<String, E> {
        Ok(key.to_owned())
    }
}
