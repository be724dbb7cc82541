//! YAML events to values, with anchors and merge keys, within a budget.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::mem;

use granit_parser::{ErrorKind, Event, Marker, Options, Parser, ScalarStyle, StrInput, Tag};
use serde_json::{Map, Value};

use crate::error::Fault;
use crate::hint;
use crate::limits::{Budget, Exceeded, Limits, cost};
use crate::parsed::{Parsed, Repeats, Section};
use crate::scalar::Scalar;

/// The memory that anchors and aliases may copy in one document. It is far below the whole budget,
/// so that an alias bomb is refused before it has taken much time.
const MAX_COPIED: usize = 64 << 20;

/// What `!!` stands for.
const YAML_TAGS: &str = "tag:yaml.org,2002:";

pub(crate) fn parse(section: Section<'_>, budget: &mut Budget) -> Result<Vec<Parsed>, Fault> {
    let is_control = |byte: u8| byte.is_ascii_control() && !matches!(byte, b'\t' | b'\n' | b'\r');
    if let Some(at) = section.text.bytes().position(is_control) {
        let message =
            "invalid YAML: a control character must be written as an escape in double quotes";
        return Err(Fault::unreadable(section.offset + at, message));
    }
    let mut options = Options::default();
    options.set_emit_comments(false);
    Loader {
        parser: Parser::new_from_str_with_options(section.text, options),
        section,
        budget,
        at: 0,
        anchors: HashMap::new(),
        copied: 0,
        size: Size::default(),
        item_offsets: Vec::new(),
        repeats: Repeats::default(),
    }
    .documents()
}

/// What a copy of some values would cost.
#[derive(Clone, Copy, Default)]
struct Size {
    text: usize,
    memory: usize,
    /// The most maps and lists around any one value.
    depth: usize,
}

/// A scalar stays unresolved until it is known to be a key or a value.
#[derive(Clone)]
enum Node {
    Scalar(Scalar),
    Collection(Value),
}

struct Loader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    section: Section<'a>,
    budget: &'a mut Budget,
    /// Where in the section the latest event starts.
    at: usize,
    anchors: HashMap<usize, (Node, Size)>,
    copied: usize,
    /// Of what has been read of the innermost open node.
    size: Size,
    item_offsets: Vec<usize>,
    repeats: Repeats,
}

/// Where a node is.
#[derive(Clone, Copy)]
struct Place {
    /// How many maps and lists are around it.
    depth: usize,
    /// It is the document or its `items`, so its own items may be objects.
    holds_objects: bool,
}

impl Place {
    fn inside(self) -> Self {
        Self {
            depth: self.depth + 1,
            holds_objects: false,
        }
    }
}

impl<'a> Loader<'a> {
    fn documents(mut self) -> Result<Vec<Parsed>, Fault> {
        let mut documents = Vec::new();
        loop {
            match self.next()? {
                Event::StreamEnd { .. } => return Ok(documents),
                Event::DocumentStart { .. } => {
                    self.spend(0, cost::DOCUMENT)?;
                    let event = self.next()?;
                    let offset = self.offset();
                    let value = self.value(
                        event,
                        Place {
                            depth: 0,
                            holds_objects: true,
                        },
                    )?;
                    let (item_offsets, repeats) = (
                        mem::take(&mut self.item_offsets),
                        mem::take(&mut self.repeats),
                    );
                    documents.push(Parsed {
                        value,
                        offset,
                        item_offsets,
                        repeats,
                    });
                }
                _ => {}
            }
        }
    }

    fn next(&mut self) -> Result<Event<'a>, Fault> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => {
                self.move_to(span.start);
                Ok(event)
            }
            Some(Err(error)) => {
                self.move_to(*error.marker());
                if *error.kind() == ErrorKind::TabInPlainScalar {
                    self.at = hint::next_tab_indent(self.section.text, self.at).unwrap_or(self.at);
                }
                Err(match error.kind() {
                    ErrorKind::RecursionLimitExceeded => {
                        Exceeded::Depth(Limits::DEEPEST).at(self.offset())
                    }
                    kind => self.invalid(&hint::for_yaml(kind, self.section.text, self.at)),
                })
            }
            None => Err(self.invalid("the text ends in the middle of a value")),
        }
    }

    fn value(&mut self, event: Event<'a>, place: Place) -> Result<Value, Fault> {
        match self.node(event, place)? {
            Node::Scalar(scalar) => scalar.into_value().map_err(|cause| self.invalid(cause)),
            Node::Collection(value) => Ok(value),
        }
    }

    fn key(&mut self, event: Event<'a>, place: Place) -> Result<String, Fault> {
        let at = self.at;
        if matches!(event.scalar(), Some((text, style)) if style.is_plain() && text.starts_with('\u{a0}'))
        {
            return Err(
                self.invalid("a line is indented with no-break spaces; YAML needs plain ones")
            );
        }
        let key = match self.node(event, place)? {
            Node::Scalar(scalar) => scalar.into_key(),
            Node::Collection(_) => {
                Err(hint::for_line(self.section.text, at).unwrap_or("a key is a map or a list"))
            }
        };
        self.at = at;
        key.map_err(|cause| self.invalid(cause))
    }

    fn node(&mut self, event: Event<'a>, place: Place) -> Result<Node, Fault> {
        let anchor = event.anchor_id();
        let outer = mem::take(&mut self.size);
        let node = match event {
            Event::Scalar {
                value, style, tag, ..
            } => Node::Scalar(self.scalar(value, style, tag.as_deref())?),
            Event::SequenceStart { .. } => Node::Collection(self.list(place)?),
            Event::MappingStart { .. } => Node::Collection(self.map(place)?),
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, place)?,
            _ => return Err(self.invalid("a value is missing")),
        };
        let size = self.size;
        if let Some(anchor) = anchor {
            self.spend_copy(size.memory + cost::ANCHOR)?;
            self.anchors.insert(anchor, (node.clone(), size));
        }
        self.size = Size {
            text: outer.text + size.text,
            memory: outer.memory + size.memory,
            depth: outer.depth.max(size.depth),
        };
        Ok(node)
    }

    fn scalar(
        &mut self,
        text: Cow<'_, str>,
        style: ScalarStyle,
        tag: Option<&Tag>,
    ) -> Result<Scalar, Fault> {
        self.spend(text.len() + 1, cost::string(&text))?;
        let owned = |text: Cow<'_, str>| text.into_owned().into_boxed_str().into_string();
        match tag.map(|tag| tag.suffix_in_namespace(YAML_TAGS)) {
            Some(Some(tag)) => {
                Scalar::tagged(&tag, owned(text)).map_err(|cause| self.invalid(cause))
            }
            None if style.is_plain() => {
                Ok(Scalar::implied_by(&text).unwrap_or_else(|| Scalar::Text(owned(text))))
            }
            _ => Ok(Scalar::Text(owned(text))),
        }
    }

    fn list(&mut self, place: Place) -> Result<Value, Fault> {
        self.allow_nesting(place.depth + 1)?;
        let mut items = Vec::new();
        let mut offsets = Vec::new();
        loop {
            let event = self.next()?;
            if matches!(event, Event::SequenceEnd { .. }) {
                break;
            }
            if place.holds_objects {
                offsets.push(self.offset());
            }
            self.spend(1, cost::list_item(items.len()))?;
            items.push(self.value(event, place.inside())?);
        }
        if place.holds_objects {
            self.item_offsets = offsets;
        }
        self.size.depth += 1;
        Ok(Value::Array(items))
    }

    fn map(&mut self, place: Place) -> Result<Value, Fault> {
        self.allow_nesting(place.depth + 1)?;
        let mut map = Map::new();
        // Overriding one of these is what a merge key is for, and no repeat.
        let mut merged = HashSet::new();
        loop {
            let event = self.next()?;
            if matches!(event, Event::MappingEnd { .. }) {
                break;
            }
            if is_merge_key(&event) {
                // Unlike the YAML specification, kubectl lets a merge override the keys before it.
                for (key, value) in self.merge_sources(place)?.into_iter().rev().flatten() {
                    self.spend(0, cost::string(&key) + cost::map_entry(map.len()))?;
                    merged.insert(key.clone());
                    map.insert(key, value);
                }
                continue;
            }
            let key = self.key(event, place.inside())?;
            if map.contains_key(&key) && !merged.remove(&key) {
                self.repeats.record(&key, self.offset(), place.depth + 1);
            }
            self.spend(1, cost::map_entry(map.len()))?;
            let event = self.next()?;
            let holds_objects = place.depth == 0 && key == "items";
            map.insert(
                key,
                self.value(
                    event,
                    Place {
                        holds_objects,
                        ..place.inside()
                    },
                )?,
            );
        }
        self.size.depth += 1;
        Ok(Value::Object(map))
    }

    fn merge_sources(&mut self, place: Place) -> Result<Vec<Map<String, Value>>, Fault> {
        let event = self.next()?;
        let sources = match self.value(event, place.inside())? {
            Value::Array(sources) => sources,
            source => vec![source],
        };
        let as_map = |source| match source {
            Value::Object(map) => Ok(map),
            _ => Err(self.invalid("the merge key << takes a map or a list of maps")),
        };
        sources.into_iter().map(as_map).collect()
    }

    fn alias(&mut self, anchor: usize, place: Place) -> Result<Node, Fault> {
        // The parser knows the anchor, so if it is not here, its node is still open.
        let Some((node, size)) = self.anchors.remove(&anchor) else {
            return Err(self.invalid("an alias is inside its own anchor"));
        };
        self.allow_nesting(place.depth + size.depth)?;
        self.budget
            .spend_expansion(size.text)
            .map_err(|limit| limit.at(self.offset()))?;
        self.spend_copy(size.memory)?;
        self.size = size;
        self.anchors.insert(anchor, (node.clone(), size));
        Ok(node)
    }

    /// Pays for memory. The text was paid for as a whole, and counts again only in a copy.
    fn spend(&mut self, text: usize, memory: usize) -> Result<(), Fault> {
        self.size.text += text;
        self.size.memory += memory;
        self.budget
            .spend_memory(memory)
            .map_err(|limit| limit.at(self.offset()))
    }

    fn spend_copy(&mut self, memory: usize) -> Result<(), Fault> {
        self.copied += memory;
        if self.copied > MAX_COPIED {
            return Err(Exceeded::Aliases(MAX_COPIED).at(self.offset()));
        }
        self.budget
            .spend_memory(memory)
            .map_err(|limit| limit.at(self.offset()))
    }

    fn allow_nesting(&self, collections: usize) -> Result<(), Fault> {
        self.budget
            .allow_nesting(collections)
            .map_err(|limit| limit.at(self.offset()))
    }

    fn move_to(&mut self, marker: Marker) {
        self.at = marker.byte_offset().unwrap_or(self.at);
    }

    fn offset(&self) -> usize {
        self.section.offset + self.at
    }

    fn invalid(&self, cause: &str) -> Fault {
        Fault::unreadable(self.offset(), format!("invalid YAML: {cause}"))
    }
}

fn is_merge_key(event: &Event<'_>) -> bool {
    let Some(("<<", style)) = event.scalar() else {
        return false;
    };
    event.tag().map_or(style.is_plain(), |tag| {
        tag.suffix_in_namespace(YAML_TAGS)
            .is_some_and(|suffix| suffix == "merge")
    })
}
