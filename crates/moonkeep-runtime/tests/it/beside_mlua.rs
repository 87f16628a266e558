//! An app that also has states of its own, from the same `mlua`.
//!
//! `cargo xtask verify mlua` runs these and the other tests again with `mlua`'s feature `send`.

use std::thread;

use moonkeep_runtime::{Callback, Sandbox};

use crate::support::{plugin, started};

#[test]
fn the_apps_own_state_and_a_sandbox_call_each_other() {
    let in_own_state = |(code, callback): (String, Callback)| {
        let lua = mlua::Lua::new();
        let call = move |_: &_, n: i64| callback.call::<i64>(n).map_err(mlua::Error::runtime);
        let result = lua.create_function(call).and_then(|it| lua.load(code).call::<i64>(it));
        Ok(result.map_err(|error| error.to_string())?)
    };
    let mut sandbox = started(Sandbox::builder().function("trusted", in_own_state), "");
    let script = plugin("return trusted('return (...)(20) + 2', function(n) return 2 * n end)");
    let elsewhere = thread::spawn(move || sandbox.eval::<i64>(&script));
    assert_eq!(elsewhere.join().unwrap().unwrap(), 42);
}

#[test]
fn the_apps_own_state_keeps_what_a_sandbox_takes_away() {
    let script = "local weak = setmetatable({ {} }, { __mode = 'v' }) collectgarbage()
                  return os ~= nil, #weak";
    let lua = mlua::Lua::new();
    let mut sandbox = started(Sandbox::builder(), "");
    assert_eq!(sandbox.eval::<(bool, i64)>(&plugin(script)).unwrap(), (false, 1));
    assert_eq!(lua.load(script).eval::<(bool, i64)>().unwrap(), (true, 0));
}
