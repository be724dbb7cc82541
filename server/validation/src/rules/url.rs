//! URLs in rules. The library reads them as a browser does, and so drops a default port and adds a path.
//! The server keeps each part as it is written.

use std::sync::LazyLock;

use kube_cel::cel::Value;
use regex::Regex;

use super::value::{Fault, Outcome};
use crate::pattern::fixed;

/// What all that the server accepts starts with.
static START: LazyLock<Regex> = LazyLock::new(|| fixed(r"^([A-Za-z][A-Za-z0-9+.-]*:|/|\*$)"));

/// The URLs that need no escaping, with each part named after the function that gets it.
static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
    fixed(concat!(
        r"^((?<getScheme>[A-Za-z][A-Za-z0-9+.-]*)://([[:word:].:~-]*@)?",
        r"(?<getHost>(?<getHostname>[[:word:].-]*|\[[[:xdigit:]:]+\])(:(?<getPort>[0-9]*))?))?",
        r"(?<getEscapedPath>(/[[:word:].~:@+,=&;$-]+)*/?)(\?[!-~&&[^#]]*)?$",
    ))
});

pub(super) fn is_valid(text: &str) -> Outcome<bool> {
    match (START.is_match(text), PLAIN.is_match(text)) {
        (true, false) => Err(Fault::Unknown),
        (starts_well, _) => Ok(starts_well),
    }
}

pub(super) fn part(url: &str, function: &str) -> Outcome {
    let parts = PLAIN
        .captures(url)
        .filter(|_| PLAIN.capture_names().any(|name| name == Some(function)));
    let part = parts
        .ok_or(Fault::Unknown)?
        .name(function)
        .map_or("", |part| part.as_str());
    Ok(match function {
        "getScheme" => part.to_ascii_lowercase().into(),
        "getHostname" => part.trim_matches(['[', ']']).into(),
        _ => Value::from(part),
    })
}
