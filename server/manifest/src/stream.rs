//! Cuts a text into documents, and gives each to the parser for its syntax.

use crate::error::{ErrorKind, Fault};
use crate::limits::{Budget, cost};
use crate::parsed::{BOM, Parsed, Section};
use crate::{hint, json, yaml};

/// Hands each top-level value of the text to `accept`, which may end the reading with a fault.
pub(crate) fn parse(
    text: &str,
    budget: &mut Budget,
    mut accept: impl FnMut(Parsed, &mut Budget) -> Result<(), Fault>,
) -> Result<(), Fault> {
    budget.spend_text(text.len()).map_err(|limit| limit.at(0))?;

    for section in sections(text) {
        for parsed in parse_section(section, budget)? {
            accept(parsed, budget)?;
        }
    }

    Ok(())
}

/// The text between `---` lines, without what has no content. Like kubectl, this cuts before it
/// parses, so JSON and YAML documents can share a stream.
fn sections(text: &str) -> impl Iterator<Item = Section<'_>> {
    let mut start = 0;
    let markers = text
        .match_indices("---")
        .map(|(at, _)| at)
        .filter(|at| is_marker(text, *at));

    markers.chain([text.len()]).filter_map(move |end| {
        let section = without_directive(text.get(start..end)?.trim_end_matches(BOM));
        let skipped: usize = section
            .split_inclusive('\n')
            .take_while(|line| is_filler(line))
            .map(str::len)
            .sum();
        let content = section.get(skipped..)?.trim_start_matches(BOM);
        let offset = start + section.len() - content.len();

        start = end + "---".len();
        (!content.is_empty()).then_some(Section {
            text: content,
            offset,
        })
    })
}

fn is_marker(text: &str, at: usize) -> bool {
    let Some((before, after)) = text.split_at_checked(at) else {
        return false;
    };

    matches!(
        before.trim_end_matches(BOM).bytes().next_back(),
        None | Some(b'\n')
    ) && matches!(
        after.as_bytes().get("---".len()),
        None | Some(b' ' | b'\t' | b'\r' | b'\n' | b'#')
    )
}

/// A `%YAML` line before a `---` belongs to the next document, and changes nothing in it.
fn without_directive(section: &str) -> &str {
    let last_line = section
        .trim_ascii_end()
        .rsplit('\n')
        .next()
        .unwrap_or_default();

    if last_line.trim_start_matches(BOM).starts_with("%YAML ") {
        section
            .trim_ascii_end()
            .strip_suffix(last_line)
            .unwrap_or(section)
    } else {
        section
    }
}

fn is_filler(line: &str) -> bool {
    let line = line.trim_start_matches(BOM).trim_ascii();
    // A lone CR ends a line too, so content may follow a comment.
    line.is_empty() || (line.starts_with('#') && !line.contains('\r'))
}

fn parse_section(section: Section<'_>, budget: &mut Budget) -> Result<Vec<Parsed>, Fault> {
    budget
        .spend_memory(cost::DOCUMENT)
        .map_err(|limit| limit.at(section.offset))?;

    let Some(inside) = section.text.trim_ascii_start().strip_prefix(['{', '[']) else {
        return yaml::parse(section, budget);
    };

    let unspent = *budget;
    let not_json = match json::parse(section, budget) {
        Err(fault) if fault.kind == ErrorKind::Unreadable => fault,
        outcome => return outcome,
    };

    // YAML's flow style starts as JSON does. If it is neither, quotes show which was meant.
    *budget = unspent;
    let meant_as_json = inside
        .trim_start_matches(['{', '[', ' ', '\t', '\r', '\n'])
        .starts_with('"');
    let rest = section
        .text
        .get(not_json.offset.saturating_sub(section.offset)..)
        .unwrap_or_default();
    if meant_as_json && hint::starts_comment(rest) {
        // YAML would take the comment for a part of the key or value next to it.
        return Err(not_json);
    }

    yaml::parse(section, budget).map_err(|not_yaml| {
        if meant_as_json && not_yaml.kind == ErrorKind::Unreadable {
            not_json
        } else {
            not_yaml
        }
    })
}
