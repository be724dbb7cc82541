//! Identifiers from any text. They are ASCII, which every compiler and file system reads alike.

use std::collections::HashMap;

use crate::model::Field;

/// Leaves room for a suffix within the 255 bytes of a file name.
const MAX_LENGTH: usize = 160;

/// `podIPs` as `pod_ips`.
pub fn snake(text: &str) -> String {
    finish(words(text).join("_").to_ascii_lowercase(), "n")
}

/// `podIPs` as `PodIPs`.
pub fn pascal(text: &str) -> String {
    let capitalized = words(text).into_iter().map(|word| {
        let (first, rest) = word.split_at(1);
        first.to_ascii_uppercase() + rest
    });
    finish(capitalized.collect(), "N")
}

fn finish(mut name: String, before_digit: &str) -> String {
    if name.starts_with(|c: char| c.is_ascii_digit()) {
        name.insert_str(0, before_digit);
    }
    name.truncate(MAX_LENGTH);
    name
}

/// At least one word, and none empty. Text without letters or digits, such as the enum value `!=`, is spelled out.
pub fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for run in text
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|run| !run.is_empty())
    {
        let mut start = 0;
        for end in (1..run.len())
            .filter(|&at| starts_word(&run.as_bytes()[at - 1..]))
            .chain([run.len()])
        {
            words.push(&run[start..end]);
            start = end;
        }
    }
    if words.is_empty() {
        words.extend(text.chars().filter_map(symbol));
    }
    if words.is_empty() {
        words.push(if text.is_empty() { "empty" } else { "unnamed" });
    }
    words
}

/// Whether a word starts at the second of these characters.
fn starts_word(text: &[u8]) -> bool {
    match text {
        [b'a'..=b'z' | b'0'..=b'9', b'A'..=b'Z', ..] => true,
        // The ends of IPs and IPv6.
        [_, _, b's'] | [_, _, b's', b'A'..=b'Z', ..] | [_, _, b'v', b'0'..=b'9', ..] => false,
        [_, b'A'..=b'Z', b'a'..=b'z', ..] => true,
        _ => false,
    }
}

fn symbol<'a>(c: char) -> Option<&'a str> {
    Some(match c {
        '=' => "equal",
        '!' => "not",
        '~' => "tilde",
        '<' => "less",
        '>' => "greater",
        '*' => "star",
        '+' => "plus",
        '-' => "minus",
        _ => return None,
    })
}

/// Hands out names that differ by more than case, as the names of files must.
pub struct Scope {
    reserved: &'static str,
    /// How often each name was asked for.
    taken: HashMap<String, usize>,
}

impl Scope {
    /// `reserved` is a list of words with spaces between them.
    pub fn new(reserved: &'static str) -> Self {
        Self {
            reserved,
            taken: HashMap::new(),
        }
    }

    pub fn is_free(&self, name: &str) -> bool {
        !self.taken.contains_key(&name.to_ascii_lowercase())
    }

    /// The name itself, `name_` for a reserved word, or `name_2` and so on if it is taken.
    pub fn claim(&mut self, name: &str) -> String {
        let is_reserved = self.reserved.split_whitespace().any(|word| word == name);
        let mut claimed = if is_reserved {
            format!("{name}_")
        } else {
            name.to_owned()
        };
        let wanted = claimed.to_ascii_lowercase();
        while !self.is_free(&claimed) {
            let count = self.taken.entry(wanted.clone()).or_default();
            *count += 1;
            claimed = format!("{name}_{count}");
        }
        self.taken.insert(claimed.to_ascii_lowercase(), 1);
        claimed
    }

    /// A name for each field, in their order. Of `max-age` and `maxAge`, the conventional one has first choice.
    pub fn claim_fields(&mut self, fields: &[Field], spell: fn(&str) -> String) -> Vec<String> {
        let is_camel_case = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_lowercase())
                && name.chars().all(|c| c.is_ascii_alphanumeric())
        };
        let mut names = vec![String::new(); fields.len()];
        let mut turns: Vec<_> = fields.iter().zip(&mut names).collect();
        turns.sort_by_key(|(field, _)| !is_camel_case(field.name));
        for (field, name) in turns {
            *name = self.claim(&spell(field.name));
        }
        names
    }
}
