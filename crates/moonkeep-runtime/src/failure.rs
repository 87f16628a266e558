//! From a Rust error to a Lua error, and back.

use std::cell::RefCell;
use std::ffi::c_int;

use moonkeep_value::Location;

use crate::vm::{Failed, Stack, Type};
use crate::{Error, ErrorKind};

/// A script can raise a string of any size; an [`Error`] keeps this many bytes of it.
const LONGEST_MESSAGE: usize = 4096;

/// What is known about the error that is on its way out, beyond the string that Lua carries.
#[derive(Default)]
pub(crate) struct Trail {
    /// The latest error that Rust raised.
    raised: RefCell<Option<Error>>,
    /// The line that was running when the error reached the outermost handler.
    location: RefCell<Option<Location>>,
}

/// Runs the part of a native function that owns Rust values, and raises once they are dropped.
///
/// `body` must not raise; it returns the number of results.
pub(crate) fn raising(lua: Stack<'_>, body: impl FnOnce() -> Result<c_int, Error>) -> c_int {
    let results = body().map_err(|error| {
        let error = error.or_located(lua.location());
        let text = lua_text(&error);
        // If this fails, it leaves the memory error to raise instead.
        _ = lua.protect(0, |lua| lua.push_bytes(text.as_bytes()));
        lua.context().trail.raised.replace(Some(error));
    });
    lua.checkpoint();
    results.unwrap_or_else(|()| lua.throw())
}

/// What a script that catches the error sees.
fn lua_text(error: &Error) -> String {
    match error.kind() {
        ErrorKind::Module => format!("{error}; {}", error.hint()),
        _ => error.to_string(),
    }
}

/// The outermost message handler. It runs where the error was raised.
pub(crate) extern "C-unwind" fn describe(lua: Stack<'_>) -> c_int {
    if lua.is_stopped() {
        return 1;
    }
    lua.context().trail.location.replace(lua.location());
    if lua.type_of(1) == Type::Number || lua.has_metamethod(1, c"__tostring") {
        lua.push_as_text(1);
    } else if lua.type_of(1) == Type::Table {
        lua.push_bytes(b"message");
        lua.raw_get(1);
        if lua.type_of(-1) != Type::String {
            lua.pop(1);
        }
    }
    1
}

impl Failed {
    /// Pops the error value. One that Rust raised gets its own kind back; any other has `kind`.
    pub(crate) fn into_error(self, lua: Stack<'_>, kind: ErrorKind) -> Error {
        let trail = &lua.context().trail;
        let (raised, running) = (trail.raised.take(), trail.location.take());
        let error = match (lua.bytes(-1), raised) {
            (Some(text), Some(raised)) if passes_on(lua, text, &raised) => raised,
            (Some(text), _) => parse(lua, text, kind),
            (None, _) => {
                Error::new(kind, format!("the script raised a {} value", lua.type_name(-1)))
            }
        };
        lua.pop(1);
        error.or_located(running)
    }
}

/// Whether `text` is that of `raised`, with at most the positions before it that `coroutine.wrap`
/// and `error` add. Words of the script's own make it the script's error.
fn passes_on(lua: Stack<'_>, text: &[u8], raised: &Error) -> bool {
    text.strip_suffix(lua_text(raised).as_bytes()).is_some_and(|before| {
        before.len() <= LONGEST_MESSAGE
            && split_positions(lua, &String::from_utf8_lossy(before)).1.is_empty()
    })
}

fn parse(lua: Stack<'_>, text: &[u8], kind: ErrorKind) -> Error {
    let ellipsis = if text.len() > LONGEST_MESSAGE { "…" } else { "" };
    let text = String::from_utf8_lossy(&text[..text.len().min(LONGEST_MESSAGE)]) + ellipsis;
    let (location, message) = split_positions(lua, &text);
    let message = match (kind, message.split_once(" near '")) {
        // The token may be a secret.
        (ErrorKind::Syntax, Some((cause, token))) if is_string(token) => {
            format!("{cause} near a string")
        }
        (ErrorKind::Syntax, _) if message.contains("C stack overflow") => {
            "the code is nested too deeply".to_owned()
        }
        _ => message.to_owned(),
    };
    Error::new(kind, message).or_located(location)
}

fn is_string(token: &str) -> bool {
    token.starts_with(['"', '\'']) || token.starts_with("[[") || token.starts_with("[=")
}

/// The last of the positions that a message starts with, and what follows them.
fn split_positions<'a>(lua: Stack<'_>, mut message: &'a str) -> (Option<Location>, &'a str) {
    let mut location = None;
    while let Some((inner, rest)) = split_position(lua, message) {
        (location, message) = (Some(inner), rest);
    }
    (location, message)
}

/// Splits `file:line: ` off a message, if it names one of the sandbox's files.
fn split_position<'a>(lua: Stack<'_>, message: &'a str) -> Option<(Location, &'a str)> {
    let files = lua.context().files.borrow();
    message.match_indices(": ").find_map(|(end, separator)| {
        let (shown, line) = message[..end].rsplit_once(':')?;
        // Lua shortens a long name to its end.
        let shortened = || {
            let tail = shown.strip_prefix("...")?.trim_start_matches(char::REPLACEMENT_CHARACTER);
            files.iter().find(|file| file.ends_with(tail))
        };
        let location = Location::file(files.get(shown).or_else(shortened)?);
        Some((location.at_line(line.parse().ok()?), &message[end + separator.len()..]))
    })
}
