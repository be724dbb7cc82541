//! The conversion settings of a CustomResourceDefinition.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::syntax;
use crate::causes::Check;
use crate::json::Dotted;
use crate::phrases::ONLY_ONE;

const CLIENT: &str = "spec.conversion.webhook.clientConfig";
const BUNDLE: &str = "spec.conversion.webhook.clientConfig.caBundle";
const VERSIONS: &str = "spec.conversion.webhook.conversionReviewVersions";

// The server names these as its own form of a CRD has them.
const CLIENT_IN_CAUSES: &str = "spec.conversion.webhookClientConfig";
const VERSIONS_IN_CAUSES: &str = "spec.conversion.conversionReviewVersions";

pub fn check(crd: &mut Check, live: Option<&Value>) {
    let (whole, strategy) = (crd.value, "spec.conversion.strategy");
    match whole.text(strategy) {
        "Webhook" => return webhook(crd, live),
        "" => crd.required(strategy, ""),
        _ => crd.one_of(strategy, &["None", "Webhook"]),
    }

    let detail = "is only for the strategy Webhook";
    if whole.has(CLIENT) {
        crd.forbidden(CLIENT_IN_CAUSES, detail);
    }
    if !whole.items(VERSIONS).is_empty() {
        crd.forbidden(VERSIONS_IN_CAUSES, detail);
    }
}

fn webhook(crd: &mut Check, live: Option<&Value>) {
    let whole = crd.value;
    let client = whole.at(CLIENT);
    if client.is_null() {
        crd.required(CLIENT_IN_CAUSES, "the strategy is Webhook");
    } else if client.has("url") == client.has("service") {
        crd.required(CLIENT_IN_CAUSES, &format!("{ONLY_ONE} of url and service"));
    }

    if let Some(url) = client.at("url").as_str()
        && let Err(detail) = syntax::webhook_url(url)
    {
        crd.invalid_value(&format!("{CLIENT_IN_CAUSES}.url"), &"url".into(), detail);
    }

    // A bad bundle is refused only where it would break a CRD that works.
    let works = live.is_some_and(|live| is_established(live) && !has_invalid_bundle(live));
    if works && has_invalid_bundle(whole) {
        let detail = "has no certificate in PEM";
        let field = format!("{CLIENT_IN_CAUSES}.caBundle");
        crd.invalid_value(&field, whole.at(BUNDLE), detail);
    }

    if whole.items(VERSIONS).is_empty() {
        crd.required(VERSIONS_IN_CAUSES, "");
    } else if !whole.lists(VERSIONS, "v1") && !whole.lists(VERSIONS, "v1beta1") {
        let detail = "has neither v1 nor v1beta1";
        crd.invalid_value(VERSIONS_IN_CAUSES, whole.at(VERSIONS), detail);
    }
}

fn is_established(crd: &Value) -> bool {
    let mut conditions = crd.items("status.conditions").iter();
    conditions.any(|it| it.text("type") == "Established" && it.text("status") == "True")
}

/// Whether it has a CA bundle in which no certificate begins.
pub fn has_invalid_bundle(crd: &Value) -> bool {
    let bundle = BASE64_STANDARD.decode(crd.text(BUNDLE)).unwrap_or_default();
    !bundle.is_empty() && !String::from_utf8_lossy(&bundle).contains("-----BEGIN CERTIFICATE-----")
}
