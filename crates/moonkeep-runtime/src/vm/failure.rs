//! From a Rust error to a Lua error, and back.

use std::cell::RefCell;

use moonkeep_value::Location;

use super::Context;
use crate::error::absent_library_hint;
use crate::traceback::MOST_FRAMES;
use crate::{Error, ErrorKind, Frame};

/// A script can raise a string of any size; an [`Error`] keeps this many bytes of it.
const LONGEST_MESSAGE: usize = 4096;

/// What is known about the error that is on its way out, beyond the string that Lua carries.
#[derive(Default)]
pub(super) struct Trail {
    /// The latest error that Rust raised.
    raised: RefCell<Option<Error>>,
    /// The frames that were running when the error reached the outermost handler.
    uncaught: RefCell<Vec<Frame>>,
    /// The address of the latest error value that left a wrapped coroutine, and its frames there.
    in_coroutines: RefCell<Option<(usize, Vec<Frame>)>>,
}

impl Trail {
    pub(super) fn note_raised(&self, error: Error) {
        self.raised.replace(Some(error));
    }

    pub(super) fn note_uncaught(&self, value: usize, frames: Vec<Frame>) {
        self.in_coroutines.borrow_mut().take_if(|(address, _)| *address != value);
        self.uncaught.replace(frames);
    }

    /// A value without an address, such as a number, cannot be told from a later one.
    pub(super) fn note_leaving_coroutine(&self, value: usize, frames: Vec<Frame>) {
        let inner = self.in_coroutines.take().filter(|(address, _)| *address == value);
        let all = inner.into_iter().flat_map(|(_, inner)| inner).chain(frames).take(MOST_FRAMES);
        self.in_coroutines.replace((value != 0).then(|| (value, all.collect())));
    }

    /// The error's text has got a position before it, which makes it another string.
    pub(super) fn note_reworded(&self, before: usize, after: usize) {
        if let Some((address, _)) =
            self.in_coroutines.borrow_mut().as_mut().filter(|it| it.0 == before)
        {
            *address = after;
        }
    }
}

/// What a script that catches the error sees.
pub(super) fn lua_text(error: &Error) -> String {
    match error.kind() {
        ErrorKind::Module => format!("{error}; {}", error.hint()),
        _ => error.to_string(),
    }
}

impl Context {
    /// The error for a value that Lua raised, given as its text or else as the name of its type. One
    /// that Rust raised gets its own kind back; any other has `kind`.
    pub(super) fn explain(&self, value: Result<&[u8], &str>, kind: ErrorKind) -> Error {
        let error = match (value, self.trail.raised.take()) {
            (Ok(text), Some(raised)) if passes_on(self, text, &raised) => raised,
            (Ok(text), _) => parse(self, text, kind),
            (Err(name), _) => Error::new(kind, format!("the script raised a {name} value")),
        };
        let (inner, outer) = (self.trail.in_coroutines.take(), self.trail.uncaught.take());
        let error = error.or_located(outer.first().map(|frame| frame.location().clone()));
        match inner.filter(|_| !outer.is_empty() && error.traceback().is_empty()) {
            Some((_, inner)) => error.or_traced(inner).with_outer_frames(outer),
            None => error.or_traced(outer),
        }
    }

    /// What to tell a script that has failed on a global or a list that is `nil`.
    fn hint_for(&self, message: &str) -> Option<String> {
        if let Some(field) = message.strip_prefix("attempt to get length of a nil value (field ") {
            return Some(format!("set {} to `{{}}` before adding to it", field.strip_suffix(')')?));
        }
        let variable = (message.strip_prefix("attempt to index a nil value ("))
            .or_else(|| message.strip_prefix("attempt to call a nil value ("))?;
        // A script often copies a library into a local of the same name.
        let (_, name) = (variable.strip_suffix("')")?.split_once(" '"))
            .filter(|(scope, _)| matches!(*scope, "global" | "local" | "upvalue"))?;
        self.hints.get(name).cloned().or_else(|| absent_library_hint(name))
    }
}

impl Error {
    /// `mlua` fails only where Lua is out of memory, out of stack or stopped. In the first and the
    /// last case, the run's stop takes the place of this error.
    #[cold]
    pub(super) fn from_mlua(error: mlua::Error) -> Self {
        match error {
            mlua::Error::MemoryError(text) => Self::new(ErrorKind::MemoryLimit, text),
            mlua::Error::RuntimeError(text) => {
                Self::new(ErrorKind::Runtime, text.lines().next().unwrap_or_default())
            }
            _ => Self::new(ErrorKind::Runtime, "stack overflow"),
        }
    }
}

/// Whether `text` is that of `raised`, with at most the positions before it that `coroutine.wrap`
/// and `error` add. Words of the script's own make it the script's error.
fn passes_on(context: &Context, text: &[u8], raised: &Error) -> bool {
    text.strip_suffix(lua_text(raised).as_bytes()).is_some_and(|before| {
        before.len() <= LONGEST_MESSAGE
            && split_positions(context, &String::from_utf8_lossy(before)).1.is_empty()
    })
}

fn parse(context: &Context, text: &[u8], kind: ErrorKind) -> Error {
    let ellipsis = if text.len() > LONGEST_MESSAGE { "…" } else { "" };
    let text = String::from_utf8_lossy(&text[..text.len().min(LONGEST_MESSAGE)]) + ellipsis;
    let (location, message) = split_positions(context, &text);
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
    let hint = context.hint_for(&message);
    let error = Error::new(kind, message).or_located(location);
    match hint {
        Some(hint) => error.with_hint(hint),
        None => error,
    }
}

fn is_string(token: &str) -> bool {
    token.starts_with(['"', '\'']) || token.starts_with("[[") || token.starts_with("[=")
}

/// The last of the positions that a message starts with, and what follows them.
fn split_positions<'a>(context: &Context, mut message: &'a str) -> (Option<Location>, &'a str) {
    let mut location = None;
    while let Some((inner, rest)) = split_position(context, message) {
        (location, message) = (Some(inner), rest);
    }
    (location, message)
}

/// Splits `file:line: ` off a message, if it names one of the sandbox's files.
fn split_position<'a>(context: &Context, message: &'a str) -> Option<(Location, &'a str)> {
    let files = context.files.borrow();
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
