//! Running source files.

use std::ffi::{CString, c_int};

use moonkeep_value::{Location, Source};

use crate::failure::raising;
use crate::vm::Stack;
use crate::{Error, ErrorKind};

/// Where the registry keeps what each file has returned.
const CACHE: i64 = -2;

pub(super) fn install_cache(lua: Stack<'_>) {
    lua.push_table(0, 0);
    lua.raw_set_index(Stack::REGISTRY, CACHE);
}

/// Pushes the function that a file compiles to. Never raises.
pub(crate) fn compile_file(lua: Stack<'_>, source: &Source) -> Result<(), Error> {
    let (context, file) = (lua.context(), Location::file(source.name()));
    if source.text().len() > context.limits.source_size() {
        return Err(Error::source_too_large(&context.limits).or_located(file));
    }
    context.files.borrow_mut().insert(source.name().to_owned());
    let chunk_name = CString::new(format!("@{}", source.name())).unwrap_or_default();
    lua.compile(code_of(source.text()).as_bytes(), &chunk_name)
        .map_err(|failed| failed.into_error(lua, ErrorKind::Syntax).or_located(file))
}

/// The text without a byte order mark or a `#!` line. The lines keep their numbers.
fn code_of(text: &str) -> &str {
    let text = text.strip_prefix('\u{FEFF}').unwrap_or(text);
    if text.starts_with("#!") {
        text.trim_start_matches(|it| it != '\n' && it != '\r')
    } else {
        text
    }
}

pub(super) extern "C-unwind" fn require(lua: Stack<'_>) -> c_int {
    let [name, cache, file] = [1, 2, 3];
    let wanted = lua.expect_bytes(name);
    lua.set_top(name);
    lua.raw_get_index(Stack::REGISTRY, CACHE);
    let read = || {
        let context = lua.context();
        context.modules.read(&String::from_utf8_lossy(wanted), &context.limits)
    };
    raising(lua, || {
        let source = read()?;
        lua.protect(0, |lua| lua.push_bytes(source.name().as_bytes()))
            .map_err(|failed| failed.into_error(lua, ErrorKind::Runtime))?;
        Ok(1)
    });

    lua.push_copy(file);
    lua.raw_get(cache);
    if !lua.is_nil(-1) {
        return 1;
    }
    raising(lua, || {
        let source = read()?;
        if lua.is_loading(source.name().as_bytes()) {
            return Err(circle(wanted));
        }
        compile_file(lua, &source).map(|()| 1)
    });
    lua.push_copy(name);
    lua.call(1, 1);
    if lua.is_nil(-1) {
        lua.push_bool(true);
    }
    lua.push_copy(file);
    lua.push_copy(-2);
    lua.raw_set(cache);
    1
}

fn circle(name: &[u8]) -> Error {
    let name = String::from_utf8_lossy(name);
    Error::new(
        ErrorKind::Module,
        format!("the module {name:?} is required while it is still loading"),
    )
    .with_hint("move one `require` of the circle into the function that needs it")
}
