//! The memory that a parsed value takes.

use serde_json::Value;

use crate::limits::cost;

/// What a map's entry or a list's item costs, by its position.
type CostOfPart = fn(usize) -> usize;

/// About how many bytes of heap the value takes.
pub fn weight(value: &Value) -> usize {
    match value {
        Value::String(text) => cost::string(text),
        Value::Array(items) => {
            let item = |(index, item)| cost::list_item(index) + weight(item);
            items.iter().enumerate().map(item).sum()
        }
        Value::Object(map) => {
            let entry = |(index, (key, value)): (_, (&String, _))| {
                cost::map_entry(index) + cost::string(key) + weight(value)
            };
            map.iter().enumerate().map(entry).sum()
        }
        _ => 0,
    }
}

/// The [`weight`] that compact JSON would have, without parsing it.
pub fn weight_of_json(json: &[u8]) -> usize {
    let mut total = 0;
    // For each open map or list: what its parts cost, and how many it has had.
    let mut open: Vec<(CostOfPart, usize)> = Vec::new();
    let mut rest = json;

    while let [byte, after @ ..] = rest {
        rest = after;

        match byte {
            b'{' => open.push((cost::map_entry, 0)),
            b'[' => open.push((cost::list_item, 0)),
            b'}' | b']' => drop(open.pop()),
            b'"' => {
                let length = string_length(rest);
                total += cost::string("") + length;
                rest = rest.get(length + 1..).unwrap_or_default();
            }
            _ => {}
        }

        if matches!(byte, b'{' | b'[' | b',')
            && !matches!(rest, [b'}' | b']', ..])
            && let Some((cost, parts)) = open.last_mut()
        {
            total += cost(*parts);
            *parts += 1;
        }
    }
    total
}

/// The bytes before the closing quote.
fn string_length(text: &[u8]) -> usize {
    let mut length = 0;

    while let Some(byte) = text.get(length) {
        match byte {
            b'"' => break,
            b'\\' => length += 2,
            _ => length += 1,
        }
    }
    length
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn text_weighs_what_its_value_does_but_for_its_escapes() {
        let wide: Value = (0..30).map(|it| (it.to_string(), json!([it]))).collect();
        let value = json!({"a": [{}, [], {"b": "{[,"}, 1.5], "wide": wide, "c": "\""});

        assert_eq!(
            weight_of_json(value.to_string().as_bytes()),
            weight(&value) + 1
        );
        assert_eq!(weight(&json!([{"id": 1}])), 144 + 640 + 34);
    }
}
