//! The string formats that validation knows. Any other passes, as unknown ones do on the server.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use base64::{Engine, engine::general_purpose::STANDARD};

/// Whether the text has the format, or `None` if the format is not one of those known.
pub(super) fn has_format(text: &str, format: &str) -> Option<bool> {
    Some(match format {
        "byte" => !text.is_empty() && STANDARD.decode(text).is_ok(),
        "date" => is_date(text),
        "date-time" | "datetime" => is_date_time(text),
        "duration" => is_duration(text),
        "ipv4" => text.parse::<Ipv4Addr>().is_ok(),
        "ipv6" => text.parse::<Ipv6Addr>().is_ok(),
        "cidr" => is_cidr(text),
        "uuid" => {
            let digits = text.replace('-', "");
            digits.len() == 32 && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
        }
        _ => return None,
    })
}

fn is_date_time(text: &str) -> bool {
    text.split_once(['T', 't']).is_some_and(|(date, time)| is_date(date) && time.get(5..6) == Some(":"))
        && text.parse::<jiff::Timestamp>().is_ok()
}

/// The server takes `1h30m` and `3 days` alike, so this asks only for a number and then a unit.
fn is_duration(text: &str) -> bool {
    let mut from_number = text.chars().skip_while(|character| !character.is_ascii_digit());
    text == "0" || from_number.any(char::is_alphabetic)
}

fn is_date(text: &str) -> bool {
    text.len() == 10 && text.parse::<jiff::civil::Date>().is_ok()
}

fn is_cidr(text: &str) -> bool {
    let Some((address, prefix)) = text.split_once('/') else { return false };
    match (address.parse(), prefix.parse::<u8>()) {
        (Ok(IpAddr::V4(_)), Ok(prefix)) => prefix <= 32,
        (Ok(IpAddr::V6(_)), Ok(prefix)) => prefix <= 128,
        _ => false,
    }
}
