//! `ctx.json`.

use serde::Deserialize;
use serde_json::Value as Json;

use super::{Error, Result};

/// Parsed JSON is many times the size of its text, and lies outside the sandbox's memory limit.
const MAX_PARTS: usize = 2_000_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Options {
    #[serde(default)]
    pretty: bool,
}

pub(super) fn encode(value: Json, options: Option<Options>) -> Result<String> {
    Ok(if options.is_some_and(|it| it.pretty) { format!("{value:#}") } else { value.to_string() })
}

pub(super) fn decode(text: String) -> Result<Option<Json>> {
    check_size([text.as_str()])?;
    let text = text.strip_prefix('\u{feff}').unwrap_or(&text);
    let json = serde_json::from_str(text);
    json.map(for_lua).map_err(|cause| Error::new(format!("the text is not JSON: {cause}")))
}

/// Refuses texts that together have too many keys and values, without parsing them.
pub(super) fn check_size<'a>(texts: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let (mut parts, mut is_quoted) = (0, false);
    let mut bytes = texts.into_iter().flat_map(str::bytes);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => is_quoted = !is_quoted,
            b'[' | b'{' | b',' | b':' if !is_quoted => parts += 1,
            _ => {}
        }
        if parts > MAX_PARTS {
            return Err(Error::limit("keys and values in JSON", MAX_PARTS, "split the data"));
        }
    }
    Ok(())
}

/// `None` for `null`, which would else be no result at all rather than `nil`. An integer too large
/// for Lua becomes a float, as it does in Lua source.
pub(crate) fn for_lua(mut json: Json) -> Option<Json> {
    fn fit(json: &mut Json) {
        match json {
            Json::Number(number) if !number.is_i64() => *json = number.as_f64().into(),
            Json::Array(items) => items.iter_mut().for_each(fit),
            Json::Object(entries) => entries.values_mut().for_each(fit),
            _ => {}
        }
    }
    fit(&mut json);
    Some(json).filter(|json| !json.is_null())
}
