//! The syntax of the texts in built-in kinds that are no names. Each check's error says what is allowed.

use std::net::{IpAddr, Ipv4Addr};

use http::Uri;

use crate::names::{Verdict, dns_subdomain, ensure, qualified_name};

pub fn not_blank(text: &str) -> Verdict {
    ensure(
        !text.is_empty() && text.trim() == text,
        "cannot be empty, or have spaces around it",
    )
}

pub fn variable_name(name: &str) -> Verdict {
    ensure(
        name.chars().all(|it| matches!(it, ' '..='~') && it != '='),
        "takes printable ASCII without =",
    )
}

pub fn header_name(name: &str) -> Verdict {
    ensure(
        name.chars()
            .all(|it| it.is_ascii_alphanumeric() || it == '-'),
        "takes letters, digits and hyphens",
    )
}

pub fn without_parent_steps(path: &str) -> Verdict {
    ensure(
        path.split('/').all(|step| step != ".."),
        "cannot have the step ..",
    )
}

pub fn descending_path(path: &str) -> Verdict {
    ensure(!path.starts_with('/'), "has to be relative")?;
    without_parent_steps(path)
}

/// The kubelet keeps its own files in a volume under names that begin with two dots.
pub fn projected_path(path: &str) -> Verdict {
    ensure(!path.starts_with(".."), "cannot begin with two dots")?;
    descending_path(path)
}

pub fn absolute_path(path: &str) -> Verdict {
    ensure(path.starts_with('/'), "has to begin with /")
}

/// The server allows leading zeros.
fn parse_address(text: &str) -> Option<IpAddr> {
    let octets: Option<Vec<u8>> = text.split('.').map(|it| it.parse().ok()).collect();

    match octets.as_deref() {
        Some(&[a, b, c, d]) if !text.contains('+') => Some([a, b, c, d].into()),
        _ => text.parse().ok(),
    }
}

pub fn address(text: &str) -> Verdict {
    ensure(parse_address(text).is_some(), "is no IP address")
}

/// One that can be that of another machine.
pub fn routable_address(text: &str) -> Verdict {
    let is_local = |address: IpAddr| match address {
        _ if address.is_unspecified() || address.is_loopback() => true,
        IpAddr::V4(it) => {
            it.is_link_local()
                || Ipv4Addr::from_bits(it.to_bits() & !0xff) == Ipv4Addr::new(224, 0, 0, 0)
        }
        IpAddr::V6(it) => it.is_unicast_link_local(),
    };

    address(text)?;
    ensure(
        !parse_address(text).is_some_and(is_local),
        "is an address of a machine or a link for itself",
    )
}

/// Its address, and the length of its prefix.
pub fn parse_cidr(text: &str) -> Option<(IpAddr, u32)> {
    let (address, length) = text.split_once('/')?;
    let (address, length): (IpAddr, u32) = (parse_address(address)?, length.parse().ok()?);

    (length <= if address.is_ipv4() { 32 } else { 128 }).then_some((address, length))
}

pub fn cidr(text: &str) -> Verdict {
    ensure(
        parse_cidr(text.trim()).is_some(),
        "is no range such as 192.0.2.0/24",
    )
}

pub fn host(text: &str) -> Verdict {
    ensure(address(text).is_err(), "has to be a name, and no address")?;
    wildcard_host(text)
}

pub fn wildcard_host(text: &str) -> Verdict {
    dns_subdomain(text.strip_prefix("*.").unwrap_or(text))
}

pub fn rooted_host(text: &str) -> Verdict {
    dns_subdomain(text.strip_suffix('.').unwrap_or(text))
}

/// Here a name may also have underscores.
pub fn search_domain(text: &str) -> Verdict {
    match text {
        "." => Ok(()),
        _ => rooted_host(&text.replace('_', "a")),
    }
}

/// Such as `example.com/controller`.
pub fn domain_and_path(text: &str) -> Verdict {
    let (domain, path) = text.split_once('/').unwrap_or_default();
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "/-._~%!$&'()*+,;=:".contains(it);

    ensure(
        !path.is_empty() && path.chars().all(is_plain),
        "takes the form example.com/name",
    )?;
    dns_subdomain(domain)
}

pub fn webhook_name(name: &str) -> Verdict {
    ensure(
        name.split('.').count() >= 3,
        "takes the form name.example.com",
    )?;
    dns_subdomain(name)
}

pub fn webhook_url(text: &str) -> Verdict {
    let url = text
        .trim_end()
        .parse::<Uri>()
        .ok()
        .filter(|it| it.scheme_str() == Some("https"));
    let has_user = |it: &Uri| it.authority().is_some_and(|it| it.as_str().contains('@'));

    ensure(
        url.is_some_and(|it| !has_user(&it)) && !text.contains(['?', '#']),
        "is a URL with https, and without a user, a query or a fragment",
    )
}

pub fn webhook_path(path: &str) -> Verdict {
    if matches!(path, "" | "/") {
        return Ok(());
    }

    absolute_path(path)?;
    path.strip_suffix('/')
        .unwrap_or(path)
        .split('/')
        .skip(1)
        .try_for_each(dns_subdomain)
}

pub fn driver_name(name: &str) -> Verdict {
    ensure(name.len() <= 63, "has over 63 characters")?;
    dns_subdomain(&name.to_lowercase())
}

pub fn provisioner(name: &str) -> Verdict {
    qualified_name(&name.to_lowercase())
}

pub fn sysctl(name: &str) -> Verdict {
    let is_plain = |step: &str| crate::names::dns_label(&step.replace('_', "-")).is_ok();
    ensure(
        name.len() <= 253 && name.split(['.', '/']).all(is_plain),
        "is no name such as kernel.shm_rmid_forced",
    )
}

pub fn identifier(name: &str) -> Verdict {
    ensure(
        name.chars()
            .all(|it| it.is_ascii_alphanumeric() || it == '_')
            && !name.starts_with(char::is_numeric),
        "is no identifier of CEL",
    )
}

/// What a container can ask for.
pub fn container_resource(name: &str) -> Verdict {
    qualified_name(name)?;
    ensure(
        matches!(name, "cpu" | "memory" | "ephemeral-storage")
            || name.starts_with("hugepages-")
            || name.contains('/'),
        "is no standard resource, so it needs a domain",
    )
}

/// What a quota can count.
pub fn quota_resource(name: &str) -> Verdict {
    #[rustfmt::skip]
    const COUNTED: [&str; 10] = [
        "configmaps", "persistentvolumeclaims", "pods", "replicationcontrollers", "requests.storage", "resourcequotas",
        "secrets", "services", "services.loadbalancers", "services.nodeports",
    ];
    let bare = name
        .strip_prefix("requests.")
        .or(name.strip_prefix("limits."));

    if COUNTED.contains(&name) {
        Ok(())
    } else {
        container_resource(bare.unwrap_or(name))
    }
}

pub fn time_zone(name: &str) -> Verdict {
    let zone = jiff::tz::TimeZoneDatabase::bundled().get(name);
    ensure(
        zone.is_ok_and(|it| it.iana_name() == Some(name)),
        "is no time zone such as Europe/Paris",
    )
}
