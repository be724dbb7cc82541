//! The string formats that validation knows. Any other passes, as unknown ones do on the server.

use std::net::IpAddr;

use applyd_merge::BASE64;
use base64::Engine;

/// Whether the text has the format, or `None` if the format is not one of those known.
pub(super) fn has_format(text: &str, format: &str) -> Option<bool> {
    Some(match format {
        "byte" => !text.is_empty() && decode_bytes(text).is_some(),
        "date" => is_date(text),
        "date-time" | "datetime" => is_date_time(text),
        "duration" => is_duration(text),
        "ipv4" => text.contains('.') && parse_address(text).is_some(),
        "ipv6" => text.contains(':') && parse_address(text).is_some(),
        "cidr" => is_cidr(text),
        "uuid" => {
            let digits = text.replace('-', "");
            digits.len() == 32 && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
        }
        _ => return None,
    })
}

pub(super) fn decode_bytes(text: &str) -> Option<Vec<u8>> {
    BASE64.decode(text).ok()
}

fn is_date_time(text: &str) -> bool {
    text.contains(['T', 't']) && chrono::DateTime::parse_from_rfc3339(text).is_ok()
}

/// The server takes `1h30m` and `3 days` alike, so this asks only for a number and then a unit.
fn is_duration(text: &str) -> bool {
    let mut from_number = text
        .chars()
        .skip_while(|character| !character.is_ascii_digit());
    text == "0" || from_number.any(char::is_alphabetic)
}

fn is_date(text: &str) -> bool {
    text.len() == 10 && text.parse::<jiff::civil::Date>().is_ok()
}

fn is_cidr(text: &str) -> bool {
    let Some((address, prefix)) = text.split_once('/') else {
        return false;
    };
    match (parse_address(address), prefix.parse::<u8>()) {
        (Some(IpAddr::V4(_)), Ok(prefix)) => prefix <= 32,
        (Some(IpAddr::V6(_)), Ok(prefix)) => prefix <= 128,
        _ => false,
    }
}

/// The server allows leading zeros.
fn parse_address(text: &str) -> Option<IpAddr> {
    let parts = text.split('.').map(|part| {
        part.parse::<u8>()
            .map_or(part.to_owned(), |it| it.to_string())
    });
    parts
        .collect::<Vec<_>>()
        .join(".")
        .parse()
        .ok()
        .filter(|_| !text.contains('+'))
}
