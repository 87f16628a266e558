//! Results as text for people. Whatever a plugin or a user wrote passes through [`Plain`].

mod changes;
mod deployments;
mod findings;
pub(crate) mod github;
pub(crate) mod markdown;
mod plugins;
mod table;

use std::fmt::{self, Display, Write as _};
use std::path::Path;

use moonkeep_host::{Origin, SettingState};
use moonkeep_settings::Source;

pub(crate) use self::changes::{Tense, changes_if_any, report};
pub(crate) use self::deployments::{deployments, signed, synced};
pub(crate) use self::findings::{finding, findings, tally};
pub(crate) use self::plugins::{leftover, plugin_changes, plugin_state, plugin_title, plugins};
pub(crate) use self::table::table;

pub(crate) mod style {
    use anstyle::{AnsiColor, Style};

    pub(crate) const BOLD: Style = Style::new().bold();
    pub(crate) const DIM: Style = Style::new().dimmed();
    pub(crate) const ERROR: Style = AnsiColor::BrightRed.on_default().bold();
    pub(crate) const ADDED: Style = AnsiColor::Green.on_default();
    pub(crate) const CHANGED: Style = AnsiColor::Yellow.on_default();
    pub(crate) const REMOVED: Style = AnsiColor::Red.on_default();
}

/// Shows text on one line, with whatever would steer a terminal or reorder the line escaped.
pub(crate) struct Plain<T>(pub(crate) T);

impl<T: Display> Display for Plain<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.to_string().chars().try_for_each(|letter| {
            if letter.is_control()
                || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
            {
                write!(formatter, "{}", letter.escape_default())
            } else {
                formatter.write_char(letter)
            }
        })
    }
}

/// Like [`Plain`], but with line breaks. Further lines are indented, so that none of them can pass
/// for a message of its own.
pub(crate) fn indented(text: &str) -> String {
    let lines = text.trim_end().lines().map(|it| Plain(it.replace('\t', "    ")).to_string());
    Vec::from_iter(lines).join("\n    ")
}

/// "1 plugin", "2 plugins".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A path from the working directory, if it lies below that.
pub(crate) fn path(path: &Path) -> String {
    let below = std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok());
    Plain(below.filter(|it| !it.as_os_str().is_empty()).unwrap_or(path).display()).to_string()
}

/// Where a value comes from: `locked by "Base"`.
pub(crate) fn source(source: Source, origin: &Origin, layer: Option<&str>) -> String {
    let origin = Plain(origin);
    match source {
        Source::User => "set by the user".to_owned(),
        Source::Lock => format!("locked by {origin}"),
        Source::EditableDefault => format!("editable default of {origin}"),
        Source::Added => format!("added to by {origin}"),
        Source::AppLayer => format!("from the layer {:?}", layer.unwrap_or_default()),
        _ => "the app's default".to_owned(),
    }
}

/// One line: a setting, its value and its source.
pub(crate) fn setting(out: &mut String, state: &SettingState) -> fmt::Result {
    let (dim, source) = (style::DIM, source(state.source, &state.origin, state.layer.as_deref()));
    writeln!(out, "{} = {}  {dim}({source}){dim:#}", Plain(&state.key), Plain(&state.value))
}
