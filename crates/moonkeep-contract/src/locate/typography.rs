//! Syntax errors that come from an editor or a clipboard. Lua names only a byte for those.

const QUOTES: [char; 8] = ['“', '”', '„', '‘', '’', '‚', '«', '»'];
const DASHES: [char; 3] = ['–', '—', '−'];
const ZERO_WIDTH: [char; 6] =
    ['\u{ad}', '\u{200b}', '\u{200c}', '\u{200d}', '\u{2060}', '\u{feff}'];

/// How Lua complains of a backslash that starts no escape.
const BAD_ESCAPES: [&str; 3] = ["invalid escape", "hexadecimal digit expected", "missing '{'"];

/// The remedy for Lua's syntax error `message`, if `line` shows such a cause.
pub(super) fn remedy(message: &str, line: &str) -> Option<String> {
    let straighten = |quote| format!("replace the typographic quote {quote} with a straight one");
    if line.contains('\0') {
        return Some("the file has NUL bytes, as UTF-16 does; save it as UTF-8".to_owned());
    }
    if BAD_ESCAPES.iter().any(|it| message.starts_with(it)) {
        return Some("a backslash starts an escape; in a path, double it or write `/`".to_owned());
    }
    if message.starts_with("unfinished string") {
        return line.chars().rfind(|it| QUOTES.contains(it)).map(straighten);
    }
    if !message.contains(r" near '<\") {
        return None;
    }
    let mut outside_strings = line.split('"').step_by(2).flat_map(str::chars);
    match outside_strings.find(|it| !it.is_ascii_graphic() && !it.is_ascii_whitespace())? {
        quote if QUOTES.contains(&quote) => Some(straighten(quote)),
        dash if DASHES.contains(&dash) => {
            Some(format!("replace the dash {dash} with `-`, or with `--` before a comment"))
        }
        blank if blank.is_whitespace() || blank.is_control() || ZERO_WIDTH.contains(&blank) => {
            Some(format!("delete the invisible character U+{:04X}", u32::from(blank)))
        }
        _ => None,
    }
}
