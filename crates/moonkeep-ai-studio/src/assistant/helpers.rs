//! The global functions that an assistant's callbacks can use.

use jiff::tz::Offset;
use jiff::{Timestamp, ZonedDateTime};
use log::Level;
use moonkeep_runtime::{Doc, HostTable, Source};
use serde_json::json;

use super::time_format::format;

pub(crate) const HELPERS: [&str; 7] =
    ["LogDebug", "LogInfo", "LogWarning", "LogError", "DateTime", "Timestamp", "InspectTable"];

const LONGEST_PATTERN: usize = 1_000;

/// Those that are the host's. `plugin` tags what they log.
pub(super) fn of_host(plugin: &str) -> HostTable {
    let mut table = HostTable::new();
    for (name, level) in
        HELPERS.into_iter().zip([Level::Debug, Level::Info, Level::Warn, Level::Error])
    {
        let plugin = plugin.to_owned();
        let log = move |message: Option<String>| {
            if let Some(message) = message {
                log::log!(level, "{plugin:?}: {}", message.escape_debug());
            }
            Ok(())
        };
        table =
            table.function(name, log).doc(Doc::new("Writes to the app's log.").param("message"));
    }
    let date_time = |pattern: Option<String>| {
        let (now, pattern) = (ZonedDateTime::now().datetime(), pattern.filter(|it| !it.is_empty()));
        if pattern.as_ref().is_some_and(|it| it.len() > LONGEST_PATTERN) {
            return Err(format!("the format is longer than {LONGEST_PATTERN} bytes").into());
        }
        Ok(json!({
            "year": now.year(), "month": now.month(), "day": now.day(),
            "hour": now.hour(), "minute": now.minute(), "second": now.second(),
            "millisecond": now.millisecond(),
            "formatted": format(now, pattern.as_deref().unwrap_or("yyyy-MM-dd HH:mm:ss")),
        }))
    };
    let fields = "{ year: integer, month: integer, day: integer, hour: integer, minute: integer, second: integer, millisecond: integer, formatted: string }";
    let timestamp = |()| {
        Ok(format(Offset::UTC.to_datetime(Timestamp::now()), "yyyy-MM-dd'T'HH:mm:ss.fffffff'Z'"))
    };
    table
        .function("DateTime", date_time)
        .doc(
            Doc::new(
                "The local time. `format` is a custom format of .NET, such as `dd. MMMM yyyy`.",
            )
            .param("format")
            .returns(fields),
        )
        .function("Timestamp", timestamp)
        .doc(Doc::new("The time in UTC, such as `2026-03-11T14:03:22.5000000Z`.").returns("string"))
}

/// The one that is written in Lua, since it takes tables that are not data.
pub(super) fn in_lua() -> Source {
    Source::new("InspectTable", include_str!("inspect.lua"))
}
