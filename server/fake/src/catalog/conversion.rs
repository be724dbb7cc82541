//! Asks a CRD's webhook for an object in another version.

use std::time::Duration;

use serde_json::{Value, json};

use crate::json::Dotted;
use crate::phrases::CONVERSION_WEBHOOK;
use crate::status::{Result, Status};
use crate::webhook::Webhook;

const TIMEOUT: Duration = Duration::from_secs(30);

/// `settings` is the CRD's `spec.conversion.webhook`.
pub fn convert(settings: &Value, object: &Value, api_version: &str) -> Result<Value> {
    let webhook = Webhook::on_loopback(settings.at("clientConfig")).ok_or_else(|| {
        Status::not_modelled(format!(
            "a {CONVERSION_WEBHOOK} without a url on loopback: give it one, or use the CRD's storage version"
        ))
    })?;
    let review_version = if settings.lists("conversionReviewVersions", "v1") {
        "apiextensions.k8s.io/v1"
    } else {
        "apiextensions.k8s.io/v1beta1"
    };

    let request = json!({"desiredAPIVersion": api_version, "objects": [object]});
    webhook
        .review([review_version, "ConversionReview"], request, TIMEOUT)
        .and_then(|response| converted(&response, object, api_version))
        .map_err(|why| Status::unclassified(format!("the {CONVERSION_WEBHOOK} has failed: {why}")))
}

fn converted(response: &Value, original: &Value, api_version: &str) -> Result<Value, String> {
    if response.text("result.status") != "Success" {
        return Err(format!("it says {}", response.at("result.message")));
    }
    let [converted] = response.items("convertedObjects") else {
        return Err("it did not answer with one object".to_owned());
    };

    let fixed = [
        "kind",
        "metadata.name",
        "metadata.namespace",
        "metadata.uid",
    ];
    if let Some(field) = fixed
        .iter()
        .find(|it| converted.text(it) != original.text(it))
    {
        return Err(format!("it has changed {field}"));
    }
    if converted.text("apiVersion") != api_version {
        return Err(format!("its object is not in {api_version}"));
    }

    // Of the metadata, it may change only these two.
    let mut object = converted.clone();
    object.copy_from(original, "metadata");
    object.copy_from(converted, "metadata.labels");
    object.copy_from(converted, "metadata.annotations");
    Ok(object)
}
