//! `require`.

use std::ffi::c_int;

use crate::vm::raw::{Failed, Stack};
use crate::{Error, ErrorKind};

/// Where the registry keeps what each file has returned.
const CACHE: i64 = -2;

pub(super) unsafe fn install_cache(lua: Stack<'_>) {
    lua.push_table(0, 0);
    lua.raw_set_index(Stack::REGISTRY, CACHE);
}

pub(super) unsafe extern "C-unwind" fn require(lua: Stack<'_>) -> c_int {
    let [name, cache, file] = [1, 2, 3];
    let wanted = lua.expect_bytes(name);
    lua.set_top(name);
    lua.raw_get_index(Stack::REGISTRY, CACHE);
    let read = || {
        let context = lua.context();
        context.modules.read(&String::from_utf8_lossy(wanted), &context.limits)
    };
    lua.raising(|| {
        let source = read()?;
        lua.protect(0, |lua| lua.push_bytes(source.name().as_bytes()))
            .map_err(|Failed| lua.pop_error(ErrorKind::Runtime))
    });

    lua.push_copy(file);
    lua.raw_get(cache);
    if !lua.is_nil(-1) {
        return 1;
    }
    lua.raising(|| {
        let source = read()?;
        if lua.is_loading(source.name().as_bytes()) {
            return Err(circle(wanted));
        }
        lua.compile_file(&source)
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
