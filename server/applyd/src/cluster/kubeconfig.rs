//! Where kubectl takes a kubeconfig otherwise than kube does.

use std::path::is_separator;

use anyhow::{bail, ensure};
use http::Uri;
use kube::config::{AuthInfo, Cluster, Kubeconfig};
use secrecy::{ExposeSecret, SecretString};

use super::proxy::with_scheme;

/// An empty string, as a template leaves it, is absent. Base64 may be wrapped.
pub fn tidy(mut kubeconfig: Kubeconfig) -> Kubeconfig {
    text(&mut kubeconfig.current_context);

    for context in kubeconfig
        .contexts
        .iter_mut()
        .flat_map(|it| &mut it.context)
    {
        text(&mut context.namespace);
    }
    for cluster in kubeconfig
        .clusters
        .iter_mut()
        .flat_map(|it| &mut it.cluster)
    {
        text(&mut cluster.server);
        text(&mut cluster.proxy_url);
        text(&mut cluster.tls_server_name);
        path(&mut cluster.certificate_authority);
        base64(&mut cluster.certificate_authority_data);
    }
    for user in kubeconfig
        .auth_infos
        .iter_mut()
        .flat_map(|it| &mut it.auth_info)
    {
        text(&mut user.username);
        text(&mut user.impersonate);
        text(&mut user.impersonate_uid);
        secret(&mut user.token, text);
        path(&mut user.token_file);
        path(&mut user.client_certificate);
        path(&mut user.client_key);
        base64(&mut user.client_certificate_data);
        secret(&mut user.client_key_data, base64);
    }
    kubeconfig
}

fn text(field: &mut Option<String>) {
    field.take_if(|it| it.is_empty());
}

/// kube has put the kubeconfig's folder before a relative one.
fn path(field: &mut Option<String>) {
    field.take_if(|it| it.is_empty() || it.ends_with(is_separator));
}

fn base64(field: &mut Option<String>) {
    if let Some(encoded) = field {
        encoded.retain(|it| !it.is_ascii_whitespace());
    }
    text(field);
}

fn secret(field: &mut Option<SecretString>, tidy: fn(&mut Option<String>)) {
    let mut exposed = field.as_ref().map(|it| it.expose_secret().to_owned());
    tidy(&mut exposed);
    *field = exposed.map(SecretString::from);
}

/// Completes and checks the cluster of a context, and returns it. It is empty
/// if there is none, which kube then reports.
pub fn choose(kubeconfig: &mut Kubeconfig, context: Option<&str>) -> anyhow::Result<Cluster> {
    let name = context.or(kubeconfig.current_context.as_deref());
    let mut contexts = kubeconfig.contexts.iter();
    let context = contexts.find(|it| Some(it.name.as_str()) == name);
    let Some(context) = context.and_then(|it| it.context.as_ref()) else {
        return Ok(Cluster::default());
    };

    let mut clusters = kubeconfig.clusters.iter_mut();
    let cluster = clusters.find(|it| it.name == context.cluster);
    let Some(cluster) = cluster.and_then(|it| it.cluster.as_mut()) else {
        return Ok(Cluster::default());
    };

    let is_insecure = cluster.insecure_skip_tls_verify == Some(true);
    let has_authority =
        cluster.certificate_authority.is_some() || cluster.certificate_authority_data.is_some();
    ensure!(
        !(is_insecure && has_authority),
        "the kubeconfig has both insecure-skip-tls-verify and a certificate authority: remove one"
    );

    if let Some(server) = &mut cluster.server {
        *server = url_of(server)?;
    }

    // We choose the proxy. Without one here, kube would read the variables and may fail on them.
    let chosen = cluster.clone();
    cluster.proxy_url = Some("http://unused".to_owned());
    Ok(chosen)
}

fn url_of(server: &str) -> anyhow::Result<String> {
    let url = with_scheme(server);

    match url.parse::<Uri>() {
        Ok(uri) if matches!(uri.scheme_str(), Some("http" | "https")) => Ok(url),
        _ => bail!("the kubeconfig's server is not a URL: write it as https://HOST:PORT"),
    }
}

/// For a server without TLS, to which kubectl sends none either.
pub fn withhold_credentials(user: &mut AuthInfo) {
    *user = AuthInfo {
        impersonate: user.impersonate.take(),
        impersonate_uid: user.impersonate_uid.take(),
        impersonate_groups: user.impersonate_groups.take(),
        impersonate_user_extra: user.impersonate_user_extra.take(),
        ..AuthInfo::default()
    };
}
