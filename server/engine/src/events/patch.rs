//! The reply to a Patch, which echoes what was sent.

use applyd_api::v1::{ApplyError, PatchResponse};
use applyd_decide::object::Object;
use applyd_merge::Path;
use json_patch::jsonptr::Token;
use serde_json::{Value, json};

use super::mask::Mask;
use super::report::{Report, Writer};

/// A longer patch is not echoed, so that the reply fits a default client.
const MOST_ECHOED_BYTES: usize = 1 << 20;

pub struct PatchReport {
    pub object: Report,
    /// What went to the API server.
    pub sent: Option<Value>,
    /// Versions of the object, or parts of it, whose secrets an error may quote.
    pub seen: Vec<Value>,
}

impl PatchReport {
    pub fn into_response(self, writer: &Writer) -> Result<PatchResponse, ApplyError> {
        // As one object's data, so that the report masks them all.
        let values = self.seen.iter().map(|it| [&it["data"], &it["stringData"]]);
        let secrets = json!({"data": values.collect::<Vec<_>>()});

        let result = self.object.conclude(&secrets, writer);
        if let Some(error) = result.error {
            return Err(error);
        }

        let mask = Mask::new(&self.object.name.kind, [&secrets]);
        let echo = self.sent.map(|patch| masked(patch, &mask).to_string());
        let echo = echo.filter(|text| text.len() <= MOST_ECHOED_BYTES);
        Ok(PatchResponse {
            result: Some(result),
            sent_patch: echo.unwrap_or_default(),
        })
    }
}

/// The parts of an object that a patch holds.
pub fn parts_in(patch: &Value) -> Vec<Value> {
    let Some(operations) = patch.as_array() else {
        return vec![patch.clone()];
    };

    let part = |operation: &Value| match keys_in(operation).first() {
        Some(field) => json!({field: operation["value"]}),
        None => operation["value"].clone(),
    };
    operations.iter().map(part).collect()
}

fn masked(mut patch: Value, mask: &Mask<'_>) -> Value {
    let Some(operations) = patch.as_array_mut() else {
        mask.hide(&Path::default(), &mut patch);
        return patch;
    };

    for operation in operations {
        let path = Path::fields(keys_in(operation));
        if let Some(value) = operation.get_mut("value") {
            mask.hide(&path, value);
        }
    }
    patch
}

/// The API server accepts pointers that RFC 6901 does not, and their values
/// need masking all the same. So each token is read by itself.
fn keys_in(operation: &Value) -> Vec<String> {
    let decode = |text: &str| match Token::from_encoded(text) {
        Ok(token) => token.decoded().into_owned(),
        Err(_) => text.to_owned(),
    };

    operation["path"]
        .text()
        .split('/')
        .skip(1)
        .map(decode)
        .collect()
}
