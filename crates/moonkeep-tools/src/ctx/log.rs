//! `ctx.log`.

use std::sync::atomic::Ordering;

use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;

use super::{Result, Running};

/// What one call may log.
const MAX_BYTES: usize = 256 << 10;

/// Any Lua value as text. A line in the log is no reason for a tool to fail.
pub(super) struct Shown(pub(super) Option<String>);

impl<'de> Deserialize<'de> for Shown {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(match Json::deserialize(deserializer) {
            Ok(Json::String(text)) => Some(text),
            Ok(Json::Null) => None,
            Ok(other) => Some(other.to_string()),
            Err(_) => Some("<not data>".to_owned()),
        }))
    }
}

/// Missing arguments arrive as `nil`, so those at the end are left out.
pub(super) fn write(call: &Running, parts: [Shown; 32]) -> Result<()> {
    let given = parts.iter().rposition(|part| part.0.is_some()).map_or(0, |last| last + 1);
    let words = parts[..given].iter().map(|part| part.0.as_deref().unwrap_or("nil"));
    let line = words.collect::<Vec<_>>().join(" ");
    let before = call.logged_bytes.fetch_add(line.len() + 1, Ordering::Relaxed);
    // A line is never cut, since half of a secret would get past whoever hides it.
    if before + line.len() < MAX_BYTES {
        (call.context.on_log)(&line);
    } else if before <= MAX_BYTES {
        (call.context.on_log)("the rest of this call's log is dropped, as it passes 256 KiB");
    }
    Ok(())
}
