//! Which proxy leads to the API server.

use std::{env, net::IpAddr};

use anyhow::anyhow;
use http::Uri;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};

/// The kubeconfig's own always holds. The variables do not for loopback.
pub fn choose(server: &Uri, configured: Option<&str>) -> anyhow::Result<Option<Uri>> {
    let name = match server.scheme_str() {
        Some("http") => "HTTP_PROXY",
        _ => "HTTPS_PROXY",
    };
    let no_proxy = variable("NO_PROXY").unwrap_or_default();
    let from_variable = || variable(name).filter(|_| !is_exempt(server, &no_proxy));

    let Some(proxy) = configured.map(str::to_owned).or_else(from_variable) else {
        return Ok(None);
    };
    let proxy = with_scheme(&proxy).parse().map_err(|_| unusable())?;
    parts(&proxy, server)?;
    Ok(Some(proxy))
}

/// For a proxy or a server, none means HTTP.
pub fn with_scheme(url: &str) -> String {
    if url.contains("://") {
        return url.to_owned();
    }
    format!("http://{url}")
}

/// Its address and its credentials.
pub fn parts(proxy: &Uri, server: &Uri) -> anyhow::Result<Intercept> {
    let matcher = Matcher::builder().all(proxy.to_string()).build();
    let is_spoken = |it: &Intercept| {
        matches!(
            it.uri().scheme_str(),
            Some("http" | "https" | "socks5" | "socks5h")
        )
    };

    matcher
        .intercept(server)
        .filter(is_spoken)
        .ok_or_else(unusable)
}

/// It does not quote the URL, which may hold a password.
fn unusable() -> anyhow::Error {
    anyhow!("the proxy is not a URL that begins with http://, https:// or socks5://")
}

fn variable(name: &str) -> Option<String> {
    let values = [name.to_owned(), name.to_lowercase()].map(env::var);
    values.into_iter().flatten().find(|it| !it.is_empty())
}

fn is_exempt(server: &Uri, no_proxy: &str) -> bool {
    let host = server.host().unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    if host == "localhost" || address.is_ok_and(|it| it.is_loopback()) {
        return true;
    }

    // An entry may name a port, which the matcher does not know of.
    let usual_port = if server.scheme_str() == Some("http") {
        80
    } else {
        443
    };
    let port = format!(":{}", server.port_u16().unwrap_or(usual_port));
    let entries = no_proxy.split(',').map(str::trim).map(|entry| {
        let entry = entry.strip_suffix(&port).unwrap_or(entry);
        entry
            .strip_prefix("*.")
            .unwrap_or(entry)
            .trim_matches(['[', ']'])
    });
    let entries = Vec::from_iter(entries);

    let matcher = Matcher::builder().all("http://any").no(entries.join(","));
    entries.contains(&"*") || matcher.build().intercept(server).is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn which_servers_no_proxy_exempts() {
        for (server, no_proxy, expected) in [
            ("https://localhost:6443", "", true),
            ("https://127.8.0.1", "", true),
            ("https://[::1]:6443", "", true),
            ("https://api.example.test", "", false),
            ("https://api.example.test", "a.test, example.test,", true),
            ("https://api.example.test", "*.example.test", true),
            ("https://api.example.test", "ample.test", false),
            ("https://api.example.test", "api.example.test:443", true),
            (
                "https://api.example.test:6443",
                "api.example.test:443",
                false,
            ),
            ("https://192.0.2.1:6443", "192.0.2.0/24", true),
            ("https://192.0.2.1:6443", "*", true),
            ("https://[2001:db8::1]:6443", "[2001:db8::1]:6443", true),
        ] {
            let found = is_exempt(&server.parse().unwrap(), no_proxy);
            assert_eq!(found, expected, "{server} with {no_proxy:?}");
        }
    }
}
